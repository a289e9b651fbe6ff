"""Create the card, or bring what the registry wrote in it up to date. What the author wrote stays."""

import os
from collections.abc import Collection, Iterable, Mapping

from attrs import frozen

from registry.checks.evidence import CardSubjects
from registry.context.command import Context
from registry.context.evidence.gathered import Gathered
from registry.forms import sections
from registry.forms.table import forms
from registry.ledger.store import writing
from registry.model.records.file_lists import reaches
from registry.model.records.takedowns import Retirement
from registry.model.subject import Subject
from registry.publish import card as cards
from registry.publish import front_matter as hub_values
from registry.system.atomic import write_atomic
from registry.system.snapshot import Snapshot, decode, inside
from registry.text import hub_configs
from registry.text.blocks import MarkedBlock, hand_over_blocks, lost_lines, read_blocks, write_blocks
from registry.text.front_matter import add_front_matter, change_front_matter, read_front_matter
from registry.text.source import BOM


@frozen
class Card:
    """What `card` did. The card no longer describes the versions in `replaced`, and also describes `shared_with`.

    `removed` has the lines that were taken out of its blocks, and that an author may have typed.
    """

    subject: str
    path: str
    created: bool
    written: bool
    blocks: tuple[str, ...]
    front_matter: bool
    replaced: tuple[str, ...] = ()
    shared_with: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()


def card(context: Context, subject: str, front_matter: bool = False) -> Card:
    ref = context.find(subject)
    evidence = Gathered(context, ref, records_only=True)
    resolved = evidence.subject_with_scan_statements()
    if not resolved.releasable.publish.documents:
        hint = f"Add `publish: {{documents: [cards/{ref.name}.md]}}`. The first document is the card."
        raise resolved.entity.error(f"{ref.name} names no card", "publish", hint=hint)
    path = resolved.releasable.publish.documents[0]
    target = inside(context.root, path)
    _refuse_data(context, [resolved, *evidence.workspace.ancestors(resolved)], path)
    old, new = _revise(context.snapshot, path, resolved, evidence, front_matter)
    if new != old:
        with writing(context.root) as writer:
            old, new = _revise(writer.snapshot, path, resolved, evidence, front_matter)
            write_atomic(target, new.encode())
    written = read_blocks(new, path)
    filled = tuple(
        written[id].section for id, body in evidence.documents.blocks(resolved).items() if body and id in written
    )
    described = evidence.documents.described(resolved, old or "", path)
    replaced, shared = (tuple(str(one.ref) for one in group) for group in (described.outdated, described.sharing))
    generated = [body for former in described.outdated for body in _blocks_of(former, context).values()]
    removed = tuple(lost_lines(old or "", new, generated, path))
    has_front_matter = read_front_matter(new, path) is not None
    return Card(str(ref), path, old is None, new != old, filled, has_front_matter, replaced, shared, removed)


def _refuse_data(context: Context, subjects: list[Subject], path: str) -> None:
    """The registry never changes a corpus file, nor adds one to a stamped folder."""
    card, root = str(context.root / path), str(context.data_root)
    places = [os.path.relpath(card, root), os.path.relpath(os.path.realpath(card), os.path.realpath(root))]
    names = [place.replace(os.sep, "/") for place in places if not place.startswith("..")]
    for one in (one for one in subjects if one.kind != "source"):
        pins = [pin for group in one.releasable.files.values() for pin in group]
        if any(reaches(pin.path, name) for pin in pins for name in names):
            hint = "Keep the card elsewhere, or list the data with a glob that leaves it out."
            message = f"{path} is among the files of {one.name}, so writing it would change the data"
            raise subjects[0].entity.error(message, "publish", "documents", hint=hint)


def _revise(
    snapshot: Snapshot, path: str, subject: Subject, evidence: Gathered, front_matter: bool
) -> tuple[str | None, str]:
    """The card as it is, and as it should be. A block with nothing to say is not added, but may be emptied."""
    content = snapshot.read(path)
    old = None if content is None else decode(content, path)
    text = cards.opening(subject) + _outline(subject, evidence) if old is None else old
    described, own = evidence.documents.described(subject, text, path), read_blocks(text, path)
    bodies = {id: body for id, body in evidence.documents.blocks(subject).items() if body or id in own}
    for former in described.outdated:
        text = _taken_over(text, path, former, subject, bodies, evidence)
    for owner in _given_up(own.values(), evidence):
        text = hand_over_blocks(text, {}, owner, bodies, path)
    if front_matter := front_matter or old is None:
        text = add_front_matter(text, hub_values.values(subject, evidence.licenses), path)
    if described.sharing and (front := read_front_matter(text, path)):
        text = change_front_matter(text, hub_values.with_own_size(front.values, described.sharing, subject), path)
    was, now = cards.stated_license(own, subject), subject.releasable.publish.license
    if was and now and not (described.sharing or described.of_other_kind) and (front := read_front_matter(text, path)):
        text = change_front_matter(text, hub_values.relicensed(front.values, was, now, evidence.licenses), path)
    is_released = text == old and evidence.documents.released_findings("figures") is not None
    if is_released and not front_matter:
        bodies = {id: body for id, body in bodies.items() if id in own or not id.startswith(cards.PROVENANCE)}
    if subject.kind == "corpus" and (front_matter or not is_released):
        text = _with_configs(text, path, subject, described, evidence, asked=front_matter)
    return old, write_blocks(text, bodies, path)


def _given_up(blocks: Iterable[MarkedBlock], evidence: Gathered) -> list[str]:
    """Those of their owners that were retired and have no config. One whose config is only mislaid keeps its blocks."""
    context = evidence.context
    retired = {str(ref): ref for ref in context.ledger.event_paths if context.ledger.paths(ref, Retirement)}
    owners = filter(None, map(retired.get, dict.fromkeys(one.owner for one in blocks)))
    return [str(ref) for ref in owners if ref.name not in context.catalog.names(ref.kind)]


def _blocks_of(former: Subject, context: Context) -> Mapping[str, str]:
    evidence = Gathered(context, former.ref, records_only=True)
    return evidence.documents.blocks(evidence.subject_with_scan_statements())


def _taken_over(
    text: str, path: str, former: Subject, subject: Subject, ids: Collection[str], evidence: Gathered
) -> str:
    """What the registry wrote for another version goes, or becomes the subject's. `ids` are the subject's blocks."""
    written = _blocks_of(former, evidence.context)
    text = cards.reopened(hand_over_blocks(text, written, str(former.ref), ids, path), former, subject)
    if front := read_front_matter(text, path):
        text = change_front_matter(text, hub_values.handed_over(front.values, former, subject, evidence.licenses), path)
    return text


def _with_configs(
    text: str, path: str, subject: Subject, described: CardSubjects, evidence: Gathered, asked: bool
) -> str:
    """Unless `asked`, `configs` changes only where the splits would be lost, or another version's files be loaded."""
    files, front = evidence.documents.files, read_front_matter(text, path)
    own, values = files(subject), front.values if front else {}
    shared = [file for other in described.sharing for file in files(other)]
    configs, wanted = hub_configs.read_configs(values), hub_configs.data_files(own)
    if not wanted or ("configs" in values and not configs):
        return text
    # Where it takes the place of several versions, one of their configs becomes its own, and the others go.
    superseded = [one for one in configs if any(one.loads(files(former)) for former in described.outdated)]
    if spare := [one.written for one in hub_configs.not_serving(superseded, shared)[1:]]:
        text = change_front_matter(text, {"configs": [one for one in values["configs"] if one not in spare]}, path)
        return _with_configs(text, path, subject, described, evidence, asked)
    earlier = [*described.outdated, *evidence.workspace.ancestors(subject)]
    if not hub_configs.not_serving(configs, shared):
        has_splits = [one["split"] for one in wanted] != [hub_configs.DEFAULT_SPLIT]
        if (asked or has_splits or configs) and not any(one.loads(own) for one in configs):
            added = hub_values.with_new_config(values, subject.name, wanted, shared=bool(described.sharing))
            text = change_front_matter(text, {"configs": added}, path)
    elif (stale := hub_configs.rewritable(configs, own, shared, map(files, earlier))) and not stale.loads(own):
        former = next((one for one in earlier if stale.loads(files(one))), None)
        if asked or former:
            wanted = hub_configs.data_files(own, stale.names_for(files(former) if former else own))
            renamed = subject.name if former and stale.is_named_after(former.name) else None
            text = change_front_matter(text, {"configs": hub_values.with_files(values, stale, wanted, renamed)}, path)
    # `datasets` sees no front matter after a byte order mark.
    return text.removeprefix(BOM) if (front := read_front_matter(text, path)) and "configs" in front.values else text


def _outline(subject: Subject, evidence: Gathered) -> str:
    """The sections that the policy asks for and no other document has."""
    asked = [section for name in evidence.rules.forms for section in forms()[name].sections]
    written = sections.written(asked, map(evidence.documents.parsed, subject.releasable.publish.documents[1:]))
    return sections.outline(section for section in asked if section not in written)
