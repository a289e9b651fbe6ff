"""A validator's recorded result: what it is bound to, and how it serves where only records are read."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from attrs import evolve

from registry.checks.evidence import Evidence, attempt
from registry.checks.runner import Check
from registry.checks.watching import TEXT, WORKSPACE
from registry.context.evidence.files import ONLY_RECORDS
from registry.model.canonical import digest, plain
from registry.model.entity import Ref
from registry.model.findings import Finding
from registry.model.records.manifest import GitState
from registry.model.records.structs import amended
from registry.model.records.validations import Validation
from registry.model.subject import Subject
from registry.model.words import some

if TYPE_CHECKING:
    from registry.context.candidate import Candidate


def digest_of_input(candidate: "Candidate", owner: str, name: str) -> str:
    """Of one thing that `checks.watching.Watch` noted, as it is now."""
    ref, evidence = Ref.parse(owner), candidate.evidence
    value: Any = None
    if owner == WORKSPACE:
        # The parts of the evidence that serve the built-in checks reach all that a release covers.
        value = evidence.text(name.removeprefix(TEXT)) if name.startswith(TEXT) else candidate.digest
    elif ref.name in candidate.context.catalog.names(ref.kind):
        value = attrgetter(name)(candidate.subject if ref == candidate.ref else evidence.subject(ref))
        if name == "manifest" and value:
            value = amended(value, git=GitState())
    return digest(plain(value))


def or_as_recorded(candidate: "Candidate", name: str, check: Check) -> Check:
    """Where only records are read, the validator's recorded findings stand in for what it cannot look at."""

    def recorded_check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
        candidate.evidence.asked_for_rows = False
        found = list(attempt(lambda: check(subject, evidence)))
        asked, candidate.evidence.asked_for_rows = candidate.evidence.asked_for_rows, False
        # It may have caught the refusal, and judged rows that it never saw.
        if asked and not any(map(_lacked_data, found)):
            kept = [one for one in found if one.status == "fail" and ONLY_RECORDS not in one.message]
            found = kept or [Finding("unknown", f"could not look: {ONLY_RECORDS}")]
        if any(one.status == "fail" for one in found):
            yield from found
            return
        latest = _latest(candidate, subject.ref, name)
        changed = _changed_since(candidate, latest) if latest else []
        if latest and not changed:
            yield from (_dated(one, latest.time) for one in latest.findings)
        else:
            since = f"; its recorded result is from before a change to {some(changed)}" if changed else ""
            mend = f"Where the data is: registry attest {subject.ref} {name}"
            for one in found:
                yield evolve(one, message=one.message + since, mend=mend) if _lacked_data(one) else one

    return recorded_check if candidate.evidence.records_only else check


def failures_of_corpora(candidate: "Candidate", name: str, known: Sequence[Finding]) -> Iterator[Finding]:
    """A validator's standing failures on a run's corpora, unless they are `known` or were excused in a release.

    It may not see those rows when it judges the run: their files may be gone, or it may look only at the weights.
    """
    evidence, subject = candidate.evidence, candidate.subject
    scope = candidate.rules.scopes.get(f"validators:{name}", subject.corpora) if subject.kind == "run" else ()
    for corpus in map(evidence.subject, scope):
        latest = _latest(candidate, corpus.ref, name)
        failed = [one for one in latest.findings if one.status == "fail"] if latest else []
        if not (latest and failed) or _changed_since(candidate, latest):
            continue
        excused = {one.id for one in evidence.profiles.released_findings(corpus) if one.excused_by}
        for one in failed:
            own_id, id = (":".join(filter(None, [name, owner, one.id])) for owner in ("", corpus.name))
            if own_id not in excused and not any(other.id == id for other in known if other.status != "unknown"):
                found = evolve(_dated(one, latest.time), check=name, id=id, message=f"{corpus.name}: {one.message}")
                yield found if found.file else found.at(corpus.entity.at())


def _latest(candidate: "Candidate", ref: Ref, name: str) -> Validation | None:
    """Where two branches each ran it, a failure counts."""
    runs = [one for one in candidate.context.ledger.events(ref, Validation) if one.name == name]
    return max(runs, key=lambda one: (one.sequence, not succeeded(one.findings), one.time), default=None)


def succeeded(findings: Sequence[Finding]) -> bool:
    return all(one.status in ("pass", "review") for one in findings)


def _lacked_data(finding: Finding) -> bool:
    return finding.status == "unknown" and finding.message.endswith(ONLY_RECORDS)


def _changed_since(candidate: "Candidate", made: Validation) -> list[str]:
    changed = [] if made.code == digest(candidate.validators[made.name]) else [f"validators/{made.name}.py"]
    for owner, digests in made.inputs.items():
        for name in (name for name, was in digests.items() if was != digest_of_input(candidate, owner, name)):
            if owner == WORKSPACE:
                changed.append(name.removeprefix(TEXT) if name.startswith(TEXT) else "the release")
            else:
                what = "the stamp" if name == "manifest" else f"`{name.removeprefix('config.')}`"
                changed.append(f"{what} of {Ref.parse(owner).name}")
    return list(dict.fromkeys(changed))


def _dated(finding: Finding, time: str) -> Finding:
    return evolve(finding, examined=", ".join(filter(None, [finding.examined, f"as recorded on {time[:10]}"])))
