"""Croissant's files and record sets: what a loader needs to read the rows."""

import glob
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from registry.model.words import count, some
from registry.publish.exports.dossier import Column, Dossier, File, FileGroup, Unredacted
from registry.rows.formats.table import FORMATS

_TYPES = {"text": "sc:Text", "integer": "sc:Integer", "float": "sc:Float", "boolean": "sc:Boolean"}
Node = dict[str, Any]


def distribution_and_records(dossier: Dossier) -> dict[str, list[Node]]:
    groups = dossier.file_groups()
    declared = "The sha256 is declared, not measured." if dossier.subject.basis == "declared" else None
    distribution = [_file(file, group, declared) for group in groups for file in group.files]
    records = []
    for id, group, files in _record_sets(groups):
        source = {"fileObject": {"@id": _id(files[0])}} if len(files) == 1 else {"fileSet": {"@id": f"shards/{id}"}}
        fields = [_field(id, column, group, source) for column in group.columns if _readable(column, group)]
        if left := list(_left_out(group)):
            what = f"the fields {some(left)}, which mix types or nest too deep for a Croissant loader"
            dossier.sheet.note(dossier.subject, ["files"], what, "", state="wrong")
        if fields and len(files) > 1:
            shards = {
                "includes": [glob.escape(file.path) for file in files],
                "encodingFormat": FORMATS[str(group.format)].media_type,
            }
            distribution.append({"@type": "cr:FileSet", "@id": f"shards/{id}", "name": f"{id} shards", **shards})
        if fields:
            about = f"The fields and their types are those of {count(group.sampled, 'row')} that were read."
            records.append({"@type": "cr:RecordSet", "@id": id, "name": id, "description": about, "field": fields})
    return {"distribution": Unredacted(distribution), "recordSet": Unredacted(records)}


def _id(file: File) -> str:
    return f"files/{quote(file.path, errors='surrogateescape')}"


def _file(file: File, group: FileGroup, description: str | None) -> Node:
    return {
        "@type": "cr:FileObject",
        "@id": _id(file),
        "name": file.path,
        "description": description,
        "contentUrl": file.path,
        "contentSize": None if file.bytes is None else f"{file.bytes} B",
        "encodingFormat": FORMATS[group.format].media_type if group.format in FORMATS else "application/octet-stream",
        "sha256": file.sha256,
    }


def _record_sets(groups: Sequence[FileGroup]) -> Iterator[tuple[str, FileGroup, Sequence[File]]]:
    """One record set for each split, or several numbered ones: a file set cannot hold URLs or mix formats."""
    sets = [
        (quote(group.files[0].split or "rows", safe=""), group, files)
        for group in groups
        if group.columns
        for files in ([(one,) for one in group.files] if "://" in group.files[0].path else [group.files])
    ]
    total, seen = Counter(name for name, _, _ in sets), Counter[str]()
    for name, group, files in sets:
        seen[name] += 1
        yield (name if total[name] == 1 else f"{name}+{seen[name]}"), group, files


def _readable(column: Column, group: FileGroup) -> bool:
    """Whether a Croissant loader can read the column. In a JSON array it reaches no nested field."""
    if group.format == "json":
        return _is_leaf(column)
    return column.type in _TYPES or any(map(_is_leaf, column.parts))


def _left_out(group: FileGroup) -> Iterator[str]:
    for column in group.columns:
        if _readable(column, group):
            yield from (f"{column.name}.{part.name}" for part in column.parts if not _is_leaf(part))
        else:
            yield column.name


def _is_leaf(part: Column) -> bool:
    return part.type in _TYPES and "'" not in part.name and "\\" not in part.name


def _field(parent: str, column: Column, group: FileGroup, source: Node) -> Node:
    id = f"{parent}/{quote(column.name, safe='', errors='surrogatepass')}"
    extract = {"jsonPath": f"$[*]['{column.name}']"} if group.format == "json" else {"column": column.name}
    source = source | {"extract": extract}
    parts = [
        _node(f"{id}/{quote(part.name, safe='', errors='surrogatepass')}", part)
        | {"source": source | {"transform": {"jsonPath": f"'{part.name}'"}}}
        for part in column.parts
        if _is_leaf(part)
    ]
    return _node(id, column) | ({"subField": parts} if parts else {"source": source})


def _node(id: str, column: Column) -> Node:
    shape = {"isArray": True, "arrayShape": "-1"} if column.is_list else {}
    return {"@type": "cr:Field", "@id": id, "name": column.name, "dataType": _TYPES.get(column.type or ""), **shape}
