"""The formats and fields of a subject's files. A stamp records no types, so some rows are read."""

import math
from collections.abc import Sequence
from itertools import islice

from registry.context.subject_files import SubjectFiles
from registry.data.formats.detect import ROW_FORMATS, name_hint
from registry.data.hashing import hash_files
from registry.data.rows import format_of, read_rows
from registry.forms.answers import Sheet
from registry.model.errors import RegistryError, Unavailable
from registry.model.subject import Subject
from registry.model.words import some
from registry.publish.exports.columns import columns
from registry.publish.exports.dossier import File, Table
from registry.storage.files import DataFile
from registry.storage.remote import is_url

SAMPLED_FILES, SAMPLED_ROWS = 4, 10_000


def tables(subject: Subject, files: Sequence[File], readings: SubjectFiles, sheet: Sheet) -> list[Table]:
    groups: dict[tuple[str, str | None, bool], list[File]] = {}
    layout = subject.layout
    stated = layout.format or ("tokens" if layout.tokens and layout.tokens.dtype else None)
    for file in files:
        groups.setdefault((file.split, stated or name_hint(file.path)[0], is_url(file.path)), []).append(file)
    found = []
    for (_, format, _), group in groups.items():
        table = Table(tuple(group), format)
        try:
            found.append(_read(table, subject, readings) if format in (None, *ROW_FORMATS) else table)
        except Unavailable as error:
            found.append(table)
            sheet.note(subject, ["files"], f"the record sets, since {error.message}", "", state="wrong")
    known = {column.name for table in found for column in table.columns}
    census = subject.manifest.census if subject.manifest else None
    if known and census and (rare := [name for name in census.fields if name not in known]):
        sheet.note(subject, ["rows"], f"the fields {some(rare)}, which no row that was read has", "", state="wrong")
    return found


def _located(file: File, readings: SubjectFiles) -> DataFile:
    try:
        found = readings.file(file.path)
    except RegistryError:
        found = None
    if found is None:
        raise Unavailable(f"{file.path} is not here (--data-root says where the data lies)")
    return found


def _read(table: Table, subject: Subject, readings: SubjectFiles) -> Table:
    """Only bytes that the subject stands for may describe it."""
    chosen = table.files[:: math.ceil(len(table.files) / SAMPLED_FILES)]
    located, readable = [_located(file, readings) for file in chosen], []
    for file, here, now in zip(chosen, located, hash_files(located, readings.context.workers), strict=True):
        if now.sha256 != file.sha256:
            raise Unavailable(f"{file.path} does not have its {subject.basis} sha256")
        if now.bytes:  # An empty shard has no format of its own.
            readable.append(here)
    format, *others = {format_of(file, subject.layout) for file in readable} or {"bytes"}
    if others:
        raise Unavailable(f"the files beside {chosen[0].path} are not all of one format")
    if format not in ROW_FORMATS:
        return Table(table.files, None)
    rows = [row.value for file in readable for row in islice(read_rows(file, subject.layout), SAMPLED_ROWS)]
    return Table(table.files, format, columns(rows), len(rows))
