"""The part of `contamination` that a model answers. It passes and fails nothing: a person reads what it finds."""

from collections.abc import Iterator

from registry.checks.evidence import Evidence, attempt
from registry.model.findings import Finding
from registry.model.records.paraphrases import Paraphrases, Rewording
from registry.model.records.scans import Scan, Standing
from registry.model.release.commands import drop_command

SHOWN_PAIRS, SHOWN_CHARACTERS = 5, 400


def paraphrase_findings(
    standing: Standing, scan: Scan | None, rescanned: bool, evidence: Evidence, id: str
) -> Iterator[Finding]:
    """`scan` is the current record, if there is one. What it found counts even if the benchmark no longer asks."""
    corpus, name = standing.corpus, standing.benchmark
    config, recorded = evidence.rules.benchmarks[name].config, scan.paraphrases if scan else None
    command, fresh = f"registry scan {corpus} benchmark={name}", list[Paraphrases]()

    def search() -> list[Finding]:
        fresh.append(evidence.benchmarks.paraphrases(evidence.subject(corpus), name))
        return []

    lacking = f"no current search of {corpus.name} for paraphrases of {name} is recorded"
    if config.paraphrases and rescanned:
        yield from attempt(search, f"{id}:paraphrase-search")
        if scan and fresh and fresh[0].search != recorded:
            yield Finding("unknown", lacking, f"{id}:paraphrase-record", mend=command, coverable=False)
    elif config.paraphrases and scan and not (recorded and recorded.is_as_configured(config)):
        yield Finding("unknown", lacking, f"{id}:paraphrase-search", mend=command)
    seen = fresh[0].search if fresh else recorded
    if seen and config.paraphrases and not seen.searched:
        message = f"no text of {name} has enough words of its own to be searched by meaning"
        yield Finding("unknown", message, f"{id}:paraphrase-search", mend="Check its `rows.text`.")
    if seen and seen.paraphrased:
        drop = drop_command(evidence.subject(corpus), "paraphrases", name)
        yield Finding(
            "review",
            f"{corpus.name} against {name}: {seen.found_in_words}",
            f"{id}:paraphrases",
            f"{seen.method_in_words}, {'searched now' if fresh else 'as recorded by the scan'}",
            f"read the pairs: {command}\nor drop the rows: {drop}",
            tuple(line for pair in (fresh[0].best[:SHOWN_PAIRS] if fresh else ()) for line in _lines(pair)),
            quotes_data=True,
        )


def _lines(pair: Rewording) -> Iterator[str]:
    yield f"paraphrase {pair.score:.2f}: {pair.item} in {pair.row}"
    for label, text in (("item:", pair.text), ("row: ", pair.passage)):
        words = " ".join(text.split())
        yield f"  {label} {words[:SHOWN_CHARACTERS]}{'…' if len(words) > SHOWN_CHARACTERS else ''}"
