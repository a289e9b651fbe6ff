"""Required fields are present, and ids are unique."""

from collections.abc import Iterator

from registry.checks.evidence import Evidence
from registry.model.findings import Finding
from registry.model.subject import Subject
from registry.model.words import count, some


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    layout, at = subject.layout, subject.entity.at
    if subject.size.rows == 0:
        yield Finding("fail", "it holds no rows", "empty").at(at("files"))
    if not layout.id and not layout.required:
        yield Finding("pass", "the layout names no id and no required field", "layout", "its config").at(at("rows"))
        return
    seen = evidence.census(subject)
    census, examined = seen.fact, f"{count(seen.fact.rows, 'row')}, {seen.how}"
    faults = [(f"missing:{name}", f"`{name}` is missing or empty", one) for name, one in census.missing.items()]
    if census.duplicate_ids:
        faults.append(("duplicate-ids", f"`{layout.id}` repeats an earlier row's", census.duplicate_ids))
    for id, what, fault in faults:
        message = f"{what} in {count(fault.count, 'row')}, first at {some(fault.places, 3)}"
        yield Finding("fail", message, id, examined, "Mend the rows, and stamp again.").at(at("rows"))
    if not faults:
        held = [f"`{layout.id}` is unique"] if layout.id else []
        if layout.required:
            held.append(f"every row has {some(layout.required)}")
        yield Finding("pass", ", and ".join(held), "fields", examined).at(at("rows"))
    if subject.size.rows is None and subject.manifest:
        yield Finding("unknown", "some of its files have no rows that can be read", "opaque").at(at("files"))
