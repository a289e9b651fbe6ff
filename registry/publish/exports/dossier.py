"""All that an export may tell."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attrs import frozen

from registry.forms import names
from registry.forms.answers import Sheet
from registry.forms.training import Training
from registry.model.configs import License
from registry.model.records.manifest import Pinned
from registry.model.subject import Subject
from registry.text.secrets import published


@frozen
class File:
    """`path` is relative to the data root, or a URL without credentials."""

    path: str
    sha256: str
    bytes: int | None = None
    split: str = ""


@frozen
class Column:
    """`type` is text, integer, float, boolean or object. It is None where no one type fits the values."""

    name: str
    type: str | None
    is_list: bool = False
    parts: tuple["Column", ...] = ()


@frozen
class Table:
    """Files of one split and one format. The columns are those of the `sampled` rows."""

    files: tuple[File, ...]
    format: str | None
    columns: tuple[Column, ...] = ()
    sampled: int = 0


@frozen
class Dossier:
    """`files` are those with a sha256, and `unhashed` the other entries. `sheet` gathers what was asked for in vain."""

    subject: Subject
    data: Training
    sheet: Sheet
    licenses: Mapping[str, License]
    settings: dict[str, Any]
    code: tuple[Pinned, ...]
    files: Callable[[Subject], Sequence[File]]
    unhashed: tuple[str, ...]
    tables: Callable[[], Sequence[Table]]

    def stated(self, what: str, key: str, owner: Subject | None = None) -> Any:
        return self.sheet.stated(what, owner or self.subject, key)

    def url(self, owner: Subject) -> str | None:
        if (found := names.url(owner)) is None:
            keys = ["url"] if owner.kind == "source" else ["publish", "url"]
            self.sheet.note(owner, keys, f"the web address of {owner.name}", "URL")
        return found

    def ask_for_hash(self, owner: Subject) -> None:
        if owner.sha256 is None:
            self.sheet.note(owner, ["expect", "sha256"], f"the hash of {owner.name}", "SHA256")

    def lone_sha256(self, subject: Subject) -> str | None:
        """An identity is a file's own hash only where there is one file."""
        return subject.sha256 if [file.sha256 for file in self.files(subject)] == [subject.sha256] else None


def as_json(document: dict[str, Any]) -> str:
    return json.dumps(_filled(_published(document)), indent=2) + "\n"


class Verbatim(dict[str, Any]):
    """A value that is written as it is, even where it is empty."""


class Exact(list[Any]):
    """Entries that name files and fields, which a reader needs to the letter."""


def _published(value: Any) -> Any:
    if isinstance(value, dict):
        return type(value)({key: _published(one) for key, one in value.items()})
    if isinstance(value, list | tuple) and not isinstance(value, Exact):
        return list(map(_published, value))
    return published(value) if isinstance(value, str) else value


def _filled(value: Any) -> Any:
    """What is not known is left out."""
    if isinstance(value, dict) and not isinstance(value, Verbatim):
        return {key: found for key, one in value.items() if _says(found := _filled(one))}
    if isinstance(value, list | tuple):
        return [found for one in value if _says(found := _filled(one))]
    return value


def _says(value: Any) -> bool:
    return isinstance(value, Verbatim) or value not in (None, "", [], {})
