"""Every hash and count that is known of a subject, for telling a false figure from another true one."""

import re
from collections.abc import Sequence

from registry.config.references import leaves
from registry.model.canonical import plain
from registry.model.configs import Size
from registry.model.records.measures import FileMeasure
from registry.model.subject import Subject
from registry.text.figures import Figures

_PLAIN_TEXT = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt")


def figures_of(subject: Subject, corpora: Sequence[Subject], files: Sequence[FileMeasure]) -> Figures:
    """`corpora` are those that a run was trained on."""
    known = [subject.config, subject.manifest, subject.sources, subject.bases]
    values = [value for _, value in leaves(plain(known))]
    hashes = [value for value in values if isinstance(value, str) and re.fullmatch("[0-9a-f]{7,64}", value)]
    size, publish, is_run = subject.size, subject.releasable.publish, subject.kind == "run"
    upstream = {name: holding.source for name, holding in subject.sources.items()} | subject.bases | subject.generators
    return Figures(
        subject.name,
        tuple(dict.fromkeys([subject.sha256 or "", *hashes])),
        size.rows,
        size.bytes,
        size.tokens,
        numbers=tuple(sorted({value for value in values if type(value) is int})),
        splits={name: _counts(one) for name, one in subject.splits.items()},
        trained_on=tuple(_counts(one.size) for one in corpora) if is_run else None,
        scheduled_tokens=subject.run.tokens if is_run else None,
        title=publish.title,
        license=publish.license,
        sources=tuple(word for name, source in upstream.items() for word in (name, source.title) if word),
        compressed=not files or not all(file.path.lower().endswith(_PLAIN_TEXT) for file in files),
    )


def _counts(size: Size) -> dict[str, int]:
    return {measure: count for measure in ("rows", "bytes", "tokens") if (count := getattr(size, measure)) is not None}
