"""Scan a subject's corpora against benchmarks, record what was found, and accept hits."""

import re
from collections.abc import Sequence

from attrs import evolve, frozen
from msgspec.structs import asdict

from registry.analysis.overlap.accepted import encrypted, excess
from registry.analysis.overlap.hit_texts import hit_texts, still_sought
from registry.context.command import Context, now
from registry.context.memory import memory_of
from registry.context.policies import rules_for
from registry.context.reasons import refuse_sensitive
from registry.context.recorded_scans import entries_of, queries_of
from registry.context.scanner import Scanner
from registry.context.subject_files import OtherBytes
from registry.ledger.scans import Event, acceptance_of, latest, undated
from registry.ledger.store import Ledger, Writer, writing
from registry.model import limits
from registry.model.configs import Benchmark
from registry.model.decoding import HOW_TO_DECODE, WRONG_TOKENIZER
from registry.model.entity import Entity, Ref
from registry.model.errors import Refused, RegistryError, Unavailable
from registry.model.records.overlap import (
    GRADES,
    SHORT_BYTES,
    Counts,
    Coverage,
    Hit,
    HitRow,
    Overlap,
    count_together,
    text_layout,
)
from registry.model.records.paraphrases import Paraphrases, ParaphraseSearch, Rewording
from registry.model.records.scans import Acceptance, HitTexts, Scan
from registry.model.records.structs import amended
from registry.model.release.commands import drop_command
from registry.model.words import count
from registry.system.snapshot import work_tree


class Against(Counts, frozen=True):
    """One benchmark. `accepted` has the reasons, and `blocks` says that some hits have none.

    `own_files` are the benchmark's own, and are not counted. They block the release of a run, and not of a corpus.
    `paraphrased` is None without a search by meaning, and `not_searched` says why one that was asked for is lacking.
    """

    sha256: str
    private: bool
    blocks: bool
    accepted: tuple[str, ...]
    worst: tuple[Hit, ...]
    blocking_rows: tuple[HitRow, ...]
    own_files: tuple[str, ...] = ()
    paraphrased: int | None = None
    paraphrase_rows: int | None = None
    paraphrases: tuple[Rewording, ...] = ()
    paraphrase_searches: dict[str, ParaphraseSearch] = {}
    not_searched: str | None = None

    def concealed(self) -> "Against":
        shown = amended(self, paraphrases=tuple(one for one in self.paraphrases if not one.private))
        return amended(shown, worst=(), blocking_rows=()) if self.private else shown


@frozen
class Scanned:
    """`ok` holds when no hit blocks a release. `written` names the records that are new.

    `without_hits` and `without_paraphrases` are the commands that drop those rows, one for each corpus that has any.
    """

    subject: str
    ok: bool
    rows: int
    corpora: dict[str, Coverage]
    benchmarks: dict[str, Against]
    written: tuple[str, ...]
    without_hits: tuple[str, ...]
    without_paraphrases: tuple[str, ...]

    def concealed(self) -> "Scanned":
        """With only counts for private benchmarks."""
        return evolve(self, benchmarks={name: one.concealed() for name, one in self.benchmarks.items()})


@frozen
class _Result:
    corpus: Ref
    overlap: Overlap
    scan: Scan
    secret: bytes
    paraphrases: Paraphrases | Unavailable | None


def scan(
    context: Context, subject: str, names: Sequence[str], accept: str | None, accept_from: str | None, reveal: bool
) -> Scanned:
    ref = context.find(subject)
    if accept is not None and (not accept.strip() or accept_from is not None):
        raise RegistryError("--accept needs a reason, and does not go with --accept-from")
    parent = None if accept_from is None else _ancestor(context, ref, accept_from)
    scanner = Scanner(context, _benchmarks(context, ref, names))
    context.files.plan = scanner.consumers
    if accept:
        refuse_sensitive(accept)
        _refuse_private_words(accept, scanner)
    results = _results(context, ref, scanner)
    written = _write(context, ref, results, accept, parent)
    found = _scanned(context, ref, scanner, results, written)
    return found if reveal else found.concealed()


def _write(
    context: Context, ref: Ref, results: list[_Result], accept: str | None, parent: Ref | None
) -> tuple[str, ...]:
    with writing(context.root) as writer:
        hit = [one for one in results if one.scan.counts.blocking]
        if parent:
            unaccepted = [one for one in hit if not acceptance_of(writer, ref, one.scan)]
            accepted = [(one, _taken_over(context, one, parent)) for one in unaccepted]
        else:
            accepted = [(one, _acceptance(one, " ".join(accept.split()))) for one in hit] if accept else []
        written = [_record(writer, one.corpus, one.scan) for one in results]
        written += [_record(writer, one.corpus, acceptance) for one, acceptance in accepted]
    return tuple(filter(None, written))


def _scanned(context: Context, ref: Ref, scanner: Scanner, results: list[_Result], written: tuple[str, ...]) -> Scanned:
    ledger = Ledger(work_tree(context.root))
    benchmarks = {
        name: _against(ledger, entity.config, [one for one in results if one.scan.benchmark == name])
        for name, entity in scanner.benchmarks.items()
    }
    corpora = {one.corpus.name: one.scan.coverage for one in results if not one.scan.own_files}
    corpora |= {one.corpus.name: one.scan.coverage for one in results if one.corpus.name not in corpora}
    own_files = any(one.own_files for one in benchmarks.values())
    if not own_files and not any(one.examined for one in corpora.values()):
        misfit = next((f": {one.misfit}" for one in corpora.values() if one.misfit), "")
        mend = WRONG_TOKENIZER if misfit else f"If there is text, set `rows.text` or `rows.format`. {HOW_TO_DECODE}"
        hint = f"That is recorded, and `check` calls it unknown. {mend}"
        raise Unavailable(f"{ref.name} has no row with text, so nothing was compared{misfit}", hint=hint)
    ok = not any(one.blocks for one in benchmarks.values()) and not (own_files and ref.kind == "run")
    hit = [one for one in results if one.scan.counts.blocking and benchmarks[one.scan.benchmark].blocks]
    reworded = [one for one in results if one.scan.paraphrases and one.scan.paraphrases.rows]
    drops = _drop_commands(context, "hits", hit), _drop_commands(context, "paraphrases", reworded)
    return Scanned(str(ref), ok, sum(one.rows for one in corpora.values()), corpora, benchmarks, written, *drops)


def _drop_commands(context: Context, key: str, results: list[_Result]) -> tuple[str, ...]:
    return tuple(
        drop_command(context.resolver.bare(ref), key, *(one.scan.benchmark for one in results if one.corpus == ref))
        for ref in dict.fromkeys(one.corpus for one in results)
    )


def _benchmarks(context: Context, ref: Ref, names: Sequence[str]) -> dict[str, Entity[Benchmark]]:
    refs = [context.catalog.find(name, ("benchmark",)) for name in names]
    found = {one.name: context.catalog.entity(one) for one in refs} or rules_for(context, context, ref).benchmarks
    if not found:
        hint = "Describe one in conf/benchmark/NAME.yaml. Name one that says `default: false` as benchmark=NAME."
        raise RegistryError(f"no benchmark applies to {ref.name}", hint=hint)
    return found


def _ancestor(context: Context, ref: Ref, name: str) -> Ref:
    parent = context.find(name, ("corpus",))
    if ref.kind != "corpus" or parent not in context.graph.ancestors(ref):
        raise RegistryError(f"{ref} is not a corpus made from {parent.name}, so it cannot take over its acceptance")
    return parent


def _refuse_private_words(reason: str, scanner: Scanner) -> None:
    """An id that is only a number or a word cannot be told from the reason's own words."""
    said = " ".join(reason.casefold().split())
    for name in (name for name, one in scanner.benchmarks.items() if one.config.private):
        texts = scanner.items(name).texts
        secrets = {one.item for one in texts if not (one.item.isdigit() or one.item.isalpha())}
        secrets |= {one.text for one in texts if len(one.text) >= SHORT_BYTES}
        for secret in (" ".join(one.casefold().split()) for one in secrets):
            if secret in said and re.search(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", said):
                hint = "It goes into the record and the card, so word it without the item."
                raise RegistryError(f"the reason names or quotes an item of {name}, which is private", hint=hint)


def _results(context: Context, ref: Ref, scanner: Scanner) -> list[_Result]:
    secrets = {name: scanner.items(name).secret for name in scanner.benchmarks}
    results = []
    for corpus in map(context.resolver.bare, context.resolver.bare(ref).corpora):
        try:
            overlaps = scanner.overlaps(corpus.ref)
        except OtherBytes as error:
            raise Refused(f"{error.message}, so nothing was recorded", hint=error.hint) from error
        for name, overlap in overlaps.items():
            config, items = scanner.benchmarks[name].config, scanner.items(name)
            hashes = tuple(one.sha256 for one in items.files)
            made = Scan(name, overlap.basis, entries_of(config), overlap.coverage, overlap.counts)
            made = amended(made, benchmark_files=hashes, queries=queries_of(config), own_files=overlap.own_files)
            earlier = _hits_before_a_change(context, made)
            made = amended(made, hit_texts=hit_texts(items, overlap), seeks=still_sought(items, earlier))
            found = _paraphrases(scanner, corpus.ref, name) if config.paraphrases else None
            search = found.search if isinstance(found, Paraphrases) else _earlier_search(context, corpus.ref, made)
            results.append(_Result(corpus.ref, overlap, amended(made, paraphrases=search), secrets[name], found))
    if not results:
        raise context.catalog.entity(ref).error(f"{ref.name} names no corpus, so there is nothing to scan")
    return results


def _hits_before_a_change(context: Context, made: Scan) -> list[HitTexts]:
    """What scans of any bytes found of this benchmark, when it had other files or fields."""
    index, now = memory_of(context).graph.index, (made.basis.benchmark_sha256, made.basis.settings)
    scans = (scan for sha256 in index.with_hits for _, scan in index.scans_on(sha256))
    return [
        one.hit_texts
        for one in scans
        if one.hit_texts and one.benchmark == made.benchmark and (one.basis.benchmark_sha256, one.basis.settings) != now
    ]


def _paraphrases(scanner: Scanner, corpus: Ref, name: str) -> Paraphrases | Unavailable:
    """The rest of a scan needs no model, and is recorded without one."""
    try:
        return scanner.paraphrases(corpus, name)
    except Unavailable as error:
        return error


def _earlier_search(context: Context, corpus: Ref, made: Scan) -> ParaphraseSearch | None:
    """A scan with no search by meaning keeps the last one of these bytes, if that still holds or found something."""
    same = made.benchmark, made.basis.corpus_sha256
    last = latest(
        one for one in context.ledger.events(corpus, Scan) if (one.benchmark, one.basis.corpus_sha256) == same
    )
    search = last.paraphrases if last else None
    return search if last and search and (search.paraphrased or last.basis == made.basis) else None


def _acceptance(result: _Result, reason: str, taken_from: str | None = None) -> Acceptance:
    scan, pairs = result.scan, result.overlap.pairs
    stored = None if pairs is None else encrypted(pairs, result.secret, scan.basis.corpus_sha256)
    return Acceptance(scan.benchmark, scan.basis, scan.counts, reason, stored, taken_from)


def _taken_over(context: Context, result: _Result, parent: Ref) -> Acceptance:
    """It needs only the parent's record, so the parent's files may be gone."""
    name, pairs, source = result.scan.benchmark, result.overlap.pairs, context.resolver.bare(parent)
    basis = amended(result.scan.basis, corpus_sha256=source.sha256 or "", layout=text_layout(source.layout))
    # Pairs are compared one by one, so an acceptance from an earlier version of the method serves as well.
    accepted = [one for one in context.ledger.events(parent, Acceptance) if one.benchmark == name]
    theirs = latest(
        one for one in accepted if amended(one.basis, method=basis.method, decoding=basis.decoding) == basis
    )
    if theirs is None:
        wrong = f"{parent.name} has no acceptance for {name} as both are now"
    elif pairs is None or theirs.pairs is None:
        wrong = f"the hits on {name} make more than the limit of {count(limits.LISTED_HITS, 'pair')}"
    elif any(beyond := excess(pairs, theirs.pairs, result.secret)):
        wrong = (
            f"{count(beyond.new, 'new pair')} and {beyond.grown:,} grown on {name}, beyond what {parent.name} accepted"
        )
    else:
        return _acceptance(result, theirs.reason, parent.name)
    drop = drop_command(context.resolver.bare(result.corpus), "hits", name)
    hint = f"Read `registry scan {result.corpus} benchmark={name}`, then add --accept REASON, or drop the rows: {drop}"
    raise Refused(f"{wrong}, so nothing was recorded", hint=hint)


def _record(writer: Writer, corpus: Ref, made: Event) -> str | None:
    """The new file, or None if the last record already says this."""
    earlier = [one for one in writer.events(corpus, type(made)) if one.benchmark == made.benchmark]
    last = latest(earlier)
    if last and undated(last) == made:
        return None
    return writer.add(corpus, amended(made, sequence=last.sequence + 1 if last else 1, time=now()))


def _against(ledger: Ledger, benchmark: Benchmark, results: Sequence[_Result]) -> Against:
    overlaps = [one.overlap for one in results]
    accepted = [acceptance_of(ledger, one.corpus, one.scan) for one in results if one.scan.counts.blocking]
    worst = sorted(
        (hit for one in overlaps for hit in one.worst), key=lambda hit: (GRADES.index(hit.grade), -hit.score)
    )
    against = Against(
        **asdict(count_together(overlaps)),
        sha256=overlaps[0].basis.benchmark_sha256,
        private=benchmark.private,
        blocks=None in accepted,
        accepted=tuple(dict.fromkeys(one.reason for one in accepted if one)),
        worst=tuple(worst),
        blocking_rows=tuple(row for one in overlaps for row in one.blocking_rows),
        own_files=tuple(path for one in overlaps for path in one.own_files),
    )
    return _with_paraphrases(against, results)


def _with_paraphrases(against: Against, results: Sequence[_Result]) -> Against:
    for error in (one.paraphrases for one in results if isinstance(one.paraphrases, Unavailable)):
        return amended(against, not_searched=f"{error.message}. {error.hint or ''}".strip())
    found = {one.corpus.name: one.paraphrases for one in results if isinstance(one.paraphrases, Paraphrases)}
    if not found:
        return against
    return amended(
        against,
        paraphrased=len({text for one in found.values() for text in one.texts}),
        paraphrase_rows=sum(one.search.rows for one in found.values()),
        paraphrases=tuple(sorted((pair for one in found.values() for pair in one.best), key=lambda pair: -pair.score)),
        paraphrase_searches={name: one.search for name, one in found.items()},
    )
