"""There is a card, it states what it must, and no document claims what it must not."""

from collections.abc import Iterator

from registry.checks.evidence import Evidence
from registry.model.errors import did_you_mean
from registry.model.findings import Finding
from registry.model.subject import Subject
from registry.model.words import count
from registry.text.matching import Match, never, states
from registry.text.sentences import Document, parse


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    paths, at = subject.releasable.publish.documents, subject.entity.at
    write = f"registry card {subject.ref}"
    if not paths:
        mend = f"Add `publish: {{documents: [README.md]}}`, then: {write}"
        yield Finding("fail", "it has no card", "card", mend=mend).at(at("publish"))
        return
    absent = [path for path in paths if evidence.documents.text(path) is None]
    for path in absent:
        mend = write if path == paths[0] else "Write it, or take it out of `publish.documents`."
        what = "the card" if path == paths[0] else "the document"
        yield Finding("fail", f"{what} {path} does not exist", f"document:{path}", mend=mend).at(
            at("publish", "documents")
        )
    if paths[0] not in absent:
        released = {one.id: one for one in evidence.documents.released_findings("disclosures") or ()}
        for found in _disclosed(subject, [evidence.documents.parsed(path) for path in paths if path not in absent]):
            yield _as_released(found, released.get(found.id), evidence.records_only)
    yield from _claimed_in_sidecars(subject, evidence)


def _claimed_in_sidecars(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A README among the data is published with it."""
    forbidden = {id: one.never for id, one in subject.disclosures.items() if one.never}
    for path, text in evidence.files.texts_of_sidecars(subject).items() if forbidden else ():
        mend = f"Remove the sentence, or leave {path} out of `files`. Then: registry stamp {subject.ref} --replace"
        for id, sentence in forbidden.items():
            if (match := never([parse(text, path)], sentence)).status == "fail":
                yield _finding(match, f"must not claim “{sentence}”", f"{id}:{path}", path, mend, path)


def _as_released(found: Finding, recorded: Finding | None, records_only: bool) -> Finding:
    """A doubt about released documents keeps the words in which it was signed off. Records alone raise no new one."""
    if found.status != "review" or recorded is None or not (recorded.status == "review" or records_only):
        return found
    # The message quotes the disclosure, which the config may have reworded since.
    quoted = found.message[found.message.index("“") : found.message.index("”: ") + 1]
    return recorded if quoted in recorded.message else found


def _disclosed(subject: Subject, documents: list[Document]) -> Iterator[Finding]:
    """The first document is the card."""
    card, path = documents[0], subject.releasable.publish.documents[0]
    at, write = subject.entity.at, f"registry card {subject.ref}"
    examined = count(len(card.sentences), "sentence")
    shown = bool(card.sentences)
    message = f"the card is {path}" if shown else f"the card {path} has no visible text"
    yield Finding("pass" if shown else "fail", message, "card", examined, None if shown else write).at((path, 1))
    for id, disclosure in subject.config.disclosures.items():
        if id not in subject.disclosures and not disclosure.state and not disclosure.never:
            message = f"`accept` is given for {id}, and no such disclosure is in force"
            yield Finding("fail", message, id, mend=did_you_mean(id, subject.disclosures)).at(at("disclosures", id))
    trusted = frozenset(wording for one in subject.disclosures.values() for wording in one.wordings)
    for id, one in subject.disclosures.items():
        if one.never:
            everywhere = count(sum(len(document.sentences) for document in documents), "sentence")
            match = never(documents, one.never)
            yield _finding(match, f"must not claim “{one.never}”", id, everywhere, "Remove the sentence.", path)
        else:
            match = states(card, one.wordings, trusted)
            mend = f"{write}, or accept your own wording: `disclosures: {{{id}: {{accept: [TEXT]}}}}`"
            must = "states" if match.status == "pass" else "must state"
            yield _finding(match, f"{must} “{one.state}”", id, examined, mend, path)
    for id, reason in subject.dropped.items():
        yield Finding("pass", f"{id} was dropped: {reason}", f"dropped:{id}", "its lineage").at(at("dropped", id))


def _finding(match: Match, rule: str, id: str, examined: str, mend: str, card: str) -> Finding:
    first = match.sentences[0] if match.sentences else None
    place = (first.file, first.line) if first else (card, 1)
    if match.status == "pass":
        return Finding("pass", rule, id, examined).at(place)
    details = tuple(f"{one.file}:{one.line}: {one.text}" for one in match.sentences)
    return Finding(
        match.status, f"{rule}: {match.reason}", id, examined, mend if match.status == "fail" else None, details
    ).at(place)
