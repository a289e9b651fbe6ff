"""The numbers behind a page's bar charts."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from registry.model.entity import Ref
from registry.model.lineage.composition import composition
from registry.model.lineage.exposure import shares_of
from registry.model.records.profiles import MARKS, RowProfile, marked_rows
from registry.model.subject import Subject

MOST_GROUPS = 10


class Slice(NamedTuple):
    """`start` and `share` are fractions of the bar. `share` is None where it is not known."""

    item: Any
    start: float
    share: float | None


class Chart(NamedTuple):
    """`measure` says in words what the shares are of."""

    measure: str
    slices: list[Slice]


def stacked(shares: Iterable[tuple[Any, float | None]]) -> list[Slice]:
    slices, start = [], 0.0
    for item, share in shares:
        slices.append(Slice(item, start, share))
        start += share or 0
    return slices


def of_counts(counts: Mapping[Any, float | None]) -> list[Slice]:
    """Each count's share of the total. If one count is unknown, so is every share."""
    total = None if None in counts.values() else sum(filter(None, counts.values()))
    return stacked((item, (number or 0) / total if total else None) for item, number in counts.items())


def by_source(corpus: Subject) -> Chart:
    parts = sorted(composition(corpus), key=lambda part: (-(part.share or 0), -(part.weight or 0)))
    if not any(part.share for part in parts) and any(part.weight for part in parts):
        return Chart("Configured weight of each source", stacked((part, part.weight) for part in parts))
    unit = "tokens" if all(part.tokens is not None for part in parts if part.state == "listed") else "rows"
    measure = f"Share of {unit} by source, as {parts[0].basis}" if any(part.share for part in parts) else ""
    return Chart(measure, stacked((part, part.share) for part in parts))


def by_corpus(run: Subject, subjects: Mapping[Ref, Subject]) -> Chart:
    weights = {Ref("corpus", name): share.weight for name, share in run.run.corpus.items()}
    if any(share.unit for share in run.run.corpus.values()) and not shares_of(run.run.corpus):
        return Chart("", of_counts(dict.fromkeys(weights)))
    if any(weight is not None for weight in weights.values()):
        return Chart("Configured weight of each corpus", of_counts(weights))
    unit = "tokens" if all(subjects[ref].size.tokens for ref in weights) else "rows"
    slices = of_counts({ref: getattr(subjects[ref].size, unit) for ref in weights})
    return Chart(f"Share of the corpora's {unit}" if any(one.share for one in slices) else "", slices)


class Bars(NamedTuple):
    """A bar for each label. A number as large as `whole` fills the width."""

    title: str
    lines: list[tuple[str, int]]
    whole: int


def of_profile(profile: RowProfile) -> list[Bars]:
    charts = {"Rows by what was found in them": [(MARKS[mark], rows) for mark, rows in marked_rows(profile).items()]}
    charts["Rows with personal data, by kind"] = sorted(profile.personal.items())
    charts["Invalid chats, by problem"] = [(kind.replace("_", " "), rows) for kind, rows in profile.invalid.items()]
    if length := profile.length:
        title = f"Rows by length in {length.unit}: median {length.p50:,}, p99 {length.p99:,}, most {length.max:,}"
        charts[title] = [(f"{bar.start:,} – {bar.end - 1:,}", bar.rows) for bar in length.histogram]
        medians = [(name or "(none)", group.p50) for name, group in profile.groups.items()]
        charts[f"Median {length.unit}, by source"] = medians[:MOST_GROUPS]
    return [Bars(title, lines, max(number for _, number in lines)) for title, lines in charts.items() if lines]
