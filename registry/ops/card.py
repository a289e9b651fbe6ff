"""Create the card, or add and refresh its marked blocks and touch nothing else."""

import os

from attrs import frozen

from registry.context.command import Context
from registry.context.evidence.gathered import Gathered
from registry.forms import sections
from registry.forms.table import forms
from registry.ledger.store import writing
from registry.model.records.file_lists import reaches
from registry.model.subject import Subject
from registry.publish import card as cards
from registry.system.atomic import write_atomic
from registry.system.snapshot import Snapshot, decode, inside
from registry.text.blocks import read_blocks, write_blocks
from registry.text.front_matter import add_front_matter, read_front_matter


@frozen
class Card:
    subject: str
    path: str
    created: bool
    written: bool
    blocks: tuple[str, ...]
    front_matter: bool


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
    filled = tuple(id.partition(" ")[0] for id, body in evidence.documents.blocks(resolved).items() if body)
    return Card(str(ref), path, old is None, new != old, filled, read_front_matter(new, path) is not None)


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
    """A block with nothing to say is not added, and one that is already there is emptied."""
    content = snapshot.read(path)
    old = None if content is None else decode(content, path)
    text = cards.opening(subject) + _outline(subject, evidence) if old is None else old
    if old is None or front_matter:
        text = add_front_matter(text, cards.front_matter(subject, evidence.licenses))
    present = read_blocks(text, path)
    return old, write_blocks(
        text, {id: body for id, body in evidence.documents.blocks(subject).items() if body or id in present}, path
    )


def _outline(subject: Subject, evidence: Gathered) -> str:
    """The sections that the policy asks for and no other document has."""
    asked = [section for name in evidence.rules.forms for section in forms()[name].sections]
    written = sections.written(asked, map(evidence.documents.parsed, subject.releasable.publish.documents[1:]))
    return sections.outline(section for section in asked if section not in written)
