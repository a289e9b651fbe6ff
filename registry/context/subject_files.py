"""The data behind subjects, read at most once in a command."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from attrs import evolve

from registry.checks.evidence import Reading
from registry.context.command import Context
from registry.data.hashing import hash_files
from registry.model.configs import NO_SPLIT, Pin
from registry.model.entity import Entity, Ref
from registry.model.errors import RegistryError, Unavailable
from registry.model.records.file_lists import same_bytes
from registry.model.records.measures import FileMeasure, Measure, identity
from registry.model.subject import Subject
from registry.model.words import some
from registry.storage.files import DataFile, Listing, locate


class SubjectFiles:
    """With `count` off, files are only hashed, which is all that `verify` needs."""

    def __init__(self, context: Context, count: bool = True) -> None:
        self.context, self.count = context, count
        self._listing, self._reading = cache(self._locate), cache(self._read)

    def listing(self, subject: Subject) -> Listing:
        return self._listing(subject.ref)

    def reading(self, subject: Subject) -> Reading:
        return self._reading(subject.ref)

    def stamped(self, subject: Subject) -> tuple[FileMeasure, ...]:
        return self.context.ledger.files(subject.manifest) if subject.manifest else ()

    def listed(self, subject: Subject) -> tuple[FileMeasure, ...]:
        hash_list = self.context.ledger.hash_list(subject.ref)
        return self.context.ledger.files(hash_list) if hash_list else ()

    def file(self, path: str) -> DataFile | None:
        """One file under the data root."""
        files = locate({NO_SPLIT: [path]}, self.context.data_root).files
        if len(files) > 1:
            raise RegistryError(f"{path} must be one file, and names {len(files)}")
        return files[0] if files else None

    def hashed(self, path: str) -> FileMeasure | None:
        file = self.file(path)
        return hash_files([file], self.context.workers)[0] if file else None

    def measure(self, subject: Subject) -> Measure:
        from registry.data.measure import measure

        pin = subject.layout.tokenizer
        tokenizer = self.file(pin.path) if pin else None
        if pin and tokenizer is None:
            raise subject.entity.error(f"the tokenizer {pin.path} is missing", "rows", "tokens", "tokenizer")
        return measure(self.listing(subject).files, subject.layout, self.context.workers, tokenizer)

    def current(self, subject: Subject) -> tuple[DataFile, ...]:
        """The subject's files, if they are all here and are the bytes that it stands for."""
        reading = self.reading(subject)
        if reading.missing or not reading.files:
            lack = f": {some(reading.missing, 2)}" if reading.missing else ""
            hint = "Put them under the data root, or name it with --data-root."
            raise Unavailable(f"the files of {subject.name} are not here{lack}", hint=hint)
        if subject.manifest and not same_bytes(self.stamped(subject), reading.files):
            raise Unavailable(
                f"the files of {subject.name} are not the stamped ones", hint=f"registry verify {subject.ref}"
            )
        if not subject.manifest and subject.sha256 not in (None, identity(file.sha256 for file in reading.files)):
            raise Unavailable(f"the files of {subject.name} do not have its declared sha256")
        return self.listing(subject).files

    def _locate(self, ref: Ref) -> Listing:
        return locate_files(self.context, self.context.catalog.entity(ref))

    def _read(self, ref: Ref) -> Reading:
        subject = self.context.resolver.bare(ref)
        listing = self.listing(subject)
        if not self.count or listing.missing or not listing.files or subject.kind == "run":
            return Reading(hash_files(listing.files, self.context.workers), listing.missing)
        try:
            measured = self.measure(subject)
        except RegistryError:
            # Changed bytes often no longer parse, and the answer is then that they changed.
            hashed = hash_files(listing.files, self.context.workers)
            if not subject.manifest or same_bytes(self.stamped(subject), hashed):
                raise
            return Reading(hashed, ())
        return Reading(measured.files, (), measured.census, counted=True)


def locate_files(context: Context, entity: Entity[Any]) -> Listing:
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
