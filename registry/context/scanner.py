"""Benchmarks read and corpora scanned, at most once in a command."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from registry.analysis.overlap.items import Items, read_items
from registry.analysis.overlap.scan import scan, scan_consumers
from registry.analysis.paraphrases.model import Embedder
from registry.analysis.paraphrases.search import MeaningSearch
from registry.analysis.paraphrases.shortlist import ShortlistPassages
from registry.context.command import Context
from registry.context.embedders import embedder_for
from registry.context.privacy import Privacy
from registry.context.subject_files import locate_files
from registry.model.canonical import digest, plain
from registry.model.configs import NO_SPLIT, Benchmark
from registry.model.entity import Entity, Ref
from registry.model.errors import RegistryError, Unavailable
from registry.model.records.measures import identity
from registry.model.records.overlap import Coverage, Overlap
from registry.model.records.paraphrases import Paraphrases
from registry.model.records.structs import amended
from registry.model.rows import Row
from registry.model.subject import Subject
from registry.model.words import short, some
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.storage.files import locate


def read_benchmark(context: Context, entity: Entity[Benchmark]) -> Items:
    """Once for all the views of a command."""
    read, key = context.origin.benchmark_items, digest(plain(entity.config))
    if key not in read:
        read[key] = _items(context, entity)
    return read[key]


def _items(context: Context, entity: Entity[Benchmark]) -> Items:
    name = entity.ref.name
    _refuse_showing_private_items(context, entity)
    listing = locate_files(context, entity)
    if listing.missing or not listing.files:
        lack = f"no file is at {some(listing.missing)}" if listing.missing else "it lists no files"
        raise Unavailable(f"the benchmark {name} is not here: {lack}", *entity.at("files"))
    items = read_items(listing.files, entity.config, context.workers)
    hashes = {file.path: file.sha256 for file in items.files}
    for pin in (pin for pins in entity.config.files.values() for pin in pins if pin.sha256):
        found = identity(hashes[file.path] for file in locate({NO_SPLIT: [pin.path]}, context.data_root).files)
        if found != pin.sha256:
            message = f"the benchmark {name} declares the sha256 {short(pin.sha256)}, and its file has {short(found)}"
            raise Unavailable(message, *entity.at("files"), "Restore the file, or declare its new sha256.")
    return items


def _refuse_showing_private_items(context: Context, entity: Entity[Benchmark]) -> None:
    """A second config for a private benchmark's texts would print them."""
    config = entity.config
    paths = {pin.path for pins in config.files.values() for pin in pins}
    for ref in () if config.private else context.catalog.refs("benchmark"):
        other = None
        with suppress(RegistryError):  # A broken config is reported where it applies.
            other = context.catalog.entity(ref).config
        if other and other.private and any(pin.path in paths for pins in other.files.values() for pin in pins):
            ours, theirs = set(config.rows.text), set(other.rows.text)
            if ours & theirs or not (ours and theirs):
                message = f"{entity.ref.name} reads the texts of {ref.name}, which is private"
                raise Unavailable(message, *entity.at("files"), "Write `private: true` here too.")


def _without_own_files(overlap: Overlap, files: FileSet, benchmark: Items) -> Overlap:
    """A corpus may be the place where a benchmark is kept. Its other files are then scanned without it."""
    theirs = {file.sha256 for file in benchmark.files if file.bytes}
    measures = files.measures()
    if not (own := tuple(one.path for one in measures if one.sha256 in theirs)):
        return overlap
    if others := [at for at, one in enumerate(measures) if one.sha256 not in theirs]:
        rest = FileSet([files.files[at] for at in others], files.layout, files.workers, [measures[at] for at in others])
        return amended(scan(rest, [benchmark], whole=False)[0], basis=overlap.basis, own_files=own)
    return Overlap(overlap.basis, Coverage(0), overlap.texts, overlap.short, overlap.too_short, {}, 0, (), (), (), own)


class Scanner:
    def __init__(self, context: Context, benchmarks: Mapping[str, Entity[Benchmark]]) -> None:
        self.context, self.benchmarks = context, benchmarks
        self.items, self.overlaps = cache(self._read), cache(self._scan)
        self._models: dict[str, Embedder | Unavailable] = {}

    def _read(self, name: str) -> Items:
        return read_benchmark(self.context, self.benchmarks[name])

    def readable(self) -> dict[str, Items]:
        """`items` raises the errors of the other benchmarks."""
        readable = {}
        for name in self.benchmarks:
            with suppress(RegistryError):
                readable[name] = self.items(name)
        return readable

    def consumers(self, corpus: Subject) -> list[Consumer[Any]]:
        readable = list(self.readable().values())
        consumers = scan_consumers(corpus.layout, readable)
        for items in (one for one in readable if one.config.paraphrases):
            with suppress(Unavailable):
                self.model(items.config)
                consumers.append(ShortlistPassages(items.packed, corpus.layout))
        return consumers

    def model(self, benchmark: Benchmark) -> Embedder:
        """Each is looked for once, even in vain."""
        name = benchmark.paraphrase_model
        if name not in self._models:
            try:
                self._models[name] = embedder_for(self.context, benchmark)
            except Unavailable as error:
                self._models[name] = error
        if isinstance(found := self._models[name], Unavailable):
            raise found
        return found

    def paraphrases(self, ref: Ref, name: str) -> Paraphrases:
        """A pair of a public benchmark is private too if `diff` would withhold it."""
        items, files = self.items(name), self.context.files.rows(self.context.resolver.bare(ref))
        found = MeaningSearch(files, items, self.model(items.config)).found()
        rows = [Row("", 0, one.passage) for one in found.best]
        privacy = Privacy(self.context, [(self.context, ref)])
        private = range(len(rows)) if items.config.private else privacy.withheld(rows)
        return amended(found, best=tuple(amended(one, private=at in private) for at, one in enumerate(found.best)))

    def _scan(self, ref: Ref) -> dict[str, Overlap]:
        readable, files = self.readable(), self.context.files.rows(self.context.resolver.bare(ref))
        found = zip(readable.items(), scan(files, list(readable.values())), strict=True)
        return {name: _without_own_files(overlap, files, items) for (name, items), overlap in found}

    def for_checks(self, corpus: Subject, name: str) -> Overlap:
        """With only the counts of a private benchmark."""
        private, found = self.items(name).config.private, self.overlaps(corpus.ref)[name]
        return amended(found, worst=(), blocking_rows=(), pairs=None) if private else found
