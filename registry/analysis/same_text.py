"""Which rows of two corpora say the same thing."""

from collections import Counter

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from registry.analysis.pairing import UNPAIRED, first_among
from registry.model.configs import Layout
from registry.rows.chat import content_of, role_of, turns_of
from registry.rows.content import InputPrints, JoinedPrints, TextKeys, UnorderedKeys, as_keys, has_content, values_in
from registry.rows.file_set import FileSet
from registry.rows.index import Keys
from registry.rows.stream import first_rows
from registry.rows.sweep import Request, result, sweep
from registry.rows.text import RowText

SAMPLED_ROWS = 200


def comparable_layouts(ours: FileSet, theirs: FileSet) -> list[tuple[Layout, Layout]]:
    """The ways in which the two sides' training texts are compared: each by its own fields, and by those in common.

    A column that only one side has must not make a row new. The fields in common count only if they hold the bulk of a
    side's text, since two corpora may share nothing but a column of labels.
    """
    ways = [(ours.layout, theirs.layout)]
    sizes = [_text_sizes(side) for side in (ours, theirs)]
    common = tuple(sorted(sizes[0].keys() & sizes[1].keys()))
    if sizes[0].keys() != sizes[1].keys() and any(one and one.most_common(1)[0][0] in common for one in sizes):
        ways.append((evolve(ours.layout, text=common), evolve(theirs.layout, text=common)))
    return ways


def have_other_fields(ours: FileSet, theirs: FileSet) -> bool:
    """Whether the first rows of the two have their training text in different fields."""
    return _text_sizes(ours).keys() != _text_sizes(theirs).keys()


def have_renamed_fields(ours: FileSet, theirs: FileSet) -> bool:
    """Whether each has training text in a field that the other lacks."""
    one, other = _text_sizes(ours).keys(), _text_sizes(theirs).keys()
    return bool(one - other and other - one)


def have_other_system_turns(ours: FileSet, theirs: FileSet) -> bool:
    """Whether both begin with chats, and those of one have a system turn that the other's lack."""

    def system_turns(files: FileSet) -> set[str] | None:
        chats = list(filter(None, (turns_of(row.value, files.layout) for row in first_rows(files, SAMPLED_ROWS))))
        return {str(content_of(one)) for turns in chats for one in turns if role_of(one) == "system"} if chats else None

    one, other = system_turns(ours), system_turns(theirs)
    return None not in (one, other) and one != other


def _text_keys(ours: FileSet, theirs: FileSet) -> list[tuple[TextKeys, TextKeys]]:
    ways = [(TextKeys(one), TextKeys(other)) for one, other in comparable_layouts(ours, theirs)]
    if have_renamed_fields(ours, theirs):
        ways.append((UnorderedKeys(ours.layout), UnorderedKeys(theirs.layout)))
    return ways


def text_fields(files: FileSet, layout: Layout) -> list[str]:
    """The fields that hold the training text under this layout, as far as the first rows show."""
    return sorted(layout.text or _text_sizes(files))


def found_by_text(ours: FileSet, theirs: FileSet, among: NDArray[np.bool_] | None = None) -> NDArray[np.bool_]:
    """For each of our rows, whether one of theirs, or one that `among` picks, has its training text."""
    ways = _text_keys(ours, theirs)
    sweep(Request(ours, [one for one, _ in ways]), Request(theirs, [other for _, other in ways]))
    picked = slice(None) if among is None else among
    found = [found_in(result(ours, one), result(theirs, other)[picked]) for one, other in ways]
    return np.asarray(np.any(found, axis=0))


def found_only_among(ours: FileSet, theirs: FileSet, among: NDArray[np.bool_]) -> int:
    """How many of our rows have the text of a row that `among` picks, and of no other row of theirs.

    Where the two have their text in other fields, as after a conversion, a row may be known only by its prompt.
    """
    picked, others = (found_by_text(ours, theirs, one) for one in (among, ~among))
    if have_other_fields(ours, theirs):
        picked |= found_by_prompt(ours, theirs, among) & ~found_by_prompt(ours, theirs, ~among)
    return int(np.count_nonzero(picked & ~others))


def found_as_one_text(ours: FileSet, theirs: FileSet) -> NDArray[np.bool_]:
    """In any case or spacing, and however the text is divided among fields or turns."""
    return found_in(*(as_keys(result(side, JoinedPrints(side.layout))) for side in (ours, theirs)))


def found_by_prompt(ours: FileSet, theirs: FileSet, among: NDArray[np.bool_] | None = None) -> NDArray[np.bool_]:
    """In any case or spacing. A row with no prompt is compared as `InputPrints` says."""
    here, there = (as_keys(result(side, InputPrints(side.layout))) for side in (ours, theirs))
    return found_in(here, there if among is None else there[among])


def text_consumers(ours: FileSet, theirs: FileSet) -> list[TextKeys]:
    """What `found_by_text` needs of our side, whichever side is asked about."""
    return [one for one, _ in _text_keys(ours, theirs)]


def _text_sizes(files: FileSet) -> Counter[str]:
    """The characters of training text in each field of the first rows."""
    sizes: Counter[str] = Counter()
    for part in map(RowText(files.layout).training_part, (row.value for row in first_rows(files, SAMPLED_ROWS))):
        for name, value in part.items() if type(part) is dict else ():
            sizes[name] += sum(map(len, values_in(value, [])))
    return +sizes


def found_in(keys: Keys, among: Keys) -> NDArray[np.bool_]:
    """For each content key, whether `among` has it too. A row with no content is found nowhere."""
    return np.asarray(has_content(keys) & (first_among(among, keys) != UNPAIRED))
