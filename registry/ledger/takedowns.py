"""The workspace's takedowns, which belong to no subject, and the records of what they and `retire` did to one."""

from functools import reduce

from registry.ledger.record import damaged, encode, type_name
from registry.ledger.store import Ledger, Writer
from registry.model.entity import Ref
from registry.model.records.takedowns import Lift, Retirement, Screening, Takedown, Takedowns

TAKEDOWNS = "manifests/takedowns"


def id_of(record: Takedown | Lift) -> str:
    return encode("", record)[0][:12]


def path_of(record: Takedown | Lift) -> str:
    return f"{TAKEDOWNS}/{type_name(type(record))}-{id_of(record)}.json"


def add(writer: Writer, record: Takedown | Lift) -> str:
    return writer.put(path_of(record), "", record)


def _records(ledger: Ledger) -> list[Takedown | Lift]:
    found = []
    for path in (path for path in ledger.snapshot.under(TAKEDOWNS) if path.endswith(".json")):
        is_lift = path.startswith(f"{TAKEDOWNS}/lift-")
        record = ledger.record(path, Lift, None) if is_lift else ledger.record(path, Takedown, None)
        if record is None or path != path_of(record):
            raise damaged("was renamed, moved or rewritten", path)
        found.append(record)
    return found


def ever_made(ledger: Ledger) -> Takedowns:
    """By id, the oldest first, lifted or not."""
    made = (one for one in _records(ledger) if isinstance(one, Takedown))
    return {id_of(one): one for one in sorted(made, key=lambda one: one.earlier)}


def salt(ledger: Ledger) -> str | None:
    """With one salt for the workspace, each value of a row is hashed once, however many takedowns there are."""
    return next((one.ban.salt for one in ever_made(ledger).values()), None)


def _lifts(ledger: Ledger) -> list[Lift]:
    return [one for one in _records(ledger) if isinstance(one, Lift)]


def standing(ledger: Ledger) -> Takedowns:
    made = ever_made(ledger)
    lifted = {one.takedown for one in _lifts(ledger)} if made else ()
    return {id: one for id, one in made.items() if id not in lifted}


def recorded_screening(ledger: Ledger, corpus: Ref, sha256: str | None) -> Screening | None:
    """All that was recorded of those bytes, as one."""
    own = [one for one in ledger.events(corpus, Screening) if one.sha256 == sha256]
    return reduce(Screening.joined, sorted(own, key=lambda one: one.unread)) if own else None


def lost(ledger: Ledger, subject: Ref) -> list[str]:
    """The takedowns that the subject was screened for, and whose records are gone without their being lifted."""
    named = {id for one in ledger.events(subject, Screening) for id in one.banned}
    return sorted(named - ever_made(ledger).keys() - {one.takedown for one in _lifts(ledger)}) if named else []


def retirement(ledger: Ledger, subject: Ref, sha256: str | None) -> Retirement | None:
    return next((one for one in ledger.events(subject, Retirement) if one.sha256 == sha256), None)


def paths_in_use(ledger: Ledger, retired: Ref) -> set[str]:
    """The files that other subjects have stamped and not retired. They are not this one's to delete."""
    others = [ref for kind in ("corpus", "run") for ref in ledger.stamped(kind) if ref != retired]
    in_use = (ref for ref in others if (one := ledger.manifest(ref)) and not retirement(ledger, ref, one.sha256))
    return {file.path for ref in in_use for file in ledger.recorded_files(ref)}


def recorded_in_words(ledger: Ledger, ref: Ref) -> str:
    """The banned rows that are recorded of a subject's stamped bytes. It is empty if there are none."""
    manifest = ledger.manifest(ref)
    found = recorded_screening(ledger, ref, manifest.sha256) if manifest else None
    return found.in_words(standing(ledger)) if found else ""
