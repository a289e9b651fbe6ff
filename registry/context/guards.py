"""What keeps a version from being trained on, loaded or published: other bytes, a withdrawal, a takedown or a hit."""

from contextlib import suppress

from registry.checks import runner
from registry.context.byte_graph import telling_files
from registry.context.command import Context
from registry.context.evidence.gathered import Gathered
from registry.context.memory import memory_of
from registry.ledger import takedowns
from registry.ledger.scans import acceptance_of
from registry.model.entity import Place, Ref
from registry.model.errors import Refused, Unavailable
from registry.model.subject import Subject
from registry.model.words import some


def _has_trained(context: Context, run: Subject, corpus: Ref) -> bool:
    """A run that began before a withdrawal or a takedown may still have its weights stamped."""
    began = (link := run.link(corpus)) is not None and link.sha256 == context.resolver.bare(corpus).sha256
    return began and bool(context.files.listing(run).files)


def _refuse_withdrawn_inputs(context: Context, run: Subject, launching: bool) -> None:
    """Neither a corpus nor the run that it starts from."""
    for link in (ref for ref in run.links if ref.kind != "source"):
        if launching or not _has_trained(context, run, link):
            place = run.entity.at("corpus" if link.kind == "corpus" else "base")
            refuse_withdrawn(context, link, f"{run.name} cannot be stamped on {link.name}", place)


def refuse_withdrawn(context: Context, ref: Ref, refusal: str, place: Place) -> None:
    if withdrawal := memory_of(context).withdrawals.unsettled(ref):
        what = "it" if withdrawal.subject == ref else f"{withdrawal.subject.name}, whose data it holds,"
        hint = f"Use another version, or release this one: registry release {ref}"
        raise Refused(f"{refusal}: {what} was withdrawn: {withdrawal.reason}", *place, hint)


def guard_inputs(context: Context, run: Subject, launching: bool) -> None:
    """A run is stamped only on corpora whose every byte has just been verified, or that were retired after it."""
    _refuse_withdrawn_inputs(context, run, launching)
    for corpus in (context.resolver.bare(ref) for ref in run.links if ref.kind == "corpus"):
        refusal = f"{run.name} cannot be stamped on {corpus.name}"
        trained = not launching and (_has_trained(context, run, corpus.ref) or run.status == "released")
        if not (trained and takedowns.retirement(context.ledger, corpus.ref, corpus.sha256)):
            refuse_other_bytes(context, corpus, refusal)
        if launching or not _has_trained(context, run, corpus.ref):
            refuse_taken_down(context, corpus, refusal)
    for base in (context.resolver.bare(ref) for ref in run.links if ref.kind == "run"):
        if launching or not _has_trained(context, run, base.ref):
            refuse_taken_down(context, base, f"{run.name} cannot be stamped on {base.name}")
        # A trainer may itself write over its base, so only a first stamp before the training can tell.
        if run.manifest is None and (launching or not context.files.listing(run).files):
            _refuse_overwritten(context, run, base)


def _refuse_overwritten(context: Context, run: Subject, base: Subject) -> None:
    """Its weights need not be here, and other files may have come to lie beside them."""
    stamped = {file.path: file.sha256 for file in context.files.stamped(base)}
    weights = telling_files("run", context.files.stamped(base))
    with suppress(Unavailable):
        for file in context.files.hashed(base) if weights and context.files.listing(base).files else ():
            if stamped.get(file.path) in weights - {file.sha256}:
                hint = "Restore the file, or describe the new weights as a run of their own."
                message = f"{run.name} cannot be stamped on {base.name}: {file.path} is not the stamped file"
                raise Refused(message, *run.entity.at("base"), hint)


def refuse_taken_down(context: Context, subject: Subject, refusal: str, in_doubt: bool = False) -> None:
    """Rows are read only where the records do not have the answer.

    With `in_doubt`, a run is also refused where neither shows what it was trained on, unless its release admits that.
    """
    if not (takedowns.standing(context.ledger) or takedowns.lost(context.ledger, subject.ref)):
        return
    for records_only in (True, False):
        evidence = Gathered(context, subject.ref, records_only)
        findings = runner.run({"takedowns": runner.built_in("takedowns")}, subject, evidence)
        if failed := next((one for one in findings if one.status == "fail"), None):
            raise Refused(f"{refusal}: {failed.message}", failed.file, failed.line, failed.mend)
        if not (doubts := [one for one in findings if one.status == "unknown"]):
            return
    release = context.ledger.release(subject.ref)
    admitted = {one.id for one in release.findings if one.covered_by} if release else set()
    for one in (one for one in doubts if in_doubt and subject.kind == "run" and one.id not in admitted):
        ways = [one.mend, f"admit it as `registry check {subject.ref}` shows, and release it again"]
        raise Refused(f"{refusal}: {one.message}", one.file, one.line, "\nor ".join(filter(None, ways)))


def refuse_other_bytes(context: Context, subject: Subject, refusal: str) -> None:
    """Reads every byte of the subject's files against its stamp."""
    evidence = Gathered(context, subject.ref, count=False)
    findings = runner.run({"bytes": runner.built_in("bytes")}, subject, evidence)
    if wrong := [one for one in findings if one.blocks and not one.id.startswith("bytes:artifact:")]:
        message = f"{refusal}: {some((one.message for one in wrong), 3)}"
        raise Refused(message, wrong[0].file, wrong[0].line, wrong[0].mend)


def refuse_hits_further_down(context: Context, corpus: Ref, refusal: str) -> None:
    """A hit in a version that holds this corpus's rows may be in one of them, unless a scan has shown otherwise."""
    memory, own = memory_of(context), memory_of(context).graph.of(corpus)
    scans = [scan for _, scan in memory.graph.index.scans_on(own.sha256)]
    scanned = {name for scan in scans for name in (scan.benchmark, scan.basis.benchmark_sha256)}
    benchmarks = context.catalog.names("benchmark")
    for version, hit in memory.standing_hits():
        unsought = hit.benchmark in benchmarks and scanned.isdisjoint([hit.benchmark, hit.basis.benchmark_sha256])
        stands = hit.counts.blocking and not acceptance_of(context.ledger, version, hit)
        if unsought and stands and own in memory.graph.at(version, hit.basis.corpus_sha256).upstream():
            news = f"{version.name} has hits against {hit.benchmark}, and may have those rows from {corpus.name}"
            hint = f"Show that it does not: registry scan {corpus} benchmark={hit.benchmark}"
            raise Refused(f"{refusal}: {news}", hint=hint)
