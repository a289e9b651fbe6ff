"""Who has signed a subject off, as `resolve` and the site show it."""

from typing import Literal

from attrs import frozen

Occasion = Literal["in the release", "after the release", "for the next release"]


@frozen
class StandingSignoff:
    """`fingerprint` is that of the key, if it is signed and the signature verifies."""

    name: str
    fingerprint: str | None
    time: str
    records_only: bool
    occasion: Occasion


@frozen
class Signoffs:
    """`void` counts the others: those on other content, and those whose signature does not verify."""

    standing: tuple[StandingSignoff, ...] = ()
    void: int = 0
