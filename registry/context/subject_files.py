"""The one place that says whether a subject's files are here, and whether they are the stamped ones."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve

from registry.ledger.takedowns import retirement
from registry.model.configs import NO_SPLIT, Pin
from registry.model.entity import Entity, Ref
from registry.model.errors import RegistryError, Unavailable
from registry.model.records.file_lists import same_bytes
from registry.model.records.measures import FileMeasure, Measure, identity
from registry.model.subject import Subject
from registry.model.words import some
from registry.rows.batch import BadRow
from registry.storage.files import DataFile, Listing, locate
from registry.storage.hashing import hash_file, hash_files
from registry.storage.reader import retried

if TYPE_CHECKING:
    from registry.analysis.token_counts import TokenCounter
    from registry.context.command import Context
    from registry.rows.consumer import Consumer
    from registry.rows.file_set import FileSet


class OtherBytes(Unavailable):
    """The files are here, and are not the ones that the subject stands for."""


def not_as_stamped(subject: Subject) -> OtherBytes:
    return OtherBytes(f"the files of {subject.name} are not the stamped ones", hint=f"registry verify {subject.ref}")


class SubjectFiles:
    """Each subject's files are listed once and hashed once in a command.

    A verb that will need their rows sets `plan` first. The consumers that it gives for a subject then share the pass
    that hashes the files. One that was not planned costs another pass, which is held to the same hashes.
    """

    def __init__(self, context: "Context") -> None:
        self.context = context
        self.plan: Callable[[Subject], Sequence[Consumer[Any]]] = lambda _: ()
        self.file_sets: dict[Ref, FileSet] = {}
        self._as_stamped: dict[Ref, FileSet] = {}
        self._stand_ins: dict[Ref, Listing] = {}
        self._listing, self._hashed, self._measure = cache(self._locate), cache(self._hash), cache(self._count)

    def seen_from(self, view: "Context") -> "SubjectFiles":
        """For another view with the same records, which need not read the stamped rows again."""
        other = SubjectFiles(view)
        other._as_stamped = self._as_stamped
        return other

    def listing(self, subject: Subject) -> Listing:
        return self._stand_ins.get(subject.ref) or self._listing(subject.ref)

    def stand_in(self, subject: Subject, files: "FileSet") -> None:
        """Takes these for the subject's files. This command has hashed them, and may yet move them into place."""
        self._stand_ins[subject.ref], self.file_sets[subject.ref] = Listing(tuple(files.files), ()), files

    def stamped(self, subject: Subject) -> tuple[FileMeasure, ...]:
        return self.context.ledger.files(subject.manifest) if subject.manifest else ()

    def declared(self, subject: Subject) -> tuple[FileMeasure, ...]:
        """The files in a list of hashes that was taken in."""
        hash_list = self.context.ledger.hash_list(subject.ref)
        return self.context.ledger.files(hash_list) if hash_list else ()

    def hashed(self, subject: Subject) -> tuple[FileMeasure, ...]:
        """The files that are here, as they are now."""
        return self._hashed(subject.ref)

    def present(self, subject: Subject) -> tuple[DataFile, ...]:
        """The files, if they are all here."""
        listing = self.listing(subject)
        if listing.missing or not listing.files:
            lack = f": {some(listing.missing, 2)}" if listing.missing else ""
            hint = "Put them under the data root, or name it with --data-root."
            if retired := retirement(self.context.ledger, subject.ref, subject.sha256):
                hint = f"They were deleted on purpose, and it is retired: {retired.reason}"
            elif getattr(subject.config, "build", None) is not None:
                hint += f" Or make them from its recipe: registry build {subject.ref}"
            raise Unavailable(f"the files of {subject.name} are not here{lack}", hint=hint)
        return listing.files

    def verified(self, subject: Subject) -> tuple[DataFile, ...]:
        """The files, if they are all here and are the bytes that the subject stands for."""
        files, now = self.present(subject), self.hashed(subject)
        if subject.manifest and not same_bytes(self.stamped(subject), now):
            raise not_as_stamped(subject)
        if not subject.manifest and subject.sha256 not in (None, identity(file.sha256 for file in now)):
            raise OtherBytes(f"the files of {subject.name} do not have its declared sha256")
        return files

    def rows(self, subject: Subject) -> "FileSet":
        """The verified files, ready for a sweep."""
        self.verified(subject)
        return self.rows_now(subject, self.hashed(subject))

    def rows_now(self, subject: Subject, known: Sequence[FileMeasure] | None = None) -> "FileSet":
        """The files that are here, whether or not they are the stamped ones."""
        from registry.rows.file_set import FileSet

        if subject.ref not in self.file_sets:
            files, workers = self.readable(subject, self.listing(subject).files), self.context.workers
            self.file_sets[subject.ref] = FileSet(
                files,
                subject.layout,
                workers,
                known,
                read_before=_was_read(subject),
                picked=subject.builds_with_inherited_layout,
            )
        return self.file_sets[subject.ref]

    def rows_as_stamped(
        self, subject: Subject, relocate: Callable[[DataFile], DataFile | None] | None = None
    ) -> "FileSet":
        """What is cached serves without the files, which are otherwise read and held to their stamped hashes."""
        from registry.rows.file_set import FileSet

        if relocate is None and subject.ref in self._as_stamped:
            return self._as_stamped[subject.ref]
        stamped, root = self.stamped(subject), self.context.data_root
        here = {file.path: file for file in self.listing(subject).files}

        def located(one: FileMeasure) -> DataFile:
            if (file := here.get(one.path)) is None:
                return DataFile(one.path, str(root / one.path), one.split, partition=one.partition)
            return file if file.split == one.split else evolve(file, split=one.split)

        files = list(map(located, stamped))
        files = [relocate(file) or file for file in files] if relocate else files
        files, workers = list(self.readable(subject, files)), self.context.workers
        rows = FileSet(
            files,
            subject.layout,
            workers,
            stamped,
            stamped=True,
            read_before=_was_read(subject),
            picked=subject.builds_with_inherited_layout,
        )
        return rows if relocate else self._as_stamped.setdefault(subject.ref, rows)

    def readable(self, subject: Subject, files: Sequence[DataFile]) -> Sequence[DataFile]:
        """The files, each token shard with the way to decode it, if the pinned tokenizer is here."""
        if (pin := subject.layout.tokenizer) is None or (tokenizer := self.file(pin.path)) is None:
            return files
        from registry.rows.decoding.joins import holds_shards, with_readings
        from registry.rows.surroundings import with_surroundings

        if not holds_shards(placed := with_surroundings(files, subject.layout), subject.layout):
            return files
        return with_readings(placed, subject.layout, tokenizer, subject.decoding(retried(hash_file, tokenizer)[0]))

    def measure(self, subject: Subject) -> Measure:
        """The files that are here, counted."""
        return self._measure(subject.ref)

    def _count(self, ref: Ref) -> Measure:
        from registry.analysis.census import measure

        subject = self.context.resolver.bare(ref)
        return measure(self.rows_now(subject), self.token_counter(subject))

    def token_counter(self, subject: Subject) -> "TokenCounter | None":
        from registry.analysis.token_counts import token_counter

        pin = subject.layout.tokenizer
        tokenizer = self.file(pin.path) if pin else None
        if pin and tokenizer is None:
            raise subject.entity.error(f"the tokenizer {pin.path} is missing", "rows", "tokens", "tokenizer")
        return token_counter(subject.layout, tokenizer)

    def file(self, path: str) -> DataFile | None:
        """One file under the data root."""
        files = locate({NO_SPLIT: [path]}, self.context.data_root).files
        if len(files) > 1:
            raise RegistryError(f"{path} must be one file, and names {len(files)}")
        return files[0] if files else None

    def hashed_file(self, path: str) -> FileMeasure | None:
        file = self.file(path)
        return hash_files([file], self.context.workers)[0] if file else None

    def _locate(self, ref: Ref) -> Listing:
        return locate_files(self.context, self.context.catalog.entity(ref))

    def _hash(self, ref: Ref) -> tuple[FileMeasure, ...]:
        subject = self.context.resolver.bare(ref)
        listing = self.listing(subject)
        if listing.files and not listing.missing and subject.kind == "corpus":
            # Changed bytes often no longer parse, and the answer is then that they changed. If they are the stamped
            # bytes, whoever needs their rows meets the error again.
            with suppress(BadRow):
                if consumers := self.plan(subject):
                    from registry.rows.sweep import Request, sweep

                    sweep(Request(self.rows_now(subject), consumers))
                    return self.rows_now(subject).measures()
        if ref in self._stand_ins:
            return self.file_sets[ref].measures()
        self.file_sets.pop(ref, None)
        return hash_files(listing.files, self.context.workers)


def _was_read(subject: Subject) -> bool:
    return subject.manifest is not None and subject.manifest.layout == subject.layout


def locate_files(context: "Context", entity: Entity[Any]) -> Listing:
    files: Mapping[str, tuple[Pin, ...]] = entity.config.files
    try:
        return locate({split: [pin.path for pin in pins] for split, pins in files.items()}, context.data_root)
    except RegistryError as error:
        if error.line:
            raise
        message = f"{error.file}: {error.message}" if error.file else error.message
        raise type(error)(message, *entity.at("files"), error.hint) from error


def plain_files(path: Path) -> tuple[DataFile, ...]:
    """A file, or a folder's files, that no workspace needs to know."""
    whole = Path(os.path.abspath(path))
    listing = locate({NO_SPLIT: [whole.name]}, whole.parent)
    if listing.missing:
        raise RegistryError(f"no file is at {some(listing.missing)}", str(path))
    return tuple(evolve(file, path=(path.parent / file.path).as_posix()) for file in listing.files)
