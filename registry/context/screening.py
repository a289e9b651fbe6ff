"""Holds a corpus's rows to the takedowns, and records what that showed for those who have only the records."""

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any

from registry.context import lost_addresses
from registry.context.command import Context
from registry.ledger import takedowns
from registry.ledger.store import writing
from registry.model.configs import Layout
from registry.model.records.events import Release
from registry.model.records.measures import identity
from registry.model.records.structs import amended
from registry.model.records.takedowns import Screening, Takedowns
from registry.model.splits import is_for_evaluation
from registry.model.subject import Subject
from registry.model.words import some

if TYPE_CHECKING:
    from registry.analysis.bans.search import BannedRows
    from registry.rows.consumer import Consumer
    from registry.rows.file_set import FileSet


def search_for(standing: Takedowns, layout: Layout) -> "BannedRows":
    from registry.analysis.bans.search import BannedRows

    return BannedRows(tuple(one.ban for one in standing.values()), layout)


def consumers(standing: Takedowns, corpus: Subject) -> list["Consumer[Any]"]:
    """None at all where nothing is taken down."""
    return [search_for(standing, corpus.layout)] if standing else []


def screen(standing: Takedowns, corpus: Subject, files: "FileSet") -> Screening:
    from registry.analysis.bans.search import rows_by_ban
    from registry.rows.sweep import result

    matches = result(files, search_for(standing, corpus.layout))
    banned = dict(zip(standing, rows_by_ban(matches, len(standing)), strict=True))
    trained_on = files.for_each_row([not is_for_evaluation(file.split, corpus.layout) for file in files.files])
    in_training = dict(zip(standing, rows_by_ban(matches[trained_on[matches["row"]]], len(standing)), strict=True))
    held_out = tuple(sorted(id for id in standing if banned[id] and not in_training[id]))
    sha256 = identity(sha256 for sha256, _ in files.hashes)
    return Screening(sha256, files.row_count, banned, len(files.rowless()), only_held_out=held_out)


def quoted_in(standing: Takedowns, text: str) -> list[str]:
    """The ids of the takedowns that would ban a row with this text."""
    matches = search_for(standing, Layout()).among([{"text": text}])
    return [id for number, id in enumerate(standing) if number in matches["ban"]]


def quoted_unread(standing: Takedowns, release: Release, texts: Iterable[tuple[str, str]] = ()) -> dict[str, str]:
    """By path and in words, the bans that a release quotes, and that nobody signed off there.

    Its documents are looked at, and the further `texts`, each with its path.
    """
    read, found = {one.id: one.message for one in release.findings}, {}
    for path, text in chain(release.content.get("documents", {}).items(), texts) if standing else ():
        if ids := [id for id in quoted_in(standing, text) if id not in read.get(f"takedowns:document:{path}", "")]:
            found[path] = f"the released {path} holds the text that takedown {some(ids)} bans"
    return found


def record(context: Context, corpus: Subject, found: Screening, standing: Takedowns) -> None:
    """Adds what only earlier versions' files show. It writes nothing that is on record already."""
    unfound = {id: one for id, one in standing.items() if not found.banned.get(id)}
    found = amended(found, from_earlier=lost_addresses.measured(context, corpus, unfound))
    known = takedowns.recorded_screening(context.ledger, corpus.ref, found.sha256)
    if known is None or known.joined(found) != known:
        with writing(context.root) as writer:
            writer.add(corpus.ref, found)
