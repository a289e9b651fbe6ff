"""Where the rows are in a file that is one JSON object: in a list, in a table as pandas writes one, or nowhere."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from registry.model.configs import Layout
from registry.model.words import some
from registry.rows.batch import BadRow, bad_row

SAMPLED = 50
_USUAL_LISTS = frozenset(
    {"data", "rows", "records", "items", "examples", "instances", "samples", "questions", "train", "test"}
)
_TEXT_FIELDS = frozenset(
    {"text", "prompt", "question", "instruction", "input", "output", "answer", "response", "completion", "problem"}
)
_ID_FIELDS = frozenset({"id", "uid", "uuid", "idx", "task_id", "doc_id"})
# Metadata has sentences of its own under these names.
_DESCRIPTIVE = re.compile(
    r"(?i).*(description|citation|cite_?as|licen[cs]e|notes?|comment|title|template|command|canary|_prefix)"
)
_NUMBER = re.compile(r"-?\d+")
_SINGLE = "If the object is one row, set `rows.orient: single`. To only hash the files, set `rows.format: bytes`."


def is_sentence(text: str) -> bool:
    """Six words, or a dozen letters of a script that has no spaces."""
    return len(text.split(None, 5)) > 5 or re.search(r"[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]{12}", text) is not None


def is_number(label: Any) -> bool:
    return _NUMBER.fullmatch(str(label)) is not None


def is_chat(value: Any) -> bool:
    turn = value[0] if type(value) is list and value else None
    return type(turn) is dict and ("role" in turn or ("from" in turn and "value" in turn))


def holds_text(value: Any, key: str = "", listed: bool = False) -> bool:
    """Whether there is something to train on, beyond what describes a dataset."""
    if type(value) is str:
        # A config's `input` is a path, and the `names` of classes can be long.
        named = key in _TEXT_FIELDS and (" " in value or key not in ("input", "output"))
        return named or (is_sentence(value) and key != "names" and (listed or not _DESCRIPTIVE.fullmatch(key)))
    if type(value) is list:
        return is_chat(value) or any(holds_text(item, key, True) for item in value)
    return type(value) is dict and any(holds_text(item, name, listed) for name, item in value.items())


def might_hold_rows(document: dict[str, Any]) -> bool:
    has_text_column = _is_keyed(document) and not _TEXT_FIELDS.isdisjoint(document)
    return bool(_pandas_layout(document) or _usual_names(document)) or has_text_column or holds_text(document)


def is_plainly_data(document: dict[str, Any]) -> bool:
    """Enough so to be read under a name such as `metadata.json`."""
    shaped = _pandas_layout(document) or _usual_names(document) or any(map(is_chat, document.values()))
    return bool(shaped or _TEXT_FIELDS.intersection(document) - {"input", "output"}) and holds_text(document)


def is_only_metadata(document: dict[str, Any]) -> bool:
    """Croissant describes a dataset in sentences."""
    return "croissant" in str(document.get("@context")) or not might_hold_rows(document)


def is_one_of_many(document: dict[str, Any]) -> bool:
    """Whether the only line of a `.jsonl` file is a row, as it nearly always is."""
    if _has_value(document, _ID_FIELDS) or _has_value(document, _TEXT_FIELDS):
        return True
    return not _pandas_layout(document) and not any(len(document[name]) > 1 for name in _usual_names(document))


def layout_of(document: dict[str, Any]) -> Layout | None:
    """The keys that a user would set to read its rows, or None if it holds none. Where that is unclear, it raises."""
    if found := _pandas_layout(document):
        return found
    usual, has_id, has_text = (
        _usual_names(document),
        _has_value(document, _ID_FIELDS),
        _has_value(document, _TEXT_FIELDS),
    )
    if not usual and ((has_id and has_text) or any(map(is_chat, document.values()))):
        return None
    lists = dict(_lists(document))
    if len(lists) == 1 and not has_text and not _is_keyed(document):
        [(name, items)] = lists.items()
        if _has_objects(items) and (usual or not (has_id or _letters(document) > 2 * _letters(items))):
            return Layout(within=(name,))
    if not lists and len(usual) == 1 and not document[usual[0]] and not has_text:
        return Layout(within=(usual[0],))
    if lists or usual or (not (has_id or has_text) and _might_be_table(document)):
        raise _unclear([*lists] or usual)
    return None


def _unclear(candidates: list[str]) -> BadRow:
    """The names are in the message and not in the hint, since a private benchmark's errors keep only their hint."""
    message = "the file is one JSON object, and it is not clear where its rows are"
    hint = "In its config, name their list in `rows.within`. If each field is a column or a row, set `rows.orient` to "
    return bad_row(
        None, f"{message}: {some(candidates)}?" if candidates else message, f"{hint}columns or index. {_SINGLE}"
    )


def _pandas_layout(document: dict[str, Any]) -> Layout | None:
    """Rows are numbered and columns are named, which tells a table by columns from one by rows."""
    if "data" in document:
        if document.keys() - {"index"} == {"columns", "data"} and {type(one) for one in document.values()} == {list}:
            return None if _has_objects(document["data"]) else Layout(orient="split")
        if document.keys() == {"schema", "data"} and type(document["data"]) is list:
            return Layout(within=("data",))
    values = _sample(document.values())
    inner = [key for value in values if type(value) is dict for key in _sample(value)]
    by_row, by_column = _are_numbers(_sample(document)), _are_numbers(inner)
    if by_column and not by_row and all(type(value) is dict for value in values):
        return Layout(orient="columns")
    return Layout(orient="index") if by_row and not by_column else None


def _has_value(document: dict[str, Any], names: frozenset[str]) -> bool:
    """Whether one of these fields holds a single value, as in a row, and not a whole column."""
    return any(type(document[name]) in (str, int) for name in names.intersection(document))


def _usual_names(document: dict[str, Any]) -> list[str]:
    """Its fields that are named as a list of rows usually is. A dictionary counts if it holds objects."""
    named = [(name, document[name]) for name in sorted(_USUAL_LISTS.intersection(document))]
    return [name for name, value in named if (type(value) is list and not is_chat(value)) or _is_keyed(value)]


def _lists(document: dict[str, Any], above: str = "", depth: int = 0) -> Iterator[tuple[str, list[Any]]]:
    """The lists that could be the rows. A row may hold a list of objects, but one more level, as in SQuAD, counts."""
    for key, value in islice(document.items(), 10 * SAMPLED):
        if type(value) is dict and depth < 3:
            yield from _lists(value, f"{above}{key}.", depth + 1)
        elif type(value) is list and (_has_objects(value) or (len(value) > 1 and holds_text(_sample(value)))):
            yield above + key, value
            first = value[0] if type(value[0]) is dict else {}
            for inner, items in first.items():
                deepest = [name for name, one in items[0].items() if _are_rows(one)] if _are_rows(items) else []
                yield from ((f"{above}{key}.{inner}.{name}", []) for name in deepest)


def _are_rows(value: Any) -> bool:
    return type(value) is list and bool(value) and type(value[0]) is dict and not is_chat(value)


def _has_objects(items: list[Any]) -> bool:
    return any(type(item) is dict for item in _sample(items))


def _is_keyed(value: Any) -> bool:
    """Whether it is several objects that share a field, each under a key of its own."""
    members = _sample(value.values()) if type(value) is dict else []
    return (
        len(members) > 1 and all(type(one) is dict for one in members) and bool(members[0].keys() & members[1].keys())
    )


def _might_be_table(document: dict[str, Any]) -> bool:
    values = _sample(document.values())
    only_lists = bool(values) and all(type(value) in (list, dict) and len(value) > 1 for value in values)
    has_column = any(type(value) is dict and len(value) > 1 and _are_numbers(_sample(value)) for value in values)
    return (
        only_lists or has_column or len(document) > 10 * SAMPLED or _is_keyed(document) or any(map(_is_keyed, values))
    )


def _letters(value: Any) -> int:
    items = value.values() if type(value) is dict else value if type(value) is list else ()
    return len(value) if type(value) is str else sum(map(_letters, items))


def _are_numbers(labels: list[str]) -> bool:
    return bool(labels) and all(map(is_number, labels))


def _sample(items: Iterable[Any]) -> list[Any]:
    return list(islice(items, SAMPLED))
