"""The envelope of every file in manifests/: sorted, indented JSON with a format version and a seal."""

import json
from typing import Any, TypeVar

import msgspec

from registry.model.canonical import digest, plain
from registry.model.errors import RegistryError

FORMAT = 1
REPLACED = "holds a manifest's files, and is missing or replaced"
Record = TypeVar("Record")


class Damaged(RegistryError):
    """A record is not as the registry wrote it. `verify` reports this as a failure."""


def encode(subject: str, record: Any) -> tuple[str, bytes]:
    """The seal and the file. The seal is over the values, so line ends and indentation do not matter."""
    values = {**plain(record), "format": FORMAT, "type": type(record).__name__.lower(), "subject": subject}
    seal = digest(values)
    return seal, (json.dumps(values | {"seal": seal}, sort_keys=True, indent=2) + "\n").encode()


def damaged(reason: str, file: str, line: int = 1) -> Damaged:
    return Damaged(reason, file, line, f"Restore it as the registry wrote it: `git log -- {file}` has its history.")


def unseal(content: bytes, file: str, seal: str | None = None) -> dict[str, Any]:
    """`seal` is the one that another record knows this one by."""
    try:
        values = json.loads(content, object_pairs_hook=_no_repeats)
    except (ValueError, RecursionError) as error:
        reason = "holds a merge conflict" if b"<<<<<<<" in content else "is not a valid record"
        raise damaged(reason, file, getattr(error, "lineno", 1)) from error
    if not isinstance(values, dict) or (found := values.pop("seal", None)) != digest(values):
        raise damaged("was edited by hand or badly merged: its seal does not match", file)
    if seal not in (None, found):
        raise damaged(REPLACED, file)
    if values.get("format") != FORMAT:
        raise RegistryError(f"has record format {values.get('format')}", file, 1, "Upgrade corpus-registry to read it.")
    return values


def decode(content: bytes, file: str, cls: type[Record], subject: str | None = None, seal: str | None = None) -> Record:
    values = unseal(content, file, seal)
    if values.get("type") != cls.__name__.lower() or subject not in (None, values.get("subject")):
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
