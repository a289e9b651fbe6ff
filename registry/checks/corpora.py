"""What the recorded profiles of a run's corpora show: no credential, no leaked split, and no exceeded limit.

Also, none is trained on rows that another holds out.
"""

from collections.abc import Iterator

from attrs import evolve

from registry.checks import content, secrets, splits
from registry.checks.evidence import Evidence
from registry.checks.rows import emptiness
from registry.model.decoding import HOW_TO_DECODE, WRONG_TOKENIZER
from registry.model.findings import Finding
from registry.model.release.commands import without_part_of
from registry.model.subject import Subject
from registry.model.words import count, some

_JUDGED = ("secrets", "splits", "content")


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A corpus that is only declared is the `unknown` of the `lineage` check."""
    corpora = [one for one in map(evidence.subject, subject.corpora) if one.manifest]
    profiled = {rows.ref: rows for corpus in corpora for rows in _with_rows(corpus, evidence)}
    judged = [one.name for one in profiled.values() if evidence.profiles.recorded(one)]
    examined = f"the profiles of {count(len(judged), 'corpus', 'corpora')}"
    found = [
        evolve(one, id=f"{corpus.name}:{one.id}", message=f"{corpus.name}: {one.message}")
        for corpus in profiled.values()
        for one in _objections(corpus, evidence)
    ]
    clear = f"no credential, leaked split or exceeded limit is on record for {some(judged)}"
    released = ((corpus, one) for corpus in profiled.values() for one in evidence.profiles.released_findings(corpus))
    if excused := [f"{one.id} in {corpus.name}" for corpus, one in released if one.excused_by and one.check in _JUDGED]:
        clear += f", except what a release excused: {some(excused)}"
    for finding in found or [Finding("pass", clear if judged else "it has no corpus with rows to judge")]:
        yield evolve(finding, examined=examined).at(subject.entity.at("corpus"))
    yield from (one.at(subject.entity.at("corpus")) for one in _across_corpora(subject, evidence))


def _with_rows(corpus: Subject, evidence: Evidence) -> list[Subject]:
    """The corpus and, if no rows can be read in it, those that it is said to be made of."""
    readable = evidence.profiles.recorded(corpus) or (corpus.manifest and corpus.manifest.census)
    parents = [] if readable else list(map(evidence.subject, corpus.links))
    return [corpus, *(one for parent in parents for one in _with_rows(parent, evidence))]


def _across_corpora(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A team may well not evaluate on every split of its mix, so a person decides."""
    compared = evidence.relations.leaked_in_mix(run)
    absent = [one.name for one in evidence.relations.mix_to_compare(run) if one.ref not in compared]
    if absent and not evidence.records_only:
        message = f"nothing shows whether it trains on held-out rows: {some(absent)} could not be compared"
        yield Finding("unknown", message, "held-out", mend="Put the files of its corpora under the data root.")
    for ref, leaked in compared.items():
        profile = evidence.profiles.recorded(evidence.subject(ref))
        # What a corpus itself trains on, of its own held-out rows or of its parent's, has its own finding.
        own = [sum(one.leaked for one in profile.held_out.values())] if profile and ref in run.corpora else []
        inherited = [evidence.subject(one).trained_on.get(ref.name) or 0 for one in run.corpora]
        if (rows := leaked - max(own or inherited)) > 0:
            message = f"its other corpora train on {count(rows, 'row')} that {ref.name} holds out"
            splits = [*(profile.held_out if profile else ()), *evidence.subject(ref).splits]
            mend = f"Train on versions without them: {without_part_of(None, ref.name, f'split={splits[0]}')}"
            yield Finding("review", message, f"{ref.name}:held-out", "their rows, read now", mend)


def _objections(corpus: Subject, evidence: Evidence) -> Iterator[Finding]:
    """What the corpus's own release excused, or measured without recording it, is settled."""
    limits, released = evidence.rules.limits, {one.id: one for one in evidence.profiles.released_findings(corpus)}
    profile, doubt = evidence.profiles.recorded(corpus), "so nothing shows their credentials or leaked splits"
    if profile is None and corpus.manifest and corpus.manifest.census:
        message = f"no profile of its rows is recorded, {doubt}"
        yield Finding("unknown", message, "unread", mend=f"registry profile {corpus.ref}")
        return
    yield from emptiness(corpus)
    # Where a benchmark applies, `contamination` gives the one `unknown` for such files.
    if profile and profile.misfit and not evidence.rules.benchmarks:
        yield Finding("unknown", f"{profile.misfit}, {doubt}", "tokenizer", mend=WRONG_TOKENIZER, coverable=False)
    elif (profile is None or profile.unread) and "content:unread" not in released and not evidence.rules.benchmarks:
        yield Finding("unknown", f"not all of its rows can be read, {doubt}", "unread", mend=HOW_TO_DECODE)
    moved = splits.meant_to_be_held_out(corpus, evidence) if corpus.status == "stamped" else ()
    yield from (evolve(one, id=f"splits:{one.id}") for one in moved)
    if corpus.manifest and corpus.manifest.provenance and (holders := corpus.manifest.provenance.held_out_by):
        mend = "Train without it. If it was only evaluated on, use a version with `files: {validation: PATH}`."
        yield Finding("review", f"it has nothing but rows that {some(holders)} holds out", "evaluation", mend=mend)
    judged = {
        "secrets": [one for one in secrets.of_profile(corpus, profile) if one.id == "rows"] if profile else [],
        "splits": list(splits.of_profile(corpus, profile)) if profile else [],
        "content": [one for one in content.of_limits(corpus, limits, profile) if one.id in limits],
    }
    for name, findings in judged.items():
        for one in (evolve(one, id=f"{name}:{one.id}") for one in findings):
            if (one.status == "unknown" or one.id.startswith("splits:marked:")) and one.id not in released:
                yield one
            elif one.status == "fail" and not (one.id in released and released[one.id].excused_by):
                yield evolve(one, mend=f"Train on a version without those rows: {one.mend}")
