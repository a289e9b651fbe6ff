"""Where each file and document of a release lies once it is published.

The release record alone decides it, so that a reader finds the same places. They are part of the record's format:
a change here would make earlier publications fail to verify.
"""

import posixpath
import re
from collections.abc import Mapping, Sequence

from registry.model.records.url_names import is_url

CARD, RECORD = "README.md", "release.json"
# `datasets` reads this file's keys over those of the card's front matter.
LOADER_SETTINGS = ".huggingface.yaml"


def places(files: Sequence[str], documents: Sequence[str], *, weights: bool) -> tuple[dict[str, str], dict[str, str]]:
    """The place of each file and of each document, by its recorded path. The first document is the card.

    A corpus's files keep their paths, and those from outside the data root go under `data/`. Weights go to the top,
    where model loaders look for them. Documents keep their way from the card, so that links between them hold.
    """
    taken = {name.casefold() for name in (CARD, RECORD, LOADER_SETTINGS)}
    outside = [path for path in files if weights or is_url(path) or path.startswith(("../", "/"))]
    moved = _below_common_folder(outside, "" if weights else "data")
    staying = {path: _plain(path) for path in files if path not in moved}
    found = _free(staying, taken) | _free(moved, taken)
    beside_card = posixpath.join(posixpath.dirname(documents[0]), "") if documents else ""
    others = _free({path: _plain(path.removeprefix(beside_card)) for path in documents[1:]}, taken)
    return {path: found[path] for path in files}, dict.fromkeys(documents[:1], CARD) | others


def _plain(path: str) -> str:
    """A path that leads nowhere else, and has no part that git or the Hub keeps for itself."""
    parts = [part for part in re.split(r"[/\\]", path) if part not in ("", ".", "..")] or ["_"]
    return "/".join(re.sub(r"(?i)^\.(?=git|cache$)", "_", part) for part in parts)


def _below_common_folder(paths: Sequence[str], folder: str) -> dict[str, str]:
    names = {path: _plain(re.sub("[:#]", "-", path.partition("://")[2]) if is_url(path) else path) for path in paths}
    common = posixpath.commonpath([posixpath.dirname(name) for name in names.values()] or [""])
    return {path: posixpath.join(folder, name.removeprefix(f"{common}/")) for path, name in names.items()}


def _free(wanted: Mapping[str, str], taken: set[str]) -> dict[str, str]:
    """Whatever finds its place taken, in any letter case, goes under `other/`."""
    found = {}
    for path, place in wanted.items():
        while place.casefold() in taken:
            place = f"other/{place}"
        taken.add(place.casefold())
        found[path] = place
    return found
