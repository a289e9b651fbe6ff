"""The formats and fields of a subject's files. A stamp records no types, so some rows are read."""

import math
from collections.abc import Sequence
from itertools import islice

from registry.context.subject_files import SubjectFiles
from registry.forms.answers import Sheet
from registry.model.errors import RegistryError, Unavailable
from registry.model.subject import Subject
from registry.model.words import some
from registry.publish.exports.columns import columns
from registry.publish.exports.dossier import File, FileGroup
from registry.rows.batch import BadRow
from registry.rows.formats.table import FORMATS, name_hint
from registry.rows.pieces import format_of
from registry.rows.stream import read_rows
from registry.storage.files import DataFile
from registry.storage.hashing import hash_files
from registry.storage.remote import is_url

SAMPLED_FILES, SAMPLED_ROWS = 4, 10_000


def tables(subject: Subject, files: Sequence[File], subject_files: SubjectFiles, sheet: Sheet) -> list[FileGroup]:
    groups: dict[tuple[str, str | None, bool], list[File]] = {}
    layout = subject.layout
    stated = layout.format or ("tokens" if layout.tokens and layout.tokens.dtype else None)
    unread = {one.path for one in subject_files.stamped(subject) if one.sidecar or one.is_opaque}
    for file in files:
        format = "bytes" if file.path in unread else stated or name_hint(file.path)[0]
        groups.setdefault((file.split, format, is_url(file.path)), []).append(file)
    found = []
    for (_, format, _), group in groups.items():
        file_group = FileGroup(tuple(group), format)
        try:
            found.append(_read(file_group, subject, subject_files) if format in (None, *FORMATS) else file_group)
        except (Unavailable, BadRow) as error:
            found.append(file_group)
            sheet.note(subject, ["files"], f"the record sets, since {error.message}", "", state="wrong")
    known = {column.name for file_group in found for column in file_group.columns}
    census = subject.manifest.census if subject.manifest else None
    if known and census and (rare := [name for name in census.fields if name not in known]):
        sheet.note(subject, ["rows"], f"the fields {some(rare)}, which no row that was read has", "", state="wrong")
    return found


def _located(file: File, subject_files: SubjectFiles) -> DataFile:
    try:
        found = subject_files.file(file.path)
    except RegistryError:
        found = None
    if found is None:
        raise Unavailable(f"{file.path} is not here (--data-root says where the data lies)")
    return found


def _read(file_group: FileGroup, subject: Subject, subject_files: SubjectFiles) -> FileGroup:
    """Only bytes that the subject stands for may describe it."""
    chosen = file_group.files[:: math.ceil(len(file_group.files) / SAMPLED_FILES)]
    located, readable = [_located(file, subject_files) for file in chosen], []
    for file, here, now in zip(chosen, located, hash_files(located, subject_files.context.workers), strict=True):
        if now.sha256 != file.sha256:
            raise Unavailable(f"{file.path} does not have its {subject.basis} sha256")
        if now.bytes:  # An empty shard has no format of its own.
            readable.append(here)
    format, *others = {format_of(file, subject.layout) for file in readable} or {"bytes"}
    if others:
        raise Unavailable(f"the files beside {chosen[0].path} are not all of one format")
    if format not in FORMATS:
        return FileGroup(file_group.files, None)
    if format in ("json_object", "arrow") or (format in ("csv", "tsv") and subject.layout.columns):
        raise Unavailable(f"a Croissant loader would not find the rows of {chosen[0].path}")
    rows = [row.value for file in readable for row in islice(read_rows(file, subject.layout), SAMPLED_ROWS)]
    return FileGroup(file_group.files, format, columns(rows), len(rows))
