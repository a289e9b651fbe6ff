"""A workspace's entities by name. Each is composed once for its content, so a warm command imports no Hydra."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec
from attrs import evolve
from xxhash import xxh3_128_hexdigest

from registry.model.configs import KINDS, Settings
from registry.model.entity import Entity, Ref
from registry.model.errors import RegistryError, did_you_mean
from registry.storage.cache import Cache
from registry.system.snapshot import MARKER, Snapshot

_PACKAGE = Path(__file__).parents[1]


class Catalog:
    def __init__(self, snapshot: Snapshot, cache: Cache, overrides: Mapping[Ref, Sequence[str]] | None = None) -> None:
        self.snapshot, self.cache, self.overrides = snapshot, cache, overrides or {}
        self._files: dict[str, dict[str, list[str]]] = {}
        self._entities: dict[Ref, Entity[Any] | RegistryError] = {}
        self._written = False

    def names(self, kind: str) -> dict[str, list[str]]:
        """The files of each entity of this kind, by its name. More than one file is an error when it is read."""
        if kind not in self._files:
            self._files[kind] = {}
            for path in self.snapshot.under(f"conf/{kind}"):
                stem, _, extension = path.removeprefix(f"conf/{kind}/").rpartition(".")
                if extension.lower() in ("yaml", "yml"):
                    self._files[kind].setdefault(stem, []).append(path)
        return self._files[kind]

    def refs(self, *kinds: str) -> list[Ref]:
        return [Ref(kind, name) for kind in kinds for name in self.names(kind)]

    def find(self, text: str, kinds: Sequence[str]) -> Ref:
        """`KIND=NAME`, or a bare name that only one entity of these kinds has."""
        kind, equals, name = text.partition("=")
        if not equals:
            name = text
        elif kind in kinds:
            kinds = [kind]
        else:
            raise RegistryError(f"{text} is no subject here", hint=f"Write {' or '.join(f'{k}=NAME' for k in kinds)}.")
        found = [Ref(kind, name) for kind in kinds if name in self.names(kind)]
        if len(found) > 1:
            raise RegistryError(f"{name} is ambiguous", hint=f"Write {' or '.join(map(str, found))}.")
        if not found:
            hint = did_you_mean(name, [ref.name for ref in self.refs(*kinds)]) or "`registry list` shows what there is."
            raise RegistryError(f"there is no {' or '.join(kinds)} {name}", hint=hint)
        return found[0]

    def entity(self, ref: Ref) -> Entity[Any]:
        if ref not in self._entities:
            if ref.name not in self.names(ref.kind):
                raise RegistryError(f"{ref} has no config", hint=f"Restore conf/{ref.kind}/{ref.name}.yaml.")
            first, *others = self.names(ref.kind)[ref.name]
            try:
                if re.search(r"[\x00-\x1f]", ref.name):  # The name is written into commands for people to run.
                    raise RegistryError("has a control character in its name", first, 1, "Rename the file.")
                if others:
                    raise RegistryError(f"{ref} is also described in {first}", others[0], 1, "Keep one of the two.")
                self._entities[ref] = self._load(ref, first, KINDS[ref.kind])
            except RegistryError as error:
                self._entities[ref] = error
        found = self._entities[ref]
        if isinstance(found, RegistryError):
            raise found
        return found

    @cached_property
    def settings(self) -> Entity[Settings]:
        return self._load(Ref("workspace", "registry"), MARKER, Settings)

    def _load(self, ref: Ref, file: str, cls: type) -> Entity[Any]:
        overrides = self.overrides.get(ref, ())
        key = f"config {_code_hash()} {file} {self._hash(file)} {overrides}"
        if stored := self.cache.get(key):
            config, composed, places, inputs = json.loads(bytes(stored))
            if all(self._hash(path) == hashed for path, hashed in inputs.items()):
                located = {keys: (path, line) for keys, (path, line) in places.items()}
                return Entity(ref, msgspec.convert(config, cls), composed, located, inputs)
        from registry.config.structure import build

        entity = build(self.snapshot, ref, file, cls, overrides)
        entity = evolve(entity, inputs={path: self._hash(path) for path in entity.inputs})
        parts = [msgspec.to_builtins(entity.config), entity.composed, entity.places, entity.inputs]
        self.cache.put(key, json.dumps(parts).encode())
        self._written = True
        return entity

    def close(self) -> None:
        if self._written:
            self.cache.trim()

    def _hash(self, path: str) -> str:
        """A file's hash. It is empty for a file that is absent, since an optional fragment can appear later."""
        content = self.snapshot.read(path)
        return "" if content is None else xxh3_128_hexdigest(content)


@cache
def _code_hash() -> str:
    """A hash of the code that reads configs, so that an upgrade does not use what the old code cached."""
    modules = [f"config/{name}" for name in sorted(os.listdir(_PACKAGE / "config")) if name.endswith(".py")]
    paths = [*modules, "model/configs.py", "model/limits.py"]
    return xxh3_128_hexdigest(b"".join((_PACKAGE / path).read_bytes() for path in paths))
