"""Which recorded profile stands for a version. This reads no data, so a card can rest on it."""

from registry.ledger.store import Ledger
from registry.model.canonical import digest
from registry.model.records.profiles import Profile, RowProfile
from registry.model.records.structs import amended
from registry.model.subject import Subject


def files_digest(ledger: Ledger, corpus: Subject) -> str:
    return digest([[file.sha256, file.split] for file in ledger.recorded_files(corpus.ref)])


def profile_runs(ledger: Ledger, corpus: Subject) -> list[Profile]:
    """The recorded runs of `profile` on these very files and this layout, the latest first."""
    runs = ledger.events(corpus.ref, Profile)
    basis = (files_digest(ledger, corpus), corpus.layout) if runs else None
    own = (one for one in runs if (one.files, one.layout) == basis)
    return sorted(own, key=lambda one: (one.sequence, one.time), reverse=True)


def recorded_profile(ledger: Ledger, corpus: Subject, by_config: bool = False) -> RowProfile | None:
    """The stamp's counts, with what the latest run of `profile` added to them.

    With `by_config`, only lengths count that were measured with the config's own tokenizer and maximum.
    """
    manifest, runs = corpus.manifest, [one.found for one in profile_runs(ledger, corpus)]
    stamped = manifest.profile if manifest and manifest.layout == corpus.layout else None
    if not runs:
        return stamped
    pinned = manifest.tokenizer.sha256 if manifest and manifest.tokenizer else None
    lengths = (
        one.length
        for one in runs
        if one.length
        and (one.length.max_length, one.length.pins.get("tokenizer.json")) == (corpus.layout.max_length, pinned)
    )
    counts, latest = stamped or runs[0], runs[0]
    return amended(
        counts,
        duplicates=amended(counts.duplicates, near=latest.duplicates.near),
        length=next(lengths, None) if by_config else latest.length,
        groups=latest.groups,
    )
