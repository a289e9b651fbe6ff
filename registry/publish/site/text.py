"""Users' text as it may appear on a page, in a link or in a file name. Escaping is the templates' job."""

import re
from functools import lru_cache
from hashlib import sha256

from registry.model.entity import Ref
from registry.text.escape import terminal
from registry.text.secrets import published, published_prose

INDEX = "index.html"
PAGE = re.compile(r"index\.html|(?:corpus|run|source)-[a-z0-9._-]*\.html")
LONGEST_STEM = 60


@lru_cache(maxsize=4096)
def public(text: str) -> str:
    """The text with no local path, no credential, and no character that hides or reorders others."""
    return terminal(published(text))


def prose(text: str) -> str:
    """As `public`, for sentences: a path that opens one does not take the rest of it along."""
    return terminal(published_prose(text))


def is_web(url: str | None) -> bool:
    return bool(url and re.fullmatch(r"https?://[^\s/\\]\S*", url, re.IGNORECASE))


def page_of(ref: Ref) -> str:
    """A page's file name. A name that is not plain gets its hash after `--`, so that no two pages collide."""
    stem = re.sub(r"[^a-z0-9._]+", "-", ref.name.lower())[:LONGEST_STEM]
    if stem != ref.name:
        stem += f"--{sha256(ref.name.encode(errors='surrogatepass')).hexdigest()[:16]}"
    return f"{ref.kind}-{stem}.html"
