"""Which fields hold the training text: guessed from a sample, and then held against every row.

A field is left out only if it is bookkeeping, or if it holds labels, numbers or metadata and never any prose.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from registry.model.configs import Layout
from registry.model.embedded import embedded_json
from registry.model.rows import is_blank
from registry.model.sensitive.detector import kinds_in
from registry.rows.batch import Batch
from registry.rows.chat import ANSWER_FIELDS, MATERIAL_FIELDS, QUESTION_FIELDS
from registry.rows.consumer import ArrayConsumer, Consumer
from registry.rows.text import METADATA_NAME, RowText, is_prose

_SAID = (
    *QUESTION_FIELDS,
    *MATERIAL_FIELDS,
    *ANSWER_FIELDS,
    "label",
    "aspect",
    "target",
    "gold",
    "truth",
    "correct",
    "result",
)
# An answer may be one letter or a number, so a field with such a name is text whatever it holds.
_TEXT_NAME = re.compile(rf"(.*[_ -])?({'|'.join(_SAID)}|content|code)s?([_ -]?(\d+|key|index))?", re.I)
# As in `score_chosen`, which is a figure about an answer and not the answer.
_MEASURE_NAME = re.compile(r"(scores?|ratings?|rewards?|logps?|len(gth)?|num|n|tokens)[_ -]", re.I)
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_WITHOUT_BOOKKEEPING = RowText(Layout()).training_part


def text_fields(sample: Sequence[Any], layout: Layout) -> tuple[str, ...]:
    """Nothing where no field holds prose, or where whole fields cannot say what the default view does."""
    training_part = RowText(evolve(layout, text=())).training_part
    columns: dict[str, list[Any]] = {}
    mixed = set()
    for row in sample:
        if type(row) is not dict:
            return ()
        for name, value in training_part(row).items():
            columns.setdefault(name, []).extend([] if is_blank(value) else [value])
            if value is not row[name] and value != row[name]:
                mixed.add(name)  # It has the id or the source inside it.
    found = tuple(name for name, values in columns.items() if _is_text(name, values))
    if kinds_in(found):  # The names would go into the config, the manifest and the card.
        return ()
    return found if mixed.isdisjoint(found) and "" not in found and is_prose(list(columns.values())) else ()


def _opened(value: Any) -> Any:
    """CSV holds an object as a string."""
    is_object = type(value) is str and value.startswith("{")
    return (is_object and embedded_json(value)) or value


def _is_text(name: str, values: list[Any]) -> bool:
    values = list(map(_opened, values))
    if is_prose(values) or (_TEXT_NAME.fullmatch(name) and not _MEASURE_NAME.match(name)):
        return True
    kinds = set(map(type, values))
    if kinds == {dict}:
        inside = defaultdict[str, list[Any]](list)
        for key, item in (one for value in values for one in _WITHOUT_BOOKKEEPING(value).items()):
            inside[str(key)] += [] if is_blank(item) else [item]
        return any(_is_text(key, items) for key, items in inside.items() if items)
    labels = kinds == {str} and 2 * len(set(values)) <= len(values)
    # CSV holds a number as a string.
    numbers = values and all(
        _NUMBER.fullmatch(one) if type(one) is str else type(one) in (int, float, bool) for one in values
    )
    return not (METADATA_NAME.fullmatch(name) or labels or numbers)


@frozen
class TextElsewhere(Consumer[list[str]]):
    """The fields that the layout would wrongly leave out: `plain` ones that do hold prose, and any that is new.

    `settled` fields are not looked at: they are the text, or someone chose to leave them out.
    """

    layout: Layout
    settled: tuple[str, ...]
    plain: tuple[str, ...]
    part_type = list[str]

    def visit(self, batch: Batch) -> list[str]:
        if set(map(type, batch.values)) - {dict}:
            return ["rows that are no objects"]
        training_part = RowText(evolve(self.layout, text=())).training_part
        found = []
        for name in set().union(*batch.values).difference(self.settled):
            values = [_opened(row.get(name)) for row in batch.values]
            if all(type(value) is str for value in values):
                values = list(set(values)) if name not in self.plain or is_prose("".join(values)) else []
            suspects = filter(is_prose, values) if name in self.plain else (one for one in values if not is_blank(one))
            kept = (training_part({name: value}).get(name) for value in suspects)
            if any(map(is_prose, kept)) if name in self.plain else any(one is not None for one in kept):
                found.append(name)
        return sorted(found)

    def merge(self, parts: Sequence[tuple[int, list[str]]]) -> list[str]:
        return sorted({name for _, part in parts for name in part})


@frozen
class InOtherFields(ArrayConsumer):
    """For each row, whether it has none of the fields of `rows.text`, and prose in another."""

    layout: Layout
    dtype = np.dtype(bool)

    def visit(self, batch: Batch) -> NDArray[np.bool_]:
        named, rest = RowText(self.layout).training_part, RowText(evolve(self.layout, text=())).training_part
        lacking = (all(value is None for value in named(row).values()) and is_prose(rest(row)) for row in batch.values)
        return np.fromiter(lacking, bool, len(batch))
