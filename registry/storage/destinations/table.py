"""From what a user wrote, or a record holds, to the destination that it means."""

import re
from pathlib import Path

from registry.model.errors import RegistryError
from registry.model.records.upstream import Address
from registry.model.records.url_names import is_url, public_name
from registry.storage.destinations.base import Destination
from registry.storage.destinations.bucket import Bucket
from registry.storage.destinations.folder import Folder
from registry.storage.destinations.hub_repository import HubRepository
from registry.storage.workers import Workers

_FORMS = "Give a folder, s3://BUCKET/FOLDER, hf://datasets/ORG/NAME or, for a model, hf://ORG/NAME."
_HUB = re.compile(r"hf://(?:(dataset|model)s/)?(?!(?:datasets|models|spaces|buckets)/)([\w.-]+/[\w.-]+)")
_S3 = re.compile(r"s3://[\w.-]+(?:/(?!\.\.?(?:/|$))[^/?*\[]+)*")


def destination(text: str, start: Path, workspace: Path, workers: Workers) -> Destination:
    """A folder is found from `start`."""
    if hub := _HUB.fullmatch(text.rstrip("/")):
        return HubRepository(Address(hub[2], hub[1] or "model", None), workers)
    if _S3.fullmatch(text.rstrip("/")) and public_name(text) == text:
        return Bucket(text.rstrip("/"), workers)
    path = text.removeprefix("file://")
    # `pathlib` makes `s3:/bucket` of a URL, which would become a folder named `s3:`.
    if is_url(path) or re.match(r"(s3|hf|gs|https?):", path, re.IGNORECASE) or not path.strip():
        hint = _FORMS if public_name(text) == text else f"{_FORMS} Credentials go in the environment."
        raise RegistryError(f"`{public_name(text)}` is not a place to publish to", hint=hint)
    return Folder(start / Path(path).expanduser(), workspace, workers)
