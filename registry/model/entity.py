"""A named config, with the place that each of its keys came from."""

from typing import Any, Generic, NamedTuple, TypeVar

from attrs import frozen

from registry.model.errors import RegistryError

Config = TypeVar("Config", covariant=True)
Place = tuple[str, int]


class Ref(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}={self.name}"

    @classmethod
    def parse(cls, text: str) -> "Ref":
        kind, _, name = text.partition("=")
        return cls(kind, name)


def address(*keys: str | int) -> str:
    return "\t".join(map(str, keys))


@frozen
class Entity(Generic[Config]):
    """`composed` is the config as Hydra composed it, with a digest for each withheld value.

    `inputs` maps each file that went into it to its hash.
    """

    ref: Ref
    config: Config
    composed: dict[str, Any]
    places: dict[str, Place]
    inputs: dict[str, str]

    def at(self, *keys: str | int) -> Place:
        """Where a key was written or, if it was left out, the nearest key above it."""
        while address(*keys) not in self.places:
            keys = keys[:-1]
        return self.places[address(*keys)]

    def error(self, message: str, *keys: str | int, hint: str | None = None) -> RegistryError:
        return RegistryError(message, *self.at(*keys), hint)
