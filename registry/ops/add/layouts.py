"""A new corpus's `rows`: guessed from its first rows, and settled by the one pass that its stamp needs."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from attrs import evolve

from registry.analysis.field_counts import CountFields, FilledFields
from registry.analysis.ids import id_among, id_candidates
from registry.analysis.text_fields import TextElsewhere, text_fields
from registry.context.command import Context
from registry.model.configs import Layout
from registry.model.errors import RegistryError
from registry.model.rows import METADATA_HOLDERS, reach
from registry.model.subject import Subject
from registry.model.words import some
from registry.ops.add.samples import ROWS_OF_EACH
from registry.rows.chat import as_turns, role_of, turns_of
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.index import IdKeys, ValueKeys
from registry.rows.stream import first_rows
from registry.rows.sweep import result
from registry.rows.text import is_prose

_NOTES = (*METADATA_HOLDERS, "extra_info")


class LayoutGuess:
    """`likely` is nearly always right, so the pass that puts it to the test, with `consumers`, also measures by it."""

    def __init__(self, context: Context, files: FileSet, sample: Sequence[Any], parent: Subject | None) -> None:
        self._files, layout = files, files.layout
        self._ids = [] if layout.id or parent else id_candidates(files)
        layout = evolve(layout, id=self._ids[0]) if self._ids else layout
        self._elsewhere: TextElsewhere | None = None
        self._new_text: list[str] = []
        # A tokenizer counts by `rows.text`, so under one the inherited fields stay. So does having none named.
        if not (parent and (layout.tokenizer or not layout.text)):
            seen = {name for row in sample if type(row) is dict for name in row}
            kept = [name for name in layout.text if not seen.isdisjoint([name, name.partition(".")[0]])]
            settled = {name.partition(".")[0] for name in kept} | (_text_of(context, parent) if parent else set())
            # Notes on each row would make its copies differ.
            found, notes = text_fields(sample, layout), {name for name in seen if str(name).lower() in _NOTES}
            if kept or is_prose([reach(row, name) for row in sample for name in found if name not in notes]):
                settled |= notes
            new = [name for name in found if name not in settled and name not in kept]
            layout, self._new_text = evolve(layout, text=(*kept, *new)), new if kept else []
            if layout.text:
                self._elsewhere = TextElsewhere(layout, tuple(sorted({*settled, *layout.text})), tuple(sorted(seen)))
        if not parent or (layout.chat and not any(turns_of(row, layout) for row in sample)):
            layout = evolve(layout, chat=_chat_field(sample))
        self.likely = layout

    @property
    def consumers(self) -> list[Consumer[Any]]:
        # The counts without `rows.text` spare a second pass if the guess at it fails.
        for_text: list[Consumer[Any]] = (
            [self._elsewhere, CountFields.of(evolve(self.likely, text=()))] if self._elsewhere else []
        )
        return [ValueKeys(self.likely.id), *map(IdKeys, self._ids), *for_text]

    def settled(self) -> tuple[Layout, list[str]]:
        """The layout that all the rows bear out, and what the user should know of it."""
        layout, notes = self.likely, []
        if self._ids:
            layout = evolve(layout, id=id_among(self._files.with_layout(layout), self._ids))
            if layout.id is None:
                notes.append(f"no field is taken as the id, so repeats go unseen: see {some(self._ids)}, and `rows.id`")
        if self._elsewhere and (missed := result(self._files, self._elsewhere)):
            layout = evolve(layout, text=())
            notes.append(f"`rows.text` is left out, so all fields count as text: later rows also have {some(missed)}")
        elif self._new_text:
            notes.append(f"`rows.text` now also has {some(self._new_text)}: rows that differ there are no duplicates")
        return layout, notes


def without_absent_fields(files: FileSet, sample: Sequence[Any], named: Sequence[str | None]) -> Layout:
    """An inherited layout, less the id, source, facets and prompt that no row has, unless they were `named`."""
    layout = files.layout
    optional = {*filter(None, [layout.id]), *layout.source, *layout.facets, *layout.prompt}.difference(named)
    absent = {name for name in optional if sample and all(reach(row, name) is None for row in sample)}
    if absent:
        absent -= result(files, FilledFields(tuple(sorted(absent))))

    def stays(name: str | None) -> bool:
        return name not in absent

    source = layout.source if any(map(stays, layout.source)) else ()
    facets, prompt = (tuple(filter(stays, names)) for names in (layout.facets, layout.prompt))
    return evolve(layout, id=layout.id if stays(layout.id) else None, source=source, facets=facets, prompt=prompt)


def _chat_field(sample: Sequence[Any]) -> str | None:
    """The only field that holds conversations with a question and an answer in them. A preference pair has two."""
    fields = ((name, as_turns(value)) for row in sample if type(row) is dict for name, value in row.items())
    found = {name for name, turns in fields if turns and {"user", "assistant"} <= set(map(role_of, turns))}
    return found.pop() if len(found) == 1 else None


def _text_of(context: Context, parent: Subject) -> set[str]:
    """The fields that hold text in the parent, which it names or chose not to. With its rows gone, all its fields."""
    with suppress(RegistryError):
        if rows := first_rows(context.files.rows_as_stamped(parent), ROWS_OF_EACH):
            return set(text_fields([row.value for row in rows], parent.layout))
    return set(parent.manifest.census.fields if parent.manifest and parent.manifest.census else ())
