"""What is recorded of scans, and the sentences that a card owes them. Nothing here names an item or a row that hit."""

from collections.abc import Iterator, Sequence

from attrs import frozen

from registry.model.entity import Place, Ref
from registry.model.records import overlap as scans
from registry.model.records.overlap import Basis, Counts, Coverage
from registry.model.subject import Obligation
from registry.model.words import count, sentence


@frozen
class Scan:
    """`entries` is a digest of the benchmark's `files` as configured, which shows a change without the data."""

    benchmark: str
    basis: Basis
    entries: str
    coverage: Coverage
    counts: Counts
    sequence: int = 0
    time: str = ""


@frozen
class Acceptance:
    """`pairs` are encrypted with the benchmark's items, and are None when there were more than the limit."""

    benchmark: str
    basis: Basis
    counts: Counts
    reason: str
    pairs: tuple[str, ...] | None
    taken_from: str | None = None
    sequence: int = 0
    time: str = ""


@frozen
class Standing:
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


def method_in_words(counts: Sequence[Counts]) -> list[str]:
    grams = (
        f"Overlap is the largest share of a benchmark text's distinct {scans.GRAM_TOKENS}-token sequences that one row"
        f" holds: 1 is exact, from {scans.NEAR} near, and from {scans.PARTIAL} partial."
    )
    shingles = (
        f"A near duplicate has a Jaccard index of {scans.JACCARD} or more"
        f" over {scans.SHINGLE_CHARACTERS}-character shingles."
    )
    methods = [grams, shingles] if any(one.near_duplicates is not None for one in counts) else [grams]
    return [*methods, "The scan measures shared wording, and does not find paraphrases."]


def statements(subject: Ref, standings: Sequence[Standing], places: dict[str, Place]) -> dict[str, Obligation]:
    """`places` has the policy line that asks for each benchmark."""
    scanned = [(one, one.scan) for one in standings if one.scan]
    owed = []
    for one, scan in scanned:
        about = one.benchmark if one.corpus == subject else f"{one.benchmark}-{one.corpus.name}"
        owed += [(f"{kind}-{about}", one.benchmark, text) for kind, text in _sentences(one, scan)]
    if scanned:
        owed.append(("scan-method", owed[0][1], " ".join(method_in_words([scan.counts for _, scan in scanned]))))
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
    if standing.acceptance:
        rows = count(counts.hit_rows, "row")
        yield (
            "accepted",
            f"The hits on {scan.benchmark} in {rows} of {name} were accepted: {standing.acceptance.reason}",
        )
