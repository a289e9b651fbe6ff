"""Benchmarks read and corpora scanned, at most once in a command."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from attrs import evolve

from registry.context.command import Context
from registry.context.subject_files import locate_files
from registry.data.scan.corpus import scan
from registry.data.scan.items import Items, read_items
from registry.model.configs import NO_SPLIT, Benchmark
from registry.model.entity import Entity, Ref
from registry.model.errors import RegistryError, Unavailable
from registry.model.records.measures import identity
from registry.model.records.overlap import Overlap
from registry.model.subject import Subject
from registry.model.words import short, some
from registry.storage.files import locate


class Scanner:
    def __init__(self, context: Context, benchmarks: Mapping[str, Entity[Benchmark]]) -> None:
        self.context, self.benchmarks = context, benchmarks
        self.items, self.overlaps = cache(self._read), cache(self._scan)

    def _read(self, name: str) -> Items:
        entity = self.benchmarks[name]
        listing = locate_files(self.context, entity)
        if listing.missing or not listing.files:
            lack = f"no file is at {some(listing.missing)}" if listing.missing else "it lists no files"
            raise Unavailable(f"the benchmark {name} is not here: {lack}", *entity.at("files"))
        items = read_items(listing.files, entity.config, self.context.workers)
        hashes = {file.path: file.sha256 for file in items.files}
        for pin in (pin for pins in entity.config.files.values() for pin in pins if pin.sha256):
            found = identity(hashes[file.path] for file in locate({NO_SPLIT: [pin.path]}, self.context.data_root).files)
            if found != pin.sha256:
                message = (
                    f"the benchmark {name} declares the sha256 {short(pin.sha256)}, and its file has {short(found)}"
                )
                raise Unavailable(message, *entity.at("files"), "Restore the file, or declare its new sha256.")
        return items

    def _scan(self, ref: Ref) -> dict[str, Overlap]:
        """Against every benchmark that can be read, in one pass. `items` raises the others' errors."""
        corpus, readable = self.context.resolver.bare(ref), {}
        for name in self.benchmarks:
            with suppress(RegistryError):
                readable[name] = self.items(name)
        listing = locate_files(self.context, corpus.entity)
        if listing.missing or not listing.files:
            lack = f": {some(listing.missing, 2)}" if listing.missing else ""
            raise Unavailable(f"the files of {corpus.name} are not here{lack}", *corpus.entity.at("files"))
        found = scan(listing.files, corpus.layout, list(readable.values()), self.context.workers)
        return dict(zip(readable, found, strict=True))

    def told(self, corpus: Subject, name: str) -> Overlap:
        """As a check may have it: of the bytes that the corpus stands for, and with no private hit."""
        private, found = self.items(name).config.private, self.overlaps(corpus.ref)[name]
        if wrong := other_bytes(corpus, found):
            raise Unavailable(wrong, hint=f"registry verify {corpus.ref}")
        return evolve(found, worst=(), blocking_rows=(), pairs=None) if private else found


def other_bytes(corpus: Subject, overlap: Overlap) -> str | None:
    """What is wrong, if the bytes that were scanned are not those that the corpus stands for."""
    if corpus.sha256 in (None, overlap.basis.corpus_sha256):
        return None
    return f"the files of {corpus.name} are not the {'stamped' if corpus.manifest else 'declared'} ones"
