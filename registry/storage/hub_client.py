"""Requests to the Hugging Face Hub, with its errors put in our words. Nothing is taken from a cache."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

from registry.model import limits
from registry.model.errors import Refused, RegistryError
from registry.model.records.upstream import Address
from registry.storage import retries

TOKEN_HINT = "Accept its terms on the Hub, and log in with `hf auth login` or set HF_TOKEN."
LOGIN_HINT = "Check its name, and whether it is a dataset or a model. A private one needs `hf auth login` or HF_TOKEN."


class Gone(Refused):
    """The Hub answered, and does not offer that repository or revision."""


class Gated(RegistryError):
    """The Hub shows this only to a caller who was granted access."""


def describe(where: Address, revision: str | None) -> dict[str, Any]:
    """What the library's `repo_info` asks for. That one does not retry."""
    info: dict[str, Any] = request("GET", f"{_api(where)}/revision/{quote(revision or 'main', safe='')}").json()
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", str(info.get("sha"))):
        raise RegistryError(f"the Hub names no commit for {where}")
    return info


def files_under(where: Address, commit: str, folder: str = "") -> Iterator[dict[str, Any]]:
    """It pages by itself, since the library's `list_repo_tree` can wait for ever."""
    url = f"{_api(where)}/tree/{commit}/{quote(folder, safe='')}".removesuffix("/") + "?recursive=true&expand=false"
    while url:
        response = request("GET", url)
        yield from (entry for entry in response.json() if entry["type"] == "file")
        url = response.links.get("next", {}).get("url")


def _api(where: Address) -> str:
    from huggingface_hub import constants, utils

    utils.validate_repo_id(where.repo)
    return f"{constants.ENDPOINT}/api/{where.kind}s/{where.repo}"


def commit_that_served(response: Any) -> str:
    """The Hub names it with every file. A proxy's login page does not."""
    for hop in (*response.history, response):
        if commit := hop.headers.get("X-Repo-Commit"):
            return str(commit)
    raise RegistryError("the Hub could not be asked: another server answered", hint="Check HF_ENDPOINT and any proxy.")


def request(method: str, url: str, headers: dict[str, str] | None = None, *, follow: bool = True) -> Any:
    """A successful response, through the library's client, login and retries. Call it inside `asking`."""
    import httpx2
    from huggingface_hub import utils

    if _refuse_long_wait not in (hooks := utils.get_session().event_hooks["response"]):
        hooks.append(_refuse_long_wait)
    with retries.one_request():
        response = utils.http_backoff(
            method,  # type: ignore[arg-type]
            url,
            headers=utils.build_hf_headers() | (headers or {}),
            timeout=httpx2.Timeout(limits.HUB_SECONDS, pool=None),
            follow_redirects=follow,
            max_retries=retries.RETRIES,
            base_wait_time=retries.FIRST_WAIT_SECONDS,
            retry_on_status_codes=retries.PASSING_FAILURES,
            retry_on_exceptions=(httpx2.ReadError, httpx2.RemoteProtocolError),
        )
        utils.hf_raise_for_status(response)
    return response


def _refuse_long_wait(response: Any) -> None:
    """The library waits for as long as it is told to, so each response is seen here first."""
    from huggingface_hub.utils import parse_ratelimit_headers

    if response.status_code in retries.PASSING_FAILURES:
        if (after := response.headers.get("Retry-After", "").strip()).isdecimal():
            retries.refuse_long_wait(response.status_code, int(after))
        if (limit := parse_ratelimit_headers(response.headers)) and not limit.remaining:
            retries.refuse_long_wait(response.status_code, limit.reset_in_seconds)


@contextmanager
def asking(where: Address, revision: str | None) -> Iterator[Any]:
    """Yields the library, and puts its errors in our words. They can quote a signed URL, so none is kept as a cause."""
    try:
        import huggingface_hub
        from huggingface_hub import errors
    except ImportError as error:
        hint = "Install `corpus-registry[hub]`."
        raise RegistryError("asking the Hub needs huggingface_hub", hint=hint) from error
    try:
        yield huggingface_hub
    except RegistryError:
        raise
    except errors.HFValidationError:
        raise RegistryError(f"{where.repo} cannot be a Hub repository", hint="Write `hub: owner/name`.") from None
    except errors.GatedRepoError:  # A subclass of the next.
        raise Gated(f"{where} is gated", hint=TOKEN_HINT) from None
    except errors.RepositoryNotFoundError:
        raise Gone(f"{where} is not on the Hub, or is private", hint=LOGIN_HINT) from None
    except errors.RevisionNotFoundError:
        raise Gone(f"{where} has no revision {revision or 'main'}") from None
    except errors.DisabledRepoError:
        raise Gone(f"{where} is disabled on the Hub") from None
    except Exception as error:
        if retries.status_of(error) == 401:  # From a mirror, or for a token that is not valid.
            raise RegistryError(
                f"{where} needs a valid login: it is not on the Hub, or is private", hint=LOGIN_HINT
            ) from None
        hint = "Check the network, HF_ENDPOINT, HF_HUB_OFFLINE and HF_TOKEN, and try again."
        raise retries.failure(error, f"the Hub could not be asked about {where}", None, hint) from None
