"""Two versions, two runs or two plain files: measured where the rows are here, else as recorded or declared."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from registry.context.command import Context
from registry.context.operands import Operand, operand
from registry.context.privacy import SPARE_EXAMPLES, Privacy
from registry.context.profiles import recorded_profile
from registry.model.configs import Change, Layout
from registry.model.entity import Ref
from registry.model.errors import RegistryError, Unavailable
from registry.model.lineage import differences as comparison
from registry.model.lineage.differences import Diff, Shift, SourceShift, Version, counts_of, shifts
from registry.model.lineage.exposure import Exposure, training
from registry.model.records.facets import LONGEST_LABEL
from registry.model.records.measures import COUNTS, RowCounts
from registry.model.rows import ChangedGroup, ChangedRow, DiffDetail, RowDiff
from registry.model.sensitive.detector import WITHHELD, without_sensitive
from registry.model.subject import Subject, recorded_change
from registry.model.words import change_basis, change_in_words, clipped, count, shared_length, short, some
from registry.publish.profile import compared

if TYPE_CHECKING:
    from registry.analysis.diff import RemovedBy
    from registry.rows.file_set import FileSet

OTHERS = "(others)"


def diff(
    context: Context, old_text: str, new_text: str, id: str | None, examples: int, reveal: bool, detail: DiffDetail
) -> Diff:
    old, new = _operands(context, old_text, new_text)
    privacy = _privacy(context, old, new)
    found = Diff(_version(old), _version(new), differs=False, private=privacy.is_private_change)
    if old.subject and new.subject:
        found = _described(found, old, new, old.subject, new.subject)
        found = _related(found, old, new, old.subject.ref, new.subject.ref)
    if found.old.kind == "run":
        if detail != DiffDetail():
            raise RegistryError("runs have no rows, so --fields, --by and --count-edits do not apply")
        return found
    from registry.analysis.diff import diff_rows

    try:
        fetched = examples if reveal else 0 if found.private or not examples else examples + SPARE_EXAMPLES
        rows = diff_rows(*_sides(old, new, id), fetched, _removed_by(old, new), detail)
    except Unavailable as error:
        if not (old.subject and new.subject) or detail != DiffDetail():
            raise
        return _unread(found, old.subject, new.subject, f"{error.file or ''} {error.message}".lstrip())
    found = evolve(_measured(found, rows, old, new), fields=detail.fields, by=detail.by)
    shown, notes = (found.examples, ()) if reveal else privacy.examples(found.examples, examples)
    named = [True] * len(rows.groups) if reveal else privacy.groups(rows.groups)
    return evolve(
        found if reveal else _without_banned_values(found, privacy),
        examples=tuple(_only(detail.fields, one) for one in shown),
        groups=_by_name(rows.groups, named),
        notes=(*found.notes, *_on_uncounted_edits(rows), *notes),
    )


def _on_uncounted_edits(rows: RowDiff) -> Iterator[str]:
    if rows.edits_counted < rows.counts.edited:
        share = f"{rows.edits_counted:,} of {count(rows.counts.edited, 'edited row')}"
        yield f"Edits are counted by field in {share}. --count-edits reads them all."


def _only(fields: tuple[str, ...], change: ChangedRow) -> ChangedRow:
    """An edit is shown in the fields that were compared."""
    if not (fields and change.kind == "edited" and change.old and change.new):
        return change
    old, new = (
        evolve(row, value={name: value for name in fields if (value := row.get(name, ...)) is not ...})
        for row in (change.old, change.new)
    )
    return evolve(change, old=old, new=new)


def _by_name(groups: Sequence[ChangedGroup], named: Sequence[bool]) -> dict[str, dict[str, int]]:
    found = defaultdict[str, Counter[str]](Counter)
    for group, shown in zip(groups, named, strict=True):
        name = OTHERS if group.value is None else clipped(group.value, LONGEST_LABEL) if shown else WITHHELD
        found[name].update(group.counts)
    return {name: dict(counts) for name, counts in found.items()}


def _without_banned_values(found: Diff, privacy: Privacy) -> Diff:
    """That a source's or a facet's count fell to zero would name what was taken down."""
    banned = privacy.taken_down_among([*found.sources, *(value for one in found.facets.values() for value in one)])
    facets = {
        name: {value: one for value, one in values.items() if value not in banned}
        for name, values in found.facets.items()
    }
    return evolve(
        found, facets=facets, sources={name: one for name, one in found.sources.items() if name not in banned}
    )


def recorded(context: Context, before: Subject, after: Subject, past: Context | None = None) -> Diff:
    """What the records alone say of two versions, the first as of `past` if that is given. It holds no row."""
    old, new = Operand(before.name, past or context, before), Operand(after.name, context, after)
    found = _described(Diff(_version(old), _version(new), differs=False), old, new, before, after)
    return found if before.kind == "run" else _unread(found, before, after, "only records were asked for")


def changed_rows(
    context: Context, old_text: str, new_text: str, id: str | None, reveal: bool, fields: tuple[str, ...]
) -> Iterator[ChangedRow]:
    from registry.analysis import diff as rows

    old, new = _operands(context, old_text, new_text)
    changes = rows.changed_rows(*_sides(old, new, id), _removed_by(old, new), fields)
    try:
        return changes if reveal else _privacy(context, old, new).screened(changes)
    except Unavailable as error:
        raise RegistryError(f"no rows are shown: {error.message}", hint="Use --reveal with --output FILE.") from error


def _operands(context: Context, *texts: str) -> tuple[Operand, Operand]:
    old, new = (operand(context, text) for text in texts)
    if len({one.subject is not None and one.subject.kind == "run" for one in (old, new)}) > 1:
        raise RegistryError("a run can only be compared with a run")
    return old, new


def _version(one: Operand) -> Version:
    if one.subject is None:
        return Version(one.name, "file", None, None, "measured")
    return Version(one.name, one.subject.kind, one.subject.sha256, one.subject.size.rows, one.subject.basis)


def _privacy(context: Context, *operands: Operand) -> Privacy:
    versions = [(one.context, one.subject.ref) for one in operands if one.subject]
    return Privacy(context, versions, [Path(one.name) for one in operands if not one.subject])


def _removed_by(old: Operand, new: Operand) -> "RemovedBy":
    if not (old.subject and new.subject and new.subject.build):
        return None
    from registry.context.recipe.fates import removing_steps

    return removing_steps(new.context, old.subject, new.subject)


def _sides(old: Operand, new: Operand, id: str | None) -> tuple["FileSet", "FileSet"]:
    """A plain file takes the layout of the version that it is compared with."""
    layouts = [one.subject.layout for one in (old, new) if one.subject]
    borrowed = Layout(id=layouts[0].id, source=layouts[0].source, facets=layouts[0].facets) if layouts else Layout()

    def side(one: Operand) -> "FileSet":
        layout = one.subject.layout if one.subject else borrowed
        return one.rows().with_layout(evolve(layout, id=id or layout.id))

    return side(old), side(new)


def _described(found: Diff, old: Operand, new: Operand, before: Subject, after: Subject) -> Diff:
    def files(one: Operand, subject: Subject) -> dict[str, str]:
        listed = one.context.ledger.recorded_files(subject.ref)
        # Each version has a folder of its own, so files are compared by their names within it.
        paths = [file.path for file in listed]
        folder = paths[0].rfind("/", 0, shared_length([min(paths), max(paths)])) + 1 if paths else 0
        return {file.path[folder:]: file.sha256 for file in listed}

    variables = None
    if before.kind == "run":
        (was, was_words), (now, now_words) = _trained_on(old.context, before), _trained_on(new.context, after)
        variables = comparison.variables(before, after, {} if was == now else {"corpus": Shift(was_words, now_words)})
        found = found if was == now else evolve(found, mix=_reweighted(old.context, before, new.context, after))
        if unseen := comparison.unrecorded(before, after):
            found = evolve(found, notes=(f"Not recorded, and so not compared: {some(unseen)}.",))
    found = evolve(
        found,
        config=shifts(comparison.settings(before), comparison.settings(after)),
        code=shifts(comparison.code_of(before), comparison.code_of(after)),
        files=shifts(files(old, before), files(new, after)),
        artifacts=shifts(comparison.artifacts_of(before), comparison.artifacts_of(after)),
        sources=comparison.source_shifts(before, after),
        profile=compared(recorded_profile(old.context.ledger, before), recorded_profile(new.context.ledger, after)),
        variables=variables,
        tokens=comparison.token_shift(before, after),
        build=after.funnel if before.ref in after.links else (),
    )
    differs = before.sha256 != after.sha256 or bool(variables) or (before.kind == "run" and bool(found.artifacts))
    return evolve(found, differs=differs)


def _mix(context: Context, run: Subject) -> dict[str, Exposure]:
    """Each corpus with the sha256 that it had when the run was stamped."""
    seen, trained_on = training(run, map(context.resolver.bare, run.links)), context.resolver.trained_on
    return {name: evolve(one, sha256=trained_on(run.ref, Ref("corpus", name))) for name, one in seen.items()}


def _trained_on(context: Context, run: Subject) -> tuple[object, str]:
    mix = _mix(context, run).items()
    words = [f"{name} ({short(one.sha256)}){'' if one.weight is None else f' × {one.weight}'}" for name, one in mix]
    return [(one.sha256 or name, one.weight, one.unit) for name, one in mix], ", ".join(words)


def _reweighted(old: Context, before: Subject, new: Context, after: Subject) -> dict[str, Shift]:
    """Runs on one corpus each have no mix to show."""
    sides = _mix(old, before), _mix(new, after)
    placed = [{name: (one.sha256, one.weight, one.unit) for name, one in side.items()} for side in sides]
    changed = [name for name in sides[0] | sides[1] if placed[0].get(name) != placed[1].get(name)]
    return {name: Shift(sides[0].get(name), sides[1].get(name)) for name in changed if max(map(len, sides)) > 1}


def _related(found: Diff, old: Operand, new: Operand, before: Ref, after: Ref) -> Diff:
    lines = [[ref, *one.context.graph.ancestors(ref)] for one, ref in ((old, before), (new, after))]
    shared = set(lines[0])
    common = dict.fromkeys(ref for ref in lines[1] if ref in shared)
    if before == after or not common:
        return found
    steps = {}
    for one, line in zip((old, new), lines, strict=True):
        for subject in (one.context.resolver.bare(ref) for ref in reversed(line) if ref not in common):
            if subject.change:
                basis = change_basis(subject.change)
                steps[f"{subject.links[0].name} → {subject.name}"] = f"{change_in_words(subject.change)} ({basis})"
    nearest = next((ref for ref in (before, after) if ref in common), next(iter(common)))
    return evolve(found, ancestor=nearest.name, steps=steps)


def _measured(found: Diff, rows: RowDiff, old: Operand, new: Operand) -> Diff:
    counts = counts_of(rows.counts, None, backwards=False)
    named = all(one.subject and one.subject.manifest for one in (old, new))
    values = shifts(rows.old.sources, rows.new.sources, 0)
    unnamed = {
        without_sensitive(value): SourceShift("kept", one.old, one.new) for value, one in values.items() if value
    }
    return evolve(
        found,
        old=evolve(found.old, rows=rows.old.rows),
        new=evolve(found.new, rows=rows.new.rows),
        differs=any(counts[key] for key in COUNTS[1:]) or rows.counts.order == "changed",
        basis="measured",
        rows=counts,
        order=rows.counts.order,
        facets=comparison.facet_shifts(rows.old, rows.new),
        sources=found.sources if named or not unnamed else unnamed,
        examples=rows.examples,
        edits=rows.edits,
        edits_counted=rows.edits_counted,
    )


def _unread(found: Diff, before: Subject, after: Subject, reason: str) -> Diff:
    found = evolve(found, notes=(f"No rows were read: {reason}.",), differs=found.differs or before.sha256 is None)
    if before.manifest and after.manifest and before.manifest.census and after.manifest.census:
        found = evolve(found, facets=comparison.facet_shifts(before.manifest.census, after.manifest.census))
    if before.sha256 is not None and before.sha256 == after.sha256:
        basis = "measured" if before.manifest and after.manifest else "declared"
        return evolve(found, basis=basis, rows=counts_of(Change(), before.size.rows, False), order="kept")
    for parent, child in ((before, after), (after, before)):
        if change := _step(parent, child):
            counts = counts_of(change, parent.size.rows, backwards=child is before)
            return evolve(found, basis=change_basis(change), rows=counts, order=change.order)
    return found


def _step(parent: Subject, child: Subject) -> RowCounts | Change | None:
    """As recorded or else as declared, unless the child was stamped on other bytes of the parent."""
    link = child.link(parent.ref)
    applies = child.links[:1] == (parent.ref,) and (link is None or link.sha256 in (None, parent.sha256))
    return recorded_change(child.manifest, parent) or (child.corpus.change if applies else None)
