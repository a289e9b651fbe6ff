"""The form of every file in manifests/: sorted, indented JSON with a format version and a seal.

A seal is the record's own checksum: the sha256 of its other values. It shows a hand edit or a bad merge.
"""

import json
from contextlib import suppress
from hashlib import sha256
from typing import Any, TypeVar

import msgspec

from registry.model.canonical import digest, plain
from registry.model.errors import RegistryError

FORMAT = 1
REPLACED = "holds a manifest's files, and is missing or replaced"
Record = TypeVar("Record")


class Damaged(RegistryError):
    """A record is not as the registry wrote it. `verify` reports this as a failure."""


def type_name(cls: type) -> str:
    """What a record's `type` key holds, and an event's file name starts with."""
    return cls.__name__.lower()


def encode(subject: str, record: Any, *, indented: bool = True) -> tuple[str, bytes]:
    """A record's seal, and its file's bytes. Line ends and indentation do not change the seal."""
    values = {**plain(record), "format": FORMAT, "type": type_name(type(record)), "subject": subject}
    seal = digest(values)
    # Before Python 3.14, indenting is many times slower. A long list makes do with a line for each value.
    spacing: dict[str, Any] = {"indent": 2} if indented else {"separators": (",\n", ": ")}
    return seal, (json.dumps(values | {"seal": seal}, sort_keys=True, **spacing) + "\n").encode()


def damaged(reason: str, file: str, line: int = 1) -> Damaged:
    return Damaged(reason, file, line, f"Restore it as the registry wrote it: `git log -- {file}` has its history.")


def checked_values(content: bytes, file: str, seal: str | None = None) -> dict[str, Any]:
    """A file's values, if they match its seal. Give `seal` where another record refers to this one by it."""
    values, found = _plainly_sealed(content) or _sealed(content, file)
    if seal not in (None, found):
        raise damaged(REPLACED, file)
    if values.get("format") != FORMAT:
        raise RegistryError(f"has record format {values.get('format')}", file, 1, "Upgrade corpus-registry to read it.")
    return values


def _sealed(content: bytes, file: str) -> tuple[dict[str, Any], str]:
    try:
        values = json.loads(content, object_pairs_hook=_no_repeats)
    except (ValueError, RecursionError) as error:
        reason = "holds a merge conflict" if b"<<<<<<<" in content else "is not a valid record"
        raise damaged(reason, file, getattr(error, "lineno", 1)) from error
    if not isinstance(values, dict) or (seal := values.pop("seal", None)) != digest(values):
        raise damaged("was edited by hand or badly merged: its seal does not match", file)
    return values, seal


def _plainly_sealed(content: bytes) -> tuple[dict[str, Any], str] | None:
    """What `_sealed` gives, four times as fast, for a whole record that msgspec spells as `canonical` does.

    With no escape in it, a repeated key would show as further quotes. The seal's key and value have four.
    """
    with suppress(msgspec.DecodeError, ValueError, KeyError, RecursionError):
        values = msgspec.json.decode(content, type=dict[str, Any])
        seal, spelt = values.pop("seal"), msgspec.json.encode(values, order="sorted")
        if b"\\" not in content and content.count(b'"') == spelt.count(b'"') + 4 and sha256(spelt).hexdigest() == seal:
            return values, seal
    return None


def decode(content: bytes, file: str, cls: type[Record], subject: str | None = None, seal: str | None = None) -> Record:
    values = checked_values(content, file, seal)
    if values.get("type") != type_name(cls) or subject not in (None, values.get("subject")):
        raise damaged(f"is a {values.get('type')} of {values.get('subject')}, and lies in the wrong place", file)
    try:
        return msgspec.convert(values, cls)
    except msgspec.ValidationError as error:
        raise damaged(f"is not a valid record: {error}", file) from error


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        raise ValueError("a key is repeated")
    return values
