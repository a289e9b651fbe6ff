"""What is recorded of scans, and the sentences that a card owes them. Nothing here names an item or a row that hit."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from registry.model.canonical import digest, plain
from registry.model.entity import Place, Ref
from registry.model.records import overlap as scans
from registry.model.records.events import Release
from registry.model.records.overlap import Basis, Counts, Coverage, looks_as_hard
from registry.model.records.paraphrases import ParaphraseSearch
from registry.model.records.structs import amended
from registry.model.subject import Obligation
from registry.model.words import count, sentence, some


class HitTexts(Struct, frozen=True):
    """Hashes of the texts that a scan blocked on. A private benchmark's are keyed, and `key` is a hash of that key."""

    prints: tuple[str, ...]
    key: str = ""


class Scan(Struct, frozen=True):
    """`entries` is a digest of the benchmark's `files` as configured, and `queries` one of their URLs' queries.

    With `benchmark_files`, the sha256 of each file, they show a change without the data. Version 0.1.0 recorded only
    `entries`. `own_files` are the corpus's files that are the benchmark's own, and were left out.
    `seeks` has the digest of each earlier scan's `hit_texts` that the benchmark, though changed, still had in full.
    """

    benchmark: str
    basis: Basis
    entries: str
    coverage: Coverage
    counts: Counts
    sequence: int = 0
    time: str = ""
    benchmark_files: tuple[str, ...] = ()
    queries: str = ""
    own_files: tuple[str, ...] = ()
    paraphrases: ParaphraseSearch | None = None
    hit_texts: HitTexts | None = None
    seeks: tuple[str, ...] = ()

    @property
    def has_hits(self) -> bool:
        return bool(self.counts.blocking or self.own_files)

    def counts_against(self, release: Release | None) -> bool:
        """Whether it bears on a release that stands. One that version 0.1.0 recorded was there before the upgrade."""
        return release is None or bool(self.benchmark_files) or self.benchmark in release.benchmarks


def has_items_of(scan: Scan, earlier: Scan) -> bool:
    """Whether it looked for all that the earlier scan found: the same texts, or the same fields of the same files."""
    if earlier.hit_texts and digest(plain(earlier.hit_texts)) in scan.seeks:
        return True
    kept = bool(earlier.benchmark_files) and {*earlier.benchmark_files} <= {*scan.benchmark_files}
    return (kept or scan.basis.benchmark_sha256 == earlier.basis.benchmark_sha256) and _as_many_texts(scan, earlier)


def _as_many_texts(scan: Scan, earlier: Scan) -> bool:
    fields, before = {*scan.basis.settings.rows.text}, {*earlier.basis.settings.rows.text}
    return scan.counts.texts >= earlier.counts.texts and (not fields or before <= fields)


def answers(scan: Scan, hit: Scan, same_bytes: bool) -> bool:
    """Whether a scan stands for an earlier one with hits, because it would have found again what is left of them.

    It must have looked for the same items, so to trim or replace a benchmark clears nothing. Of the same bytes, it
    must also have looked in the same way or found no less. Token shards and rows with no text clear no hit in the
    text that they were made of, since tokenising may have cut or garbled the item.
    """
    ours, theirs, coverage = scan.basis, hit.basis, scan.coverage
    if scan.benchmark != hit.benchmark and ours.benchmark_sha256 != theirs.benchmark_sha256:
        return False
    if not (coverage.rows or scan.own_files):
        return False
    if not same_bytes:
        unread = coverage.rowless or ours.decoding or coverage.is_mostly_textless
        return not unread and looks_as_hard(ours.settings, theirs.settings) and has_items_of(scan, hit)
    alike = amended(ours, corpus_sha256="", method=0) == amended(theirs, corpus_sha256="", method=0)
    read_as_much = not coverage.rowless or coverage == hit.coverage
    # Where the record does not show which texts hit, only the counts can tell a grown benchmark from another.
    sought = has_items_of(scan, hit) or (hit.hit_texts is None and _as_many_texts(scan, hit))
    found_no_less = scan.counts.hit_rows >= hit.counts.hit_rows and len(scan.own_files) >= len(hit.own_files)
    return (alike and read_as_much) or (sought and found_no_less)


class Acceptance(Struct, frozen=True):
    """`pairs` are encrypted with the benchmark's items, and are None when there were more than the limit."""

    benchmark: str
    basis: Basis
    counts: Counts
    reason: str
    pairs: tuple[str, ...] | None
    taken_from: str | None = None
    sequence: int = 0
    time: str = ""


class Standing(Struct, frozen=True):
    """What the records say of one corpus and one benchmark. With no current scan, `lapse` says why."""

    corpus: Ref
    benchmark: str
    scan: Scan | None = None
    acceptance: Acceptance | None = None
    lapse: str | None = None


def hits_in_words(counts: Counts) -> str:
    parts = [f"{counts.exact:,} exact", f"{counts.near:,} near", f"{counts.partial:,} partial"]
    if counts.near_duplicates is not None:
        parts.append(count(counts.near_duplicates, "near duplicate"))
    if counts.ids is not None:
        parts.append(f"{count(counts.ids, 'item id')} found")
    return ", ".join(parts)


def shorts_in_words(counts: Counts) -> str:
    return (
        f"{count(counts.short, 'short text')}, of which {counts.short_found:,} found whole"
        f" and {counts.too_short:,} too short to look for"
    )


def method_in_words(counts: Sequence[Counts], by_meaning: bool) -> list[str]:
    grams = (
        f"Overlap is the largest share of a benchmark text's distinct {scans.GRAM_TOKENS}-token sequences that one row"
        f" holds: 1 is exact, from {scans.NEAR} near, and from {scans.PARTIAL} partial."
    )
    shingles = (
        f"A near duplicate has a Jaccard index of {scans.JACCARD} or more"
        f" over {scans.SHINGLE_CHARACTERS}-character shingles."
    )
    methods = [grams, shingles] if any(one.near_duplicates is not None for one in counts) else [grams]
    if by_meaning:
        return [*methods, "Overlap is shared wording. A search by meaning finds some paraphrases, and misses others."]
    return [*methods, "The scan measures shared wording, and does not find paraphrases."]


def statements(subject: Ref, standings: Sequence[Standing], places: dict[str, Place]) -> dict[str, Obligation]:
    """`places` has the line that makes each benchmark apply."""
    scanned = [(one, one.scan) for one in standings if one.scan]
    owed = []
    for one, scan in scanned:
        about = one.benchmark if one.corpus == subject else f"{one.benchmark}-{one.corpus.name}"
        owed += [(f"{kind}-{about}", one.benchmark, text) for kind, text in _sentences(one, scan)]
    if scanned:
        method = method_in_words([scan.counts for _, scan in scanned], any(scan.paraphrases for _, scan in scanned))
        owed.append(("scan-method", owed[0][1], " ".join(method)))
    return {
        id: Obligation(f"benchmark={name}", places[f"benchmarks:{name}"], sentence(text), section="contamination")
        for id, name, text in owed
    }


def _sentences(standing: Standing, scan: Scan) -> Iterator[tuple[str, str]]:
    counts, coverage, name = scan.counts, scan.coverage, standing.corpus.name
    gaps = [shorts_in_words(counts)] if counts.short else []
    if coverage.textless:
        gaps.append(f"{count(coverage.textless.count, 'row')} with no text left out")
    if coverage.rowless:
        gaps.append(f"{count(coverage.rowless.count, 'file')} with no rows left out")
    compared = f"{count(coverage.examined, 'row')} of {name} with {count(counts.texts, 'text')} of {scan.benchmark}"
    yield "contamination", "; ".join([f"A scan compared {compared}: {hits_in_words(counts)}", *gaps])
    if search := scan.paraphrases:
        sought = f"{name} was searched by meaning for {count(search.searched, 'text')} of {scan.benchmark}"
        yield "paraphrases", f"{sought}, with {search.method_in_words}: {search.found_in_words}"
    if scan.own_files:
        yield "benchmark-file", f"{name} holds the benchmark {scan.benchmark} itself, in {some(scan.own_files)}"
    if standing.acceptance:
        rows = count(counts.hit_rows, "row")
        yield (
            "accepted",
            f"The hits on {scan.benchmark} in {rows} of {name} were accepted: {standing.acceptance.reason}",
        )
