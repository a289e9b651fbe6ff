"""What every export is written from, and how its JSON is cleaned for publication."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attrs import frozen

from registry.forms import names
from registry.forms.answers import Sheet
from registry.forms.training import Training
from registry.model.configs import License
from registry.model.records.events import Release
from registry.model.records.manifest import ClaimProof, Pinned
from registry.model.subject import Subject
from registry.text.secrets import published, published_prose

SCRIPT, TOKENIZER = "script", "tokenizer"


@frozen
class File:
    """A file of the subject. `path` is relative to the data root, or a URL without credentials."""

    path: str
    sha256: str
    bytes: int | None = None
    split: str = ""


@frozen
class Column:
    """A field. `type` is text, integer, float, boolean or object, or None where no one type fits the values."""

    name: str
    type: str | None
    is_list: bool = False
    parts: tuple["Column", ...] = ()


@frozen
class FileGroup:
    """Files of one split and one format. The columns are those of the `sampled` rows."""

    files: tuple[File, ...]
    format: str | None
    columns: tuple[Column, ...] = ()
    sampled: int = 0


@frozen
class Dossier:
    """The facts about one subject.

    `files` gives those with a sha256, and `unhashed` are the rest. `sheet` gathers what an export needed and lacked.
    `pins` gives each script, tokenizer and artifact with what it is, and `params` holds no credential or local path.
    `taken_down` words each takedown that it fails today.
    """

    subject: Subject
    data: Training
    sheet: Sheet
    licenses: Mapping[str, License]
    settings: dict[str, Any]
    pins: Callable[[Subject], Sequence[tuple[str, Pinned]]]
    files: Callable[[Subject], Sequence[File]]
    unhashed: tuple[str, ...]
    file_groups: Callable[[], Sequence[FileGroup]]
    params: Callable[[Subject], dict[str, Any]]
    proofs: Callable[[Subject], Sequence[ClaimProof]]
    release: Release | None
    taken_down: Callable[[], Sequence[str]]

    @property
    def code(self) -> list[Pinned]:
        """The subject's scripts and its tokenizer."""
        return [pin for role, pin in self.pins(self.subject) if role in (SCRIPT, TOKENIZER)]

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
        """The subject's sha256 if it is also a file's own hash, which it is only where there is one file."""
        return subject.sha256 if [file.sha256 for file in self.files(subject)] == [subject.sha256] else None


def as_json(document: dict[str, Any]) -> str:
    return json.dumps(_without_empty(_redacted(document)), indent=2) + "\n"


class KeptWhole(dict[str, Any]):
    """An object that is written even where it, or a value in it, is empty."""


class Unredacted(list[Any]):
    """Entries that name files and fields. A reader needs them to the letter, so nothing in them is hidden."""


def _redacted(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return type(value)({key: _redacted(one, key) for key, one in value.items()})
    if isinstance(value, list | tuple) and not isinstance(value, Unredacted):
        return list(map(_redacted, value))
    if not isinstance(value, str):
        return value
    return published_prose(value) if key == "description" else published(value)


def _without_empty(value: Any) -> Any:
    """Leaves out empty values, which stand for what is not known."""
    if isinstance(value, dict) and not isinstance(value, KeptWhole):
        return {key: found for key, one in value.items() if _has_content(found := _without_empty(one))}
    if isinstance(value, list | tuple):
        return [found for one in value if _has_content(found := _without_empty(one))]
    return value


def _has_content(value: Any) -> bool:
    return isinstance(value, KeptWhole) or value not in (None, "", [], {})
