"""Which of a corpus's stored scans and acceptances is the latest."""

from collections.abc import Iterable
from typing import TypeVar

from registry.ledger.store import Ledger
from registry.model.entity import Ref
from registry.model.records.scans import Acceptance, Scan
from registry.model.records.structs import amended

Event = TypeVar("Event", Scan, Acceptance)


def latest(events: Iterable[Event]) -> Event | None:
    """Where two branches each wrote one, the one with more hits counts."""
    return max(events, key=lambda one: (one.sequence, one.counts.blocking, one.time), default=None)


def undated(event: Event) -> Event:
    return amended(event, sequence=0, time="")


def acceptance_of(ledger: Ledger, corpus: Ref, scan: Scan) -> Acceptance | None:
    wanted = scan.benchmark, scan.basis, scan.counts
    return latest(one for one in ledger.events(corpus, Acceptance) if (one.benchmark, one.basis, one.counts) == wanted)
