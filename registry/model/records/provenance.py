"""What a stamp records of where its bytes came from."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

from registry.model.configs import License, Source

Role = Literal["source", "base", "generator"]


class Origin(Struct, frozen=True):
    """A source, a base model or a generating model, with its terms as they were declared.

    `named_in` are the fields in which rows name it, and `through` is the source whose rows a generator wrote.
    `defined` has the workspace's own definitions of the licences that it mentions.
    """

    name: str
    role: Role = "source"
    license: str | None = None
    terms: tuple[str, ...] = ()
    own: bool = False
    creator: str | None = None
    url: str | None = None
    match: tuple[str, ...] = ()
    named_in: tuple[str, ...] = ()
    through: str | None = None
    defined: tuple[tuple[str, License], ...] = ()

    @classmethod
    def of(cls, name: str, role: Role, source: Source, licenses: Mapping[str, License]) -> "Origin":
        said = " ".join([source.license or "", *source.terms]).casefold()
        defined = tuple(
            (id, one) for id, one in licenses.items() if id.casefold() in said or (one.name or id).casefold() in said
        )
        terms = source.license, source.terms, source.own
        return cls(name, role, *terms, source.creator, source.url, source.match, defined=defined)

    @property
    def carrier(self) -> str:
        """The source with whose last row this origin goes."""
        return self.through or self.name


class CopiedRows(Struct, frozen=True):
    """How many rows have a training text that `corpus` had before, and the origins there that are not declared here.
    Where there are such origins, only their rows count.

    With `withdrawn`, a withdrawal of that corpus holds here too, since all the training texts that it had as
    `whole_sha256` are here. A `twin` has the same texts and no others, so whatever is learnt of either holds for both.
    `sha256` is given if that corpus had a hit on record, or if half its texts are here and it was released with
    a disclosure that is not. `part_sha256` is given if any rows are here that no parent accounts for.
    """

    corpus: str
    rows: int
    origins: tuple[Origin, ...] = ()
    withdrawn: bool = False
    sha256: str | None = None
    whole_sha256: str | None = None
    twin: bool = False
    part_sha256: str | None = None


class TextSample(Struct, frozen=True):
    """`prints` are the 64-bit hashes of a few texts of the training rows, in hex.

    `texts` and `checksum` are of the distinct texts of all the rows, and `training_checksum` leaves out the held-out.
    """

    prints: str
    texts: int
    checksum: str
    training_checksum: str


class Provenance(Struct, frozen=True):
    """`ended` are the parents' sources that the rows showed to be gone.

    `known` are ranges of positions among the files, each from its start to before its end. Other stamps had already
    recorded those files, so what this one adds is taken to be about the rest. `policies` are all that the subject has
    named at any of its stamps. `trained_on` counts the held-out rows of each ancestor or copied version that are
    training data here. It has None for one whose rows could not be had. Where all the rows here are held out in some
    versions, this is a set to evaluate on, and `held_out_by` names those instead.

    The next three are of a run, from its last stamp before it had weights. `epochs` has, for each corpus, the most that
    was declared. `params` has the first value of each dotted key, unless that may not be shown. `resolved` has the
    epochs, and the paths of other versions, that only the launch could see: they were ignored, in the environment or
    relative to another folder. `code` has the sha256 of each script of the launch that a later stamp no longer pinned.
    """

    origins: tuple[Origin, ...] = ()
    ended: tuple[str, ...] = ()
    known: tuple[tuple[int, int], ...] = ()
    copies: tuple[CopiedRows, ...] = ()
    policies: tuple[str, ...] = ()
    trained_on: dict[str, int | None] = {}
    epochs: dict[str, float] = {}
    params: dict[str, Any] = {}
    resolved: dict[str, Any] = {}
    sample: TextSample | None = None
    code: dict[str, str] = {}
    held_out_by: tuple[str, ...] = ()
