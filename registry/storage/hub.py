"""What the Hugging Face Hub says of one repository."""

import re
from hashlib import sha256
from typing import Any, NamedTuple

from registry.model.configs import SHA256
from registry.model.records.upstream import Address, Contents, HubFile, Upstream, fields_sha256
from registry.storage.hub_client import Gated, asking, commit_that_served, describe, files_under, request


class HubState(NamedTuple):
    """`subsets` are those that the card declares."""

    record: Upstream
    contents: Contents
    subsets: tuple[str, ...]


def look(where: Address, revision: str | None = None) -> HubState:
    """At the default branch, without `revision`. Every later request names the commit that the first one gave."""
    with asking(where, revision):
        info = describe(where, revision)
    card, files, withheld = _offered(where, info["sha"])
    data, name_now = info.get("cardData") or {}, info.get("id", where.repo)
    labels, name, link = (data.get(key) for key in ("license", "license_name", "license_link"))
    fields = _fields(data.get("dataset_info"), where.subset)
    record = Upstream(
        where.repo,
        where.kind,
        info["sha"],
        subset=where.subset,
        renamed_to=None if name_now.lower() == where.repo.lower() else name_now,
        card_sha256=None if card is None else sha256(card).hexdigest(),
        license=tuple(sorted(map(str, _listed(labels)))),
        license_name=str(name) if name else None,
        license_link=str(link).partition("?")[0] if link else None,
        gated=str(info["gated"]) if info.get("gated") else None,
        private=bool(info.get("private")),
        disabled=bool(info.get("disabled")),
        fields=fields,
        fields_sha256=fields_sha256(fields) if fields else None,
        fields_basis="card" if fields else None,
        withheld=withheld,
    )
    # Records are committed, and a private card is not ours to publish.
    contents = Contents(None if card is None or record.private else card.decode(errors="replace"), files)
    parts = (one for key in ("configs", "dataset_info") for one in _listed(data.get(key)) if isinstance(one, dict))
    return HubState(record, contents, tuple(dict.fromkeys(str(one.get("config_name", "default")) for one in parts)))


def _offered(where: Address, commit: str) -> tuple[bytes | None, dict[str, HubFile], tuple[str, ...]]:
    """The card, the files, and which of the two the Hub withholds."""
    withheld, card = [], None
    try:
        card = _card(where, commit)
    except Gated:
        withheld.append("card")
    try:
        files, masked = _files(where, commit)
    except Gated:
        files, masked = {}, True
    if masked:
        withheld.append("files")
    return card, files, tuple(withheld)


def commit_of(where: Address, revision: str) -> str:
    with asking(where, revision):
        return str(describe(where, revision)["sha"])


def _card(where: Address, commit: str) -> bytes | None:
    with asking(where, commit) as library:
        try:
            response = request(
                "GET", library.hf_hub_url(where.repo, "README.md", repo_type=where.kind, revision=commit)
            )
        except library.errors.EntryNotFoundError:
            return None
        commit_that_served(response)
        return bytes(response.content)


def _files(where: Address, commit: str) -> tuple[dict[str, HubFile], bool]:
    """With whether hashes were masked."""
    files, masked = {}, False
    with asking(where, commit):
        for entry in files_under(where, commit):
            large = (entry.get("lfs") or {}).get("oid")
            claimed = large or entry.get("xetHash")
            hashed = claimed if re.fullmatch(SHA256, claimed or "") else None
            masked |= hashed != claimed
            hashes = (hashed, None) if large else (None, hashed)
            files[entry["path"]] = HubFile(int(entry["size"]), str(entry["oid"]), *hashes)
    return files, masked


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _fields(described: Any, subset: str | None) -> tuple[str, ...]:
    """Of the named subset. With none named, only where all subsets agree."""
    schemas = {
        tuple(
            sorted(str(one["name"]) for one in _listed(part.get("features")) if isinstance(one, dict) and "name" in one)
        )
        for part in _listed(described)
        if isinstance(part, dict) and subset in (None, str(part.get("config_name", "default")))
    }
    return schemas.pop() if len(schemas) == 1 else ()
