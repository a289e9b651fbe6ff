"""A Hugging Face source as it stood, and how that compares with its config and with the Hub today."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from registry.model.canonical import digest
from registry.model.configs import COMMIT, Source
from registry.model.licenses.judge import CustomLicenses, canonical, hub_label, lookup
from registry.model.licenses.table import AMBIGUOUS
from registry.model.records.file_lists import Contradiction


class Address(NamedTuple):
    repo: str
    kind: str
    subset: str | None

    def __str__(self) -> str:
        return f"the {self.kind} {self.repo}{f':{self.subset}' if self.subset else ''}"


class HubFile(Struct, frozen=True):
    """The Hub gives a sha256 only for a large file, and only to a caller who has access.

    `xet` is kept where the Hub gives no other hash of the content. It is not a sha256 of the file.
    """

    bytes: int
    blob: str
    sha256: str | None = None
    xet: str | None = None


class Contents(Struct, frozen=True):
    """Kept because an owner can squash the revision away."""

    card: str | None = None
    files: dict[str, HubFile] = {}

    @property
    def folders(self) -> list[str]:
        """At every depth, the shallowest first."""
        found = {path[: slash.start()] for path in self.files for slash in re.finditer("/", path)}
        return sorted(found, key=lambda folder: (folder.count("/"), folder))


class Upstream(Struct, frozen=True):
    """`fields_basis` is `card` or `declared`. `withheld` names what a gate hid: `card`, `files`.

    `contents` is the seal of the `Contents`, which are stored apart. `ref` is the branch or tag that was asked for.
    """

    repo: str
    kind: str
    revision: str
    date: str = ""
    captured: str = "afterwards"
    subset: str | None = None
    renamed_to: str | None = None
    card_sha256: str | None = None
    license: tuple[str, ...] = ()
    license_name: str | None = None
    license_link: str | None = None
    gated: str | None = None
    private: bool = False
    disabled: bool = False
    fields: tuple[str, ...] = ()
    fields_sha256: str | None = None
    fields_basis: str | None = None
    withheld: tuple[str, ...] = ()
    contents: str | None = None
    ref: str | None = None

    @property
    def address(self) -> Address:
        return Address(self.repo, self.kind, self.subset)

    @property
    def label(self) -> str:
        named = ", ".join(filter(None, [self.license_name, self.license_link]))
        labels = ", ".join(self.license) or "none"
        return f"{labels} ({named})" if named else labels

    @property
    def access(self) -> str:
        states = {f"gated ({self.gated})": self.gated, "private": self.private, "disabled": self.disabled}
        return ", ".join(state for state, holds in states.items() if holds) or "open"

    def facts(self) -> dict[str, str]:
        """What the Hub said, the licence first. What a gate hid is left out."""
        card = {} if "card" in self.withheld else {"card": self.card_sha256 or "none"}
        fields = ", ".join(self.fields) if self.fields_basis == "card" else "not in the card"
        first = {"licence": self.label, "access": self.access, "name": self.renamed_to or self.repo}
        return {**first, "revision": self.revision, **card, **({"fields": fields} if self.kind == "dataset" else {})}


def address(source: Source) -> Address | None:
    if source.hub_id is None:
        return None
    repo, _, subset = source.hub_id.partition(":")
    by_url = "dataset" if "/datasets/" in (source.url or "") else "model"
    return Address(repo, source.type if source.hub else by_url, subset or None)


def is_at_address_of(source: Source, place: str | None) -> bool:
    """Whether a URL or a Hub id means the source's address, however it is spelt. Two subsets are two addresses."""

    def spelt(text: str) -> tuple[str, str]:
        hub_id = Source(url=re.sub("/(tree|blob|viewer)/.*", "", text)).hub_id if "://" in text else text
        repo, _, subset = (
            hub_id.partition(":") if hub_id else (re.sub(r"^\w+://(www\.)?|(\.git)?/*$", "", text), "", "")
        )
        return repo.casefold(), subset

    if not place or not (own := source.hub_id or source.url):
        return False
    (repo, subset), (other, other_subset) = spelt(own), spelt(place)
    return repo == other and (subset == other_subset or "" in (subset, other_subset))


def fields_sha256(fields: Iterable[str]) -> str:
    return digest(sorted(fields))


def pinned(source: Source) -> str | None:
    """A branch or a tag can move, so it pins nothing."""
    revision = (source.revision or "").lower()
    return revision if re.fullmatch(COMMIT, revision) else None


def ref_of(source: Source) -> str | None:
    return None if pinned(source) or source.revision == "main" else source.revision


def captured(source: Source) -> str:
    return "build" if source.captured == "build" and pinned(source) else "afterwards"


def changes(old: Upstream, new: Upstream) -> dict[str, str]:
    was, now = old.facts(), new.facts()
    return {key: f"its {key} was {was[key]} and is now {now[key]}" for key in was if now.get(key, was[key]) != was[key]}


def contradictions(source: Source, record: Upstream) -> Iterator[Contradiction]:
    """What the config declares and the record does not bear out."""
    if address(source) != record.address:
        yield Contradiction(f"the record is of {record.address}, which the config does not name", ("hub",))
    if not record.revision.startswith(pinned(source) or ""):
        yield Contradiction(f"the revision is {record.revision}, and the config says {source.revision}", ("revision",))
    if not pinned(source) and ref_of(source) != record.ref:
        message = f"the record is of {record.ref or 'main'}, and the config says {source.revision or 'main'}"
        yield Contradiction(message, ("revision",))
    if record.captured == "build" != captured(source):
        yield Contradiction("the record says captured at build time, and the config does not", ("captured",))
    for key in ("card_sha256", "fields_sha256"):
        stated, found = getattr(source, key), getattr(record, key)
        if stated not in (None, found):
            yield Contradiction(f"{key} is {found or 'absent'}, and the config says {stated}", (key,))
    if source.fields and tuple(sorted(source.fields)) != record.fields:
        found = ", ".join(record.fields) or "not recorded"
        yield Contradiction(f"the fields are {found}, and the config says {', '.join(source.fields)}", ("fields",))


def label_agrees(source: Source, record: Upstream, extra: CustomLicenses) -> bool:
    """The config names each label, and offers no choice that the labels lack. No label says nothing."""
    labels = {label.lower() for label in record.license} - {"unknown"}
    if not labels or not source.license:
        return True
    words = re.findall(r"[^\s()]+", canonical(source.license, extra))
    ids = [word for word in words if word not in ("AND", "OR", "WITH")]

    def means(label: str, id: str) -> bool:
        own = hub_label(id, extra)
        if label == "other":
            return own in (None, "other") or canonical(record.license_name or label, extra) == id
        family = label in AMBIGUOUS and id.lower().startswith(label)
        return family or label == own or canonical(label, extra).lower() == id.lower()

    terms = [canonical(term, extra) for term in source.terms if " " not in term or lookup(term, extra)]
    named = all(any(means(label, id) for id in [*ids, *terms]) for label in labels)
    return named and ("OR" not in words or all(any(means(label, id) for label in labels) for id in ids))
