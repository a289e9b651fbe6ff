"""A published breakdown against the counts that the stamp holds.

A tally's name is free text, and it may count only some of the rows, as "removed rows by source" does. So its name, its
total and its parts' names together decide which of the stamp's counts it gives, if any.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from attrs import evolve

from registry.model.configs import Tally
from registry.model.findings import Finding
from registry.model.lineage.composition import composition
from registry.model.splits import TRAIN
from registry.model.subject import Subject
from registry.model.words import count, some

UNITS = ("rows", "tokens", "bytes", "files")
# As in "rows", "tokens by split", "by source" and "language". Any other name has no unit and all of it is the field.
_NAME = re.compile(rf"(?:(?:all|total) )?(?:(?P<unit>{'|'.join(UNITS)})(?: (?:by|per) |$)|by )?(?P<field>.*)")
_SOME_OF_IT = re.compile(rf"\b({'|'.join(UNITS)})\b|\w (by|per) ")


class Breakdown(NamedTuple):
    """Measured amounts of one unit, by the values of one field. `amounts` is keyed as `_folded` gives it."""

    unit: str
    field: str
    total: int
    amounts: dict[str, int]

    def misstated(self, tally: Tally) -> dict[str, int]:
        """The measured amount of each part that the tally gives otherwise."""
        measured = {part: self.amounts.get(_folded(part), stated) for part, stated in tally.parts.items()}
        return {part: amount for part, amount in measured.items() if amount != tally.parts[part]}

    def strays(self, tally: Tally) -> list[str]:
        """The parts that the stamp has no name for, unless they can be its other values, renamed or put together."""
        parts = {part: amount for part, amount in tally.parts.items() if amount and _folded(part) not in self.amounts}
        others = [amount for value, amount in self.amounts.items() if amount and value not in map(_folded, tally.parts)]
        complete = sum(self.amounts.values()) == self.total
        explained = len(parts) < len(others) or sorted(parts.values()) == sorted(others)
        return list(parts) if complete and not explained else []

    def shared(self, tally: Tally) -> int:
        return sum(_folded(part) in self.amounts for part in tally.parts)


def against_stamp(name: str, tally: Tally, subject: Subject, summed: Finding) -> Finding:
    """`summed` is the finding that the parts add up to the total."""
    spelt = _NAME.fullmatch(_as_words(name))
    assert spelt
    unit, field = spelt["unit"], spelt["field"]
    known = [one for one in _breakdowns(subject) if unit in (None, one.unit)]
    named = [one for one in known if _is_called(one.field, field) and (unit or one.shared(tally))]
    census = subject.manifest.census if subject.manifest else None
    # Two fields may have the same values, such as the languages of a translation.
    other_field = any(_is_called(one, field) for one in (census.fields if census else ()))
    alike = [one for one in known if 0 < one.shared(tally) == len(tally.parts) and not other_field]
    meant = named or [one for one in alike if unit or one.total == tally.total]
    doubtful = [] if _SOME_OF_IT.search(field) else alike
    if meant or doubtful:
        nearest = min(meant or doubtful, key=lambda one: (len(one.misstated(tally)), one.total != tally.total))
        return _compared(name, tally, nearest, summed, sure=bool(meant))
    total = getattr(subject.size, unit) if unit and subject.manifest else None
    if unit and total is not None:
        return _compared(name, tally, Breakdown(unit, "", total, {}), summed, sure=True)
    return evolve(summed, message=f"{summed.message}, as declared: no stamp holds these counts")


def _compared(name: str, tally: Tally, stamped: Breakdown, summed: Finding, sure: bool) -> Finding:
    misstated, shared = stamped.misstated(tally), stamped.shared(tally)
    what = f"{stamped.unit} by {stamped.field}" if stamped.field else stamped.unit
    summed = evolve(summed, examined=f"its total and {shared} of {count(len(tally.parts), 'part')}, against the stamp")
    # A row that lists two values counts under both, so the parts may rightly add up to more than the rows.
    if not misstated and (tally.total == stamped.total or 0 < shared == len(tally.parts) == len(stamped.amounts)):
        if strays := stamped.strays(tally):
            message = f"“{name}” has parts that the stamp does not count among its {what}: {some(strays)}"
            return evolve(summed, status="review", message=message, mend="Correct them, or name what they count.")
        agreeing = f"agree with the stamp's {what}" if shared else f"the total agrees with the stamp's {stamped.unit}"
        return evolve(summed, message=f"{summed.message}, and {agreeing}")
    figures = {"the total": (tally.total, stamped.total)} | {one: (tally.parts[one], n) for one, n in misstated.items()}
    wrong = [f"{label} is {found:,}, not {stated:,}" for label, (stated, found) in figures.items() if stated != found]
    truth = json.dumps({name: {"total": stamped.total, "parts": tally.parts | misstated}}, ensure_ascii=False)
    adds_up = sum((tally.parts | misstated).values()) == stamped.total
    mend = f"Write `tallies: {truth}`" if adds_up else "Correct its figures"
    mend += f'\nor, if it counts only some {stamped.unit} or other things, name it so, as in "new {what}".'
    message = f"“{name}” is not what the stamp counts as {what}: {some(wrong)}"
    return evolve(summed, status="fail" if sure else "review", message=message, mend=mend)


def _breakdowns(subject: Subject) -> Iterator[Breakdown]:
    if (manifest := subject.manifest) is None:
        return
    parts = [part for part in composition(subject) if part.basis == "measured"]
    by_source = {unit: {part.name: getattr(part, unit) for part in parts} for unit in UNITS[:2]}
    if not parts and len(subject.sources) == 1:
        by_source = {unit: dict.fromkeys(subject.sources, getattr(manifest.size, unit)) for unit in by_source}
    has_column = manifest.census is None or "split" in map(_folded, manifest.census.fields)
    splits = manifest.splits or ({} if has_column else {TRAIN: manifest.size})
    found: list[tuple[str, str, Mapping[str, int | None]]] = [
        *((unit, "split", {name: getattr(one, unit) for name, one in splits.items()}) for unit in UNITS),
        *((unit, "source", amounts) for unit, amounts in by_source.items()),
        *(("rows", name, counts) for name, counts in (manifest.census.facets if manifest.census else {}).items()),
    ]
    for unit, field, amounts in found:
        if amounts and None not in amounts.values() and (total := getattr(manifest.size, unit)) is not None:
            folded = dict.fromkeys(map(_folded, amounts), 0)
            for value, amount in amounts.items():
                folded[_folded(value)] += amount or 0
            yield Breakdown(unit, field, total, folded)


def _is_called(field: str, words: str) -> bool:
    """Whether the words are the field's name or its last step, in the singular or the plural."""
    names = {_as_words(one) for one in (field, field.rpartition(".")[2])}
    return not names.isdisjoint({words, words.removesuffix("s")})


def _as_words(name: str) -> str:
    return _folded(re.sub("[_-]", " ", name))


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
