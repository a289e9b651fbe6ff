"""Declared counts add up: the parent's rows with `change`, rows by source, and each breakdown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from registry.checks.evidence import Evidence
from registry.checks.stamped_tallies import against_stamp
from registry.model.configs import Corpus, Size, Supply
from registry.model.findings import Finding
from registry.model.subject import Subject
from registry.model.words import count


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    found = list(_sums(subject, evidence))
    yield from found or [Finding("pass", "it declares no counts to add up", "none", "its config")]


def _sums(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    config, at = subject.releasable, subject.entity.at
    sources = (config.sources or {}) if isinstance(config, Corpus) else {}
    for name, tally in config.tallies.items():
        summed = _sum(f"the parts of “{name}”", list(tally.parts.values()), tally.total, name)
        yield (summed if summed.blocks else against_stamp(name, tally, subject, summed)).at(at("tallies", name))
    for unit in ("rows", "bytes", "files", "tokens"):
        groups: dict[str, Mapping[str, Size | Supply]] = {"splits": config.expect.splits, "sources": sources}
        for key, group in groups.items():
            parts = [getattr(one, unit, None) for one in group.values()]
            total = getattr(_counted(subject, sources.values()) if key == "sources" else subject.size, unit)
            if key == "splits" and set(config.files) - set(group):
                parts.append(None)
            if any(part is not None for part in parts) and (total is not None or key == "sources"):
                place = at("sources") if key == "sources" else at("expect", "splits")
                yield _sum(f"the {unit} by {key[:-1]}", parts, total, f"{unit}-by-{key[:-1]}").at(place)
    if isinstance(config, Corpus) and (change := config.change):
        parent = evidence.subject(subject.links[0])
        paired = [change.kept, change.reformatted, change.edited, change.renamed]
        yield _sum(
            f"{parent.name}'s paired and removed rows", [*paired, change.removed], parent.size.rows, "parent"
        ).at(at("change"))
        if change.removed is not None and parent.size.rows is not None:
            paired = [parent.size.rows - change.removed]
        what = f"the rows from {parent.name} and the added ones"
        yield _sum(what, [*paired, change.added], subject.size.rows, "change").at(at("change"))


def _counted(subject: Subject, supplies: Iterable[Supply]) -> Size:
    """What the sources' figures count: all the files, or the one split that they all name."""
    split, *others = {one.split for one in supplies if (one.rows, one.tokens) != (None, None)} or {None}
    return Size() if others else subject.splits.get(split, Size()) if split else subject.size


def _sum(what: str, parts: Sequence[int | None], total: int | None, id: str) -> Finding:
    """With a part unstated, the others can only be held to not exceeding the total."""
    stated = [part for part in parts if part is not None]
    added, examined = sum(stated), count(len(stated), "figure")
    if total is None:
        mend = "Stamp it, or declare the total under `expect`."
        return Finding("unknown", f"{what} add up to {added:,}, and the total is not known", id, examined, mend)
    if len(stated) < len(parts) and added <= total:
        return Finding("pass", f"{what}, as far as stated, come to {added:,} of {total:,}", id, examined)
    if added == total:
        return Finding("pass", f"{what} add up to {total:,}", id, examined)
    return Finding(
        "fail", f"{what} add up to {added:,}, not {total:,}", id, examined, "Correct the figure that is wrong."
    )
