"""What a stamp records of the build that made its files."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from registry.model.canonical import canonical, plain
from registry.model.configs import Layout, Size, Step
from registry.model.entity import Ref
from registry.model.records.structs import amended

# The pin of the takedowns that `flagged: [taken_down]` meant.
TAKEDOWNS = "takedowns=standing"


class StepCount(Struct, frozen=True):
    """One step of the funnel. `settings` are in their `plain` form. Tokens are None where they are not counted."""

    step: str
    settings: Any
    rows_in: int
    rows_out: int
    tokens_in: int | None = None
    tokens_out: int | None = None
    why: str | None = None


class BuiltFrom(Struct, frozen=True):
    """A parent as the build saw it. `described` is a digest of its sources.

    `kept` has, for each source that had rows in it, how many the build kept. Rows of no known source are `UNSOURCED`.
    """

    name: str
    sha256: str | None
    layout: Layout
    splits: dict[str, Size]
    described: str
    kept: dict[str, int] = {}


class BuildRecord(Struct, frozen=True):
    """`steps` hold no `why`, which is the config's to change. `inputs` pins what they took from outside the config.

    `applying` names the benchmarks that `hits: true` meant.
    """

    parents: tuple[BuiltFrom, ...]
    steps: tuple[StepCount, ...]
    inputs: dict[str, str] = {}
    applying: tuple[str, ...] | None = None

    @property
    def recipe(self) -> bytes:
        return canonical([[one.name for one in self.parents], [[one.step, one.settings] for one in self.steps]])

    @property
    def emptied(self) -> set[str]:
        """The parents of which it kept no row."""
        return {one.name for one in self.parents if not any(one.kept.values())}

    def follows(self, parents: Sequence[Ref], steps: Sequence[Step]) -> bool:
        return self.recipe == canonical(
            [[ref.name for ref in parents], [[step.kind, settings_of(step)] for step in steps]]
        )

    def explained(self, steps: Sequence[Step]) -> tuple[StepCount, ...]:
        """The funnel, with the reasons that these same steps give."""
        return tuple(amended(counted, why=step.why) for counted, step in zip(self.steps, steps, strict=True))


def converts(steps: Sequence[StepCount]) -> bool:
    """Converted rows pair with none of a parent's, so a count of those removed and added would mislead."""
    return any(one.step == "convert" for one in steps)


def settings_of(step: Step) -> Any:
    return plain(getattr(step, step.kind))
