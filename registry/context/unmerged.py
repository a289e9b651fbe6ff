"""What the trusted revision knows against a subject, and a branch that lies behind it does not."""

from collections.abc import Iterator
from contextlib import suppress

from registry.context.command import Context
from registry.context.memory import memory_of
from registry.context.tracked_benchmarks import listed_among
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.records.events import Attestation, Withdrawal
from registry.model.records.scans import Scan
from registry.model.release.policy import Rules


def unmerged(context: Context, authority: Context, ref: Ref, rules: Rules) -> list[str]:
    """The paths of those records, and of benchmarks' files. The checks read both from the branch."""
    if authority is context:
        return []
    names = dict.fromkeys(name for one in memory_of(context).graph.of(ref).upstream() for name in one.names)
    records = [path for name in names for path in _bad_news(authority, name) if context.snapshot.read(path) is None]
    return [*records, *_newer_items(context, authority, rules)]


def _bad_news(authority: Context, ref: Ref) -> Iterator[str]:
    ledger = authority.ledger
    yield from ledger.paths(ref, Withdrawal)
    scans = zip(ledger.paths(ref, Scan), ledger.events(ref, Scan), strict=True)
    yield from (path for path, one in scans if one.has_hits)
    attestations = zip(ledger.paths(ref, Attestation), ledger.events(ref, Attestation), strict=True)
    yield from (path for path, one in attestations if one.exit_code)


def _newer_items(context: Context, authority: Context, rules: Rules) -> list[str]:
    with suppress(Unavailable):  # The `git` check reports a history that is not here.
        changed = context.git.changed_only_in(authority.snapshot.revision or "") if rules.benchmarks else set()
        return sorted({path for one in rules.benchmarks.values() for path in listed_among(context, one, changed)})
    return []
