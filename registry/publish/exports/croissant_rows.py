"""Croissant's files and record sets: what a loader needs to read the rows."""

import glob
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from registry.model.words import count, some
from registry.publish.exports.dossier import Column, Dossier, Exact, File, Table

_MEDIA = {
    "jsonl": "application/jsonlines",
    "json": "application/json",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "parquet": "application/x-parquet",
}
_TYPES = {"text": "sc:Text", "integer": "sc:Integer", "float": "sc:Float", "boolean": "sc:Boolean"}
Node = dict[str, Any]


def distribution_and_records(dossier: Dossier) -> dict[str, list[Node]]:
    tables = dossier.tables()
    declared = "The sha256 is declared, not measured." if dossier.subject.basis == "declared" else None
    distribution = [_file(file, table, declared) for table in tables for file in table.files]
    records = []
    for id, table, files in _record_sets(tables):
        source = {"fileObject": {"@id": _id(files[0])}} if len(files) == 1 else {"fileSet": {"@id": f"shards/{id}"}}
        fields = [_field(id, column, table, source) for column in table.columns if _readable(column, table)]
        if left := list(_left_out(table)):
            what = f"the fields {some(left)}, which mix types or nest too deep for a Croissant loader"
            dossier.sheet.note(dossier.subject, ["files"], what, "", state="wrong")
        if fields and len(files) > 1:
            shards = {
                "includes": [glob.escape(file.path) for file in files],
                "encodingFormat": _MEDIA[str(table.format)],
            }
            distribution.append({"@type": "cr:FileSet", "@id": f"shards/{id}", "name": f"{id} shards", **shards})
        if fields:
            about = f"The fields and their types are those of {count(table.sampled, 'row')} that were read."
            records.append({"@type": "cr:RecordSet", "@id": id, "name": id, "description": about, "field": fields})
    return {"distribution": Exact(distribution), "recordSet": Exact(records)}


def _id(file: File) -> str:
    return f"files/{quote(file.path, errors='surrogateescape')}"


def _file(file: File, table: Table, description: str | None) -> Node:
    return {
        "@type": "cr:FileObject",
        "@id": _id(file),
        "name": file.path,
        "description": description,
        "contentUrl": file.path,
        "contentSize": None if file.bytes is None else f"{file.bytes} B",
        "encodingFormat": _MEDIA.get(table.format or "", "application/octet-stream"),
        "sha256": file.sha256,
    }


def _record_sets(tables: Sequence[Table]) -> Iterator[tuple[str, Table, Sequence[File]]]:
    """One a split. A file set cannot hold URLs or mix formats, so such a split has several, which are numbered."""
    sets = [
        (quote(table.files[0].split or "rows", safe=""), table, files)
        for table in tables
        if table.columns
        for files in ([(one,) for one in table.files] if "://" in table.files[0].path else [table.files])
    ]
    total, seen = Counter(name for name, _, _ in sets), Counter[str]()
    for name, table, files in sets:
        seen[name] += 1
        yield (name if total[name] == 1 else f"{name}+{seen[name]}"), table, files


def _readable(column: Column, table: Table) -> bool:
    """In a JSON array, a loader reaches no nested field."""
    if table.format == "json":
        return _is_leaf(column)
    return column.type in _TYPES or any(map(_is_leaf, column.parts))


def _left_out(table: Table) -> Iterator[str]:
    for column in table.columns:
        if _readable(column, table):
            yield from (f"{column.name}.{part.name}" for part in column.parts if not _is_leaf(part))
        else:
            yield column.name


def _is_leaf(part: Column) -> bool:
    return part.type in _TYPES and "'" not in part.name and "\\" not in part.name


def _field(parent: str, column: Column, table: Table, source: Node) -> Node:
    id = f"{parent}/{quote(column.name, safe='', errors='surrogatepass')}"
    extract = {"jsonPath": f"$[*]['{column.name}']"} if table.format == "json" else {"column": column.name}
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
