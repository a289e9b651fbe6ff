"""Users' text as it may appear on a page, in a link or in a file name. Escaping is the templates' job."""

import re
from functools import lru_cache
from hashlib import sha256

from registry.model.entity import Ref
from registry.text.escape import terminal

HIDDEN = "[local path]"
INDEX = "index.html"
PAGE = re.compile(r"index\.html|(?:corpus|run)-[a-z0-9._-]*\.html")
LONGEST_STEM = 60

_START = r"""(?: (?i:file):/ | ~(?:[a-z][\w.-]*)?/ | [A-Za-z]:[\\/] | \\\\\w | /+[^\s/<>"']+/ )"""
# A path may hold spaces, so one that opens the text or a quotation runs to the end of it.
_LOCAL = re.compile(
    rf"""
      (?P<url> (?!(?i:file):) \b[A-Za-z][\w+.-]{{1,30}}:// ) (?:[^\s/]*@)? (?P<rest> [^\s"'<>]* )
    | ^ {_START} .*
    | (?<=") {_START} [^"]* | (?<=') {_START} [^']* | (?<=`) {_START} [^`]*
    | (?<![\w/.<*\])}}-]) {_START} (?: [^\s"'<>)] | [ ](?=[^\s/\\]+[/\\][^/]) )*
    """,
    re.VERBOSE,
)


@lru_cache(maxsize=4096)
def public(text: str) -> str:
    """With no absolute path, no user or password in a URL, and no character that hides or reorders others."""
    return terminal(_LOCAL.sub(lambda found: found["url"] + found["rest"] if found["url"] else HIDDEN, text))


def is_web(url: str | None) -> bool:
    return bool(url and re.fullmatch(r"https?://[^\s/\\]\S*", url, re.IGNORECASE))


def page_of(ref: Ref) -> str:
    """A plain name is kept. Any other gets its hash after `--`, which no plain name holds, so no two pages meet."""
    stem = re.sub(r"[^a-z0-9._]+", "-", ref.name.lower())[:LONGEST_STEM]
    if stem != ref.name:
        stem += f"--{sha256(ref.name.encode(errors='surrogatepass')).hexdigest()[:16]}"
    return f"{ref.kind}-{stem}.html"
