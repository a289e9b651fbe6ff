"""The first rows of each kind of file, which show whether the files belong together and where their text is."""

import re
import shlex
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from attrs import evolve

from registry.analysis.text_fields import text_fields
from registry.model.errors import RegistryError
from registry.model.records.url_names import is_url, public_name
from registry.model.words import some
from registry.ops.add.entries import Entries
from registry.rows.file_set import FileSet
from registry.rows.formats.table import FORMATS
from registry.rows.pieces import format_of
from registry.rows.stream import read_rows
from registry.rows.text import RowText

MOST_KINDS = 32
ROWS_OF_EACH = 200


class Kind(NamedTuple):
    """Files whose paths are alike, by their index, and the first rows of one of them."""

    members: list[int]
    rows: list[Any]


def kinds_of(entries: Entries, files: FileSet) -> list[Kind]:
    """Paths that differ only in their digits are alike. Where that leaves too many kinds, one folder is one kind."""

    def top_folder(at: int) -> Hashable:
        below = entries.files[at].path.removeprefix(entries.typed[at] + "/")
        return entries.typed[at], below.partition("/")[0] if "/" in below else "", below.rpartition(".")[2]

    groups = _grouped(len(entries.files), lambda at: (entries.typed[at], re.sub(r"\d+", "0", entries.files[at].path)))
    if len(groups) > MOST_KINDS:
        groups = _grouped(len(entries.files), top_folder)
    as_read = {file.location: file for file in files.files}
    found = []
    for members in groups[:: -(-len(groups) // MOST_KINDS)]:
        file = as_read[entries.files[members[0]].location]
        if format_of(file, files.layout) in FORMATS:
            found.append(Kind(members, [row.value for row in islice(read_rows(file, files.layout), ROWS_OF_EACH)]))
    return found


def _grouped(number: int, key: Callable[[int], Hashable]) -> list[list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for at in range(number):
        groups.setdefault(key(at), []).append(at)
    return list(groups.values())


class Family(NamedTuple):
    """Files that have some field of content in common."""

    fields: set[str]
    members: list[int]


def unrelated_notes(entries: Entries, kinds: Sequence[Kind], files: FileSet) -> Iterator[str]:
    """Files with no field of content in common are refused within one folder or glob, and noted if named apart."""
    families: list[Family] = []
    training_part = RowText(evolve(files.layout, text=())).training_part
    for kind in kinds:
        names = {name for row in kind.rows if type(row) is dict for name in training_part(row)}
        if fields := set(text_fields(kind.rows, files.layout)) or names:
            related = [one for one in families if one.fields & fields]
            members = sorted([*kind.members, *(at for one in related for at in one.members)])
            families = [one for one in families if one not in related]
            families.append(Family(fields.union(*(one.fields for one in related)), members))
    if len(families) < 2:
        return
    families.sort(key=lambda one: one.members)
    for typed in dict.fromkeys(entries.typed):
        inside = [Family(one.fields, [at for at in one.members if entries.typed[at] == typed]) for one in families]
        if len(inside := [one for one in inside if one.members]) > 1:
            choices = [
                f"{shlex.join(entries.meaning(one.members))} (with {some(sorted(one.fields))})" for one in inside
            ]
            hint = f"Give {'; or '.join(choices)}. If they are one corpus, give them all."
            shown = public_name(typed) if is_url(typed) else typed
            raise RegistryError("holds files whose rows have unrelated fields", shown, hint=hint)
    firsts = [f"{entries.files[one.members[0]].path} ({some(sorted(one.fields))})" for one in families]
    yield f"files with unrelated fields are counted as one corpus: {some(firsts)}"
