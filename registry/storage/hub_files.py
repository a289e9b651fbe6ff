"""Files in a Hub repository, by their `hf://` URLs.

huggingface_hub's own file system is not used. It answers from the listings that it has kept, so changed data looks
unchanged; and a new instance for each file would list the file's whole folder each time.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from registry.model.errors import RegistryError, Unavailable
from registry.model.records.file_lists import reaches
from registry.model.records.upstream import Address
from registry.model.records.url_names import public_name
from registry.storage import hub_client, web
from registry.storage.retries import status_of


class _Place:
    """What an `hf://` URL names: a file, a folder or a glob, at one revision of one repository."""

    def __init__(self, url: str):
        from huggingface_hub import errors, parse_hf_uri

        self.name = public_name(url)
        try:
            parsed = parse_hf_uri(url)
        except (errors.HfUriError, errors.HFValidationError):
            hint = "Write hf://datasets/OWNER/NAME[@REVISION]/PATH."
            raise RegistryError("is not a place on the Hub", self.name, hint=hint) from None
        self.repository = Address(parsed.id, parsed.type, None)
        self.revision, self.path = parsed.revision or "main", parsed.path_in_repo
        # As it was written, since recorded names begin with it.
        self.root = url.rstrip("/").removesuffix(self.path).rstrip("/")

    @contextmanager
    def asking(self) -> Iterator[Any]:
        try:
            with hub_client.asking(self.repository, self.revision) as library:
                try:
                    yield library
                except Exception as error:
                    if status_of(error) == 404:
                        raise Unavailable("is not there") from None
                    raise
        except RegistryError as error:
            # A repository that hides from this caller has not been looked at.
            kind = RegistryError if isinstance(error, hub_client.Gone) else type(error)
            raise kind(error.message, self.name, hint=error.hint) from None

    def request(self, method: str, revision: str, headers: dict[str, str], *, follow: bool = True) -> Any:
        with self.asking() as library:
            url = library.hf_hub_url(self.repository.repo, self.path, repo_type=self.repository.kind, revision=revision)
            return hub_client.request(method, url, web.AS_STORED | headers, follow=follow)

    def file(self) -> tuple[str, int | None]:
        """The commit at which this is a file now, and its size. The redirect to a large file already gives both."""
        response = self.request("HEAD", self.revision, {}, follow=False)
        linked = response.headers.get("X-Linked-Size")
        if response.is_redirect and not linked:
            response = self.request("HEAD", self.revision, {})
        with self.asking():
            return hub_client.commit_that_served(response), int(linked) if linked else web.length_of(response)


def expand(url: str) -> dict[str, int | None]:
    place = _Place(url)
    if place.path:
        with suppress(Unavailable):
            return {url: place.file()[1]}
    wild = re.search(r"[*?[]", place.path)
    folder = place.path[: wild.start()].rpartition("/")[0] if wild else place.path
    with place.asking():
        # At one commit, so that a push between two pages cannot drop a file.
        commit = hub_client.describe(place.repository, place.revision)["sha"]
        sizes = {
            entry["path"]: int(entry["size"]) for entry in hub_client.files_under(place.repository, commit, folder)
        }
    shown = (path for path in sizes if not any(part.startswith(".") for part in path.removeprefix(folder).split("/")))
    return {f"{place.root}/{path}": sizes[path] for path in shown if reaches(place.path, path) or not wild}


def size(url: str) -> int | None:
    return _Place(url).file()[1]


def open_file(url: str, path: str) -> web.RangedFile:
    """Every range is asked for at one commit, whatever is pushed meanwhile."""
    place = _Place(url)
    commit, length = place.file()
    return web.RangedFile(lambda headers: place.request("GET", commit, headers), path, length)
