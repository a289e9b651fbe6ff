"""Ban rows from every release, now and later; or lift such a ban."""

import secrets
import shlex
from collections.abc import Iterator
from contextlib import suppress

from attrs import asdict, frozen

from registry.context import screening
from registry.context.command import Context, now
from registry.context.reasons import require_reason
from registry.context.row_pool import rows_of
from registry.context.sought import sought
from registry.context.survey import readable
from registry.ledger import takedowns
from registry.ledger.store import writing
from registry.model.entity import Ref
from registry.model.errors import Refused, RegistryError, did_you_mean
from registry.model.records.takedowns import Lift, Screening, Takedown
from registry.model.release.commands import without_taken_down
from registry.model.subject import Subject
from registry.model.wanted import SoughtRows
from registry.model.words import count, some
from registry.ops.impact import Impact, impact_of
from registry.system.snapshot import work_tree

# A row's shorter values, such as a label or "Yes", are words that any reason may use.
SHORTEST_QUOTED_VALUE = 3


@frozen(kw_only=True)
class TakenDown(Impact):
    """`written` is false when this very ban already stood. `next_commands` get rid of the rows."""

    id: str
    reason: str
    record: str
    written: bool
    next_commands: tuple[str, ...]


@frozen
class Lifted:
    id: str
    reason: str
    record: str
    status: str = "lifted"


def takedown(context: Context, wanted: SoughtRows, reason: str) -> TakenDown:
    if wanted.given != 1:
        raise RegistryError("name what to take down in one way", hint="Give --row, --ids, --text or --domain.")
    subjects, problems = readable(context)
    found = sought(context, wanted, subjects.values(), takedowns.salt(context.ledger) or secrets.token_hex(16))
    if found.missing:
        message = f"no corpus that can be read has {count(len(found.missing), 'id')}: {some(found.missing)}"
        hint = "A ban is made from the row itself. Bring its files here, or use --text."
        if idless := [one.name for one in subjects.values() if one.kind == "corpus" and not one.layout.id]:
            hint += f" No id was looked for in {some(idless)}: name its field under `rows.id`, and stamp again."
        raise RegistryError(message, hint=hint)
    if not (found.ban.rows or found.ban.words or found.ban.domain):
        raise RegistryError("those rows have no training text to ban", hint="Name their fields under `rows.text`.")
    require_reason(context.ledger, reason, "takedown", found.texts, SHORTEST_QUOTED_VALUE if found.ban.rows else 1)
    with writing(context.root) as writer:
        standing = takedowns.standing(writer)
        same = next((one for one in standing.values() if one.ban == found.ban), None)
        made = same or Takedown(reason, now(), found.ban, len(takedowns.ever_made(writer)))
        if same is None:
            takedowns.add(writer, made)
    id = takedowns.id_of(made)
    corpora = [one for one in subjects.values() if one.kind == "corpus"]
    # Where only the cache still knows a corpus's ids, it is known to have held one such row at least.
    screened = {
        one.ref: Screening(one.sha256, one.size.rows or 0, {id: 1})
        for one in corpora
        if one.ref in found.holders and one.manifest and one.sha256
    }
    for corpus in (one for one in corpora if one.manifest):
        with suppress(RegistryError):  # The impact names it as unknown.
            screened[corpus.ref] = screening.screen({id: made}, corpus, rows_of(context, corpus))
    for ref in (ref for ref, one in screened.items() if one.banned[id]):
        screening.record(context, subjects[ref], screened[ref], {})
    # Every corpus is then compared with those that are now on record as holding banned rows.
    recorded = context.over(work_tree(context.root))
    for ref, one in screened.items():
        screening.record(recorded, subjects[ref], one, {id: made})
    # These may be affected as a model's output or by an earlier address, but a build would find nothing to drop.
    clear = {ref for ref, one in screened.items() if not (one.unread or one.banned[id])}
    reached = impact_of(context, wanted, found, subjects, problems)
    return TakenDown(
        **asdict(reached, recurse=False),
        id=id,
        reason=made.reason,
        record=takedowns.path_of(made),
        written=same is None,
        next_commands=tuple(_next_commands(context, id, reached, corpora, clear)),
    )


def _next_commands(
    context: Context, id: str, reached: Impact, corpora: list[Subject], clear: set[Ref]
) -> Iterator[str]:
    """Builds from each affected corpus that has no child, ends the releases, and retires what is not yet retired."""
    parents = {ref for one in corpora if not (one.ref in clear and one.name in reached.corpora) for ref in one.links}
    affected = [one for one in corpora if one.name in reached.corpora and one.ref not in clear]
    in_use = [one for one in affected if not takedowns.retirement(context.ledger, one.ref, one.sha256)]
    reason = f"--reason 'Takedown {id}'"
    yield from (without_taken_down(one) for one in in_use if one.ref not in parents)
    yield from (f"registry withdraw {shlex.quote(name)} {reason}" for name in reached.releases)
    yield from (f"registry retire {shlex.quote(one.name)} {reason}" for one in in_use if one.manifest)


def lift(context: Context, id: str, reason: str) -> Lifted:
    require_reason(context.ledger, reason, "reversal")
    with writing(context.root) as writer:
        lost = (one for ref in writer.event_paths for one in takedowns.lost(writer, ref))
        standing = [*takedowns.standing(writer), *lost]
        if id not in standing and id not in takedowns.ever_made(writer):
            hint = did_you_mean(id, standing) or f"These stand: {some(dict.fromkeys(standing)) or 'none'}."
            raise RegistryError(f"there is no takedown {id}", hint=hint)
        if id not in standing:
            raise Refused(f"takedown {id} is already lifted")
        return Lifted(id, reason, takedowns.add(writer, Lift(id, reason, now())))
