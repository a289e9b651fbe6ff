"""Take in a trainer's data mix as a run, with its data sets as declared corpora and sources. No data is read."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from attrs import frozen

from registry.config.mixes import HUB_ID, MixEntry, read_mix
from registry.context import drafts
from registry.context.command import Context
from registry.context.redact import redacted
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.lineage.exposure import Exposure, training
from registry.model.records.url_names import is_url, public_name
from registry.system.snapshot import work_tree

_DATA_FILE = re.compile(r"(\.(jsonl?|ndjson|parquet|csv|tsv|arrow|txt|bin|ds|npy|gz|zst|bz2|xz))+$", re.IGNORECASE)


@frozen
class AddedMix:
    """`written` are the new configs, and `reused` the corpora and sources that were there. `unlicensed` are sources."""

    name: str
    corpora: dict[str, Exposure]
    sources: tuple[str, ...]
    unlicensed: tuple[str, ...]
    base: str | None
    tokens: int | None
    epochs: float | None
    written: tuple[str, ...]
    reused: tuple[str, ...]
    kind: str = "run"
    basis: str = "declared"


def add_mix(context: Context, name: str, file: str) -> AddedMix:
    path = context.options.start / file
    if (text := work_tree(path.parent).text(path.name)) is None:
        raise RegistryError("there is no such file", file)
    mix, ref, named = read_mix(text, file), drafts.new_ref(context, "run", name), _Names(context)
    corpora: dict[str, dict[str, Any]] = {}
    for entry in mix.entries:
        if (corpus := named.corpus(entry)) in corpora:
            raise RegistryError(f"lists the corpus {corpus} under two names", file, hint="List it once.")
        corpora[corpus] = _stated({"weight": entry.weight, "unit": entry.unit})
    run = {
        "description": f"The mix in {path.name}.",
        "base": mix.base and named.source(mix.base, "model", mix.base_revision),
        "tokens": mix.tokens,
        "epochs": mix.epochs,
        "corpus": corpora if any(corpora.values()) else list(corpora),
        "params": named.recordable(mix.settings) or None,
    }
    configs = named.new | {ref: _stated(run)}
    view = drafts.drafted(context, configs)
    made = view.resolver.bare(ref)
    drafts.write(context, configs, ref)
    sources = {name: holding.source for name, holding in made.sources.items()}
    return AddedMix(
        name=ref.name,
        corpora=training(made, map(view.resolver.bare, made.links)),
        sources=tuple(sources),
        unlicensed=tuple(name for name, source in (sources | made.bases).items() if not source.license),
        base=made.run.base,
        tokens=mix.tokens,
        epochs=mix.epochs,
        written=tuple(map(drafts.config_path, configs)),
        reused=tuple(dict.fromkeys(map(str, named.reused))),
    )


def _stated(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


class _Names:
    """Finds each data set's corpus and source in the workspace, or drafts new ones.

    A name alone is no proof: `wiki` in another folder is other data. So a new config keeps `params.location`.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self.new: drafts.Configs = {}
        self.reused: list[Ref] = []
        self._known: dict[tuple[str, str], Ref] = {}
        for ref in context.catalog.refs("corpus", "source"):
            with suppress(RegistryError):  # A broken config keeps its name, and stands for nothing.
                self._known |= {(ref.kind, location): ref for location in self._locations(ref)}

    def recordable(self, values: dict[str, Any]) -> dict[str, Any]:
        return redacted(values, {"workspace": self.context.root, "data": self.context.data_root})

    def corpus(self, entry: MixEntry) -> str:
        here = _is_on_the_hub(entry.location) and (self.context.data_root / entry.location).exists()
        location = f"./{entry.location}" if here else entry.location
        return self._named(
            "corpus", location, lambda: {"sources": [self.source(entry.credited or location, "dataset")]}
        )

    def source(self, location: str, type: str, revision: str | None = None) -> str:
        hub = location if _is_on_the_hub(location) else None
        kind = None if type == "dataset" else type
        key = f"{location}@{revision}" if revision else location
        return self._named("source", key, lambda: _stated({"type": kind, "hub": hub, "revision": revision}))

    def _named(self, kind: str, location: str, config: Callable[[], dict[str, Any]]) -> str:
        key = kind, self._place(location)
        if (ref := self._known.get(key)) is None:
            values = config()
            ref = self._known[key] = Ref(kind, next(name for name in _names(location) if self._is_free(kind, name)))
            self.new[ref] = values if "hub" in values else values | {"params": {"location": key[1]}}
        elif ref not in self.new:
            self.reused.append(ref)
        return ref.name

    def _is_free(self, kind: str, name: str) -> bool:
        taken = [*self.context.catalog.names(kind), *(ref.name for ref in self.new if ref.kind == kind)]
        return name.casefold() not in map(str.casefold, taken)

    def _locations(self, ref: Ref) -> Iterator[str]:
        config = self.context.catalog.entity(ref).config
        if isinstance(location := config.params.get("location"), str):
            yield location
        if ref.kind == "source" and (hub := config.hub_id):
            yield from (hub, f"{hub}@{config.revision}")
        pins = [pin for group in config.files.values() for pin in group] if ref.kind == "corpus" else []
        if len(pins) == 1:
            yield self._place(pins[0].path if is_url(pins[0].path) else str(self.context.data_root / pins[0].path))

    def _place(self, location: str) -> str:
        """The same for every spelling of one place, and with no credential or local folder in it."""
        if is_url(location):
            return public_name(location).rstrip("/")
        if _is_on_the_hub(location.partition("@")[0]):
            return location
        whole = os.path.normpath(self.context.data_root / Path(location).expanduser())
        inside = os.path.relpath(whole, self.context.data_root)
        return str(self.recordable({"path": whole})["path"]) if inside.startswith("..") else f"./{inside}"


def _is_on_the_hub(location: str) -> bool:
    return re.fullmatch(HUB_ID, location) is not None and not _DATA_FILE.search(location)


def _names(location: str) -> Iterator[str]:
    """A Hub id, or else the last part of a path; and then the same with a number."""
    repository = location.partition("@")[0]
    last = _DATA_FILE.sub("", (public_name(location) if is_url(location) else location).rstrip("/").rpartition("/")[2])
    name = repository if _is_on_the_hub(repository) else re.sub(r"[^\w.+-]+", "-", last)[:90].strip(".+-") or "data"
    yield name
    yield from (f"{name}-{number}" for number in count(2))
