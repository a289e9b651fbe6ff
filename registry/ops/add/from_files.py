"""From files to a described, stamped version in one step."""

from collections.abc import Iterator, Sequence
from typing import Any

from attrs import evolve

from registry.analysis.row_sources import row_sources
from registry.context import stamping
from registry.context.command import Context
from registry.context.drafts import Configs, drafted, new_ref, write
from registry.ledger.store import manifest_path
from registry.model.configs import NO_SPLIT, Layout
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.records.manifest import Manifest
from registry.model.records.measures import COUNTS, UNSOURCED
from registry.model.subject import Subject
from registry.model.words import count, some
from registry.ops.add import relatives, samples, sources
from registry.ops.add.description import Given, describe, given_layout, listed_by, parents_of, with_layout
from registry.ops.add.entries import Entries
from registry.ops.add.layouts import LayoutGuess, without_absent_fields
from registry.ops.add.splits import FileSplits, SplitNames
from registry.rows.batch import BadRow


def add(context: Context, name: str, files: Sequence[str], given: Given) -> stamping.Stamp:
    try:
        return _add(context, name, files, given)
    except BadRow as error:
        if "`rows" not in (error.hint or ""):
            raise
        name = name.removeprefix("corpus=")
        how = f"To set a key, write conf/corpus/{name}.yaml with `files` and `rows`, then: registry stamp {name}"
        raise BadRow(error.message, error.file, error.line, f"{error.hint}\n{how}") from None


def _add(context: Context, name: str, files: Sequence[str], given: Given) -> stamping.Stamp:
    if not files and not given.splits:
        raise RegistryError("no file is given", hint="Name the corpus's files, or a list of their hashes with --from.")
    ref, parents = new_ref(context, "corpus", name.removeprefix("corpus=")), parents_of(context, given)
    entries = Entries(context, files, given.splits)
    placed = SplitNames(context, parents).place([file.path for file in entries.files], entries.told, set(entries.typed))
    configs = describe(context, ref, _files_key(entries, placed), given)
    draft = drafted(context, configs)
    subject = draft.resolver.bare(ref)
    rows = draft.files.rows_now(subject).with_layout(given_layout(subject, given))

    def view_of(configs: Configs, layout: Layout) -> tuple[Context, Subject]:
        """The workspace with these configs and this layout, sharing all that has been read."""
        view = drafted(context, with_layout(configs, subject, layout))
        view.files = draft.files.seen_from(view)
        view.files.file_sets[ref] = rows.with_layout(layout)
        return view, view.resolver.bare(ref)

    kinds = samples.kinds_of(entries, rows)
    notes = [*placed.notes, *samples.unrelated_notes(entries, kinds, rows)]
    sample = [row for kind in kinds for row in kind.rows]
    if (fitted := without_absent_fields(rows, sample, [given.id, given.source_field])) != rows.layout:
        notes.append("`rows` leaves out the fields of its parent that its rows lack")
        rows = rows.with_layout(fitted)
    guess = LayoutGuess(draft, rows, sample, parents[0] if parents else None)
    stamping.sweep_for_stamp(*view_of(configs, guess.likely), guess.consumers)
    layout, on_layout = guess.settled()
    notes += [*on_layout, *relatives.held_out_notes(draft, rows.with_layout(layout), parents, placed.assumed)]
    values = row_sources(rows).totals()
    configs, on_named = sources.with_named_sources(draft, configs, subject, values, given)
    view, corpus = view_of(configs, layout)
    manifest = stamping.measure(view, ref)
    configs, on_empty = sources.without_empty_sources(view, configs, corpus, manifest, given)
    notes += [*on_named, *on_empty, *_on_inherited_sources(parents, given, manifest)]
    if not (given.sources or given.source_field or listed_by(parents)) and given.license:
        notes.append("with no --source, the rows are declared as your own work, which you may offer under any licence")
    notes += _on_overlooked(context, given, manifest)
    notes += [] if parents else relatives.parent_notes(draft, rows.with_layout(layout), ref.name, manifest)
    configs = with_layout(configs, subject, layout)
    if parents and (counts := manifest.links[str(parents[0].ref)].change):
        configs[ref]["change"] = {key: getattr(counts, key) for key in (*COUNTS, "order") if getattr(counts, key)}
    write(context, configs, ref, (manifest_path(ref), manifest))
    stamp = stamping.screened(view, stamping.describe(drafted(context, configs), ref, manifest, written=True))
    return evolve(stamp, notes=(*stamp.notes, *notes))


def _files_key(entries: Entries, placed: FileSplits) -> Any:
    by_split = {
        split: entries.meaning(at for at, own in enumerate(placed.splits) if own == split) for split in placed.order
    }
    return by_split.get(NO_SPLIT, by_split)


def _on_inherited_sources(parents: Sequence[Subject], given: Given, manifest: Manifest) -> list[str]:
    """New rows that name no source fall under the parents' sources, which the user may not mean."""
    added = min((link.change.added for link in manifest.links.values() if link.change), default=0)
    unnamed = manifest.census and UNSOURCED in manifest.census.sources and not manifest.traced
    if not (added and unnamed and listed_by(parents)) or given.sources:
        return []
    return [f"{count(added, 'new row')} declared to come from {some(listed_by(parents))}: add any other to `sources`"]


def _on_overlooked(context: Context, given: Given, manifest: Manifest) -> Iterator[str]:
    """What the user may have meant to say of the rows' sources, and did not."""
    license = given.credits(context).get("license")
    for name in {one.removeprefix("source=") for one in given.sources} & context.catalog.names("source").keys():
        stated = context.catalog.entity(Ref("source", name)).config.license
        if license and stated != license:
            yield f"--license is this version's alone: conf/source/{name}.yaml keeps {stated or 'having none'}"
    if manifest.census and "source" in manifest.census.fields and not manifest.layout.source:
        yield "the field `source` is not read as the rows' source, unless `rows.source` or --source-field names it"
