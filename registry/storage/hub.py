"""What the Hugging Face Hub says of one repository. Nothing is taken from a cache."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from registry.model import limits
from registry.model.configs import SHA256
from registry.model.errors import Refused, RegistryError
from registry.model.records.upstream import Address, Contents, HubFile, Upstream, fields_sha256

TOKEN_HINT = "Accept its terms on the Hub, and log in with `hf auth login` or set HF_TOKEN."


class Gone(Refused):
    """The Hub answered, and does not offer that repository or revision."""


class Gated(RegistryError):
    """The Hub shows this only to a caller who was granted access."""


def look(where: Address, revision: str | None = None) -> tuple[Upstream, Contents]:
    """At the default branch, without `revision`. Every later request names the commit that the first one gave."""
    info = _info(where, revision)
    card, files, withheld = _offered(where, info.sha)
    data = info.card_data or {}
    labels, name, link = (data.get(key) for key in ("license", "license_name", "license_link"))
    fields = _fields(data.get("dataset_info"), where.subset)
    record = Upstream(
        where.repo,
        where.kind,
        info.sha,
        subset=where.subset,
        renamed_to=None if info.id.lower() == where.repo.lower() else info.id,
        card_sha256=None if card is None else sha256(card).hexdigest(),
        license=tuple(sorted(map(str, _listed(labels)))),
        license_name=str(name) if name else None,
        license_link=str(link).partition("?")[0] if link else None,
        gated=str(info.gated) if info.gated else None,
        private=bool(info.private),
        disabled=bool(info.disabled),
        fields=fields,
        fields_sha256=fields_sha256(fields) if fields else None,
        fields_basis="card" if fields else None,
        withheld=withheld,
    )
    # Records are committed, and a private card is not ours to publish.
    return record, Contents(None if card is None or info.private else card.decode(errors="replace"), files)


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
    return str(_info(where, revision).sha)


def _info(where: Address, revision: str | None) -> Any:
    with _asking(where, revision) as library:
        info = library.HfApi().repo_info(
            where.repo, repo_type=where.kind, revision=revision or "main", timeout=limits.HUB_SECONDS
        )
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", str(info.sha)):
        raise RegistryError(f"the Hub names no commit for {where}")
    return info


def _card(where: Address, commit: str) -> bytes | None:
    with _asking(where, commit) as library, TemporaryDirectory() as empty:
        try:
            path = library.hf_hub_download(
                where.repo, "README.md", repo_type=where.kind, revision=commit, cache_dir=empty
            )
        except library.errors.LocalEntryNotFoundError:
            raise  # A failed request, although it is a subclass of the next.
        except library.errors.EntryNotFoundError:
            return None
        return Path(path).read_bytes()


def _files(where: Address, commit: str) -> tuple[dict[str, HubFile], bool]:
    """With whether hashes were masked. It pages by itself, since `list_repo_tree` can wait for ever."""
    files, masked = {}, False
    with _asking(where, commit) as library:
        url = f"{library.HfApi().endpoint}/api/{where.kind}s/{where.repo}/tree/{commit}?recursive=true&expand=false"
        while url:
            headers = library.utils.build_hf_headers()
            reply = library.utils.get_session().get(url, headers=headers, timeout=limits.HUB_SECONDS)
            library.utils.hf_raise_for_status(reply)
            for entry in (one for one in reply.json() if one["type"] == "file"):
                claimed = (entry.get("lfs") or {}).get("oid")
                hashed = claimed if re.fullmatch(SHA256, claimed or "") else None
                masked |= hashed != claimed
                files[entry["path"]] = HubFile(int(entry["size"]), str(entry["oid"]), hashed)
            url = reply.links.get("next", {}).get("url")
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


@contextmanager
def _asking(where: Address, revision: str | None) -> Iterator[Any]:
    try:
        import huggingface_hub
        from huggingface_hub import errors
    except ImportError as error:
        hint = "Install `corpus-registry[hub]`."
        raise RegistryError("asking the Hub needs huggingface_hub", hint=hint) from error
    try:
        yield huggingface_hub
    except errors.HFValidationError as error:
        raise RegistryError(f"{where.repo} cannot be a Hub repository", hint="Write `hub: owner/name`.") from error
    except errors.GatedRepoError as error:  # A subclass of the next.
        raise Gated(f"{where} is gated", hint=TOKEN_HINT) from error
    except errors.RepositoryNotFoundError as error:
        hint = "Check `hub` and `type`. A private repository needs `hf auth login` or HF_TOKEN."
        raise Gone(f"{where} is not on the Hub, or is private", hint=hint) from error
    except errors.RevisionNotFoundError as error:
        raise Gone(f"{where} has no revision {revision or 'main'}") from error
    except errors.DisabledRepoError as error:
        raise Gone(f"{where} is disabled on the Hub") from error
    except Exception as error:
        # Each version of the library has another HTTP client, whose messages can hold a URL's credentials.
        status = getattr(getattr(error, "response", None), "status_code", None)
        reason = f"HTTP {status}" if status else type(error).__name__
        hint = "Check the network, HF_ENDPOINT, HF_HUB_OFFLINE and HF_TOKEN, and try again."
        raise RegistryError(f"the Hub could not be asked about {where}: {reason}", hint=hint) from error
