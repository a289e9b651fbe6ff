"""Lists of hashes that other tools wrote: checksum listings, and JSON that maps file names to a sha256.

An entry that cannot be read is an error and is never skipped, since the rest would pass for the whole.
"""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from registry.model.errors import RegistryError, did_you_mean
from registry.model.records.measures import FileMeasure
from registry.model.words import count, some

_HEX = r"(?P<sha256>[0-9a-fA-F]{64})"
_PLAIN = re.compile(rf"(?P<escaped>\\)?{_HEX}[ \t][ *]?(?P<name>.+)")
_TAGGED = re.compile(rf"(?P<escaped>\\)?SHA(?:2-)?256 ?\((?P<name>.+)\) ?= {_HEX}")
_HASH = re.compile(rf"(?:sha256:)?{_HEX}")
_ESCAPES = {r"\n": "\n", r"\r": "\r", "\\\\": "\\"}
_LIST_KEYS = ("files", "download_checksums")
_HASH_KEYS = ("sha256", "checksum")
_NAME_KEYS = ("path", "file", "filename", "name")
_SIZE_KEYS = {"bytes": ("bytes", "num_bytes", "size"), "rows": ("rows", "num_rows")}
MOST_CHOICES = 30


def read(path: Path, shown: str, part: str = "") -> tuple[FileMeasure, ...]:
    """The listed files, in order and under their listed names. `part` is a dotted key within a JSON document."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise RegistryError(f"cannot be read: {error.strerror}", shown) from error
    except UnicodeDecodeError as error:
        raise RegistryError("is not UTF-8 text", shown, hint="Save it as UTF-8.") from error
    if text.lstrip().startswith(("{", "[")):
        files = _once(_from_json(_chosen(dict(_lists(_parse(text, shown))), part, shown), shown), shown)
    elif part:
        raise RegistryError(f"is not JSON, so it has no part {part}", shown, hint="Select files by naming them.")
    else:
        files = _once(_from_lines(text, shown), shown)
    if not files:
        raise RegistryError("lists no file", shown)
    return files


def _once(files: Iterable[FileMeasure], shown: str) -> tuple[FileMeasure, ...]:
    found: dict[str, FileMeasure] = {}
    for file in files:
        if found.setdefault(file.path, file) != file:
            raise RegistryError(f"lists {file.path} twice, and the entries differ", shown)
    return tuple(found.values())


def _from_lines(text: str, shown: str) -> Iterator[FileMeasure]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line.strip() or line.startswith("#"):
            continue
        found = _PLAIN.fullmatch(line.lstrip()) or _TAGGED.fullmatch(line.strip())
        if found is None:
            hint = "A line is 64 hex digits and a file name, as `sha256sum` writes it. Other hashes cannot be used."
            raise RegistryError("is not a sha256 with a file name", shown, number, hint)
        name = re.sub(r"\\[nr\\]", lambda one: _ESCAPES[one[0]], found["name"]) if found["escaped"] else found["name"]
        yield FileMeasure(name, found["sha256"].lower())


def _parse(text: str, shown: str) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in pairs:
            if values.setdefault(key, value) != value:
                raise RegistryError(f"has the key {key} twice, and the values differ", shown)
        return values

    try:
        return json.loads(text, object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        reason, line = getattr(error, "msg", "it is too deep or too large"), getattr(error, "lineno", None)
        raise RegistryError(f"is not valid JSON: {reason}", shown, line) from error


def _members(value: Any) -> list[tuple[str | int, Any]]:
    return list(value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ())


def _first(entry: dict[str, Any], keys: Iterable[str]) -> Any:
    return next((entry[key] for key in keys if key in entry), None)


def _is_entry(key: str | int, value: Any) -> bool:
    """A hash under a key such as `docset_sha256` is a fact about something, and not a file."""
    if isinstance(value, dict):
        return any(name in value and not _members(value[name]) for name in _HASH_KEYS) and not _has_list(value)
    return isinstance(value, str) and bool(_HASH.fullmatch(value)) and not str(key).endswith(_HASH_KEYS)


def _has_list(value: dict[str, Any]) -> bool:
    return any(_members(value.get(key)) for key in _LIST_KEYS)


def _lists(document: Any) -> Iterator[tuple[str, Any]]:
    """Everything that is meant as a list of files, even with faulty entries, by its dotted key."""
    queue = [("", document)]
    for where, value in queue:
        members = _members(value)
        others = [(key, one) for key, one in members if not _is_entry(key, one)]
        nested = any(_is_entry(*inner) for _, one in others for inner in _members(one))
        named = where.rpartition(".")[2] in _LIST_KEYS and not nested
        if members and (named or 2 * len(others) <= len(members)):
            yield where, value
        queue += [(f"{where}.{key}" if where else str(key), one) for key, one in others if _members(one)]


def _chosen(lists: dict[str, Any], part: str, shown: str) -> Any:
    """The part's own `files`, or else the only list in it."""
    start = f"{part}." if part else ""
    within = [where for where in lists if f"{where}.".startswith(start)]
    own = [where for where in within if where.removeprefix(start) in _LIST_KEYS]
    if len(own or within) == 1:
        return lists[(own or within)[0]]
    if not lists:
        hint = "It should map each file's name to a sha256, or to an object with a `sha256`."
        raise RegistryError("holds no list of files with sha256 hashes", shown, hint=hint)
    names = {re.sub(rf"\.({'|'.join(_LIST_KEYS)})$", "", where): lists[where] for where in within or lists}
    choices = [f"\n  #{name}  ({count(len(value), 'file')})" for name, value in names.items() if name]
    problem = f"holds {len(within)} lists of files" if within else f"has no list of files under {part}"
    near = "" if within else f"{did_you_mean(part, names) or ''} "
    hint = f"{near}Add one of these to its name, as in --from FILE#PART:{some(choices, MOST_CHOICES)}"
    raise RegistryError(problem, shown, hint=hint.replace(", \n", "\n").lstrip())


def _from_json(listed: Any, shown: str) -> Iterator[FileMeasure]:
    for key, value in _members(listed):
        entry = value if isinstance(value, dict) else {"sha256": value}
        name = key if isinstance(key, str) and "path" not in entry else _first(entry, _NAME_KEYS)
        if not isinstance(name, str):
            raise RegistryError(f"entry {key} names no file", shown, hint="Give it a `path`.")
        given = _first(entry, _HASH_KEYS)
        if not isinstance(given, str) or (found := _HASH.fullmatch(given)) is None:
            raise RegistryError(f"{name} has no sha256 of 64 hex digits", shown)
        sizes = {unit: _first(entry, keys) for unit, keys in _SIZE_KEYS.items()}
        for unit, figure in sizes.items():
            if figure is not None and (type(figure) is not int or figure < 0):
                raise RegistryError(f"the {unit} of {name} are not a whole number", shown)
        yield FileMeasure(name, found["sha256"].lower(), **sizes)
