"""Required fields are present, and ids are unique."""

from collections.abc import Iterator

from registry.checks.evidence import Evidence
from registry.model.findings import Finding
from registry.model.lineage.descent import since_a_release
from registry.model.release.commands import stamp_command
from registry.model.subject import Subject
from registry.model.words import count, some

DUPLICATE_IDS = "duplicate-ids"


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    layout, at = subject.layout, subject.entity.at
    restamp = f"registry stamp {subject.ref} --replace"
    yield from emptiness(subject)
    yield from _no_longer_required(subject, evidence)
    if not layout.id and not layout.required:
        yield Finding("pass", "the layout names no id and no required field", "layout", "its config").at(at("rows"))
        return
    seen = evidence.census(subject)
    census, examined = seen.fact, f"{count(seen.fact.rows, 'row')}, {seen.how}"
    faults = [(f"missing:{name}", f"`{name}` is missing or empty", one) for name, one in census.missing.items()]
    if census.duplicate_ids:
        faults.append((DUPLICATE_IDS, f"`{layout.id}` repeats an earlier row's", census.duplicate_ids))
    for id, what, fault in faults:
        message = f"{what} in {count(fault.count, 'row')}, first at {some(fault.places, 3)}"
        mend = f"Mend the rows, then: {restamp}" if subject.build is None else _mend_of_built(subject, id)
        yield Finding("fail", message, id, examined, mend, excusable=id == DUPLICATE_IDS).at(at("rows"))
    if not faults:
        verified = [f"`{layout.id}` is unique"] if layout.id else []
        if layout.required:
            verified.append(f"every row has {some(layout.required)}")
        yield Finding("pass", ", and ".join(verified), "fields", examined).at(at("rows"))
    if subject.size.rows is None and subject.manifest:
        yield opaque(subject, evidence).at(at("files"))


def emptiness(corpus: Subject) -> Iterator[Finding]:
    if corpus.size.rows == 0:
        message, mend = "it holds no rows", "List files that hold rows under `files`"
        if corpus.size.tokens:
            message, mend = f"{message}: its end token never occurs", "Correct `rows.tokens.end`"
        mend += f", then: registry stamp {corpus.ref} --replace"
        yield Finding("fail", message, "empty", mend=mend).at(corpus.entity.at("files"))


def _no_longer_required(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A join reads its rows as its first parent does, which would leave another parent's blank fields unseen."""
    fields = subject.manifest.census.fields if subject.manifest and subject.manifest.census else ()
    for earlier in since_a_release(subject, evidence.subject)[1:]:
        missing = earlier.manifest.census.missing if earlier.manifest and earlier.manifest.census else {}
        for name in sorted(missing.keys() & earlier.layout.required & set(fields) - set(subject.layout.required)):
            message = (
                f"{earlier.name} lacks `{name}` in {count(missing[name].count, 'row')}, and it is not required here"
            )
            mend = f"Add it to `rows.required`, then: {stamp_command(subject)} --replace"
            yield Finding("review", message, f"required:{name}", "the stamps", mend).at(subject.entity.at("rows"))


def _mend_of_built(subject: Subject, id: str) -> str:
    """Its files must stay what its recipe gives, so editing them would only fail `lineage`."""
    mend = f"Mend its parents' rows or its recipe, then: registry build {subject.ref} --replace"
    if id in (DUPLICATE_IDS, f"missing:{subject.layout.id}") and len(subject.links) > 1:
        mend = f"If each parent has ids of its own, give it `rows` without `id`. Otherwise: {mend}"
    if id == DUPLICATE_IDS:
        mend += ". The step `convert: messages` gives each chat an id of its own"
    return mend


def opaque(subject: Subject, evidence: Evidence) -> Finding:
    """For a corpus whose stamp has no total of rows."""
    unread = [file.path for file in evidence.files.stamped(subject) if file.rows is None and not file.sidecar]
    mend = f"List only files of rows and sidecars under `files`, then: registry stamp {subject.ref} --replace"
    return Finding(
        "unknown", "some of its files have no rows that can be read", "opaque", mend=mend, details=(some(unread),)
    )
