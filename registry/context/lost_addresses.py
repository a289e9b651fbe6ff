"""A ban on a domain finds a row by its URL. These are the rows that had such a URL in an earlier version."""

import re
from collections.abc import Collection
from contextlib import suppress

from registry.context.command import Context
from registry.context.memory import memory_of
from registry.ledger import takedowns
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.lineage.graph import reachable
from registry.model.records.takedowns import Ban, Screening, Takedowns
from registry.model.subject import Subject, recorded_change

# That many banned rows are held in memory. Any further ones are known only by their whole text.
MOST_SOUGHT_WITHIN = 10_000
_ADDRESS_NAME = re.compile(
    r"(?<![a-z])(ur[il]|link|domain|host|site|meta(data)?|warc_headers)s?(?![a-z])", re.IGNORECASE
)


def recorded_as_banned(context: Context, earlier: Subject, id: str) -> int:
    recorded = takedowns.recorded_screening(context.ledger, earlier.ref, earlier.sha256)
    return recorded.banned.get(id, 0) if recorded else 0


def rows_from(context: Context, earlier: Subject, corpus: Subject, ban: Ban) -> int:
    """Both versions' files must be here. A text that it also has from another address does not count."""
    import numpy as np

    from registry.analysis.bans.of_rows import ban_on_rows
    from registry.analysis.bans.search import BannedRows
    from registry.analysis.same_text import found_by_text
    from registry.rows.index import fetch
    from registry.rows.sweep import result

    ours, theirs = context.files.rows(corpus), context.files.rows_as_stamped(earlier)
    if not len(positions := np.unique(result(theirs, BannedRows((ban,), earlier.layout))["row"])):
        return 0
    banned = np.isin(np.arange(theirs.row_count), positions)
    found = found_by_text(ours, theirs, banned).copy()
    # As a ban on those very rows would, this also finds them within a chat or a template.
    rows = [row.value for row in fetch(theirs, positions[:MOST_SOUGHT_WITHIN])]
    if (of_rows := ban_on_rows(ban.salt, [(theirs, rows)]).ban).rows:
        found[result(ours, BannedRows((of_rows,), corpus.layout))["row"]] = True
    return int(np.count_nonzero(found & ~found_by_text(ours, theirs, ~banned)))


def to_compare(context: Context, corpus: Subject, standing: Takedowns) -> list[tuple[str, Subject]]:
    """Each ban on a domain that finds no row of the corpus, with each earlier version that has such rows, or may."""
    ids = [id for id, one in standing.items() if one.ban.domain and not recorded_as_banned(context, corpus, id)]
    versions = memory_of(context).had_its_rows(corpus) if ids else ()
    return [
        (id, earlier)
        for earlier in versions
        for id in ids
        if recorded_as_banned(context, earlier, id)
        or (not _was_searched(context, earlier, id) and may_have_lost_addresses(context, earlier, corpus))
    ]


def _was_searched(context: Context, earlier: Subject, id: str) -> bool:
    recorded = takedowns.recorded_screening(context.ledger, earlier.ref, earlier.sha256)
    return recorded is not None and id in recorded.banned


def may_have_lost_addresses(context: Context, earlier: Subject, corpus: Subject) -> bool:
    """Going by the names of an ancestor's fields, which is all that is known of rows that are elsewhere."""
    lost = _fields(earlier) - _fields(corpus)
    return any(map(_ADDRESS_NAME.search, lost)) and earlier.ref in context.graph.ancestors(corpus.ref)


def measured(context: Context, corpus: Subject, standing: Takedowns) -> dict[str, int]:
    """What `Screening.from_earlier` holds, as far as the files are here."""
    found = {}
    for id, earlier in to_compare(context, corpus, standing):
        with suppress(Unavailable):
            found[f"{id} {earlier.name}"] = rows_from(context, earlier, corpus, standing[id].ban)
    return found


def on_record(context: Context, corpus: Subject, ids: Collection[str]) -> dict[Ref, int | None]:
    """By version, what these bans found in the corpus through bytes that have been replaced since.

    That is another version's, or its own before it lost its addresses and kept too many rows to have dropped those.
    """
    found: dict[Ref, int | None] = {}
    recorded = takedowns.recorded_screening(context.ledger, corpus.ref, corpus.sha256)
    for key, rows in recorded.from_earlier.items() if recorded else ():
        id, _, name = key.partition(" ")
        found |= {Ref("corpus", name): rows} if rows and id in ids else {}
    if corpus.manifest and corpus.manifest.census and not any(map(_ADDRESS_NAME.search, _fields(corpus))):
        domains = [id for id, one in takedowns.ever_made(context.ledger).items() if id in ids and one.ban.domain]
        for before in (one for one in context.ledger.events(corpus.ref, Screening) if one.sha256 != corpus.sha256):
            banned = max((before.banned.get(id, 0) for id in domains), default=0)
            if (
                banned
                and before.rows - banned < (corpus.size.rows or 0)
                and not (recorded and recorded.in_words(domains))
            ):
                found[corpus.ref] = None
    return found


def by_the_records(context: Context, earlier: Subject, corpus: Subject, id: str) -> int | None:
    """As `rows_from`, or at least that many. None where the records cannot tell."""
    recorded = takedowns.recorded_screening(context.ledger, corpus.ref, corpus.sha256)
    if recorded and (rows := recorded.from_earlier.get(f"{id} {earlier.name}")) is not None:
        return rows
    bare, banned = context.resolver.bare, recorded_as_banned(context, earlier, id)
    if _fields(corpus) >= _fields(earlier):
        return 0
    if any(one.withdrawn and one.corpus == earlier.name for one in memory_of(context).graph.of(corpus.ref).copies):
        return banned or None

    def not_removed(here: Subject) -> int:
        """How many are left if each version on the way removed those first."""
        changes = ((one, recorded_change(here.manifest, one)) for one in map(bare, here.links))
        left = (not_removed(one) - (change.removed if change else banned) for one, change in changes)
        return banned if here.ref == earlier.ref else max([0, *left])

    # A version on the way that still has the fields answers for itself.
    way = reachable([corpus.ref], lambda ref: () if _fields(bare(ref)) >= _fields(earlier) else bare(ref).links)
    copied = earlier.ref not in context.graph.ancestors(corpus.ref)
    return not_removed(corpus) or (None if copied or earlier.ref in way else 0)


def _fields(corpus: Subject) -> set[str]:
    return set(corpus.manifest.census.fields if corpus.manifest and corpus.manifest.census else ())
