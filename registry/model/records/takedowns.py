"""What is recorded when rows are taken down and when files are deleted on purpose. None of it holds a row's text."""

from collections.abc import Iterable

from msgspec import Struct

from registry.model.records.structs import amended
from registry.model.words import count, some


class BannedWords(Struct, frozen=True):
    """`hash` is of the words' `tokens`. `sieve` is 16 bits of a cheaper hash, which turns away nearly every place."""

    tokens: int
    sieve: int
    hash: str


class Ban(Struct, frozen=True):
    """What to look for, as hashes made with `salt`. A row is banned if it has all the hashes of one of the `rows`.

    It has the hash of one of the `passages` if those words stand anywhere in it. Their sieve is of their middle.
    """

    salt: str
    rows: tuple[tuple[str, ...], ...] = ()
    words: BannedWords | None = None
    domain: str | None = None
    passages: tuple[BannedWords, ...] = ()


class Takedown(Struct, frozen=True):
    """`earlier` counts the takedowns before it, so that a ban which is made again has another id."""

    reason: str
    time: str
    ban: Ban
    earlier: int = 0


# By id.
Takedowns = dict[str, Takedown]


class Lift(Struct, frozen=True):
    """Ends the takedown with that id."""

    takedown: str
    reason: str
    time: str


class Screening(Struct, frozen=True):
    """How many rows each takedown bans in the files with that sha256. In `unread` of them, no rows can be read.

    `from_earlier` counts the rows whose URL was on a banned domain before they lost it. Each key is a takedown's id, a
    space, and the name of the version that had the URL. `only_held_out` are the takedowns whose rows are all in
    splits that `files` holds out.
    """

    sha256: str
    rows: int
    banned: dict[str, int] = {}
    unread: int = 0
    from_earlier: dict[str, int] = {}
    only_held_out: tuple[str, ...] = ()

    def joined(self, other: "Screening") -> "Screening":
        """With another of the same files. Where the two disagree, the larger count stands."""
        banned = dict(sorted([*self.banned.items(), *other.banned.items()]))
        from_earlier = dict(sorted([*self.from_earlier.items(), *other.from_earlier.items()]))
        trained_on = {*self.in_training, *other.in_training}
        held_out = tuple(sorted({*self.only_held_out, *other.only_held_out} - trained_on))
        return amended(self, banned=banned, from_earlier=from_earlier, only_held_out=held_out)

    @property
    def in_training(self) -> list[str]:
        """The takedowns that ban a row which may be trained on."""
        return [id for id, rows in self.banned.items() if rows and id not in self.only_held_out]

    def in_words(self, takedowns: Iterable[str]) -> str:
        """The rows that these ban. It is empty if there are none."""
        return some([f"{count(rows, 'row')} of takedown {id}" for id in takedowns if (rows := self.banned.get(id))])


class Retirement(Struct, frozen=True):
    """The files with that sha256 were deleted on purpose."""

    sha256: str
    reason: str
    time: str
