"""No exact or near hit on a benchmark that applies, or on record for these bytes, beyond those accepted."""

from collections.abc import Iterator
from contextlib import suppress

from attrs import evolve

from registry.checks.evidence import Evidence, attempt, published_words
from registry.checks.paraphrases import paraphrase_findings
from registry.checks.provenance import correction
from registry.model.decoding import HOW_TO_DECODE, WRONG_TOKENIZER
from registry.model.entity import Place
from registry.model.errors import RegistryError
from registry.model.findings import Finding
from registry.model.records.overlap import Counts, Coverage, Hit, Overlap
from registry.model.records.remembered import RememberedHit, whereabouts
from registry.model.records.scans import Acceptance, Scan, Standing, has_items_of, hits_in_words, shorts_in_words
from registry.model.records.structs import amended
from registry.model.release.commands import drop_command
from registry.model.subject import Subject
from registry.model.words import count, some

SHOWN = 3


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A record is needed for the card and the digest. The verdict comes from scanning again, wherever data is read."""
    if not subject.corpora:
        yield Finding("unknown", f"{subject.name} names no corpus, so nothing was scanned", "corpora")
    found: dict[Finding, Place] = {}
    for standing in evidence.benchmarks.recorded():
        place = evidence.rules.places[f"benchmarks:{standing.benchmark}"]
        suffix = "" if standing.corpus == subject.ref else f":{standing.corpus.name}"
        for finding in _against(standing, subject, evidence, suffix):
            # What concerns only the corpus, or only the benchmark, is said once.
            found.setdefault(finding, place)
    yield from (finding.at(place) for finding, place in found.items())
    with suppress(RegistryError):  # A release has the files and the benchmarks, or another finding says so.
        yield from _private_items_beside(subject, evidence)
    # One finding for each benchmark: its worst.
    earlier = [_earlier(hit, subject, evidence) for hit in reversed(evidence.benchmarks.earlier())]
    yield from {one.id: one for one in sorted(earlier, key=lambda one: (one.blocks, not one.excusable))}.values()


def _private_items_beside(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A trainer may leave its predictions among the weights, and a card, a sidecar or a config may show an example."""
    private = [name for name, one in evidence.rules.benchmarks.items() if one.config.private]
    texts = evidence.files.texts_beside_data(subject) | published_words(subject, evidence) if private else {}
    for name in private:
        for at in sorted(evidence.benchmarks.overlapping(name, list(texts.values()))):
            path = list(texts)[at]
            message, mend = f"{path} has text of {name}, which is private, and would be published", "Take it out."
            yield Finding("review", message, f"{name}:quoted:{path}", mend=mend).at(subject.entity.at("files"))


def _earlier(hit: RememberedHit, subject: Subject, evidence: Evidence) -> Finding:
    name, message = hit.scan.benchmark, f"{hit}{whereabouts(hit, subject.ref)}"
    id, unaccepted = f"{name}:earlier", hit.scan.counts.blocking and hit.acceptance is None
    if not unaccepted and (not hit.scan.own_files or (hit.whole and subject.kind == "corpus")):
        accepted = f"; accepted: {hit.acceptance.reason}" if hit.acceptance else ""
        return Finding("pass", message + accepted, id, "the record of that scan")
    restore = "" if name in evidence.rules.benchmarks else f"restore conf/benchmark/{name}.yaml, then "
    scans = [one.scan for one in evidence.benchmarks.recorded() if one.scan and one.benchmark == name]
    changed = [scan for scan in scans if not has_items_of(scan, hit.scan)]
    ways = ["Make it from a version without those rows"]
    if changed:
        ways[0] += f", and scan that while {name} has the items that hit"
    if changed and not hit.whole:
        if hit.scan.hit_texts is None and changed[0].counts.texts >= hit.scan.counts.texts:
            ways.append(f"if the changed benchmark still has those items: registry scan {hit.subject} benchmark={name}")
        elif hit.unscanned:
            ways.append(f"with the benchmark as it was then: registry scan {hit.unscanned} benchmark={name}")
    elif hit.unscanned:
        ways.append(f"{restore}show that the rows are gone: registry scan {hit.unscanned} benchmark={name}")
    if unaccepted:
        restore = restore or "with the benchmark as it was then, "
        ways.append(f"{restore}accept them: registry scan {hit.subject} benchmark={name} --accept REASON")
    mend = "\nor ".join([*ways, correction(subject, hit.about)])
    return Finding("fail", message, id, "the record of that scan", mend, excusable=not unaccepted)


def _against(standing: Standing, subject: Subject, evidence: Evidence, suffix: str) -> Iterator[Finding]:
    name, scan, lapse = standing.benchmark, standing.scan, standing.lapse
    id, fresh = f"{name}{suffix}", list[Overlap]()
    if not evidence.records_only:
        try:
            sha256 = evidence.benchmarks.sha256(name)
        except RegistryError as error:
            message = f"could not read the benchmark {name}: {error.file}: {error.message}"
            ways = [error.hint or "Put its files under the data root."]
            if name in evidence.rules.by_default:
                file = evidence.rules.benchmarks[name].at()[0]
                ways.append(f"let it apply only where a policy names it, in {file}: `default: false`")
            yield Finding("unknown", message, f"{name}:unreadable", mend="\nor ".join(ways), coverable=False)
            return
        if scan and scan.basis.benchmark_sha256 != sha256:
            scan, lapse = None, "was scanned before the benchmark's bytes changed"
        yield from attempt(lambda: _rescan(standing, evidence, fresh), f"rescan{suffix}")
    elif scan and evidence.benchmarks.changed_in_git(scan):
        scan, lapse = None, "was scanned before the benchmark's bytes changed"
    mend = f"registry scan {standing.corpus} benchmark={name}"
    if scan is None:
        mend = mend if evidence.subject(standing.corpus).sha256 else f"registry stamp {standing.corpus}, then: {mend}"
        if evidence.benchmarks.is_untrusted(name):
            mend = f"The trusted revision has another {name}. Merge it, or this branch's change to it, first: {mend}"
        message = f"there is no current scan against {name}: {standing.corpus.name} {lapse}"
        yield Finding("unknown", message, f"{id}:record", mend=mend, coverable=False)
    elif fresh and not (_same_result(fresh[0], scan) or _released_undecoded(subject, fresh[0], scan)):
        message = f"the recorded scan of {standing.corpus.name} against {name} is not what the bytes show"
        yield Finding("fail", message, f"{id}:record", mend=mend)
        scan = None
    if seen := fresh[0] if fresh else scan:
        if seen.own_files:
            yield _own_files(standing, seen.own_files, subject, evidence, f"{id}:own-file")
        yield from _gaps(standing, seen.coverage, suffix) if seen.coverage.rows or not seen.own_files else ()
        examined = f"{count(seen.coverage.examined, 'row')} against {count(seen.counts.texts, 'text')}"
        examined += ", scanned now" if fresh else ", as recorded by the scan"
        corpus, accepted = evidence.subject(standing.corpus), standing.acceptance if scan else None
        judged = _judge(standing, corpus, seen.counts, accepted, fresh[0].worst if fresh else ())
        for finding in judged if seen.coverage.examined else ():
            yield evolve(finding, id=id + finding.id, examined=examined)
    yield from paraphrase_findings(standing, scan, bool(fresh), evidence, id)


def _same_result(fresh: Scan | Overlap, recorded: Scan) -> bool:
    """An earlier version of the registry recorded sidecars as files that it had left out, which is no difference."""
    coverage = fresh.coverage if fresh.coverage.rowless else amended(fresh.coverage, rowless=recorded.coverage.rowless)
    return (fresh.counts, coverage, fresh.own_files) == (recorded.counts, recorded.coverage, recorded.own_files)


def _released_undecoded(subject: Subject, fresh: Overlap, recorded: Scan) -> bool:
    """A release keeps the scan that left its token shards out. What they hold is judged all the same."""
    return subject.status == "released" and bool(fresh.basis.decoding) and not recorded.basis.decoding


def _own_files(standing: Standing, files: tuple[str, ...], subject: Subject, evidence: Evidence, id: str) -> Finding:
    """No record shows which splits a trainer left out, so a team that left the file out says so in an excuse."""
    message = f"{standing.corpus.name} holds the benchmark {standing.benchmark} itself, in {some(files)}"
    found = Finding("pass", message, id, "the sha256 of each file")
    if subject.kind == "run":
        message, mend = f"it was trained on a benchmark: {message}", "Train on a version without that file"
        return evolve(found, status="fail", message=message, mend=mend, excusable=True)
    private = evidence.rules.benchmarks[standing.benchmark].config.private
    return evolve(found, status="review", message=f"{message}, and it is private") if private else found


def _rescan(standing: Standing, evidence: Evidence, into: list[Overlap]) -> list[Finding]:
    into.append(evidence.benchmarks.overlap(evidence.subject(standing.corpus), standing.benchmark))
    return []


def _gaps(standing: Standing, coverage: Coverage, suffix: str) -> Iterator[Finding]:
    name = standing.corpus.name
    if fault := coverage.textless:
        message = f"no text is in {count(fault.count, 'row')} of {name}, so a scan shows nothing of them"
        yield Finding("unknown", message, f"no-text{suffix}", mend="Check `rows.text`.", details=fault.places)
    if coverage.misfit:
        message = f"a scan shows nothing of {name}: {coverage.misfit}"
        yield Finding("unknown", message, f"tokenizer{suffix}", mend=WRONG_TOKENIZER, coverable=False)
    elif fault := coverage.rowless:
        message = f"no rows are in {count(fault.count, 'file')} of {name}, so a scan shows nothing of them"
        mend = f"Check `rows.format`. {HOW_TO_DECODE}"
        yield Finding("unknown", message, f"no-rows{suffix}", mend=mend, details=fault.places)
    elif not coverage.rows:
        yield Finding("unknown", f"{name} has no rows to scan", f"no-rows{suffix}")


def _judge(
    standing: Standing, corpus: Subject, counts: Counts, accepted: Acceptance | None, worst: tuple[Hit, ...]
) -> Iterator[Finding]:
    name, command = standing.benchmark, f"registry scan {standing.corpus} benchmark={standing.benchmark}"
    measured = f"{standing.corpus.name} against {name}: {hits_in_words(counts)}"
    if counts.short:
        measured += f"; {shorts_in_words(counts)}"
    if counts.blocking and accepted is None:
        hits = [hit for hit in worst if hit.grade not in ("partial", "short")][:SHOWN]
        details = tuple(f"{hit.grade} {hit.score:.2f}: {hit.item} in {hit.row}" for hit in hits)
        drop = drop_command(corpus, "hits", name)
        drop += f", then: registry withdraw {corpus.ref} --reason REASON" if corpus.status == "released" else ""
        mend = f"drop the rows: {drop}\nor accept them: {command} --accept REASON"
        yield Finding("fail", measured, mend=mend, details=details)
    elif counts.too_short == counts.texts:
        yield Finding("unknown", f"every text of {name} is too short to look for", mend="Check its `rows.text`.")
    else:
        yield Finding("pass", measured + (f"; accepted: {accepted.reason}" if accepted else ""))
    if counts.short_found:
        # A sign-off holds for this very wording, so it is the same with the data and without.
        message = f"{standing.corpus.name} holds {count(counts.short_found, 'short text')} of {name} whole"
        yield Finding("review", message, ":short", mend=f"drop the rows: {drop_command(corpus, 'short_hits', name)}")
