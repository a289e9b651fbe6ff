"""Record a Hugging Face source as it stands."""

from collections.abc import Iterator

from attrs import frozen

from registry.context.command import Context, now
from registry.ledger.record import Damaged
from registry.ledger.store import Ledger, apart_seal, manifest_path, writing
from registry.model.configs import Source
from registry.model.entity import Entity, Ref
from registry.model.errors import Refused, RegistryError, did_you_mean
from registry.model.records import upstream
from registry.model.records.structs import amended
from registry.model.records.upstream import Contents, Upstream
from registry.model.words import count, some
from registry.storage import hub
from registry.storage.hub_client import TOKEN_HINT

MOST_SUBSETS_NAMED = 50


@frozen
class SourceStamp:
    """`written` is false when the record already said all of this."""

    name: str
    kind: str
    upstream: Upstream
    manifest: str
    written: bool
    notes: tuple[str, ...]


def stamp_source(context: Context, subject: str, replace: bool) -> SourceStamp:
    ref = context.find(subject, ("source",))
    entity = context.catalog.entity(ref)
    state = _measure(entity)
    found, contents = state.record, state.contents
    doubts = tuple(_check_subset(entity, state))
    record = _settle(context.ledger, ref, found, replace)
    if record is found:
        with writing(context.root) as writer:
            if (record := _settle(writer, ref, found, replace)) is found:
                writer.put_apart(contents)
                writer.put(manifest_path(ref), str(ref), record)
    notes = (*_notes(context, entity.config, record, contents), *doubts)
    return SourceStamp(ref.name, ref.kind, record, manifest_path(ref), record is found, notes)


def _measure(entity: Entity[Source]) -> hub.HubState:
    source, name = entity.config, entity.ref.name
    if (where := upstream.address(source)) is None:
        raise entity.error(f"{name} names no Hugging Face repository", "url", hint="Write `hub: owner/name`.")
    try:
        record, contents, subsets = hub.look(where, source.revision)
    except RegistryError as error:
        raise type(error)(error.message, *entity.at("hub" if source.hub else "url"), error.hint) from error
    if source.card_sha256 and "card" in record.withheld:
        raise entity.error(f"{where} is gated, so its card cannot be compared", "card_sha256", hint=TOKEN_HINT)
    if not record.fields and (source.fields or source.fields_sha256):
        hashed = upstream.fields_sha256(source.fields) if source.fields else source.fields_sha256
        record = amended(record, fields=tuple(sorted(source.fields)), fields_sha256=hashed, fields_basis="declared")
    record = amended(record, date=now()[:10], captured=upstream.captured(source), contents=apart_seal(contents))
    record = amended(record, ref=upstream.ref_of(source))
    if wrong := list(upstream.contradictions(source, record)):
        message = f"{name} is not what was declared: {'; '.join(one.message for one in wrong)}"
        raise Refused(message, *entity.at(*wrong[0].keys), "Nothing was written.")
    return hub.HubState(record, contents, subsets)


def _check_subset(entity: Entity[Source], state: hub.HubState) -> Iterator[str]:
    """A subset is one that the card declares, or a folder. Yields a note where the real ones cannot all be known."""
    record, folders = state.record, state.contents.folders
    real = state.subsets or ("default", *folders)
    if record.subset in (None, *real, *folders, *(folder.rpartition("/")[2] for folder in folders)):
        return
    if not state.subsets and "files" in record.withheld and not state.contents.files:
        yield f"the subset {record.subset} could not be checked, since its files are not shown"
    elif not state.subsets and f"{(record.renamed_to or record.repo).rpartition('/')[2]}.py" in state.contents.files:
        yield f"the subset {record.subset} could not be checked, since a script defines the subsets"
    else:
        message = f"{record.repo} has no subset {record.subset}. It has {some(real, MOST_SUBSETS_NAMED)}"
        raise entity.error(message, "hub", hint=did_you_mean(str(record.subset), real))


def _settle(ledger: Ledger, ref: Ref, new: Upstream, replace: bool) -> Upstream:
    """The record to keep. A second stamp may see more of the same revision, and never forgets what the first saw."""
    try:
        if (old := ledger.upstream(ref)) is None:
            return new
        ledger.contents(old)
    except Damaged:
        if replace:
            return new
        raise
    conflicts = list(upstream.changes(old, new).values())
    if (old.address, old.captured) != (new.address, new.captured):
        conflicts.append(f"it was {old.address}, captured: {old.captured}")
    if old.fields_basis == "declared" and old.fields_sha256 != new.fields_sha256:
        conflicts.append("its declared fields changed")
    if conflicts and not replace:
        hint = "To keep what was used, pin its `revision`. To record it as it is now, stamp again with --replace."
        raise Refused(f"{ref.name} differs from its stamp: {'; '.join(conflicts)}", hint=hint)
    learned = set(new.withheld) < set(old.withheld) or (old.fields, old.fields_basis) != (new.fields, new.fields_basis)
    learned |= not new.withheld and new.contents != old.contents
    return new if conflicts or learned or new.ref != old.ref else old


def _notes(context: Context, source: Source, record: Upstream, contents: Contents) -> Iterator[str]:
    if not upstream.label_agrees(source, record, context.licenses):
        yield f"the Hub's licence label is {record.label}, and the config says {source.license}"
    if source.captured == "build" != record.captured:
        yield "it is recorded as captured afterwards: `captured: build` needs a commit id in `revision`"
    if record.renamed_to:
        yield f"{record.repo} now leads to {record.renamed_to}"
    if record.withheld:
        yield f"the hashes of its {' and '.join(record.withheld)} are unavailable. {TOKEN_HINT}"
    if xet := [path for path, file in contents.files.items() if file.xet]:
        yield f"the Hub gives no sha256 for {count(len(xet), 'file')}, so only the Xet hash is recorded: {some(xet, 3)}"
    if record.kind == "dataset" and not record.fields_sha256:
        yield "its card gives no single row schema: name a subset, as in `hub: owner/name:subset`, or give `fields`"
