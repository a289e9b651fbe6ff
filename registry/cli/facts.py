"""What both `stamp` and `resolve` show of a record."""

from collections.abc import Iterable

from registry.cli.screen import Cell
from registry.model.records.manifest import GitState
from registry.model.records.upstream import Upstream

Facts = Iterable[tuple[str, Cell]]


def commit_in_words(git: GitState) -> str:
    commit = git.commit or f"unavailable: {git.reason}"
    return f"{commit}  (dirty)" if git.dirty else commit


def upstream_facts(record: Upstream) -> Facts:
    when = "at build time" if record.captured == "build" else "afterwards"
    renamed = f", now {record.renamed_to}" if record.renamed_to else ""
    yield "hub", f"{record.address}, on {record.date}{renamed}"
    yield "commit", f"{record.revision}  (captured {when})"
    yield "label", record.label
    yield "access", record.access
    yield "card", record.facts().get("card", "unavailable")
    if record.fields_sha256:
        yield "fields", ", ".join(record.fields) or "not listed"
        yield "schema", f"{record.fields_sha256}  ({'from its card' if record.fields_basis == 'card' else 'declared'})"
