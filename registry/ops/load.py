"""A version's verified files, for code that trains or evaluates without recording a run."""

from registry.checks.runner import OF_THE_WORK_TREE
from registry.context import guards
from registry.context.as_released import from_records
from registry.context.candidate import Candidate
from registry.context.command import Context
from registry.context.memory import memory_of
from registry.model.entity import Ref
from registry.model.errors import Refused
from registry.model.records.remembered import whereabouts
from registry.ops.launch import Verified, verified_files
from registry.ops.verify.release import standing_release


def load(context: Context, name: str, released: bool) -> Verified:
    subject = context.resolver.bare(ref := context.find(name))
    guards.refuse_withdrawn(context, ref, f"{ref.name} is not loaded", subject.entity.at())
    if released:
        standing_release(context, ref)
    guards.refuse_other_bytes(context, subject, f"{ref.name} is not loaded")
    if not context.files.stamped(subject):
        raise Refused(f"{ref.name} has no stamped files", hint=f"List its `files`, and run `registry stamp {ref}`.")
    guards.refuse_taken_down(context, subject, f"{ref.name} is not loaded", in_doubt=released)
    if released:
        _refuse_later_failures(context, ref)
    return verified_files(context, ref)


def _refuse_later_failures(context: Context, ref: Ref) -> None:
    """Whoever asks for a release relies on its checks, and the records may since have shown that one does not hold."""
    candidate = from_records(context, ref)
    findings = candidate.findings(skip=[*OF_THE_WORK_TREE, *candidate.rules.validators])
    for one in (one for one in candidate.report(findings, signatures=False).findings if one.status == "fail"):
        hint = f"`registry check {ref}` shows the mends. Without released=True, it loads."
        raise Refused(f"{ref.name} is not loaded: {one.message}", one.file, one.line, hint)
    _refuse_hits_further_up(candidate)
    for corpus in candidate.subject.corpora:
        guards.refuse_hits_further_down(context, corpus, f"{ref.name} is not loaded")


def _refuse_hits_further_up(candidate: Candidate) -> None:
    """The checks say only `unknown` of a hit under another name, while a scan of this one may still clear it."""
    ref, evidence = candidate.ref, candidate.evidence
    waiting = {
        one.benchmark: one.corpus
        for one in evidence.benchmarks.recorded()
        if one.scan is None or evidence.benchmarks.changed_in_git(one.scan)
    }
    for hit in memory_of(candidate.context).hits(ref):
        scan = hit.scan
        unaccepted = (scan.counts.blocking and not hit.acceptance) or (scan.own_files and ref.kind == "run")
        if unaccepted and scan.benchmark in waiting and scan.counts_against(evidence.release):
            hint = f"See if it has those rows: registry scan {waiting[scan.benchmark]} benchmark={scan.benchmark}"
            raise Refused(f"{ref.name} is not loaded: {hit}{whereabouts(hit, ref)}", hint=hint)
