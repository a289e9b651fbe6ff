"""What selectors take from outside their config. Each thing is pinned by a hash, so that a change to it shows."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from registry.context.command import Context
from registry.ledger import takedowns
from registry.model.canonical import digest
from registry.model.configs import Source
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.records.builds import TAKEDOWNS, BuildRecord
from registry.model.records.measures import identity
from registry.model.records.takedowns import Takedowns
from registry.model.subject import Subject
from registry.system.snapshot import decode

if TYPE_CHECKING:
    from registry.analysis.overlap.items import Items
    from registry.analysis.paraphrases.model import Embedder

# A hash for each `KIND=NAME` that was used. Beside the kinds of config there are `file`, and `paraphrases` for the
# model and the threshold of a benchmark. `TAKEDOWNS` is one more key.
Pins = dict[str, str]


class SelectorInputs:
    """For the selectors of the corpus `owner`, if they have one. `pins` grows as things are asked for.

    To replay a build, give its record as `built`: `hits: true` and `taken_down` then mean what they meant to it.
    `applied` is what `hits: true` has been taken to mean, once it was asked for.
    """

    def __init__(self, context: Context, owner: Ref | None = None, built: BuildRecord | None = None) -> None:
        self.context, self.owner, self.built = context, owner, built
        self.pins: Pins = {}
        self.applied: tuple[str, ...] | None = None
        self.ids, self._items = cache(self._read_ids), cache(self._read_benchmark)

    def source(self, name: str) -> Source:
        source: Source = self.context.catalog.entity(self._find("source", name)).config
        self.pins[f"source={name}"] = digest(source.match)
        return source

    def corpus(self, name: str) -> Subject:
        corpus = self.context.resolver.bare(self._find("corpus", name))
        known = corpus.manifest and corpus.sha256
        self.pins[str(corpus.ref)] = known or identity(one.sha256 for one in self.context.files.hashed(corpus))
        return corpus

    def benchmarks(self, names: Sequence[str] | bool) -> dict[str, "Items"]:
        if isinstance(names, bool):
            applying = self.built.applying if self.built else None
            names = self.applied = tuple(self.applying_today() if applying is None else applying)
        return {name: self._items(name) for name in names}

    def paraphrase_model(self, name: str) -> "Embedder":
        from registry.context.embedders import embedder_for

        ref = self._find("benchmark", name)
        config = self.context.catalog.entity(ref).config
        model = embedder_for(self.context, config)
        self.pins[f"paraphrases={ref.name}"] = digest(
            [model.sha256, model.tokenizer_sha256, config.paraphrase_threshold]
        )
        return model

    def takedowns(self) -> Takedowns:
        """The pin lists their ids."""
        found = takedowns.standing(self.context.ledger)
        if self.built and TAKEDOWNS in self.built.inputs:
            made, ids = takedowns.ever_made(self.context.ledger), self.built.inputs[TAKEDOWNS].split()
            if lost := set(ids) - made.keys():
                raise Unavailable(f"the record of takedown {min(lost)} is gone", hint="Restore it from git's history.")
            found = {id: made[id] for id in ids}
        self.pins[TAKEDOWNS] = " ".join(found)
        return found

    def applying_today(self) -> list[str]:
        from registry.context.policies import rules_for

        if self.owner is None:
            return list(self.context.catalog.names("benchmark"))
        return list(rules_for(self.context, self.context, self.owner).benchmarks)

    def _read_benchmark(self, name: str) -> "Items":
        from registry.context.scanner import Scanner

        ref = self._find("benchmark", name)
        items = Scanner(self.context, {ref.name: self.context.catalog.entity(ref)}).items(ref.name)
        self.pins[str(ref)] = items.sha256
        return items

    def _read_ids(self, path: str) -> list[str]:
        """The pin is of the ids, so other line ends or another order change nothing."""
        from registry.storage.hashing import blocks

        if (file := self.context.files.file(path)) is None:
            raise Unavailable(f"the ids file {path} is not here", hint="Its path is relative to the data root.")
        ids = sorted(ids_in(decode(b"".join(blocks(file)), path)))
        self.pins[f"file={file.path}"] = digest(ids)
        return ids

    def _find(self, kind: str, name: str) -> Ref:
        return self.context.catalog.find(name, (kind,))


def ids_in(text: str) -> set[str]:
    """One to a line, bare or quoted; or a JSON list."""
    text = text.removeprefix("\ufeff")
    with suppress(ValueError, RecursionError):
        if type(listed := json.loads(text)) is list and all(type(id) in (str, int) for id in listed):
            return set(map(str, listed))
    ids = {line.strip() for line in re.split("[\r\n]", text)} - {""}
    for id in [id for id in ids if id.startswith('"')]:
        with suppress(ValueError):
            ids.add(json.loads(id))
    return ids


def changed_inputs(context: Context, pins: Mapping[str, str], read_data: bool) -> Iterator[str]:
    """Those that are no longer what was pinned. One that is not here, or may not be read, is taken as unchanged."""
    now = SelectorInputs(context)
    for name, pinned in pins.items():
        ref = Ref.parse(name)
        if name == TAKEDOWNS:
            now.takedowns()
        elif ref.kind not in ("file", "paraphrases") and ref.name not in context.catalog.names(ref.kind):
            yield name
            continue
        with suppress(Unavailable):
            if ref.kind == "source":
                now.source(ref.name)
            elif ref.kind == "corpus" and (read_data or context.ledger.manifest(ref)):
                now.corpus(ref.name)
            elif ref.kind == "paraphrases":
                if read_data and ref.name in context.catalog.names("benchmark"):
                    now.paraphrase_model(ref.name)
            elif read_data and name != TAKEDOWNS:
                now.ids(ref.name) if ref.kind == "file" else now.benchmarks([ref.name])
        if now.pins.get(name, pinned) != pinned:
            yield name
