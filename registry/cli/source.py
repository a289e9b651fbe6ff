"""How `stamp` and `resolve` show a source's record."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from registry.cli import screen
from registry.cli.screen import bold, dim, tinted
from registry.model.upstream import Upstream

if TYPE_CHECKING:
    from registry.ops.stamp_source import SourceStamp


def facts(record: Upstream) -> Iterator[tuple[str, str]]:
    when = "at build time" if record.captured == "build" else "afterwards"
    yield "hub", f"{record.address}, on {record.date}" + f", now {record.renamed_to}" * bool(record.renamed_to)
    yield "commit", f"{record.revision}  (captured {when})"
    yield "label", record.label
    yield "access", record.access
    yield "card", record.facts().get("card", "unavailable")
    if record.fields_sha256:
        yield "fields", ", ".join(record.fields) or "not listed"
        yield "schema", f"{record.fields_sha256}  ({'from its card' if record.fields_basis == 'card' else 'declared'})"


def render(found: "SourceStamp") -> None:
    outcome = f"wrote {found.manifest}" if found.written else "as already recorded"
    screen.say(bold(f"source {found.name}"), "  ", tinted("stamped"), dim(f"  {outcome}"))
    screen.table([dim(label), value] for label, value in facts(found.upstream))
    for note in found.notes:
        screen.note(note)
