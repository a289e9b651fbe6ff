"""What the recorded profiles of a run's corpora show: no credential, no leaked split, and no exceeded limit.

Where their files are here, none is trained on rows that another holds out.
"""

from collections.abc import Iterator

from attrs import evolve

from registry.checks import content, secrets, splits
from registry.checks.evidence import Evidence
from registry.model.findings import Finding
from registry.model.records.profiles import RowProfile
from registry.model.subject import Subject
from registry.model.words import count


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    corpora = list(map(evidence.subject, subject.corpora))
    profiles = [evidence.profiles.recorded(corpus) for corpus in corpora]
    examined = f"the profiles of {sum(map(bool, profiles)):,} of {count(len(corpora), 'corpus', 'corpora')}"
    found = [
        evolve(one, id=f"{corpus.name}:{one.id}", message=f"{corpus.name}: {one.message}")
        for corpus, profile in zip(corpora, profiles, strict=True)
        for one in _objections(corpus, profile, evidence)
    ]
    for finding in found or [Finding("pass", "no credential, leaked split or exceeded limit is on record for them")]:
        yield evolve(finding, examined=examined).at(subject.entity.at("corpus"))
    yield from (one.at(subject.entity.at("corpus")) for one in _across_corpora(subject, evidence))


def _across_corpora(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A team may well not evaluate on every split of its mix, so a person decides."""
    for ref, leaked in evidence.relations.leaked_in_mix(run).items():
        profile = evidence.profiles.recorded(evidence.subject(ref))
        if (rows := leaked - sum(one.leaked for one in (profile.held_out.values() if profile else ()))) > 0:
            message = f"its other corpora train on {count(rows, 'row')} that {ref.name} holds out"
            mend = f"Train on versions without them: registry build NEW --parent OTHER --drop overlaps={ref.name}"
            yield Finding("review", message, f"{ref.name}:held-out", "their rows, read now", mend)


def _objections(corpus: Subject, profile: RowProfile | None, evidence: Evidence) -> Iterator[Finding]:
    """What the corpus's own release excused, or measured without recording it, is settled."""
    limits, released = evidence.rules.limits, {one.id: one for one in evidence.profiles.released_findings(corpus)}
    if profile is None and corpus.manifest and corpus.manifest.census:
        message = "no profile of its rows is recorded, so nothing shows their credentials or leaked splits"
        yield Finding("unknown", message, "unread", mend=f"registry profile {corpus.ref}")
        return
    judged = {
        "secrets": [one for one in secrets.of_profile(corpus, profile) if one.id == "rows"] if profile else [],
        "splits": list(splits.of_profile(corpus, profile)) if profile else [],
        "content": [one for one in content.of_limits(corpus, limits, profile) if one.id in limits],
    }
    for name, findings in judged.items():
        for one in (evolve(one, id=f"{name}:{one.id}") for one in findings):
            if one.status == "unknown" and one.id not in released:
                yield one
            elif one.status == "fail" and not (one.id in released and released[one.id].excused_by):
                yield evolve(one, mend=f"Train on a version without those rows: {one.mend}")
