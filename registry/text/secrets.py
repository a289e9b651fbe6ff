"""Which names and which pieces of text are credentials, or local paths."""

import re
from typing import Any

from registry.model.lineage.differences import SECRET
from registry.model.sensitive.detector import without_credentials

LOCAL_PATH = "[local path]"
_ALWAYS = re.compile(
    r"""(?:^|_)(?:
        \w*pass(?:word|wd|phrase)s? | pwd?$ | secrets? | credentials? | creds
      | authorization | auth$ | cookies? | webhook | dsn | connection_string | pat$
      | (?:api|access|auth|private|secret|session|refresh|bearer|signing|ssh|license|account|sas|hf|hub|wandb|openai)
        _?(?:keys?|tokens?)
    )(?:_|$)""",
    re.VERBOSE,
)
# What a tokenizer's or a model's `*_token` settings are called, and what their values look like.
_VOCABULARY = re.compile(r"(?:^|_)(?:[be]o[stdm]|pad|padding|unk|sep|cls|mask|special|stop|start|end|fim|image|per)_")
_MARKER = re.compile(r"\s*(?:<.*>|\[.*\])?\s*")
_OPAQUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=-]{16,}")
# A config or a page loses nothing by a mask too many, so these are wider than the shapes that stop a release.
_SUSPECTS = re.compile(
    r"""(?<![\w-])(?:
        (?:hf|gh[pousr])_[A-Za-z0-9]{20,} | (?:sk-|glpat-|github_pat_|xox[a-z]-|AIza)(?=[\w-]*[A-Z\d])[\w-]{20,}
      | (?:AKIA|ASIA)[A-Z0-9]{16} | eyJ[\w-]{8,}\.[\w-]+\.[\w-]* | Bearer\ \S{8,} | https://hooks\.slack\.com/\S+
      | -----BEGIN\ [A-Z ]*PRIVATE\ KEY-----[\s\S]*
    )""",
    re.VERBOSE,
)
# `NAME=value`, `"name": value`, `--name value`, and the default in `${oc.env:NAME,value}`.
_NAMED = re.compile(
    r"""(?<![\w-])(?:(--[\w-]+)\ +|(?<=env:)(\w+)\s*,\s*|([\w-]+)["']?\s*(?:=|:(?=[\s"']))\s*)
        (?=("[^"]*"|'[^']*'|(?:Basic\ |Token\ )?(?:\$\{[^}]*\}|[^\s}])+))""",
    re.VERBOSE,
)
_SUBREDDIT = r"/r/\w+/?(?![\w/-]|\.\w)"
_START = rf"""(?: (?i:file):/ | ~(?:[a-z][\w.-]*)?/ | [A-Za-z]:[\\/] | \\\\\w | (?!{_SUBREDDIT}) /+[^\s/<>"']+/ )"""
_OPENS_WITH_PATH = re.compile(rf"\A {_START} .*", re.VERBOSE)
# A path may hold spaces, so one that opens a quotation runs to the end of it.
_LOCAL = re.compile(
    rf"""
      (?P<url> (?!(?i:file):) \b[A-Za-z][\w+.-]{{1,30}}:// ) (?:[^\s/]*@)? (?P<rest> [^\s"'<>]* )
    | (?<=") {_START} [^"]* | (?<=') {_START} [^']* | (?<=`) {_START} [^`]*
    | (?<![\w/.<*\])}}+\#-]) {_START} (?: [^\s"'<>)] | [ ](?=[^\s/\\]+[/\\][^/]) )*
    """,
    re.VERBOSE,
)


def is_secret(name: str, value: Any) -> bool:
    """`max_tokens`, `tokenizer`, `eos_token` and `text_key` are settings, and so is a switch like `use_auth_token`."""
    if value is None or isinstance(value, bool):
        return False
    words = re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).lower().strip("_")
    if _ALWAYS.search(words):
        return True
    if not isinstance(value, str):
        return False
    if words.rpartition("_")[2] == "pass":
        return True
    if words.endswith("token"):
        return not (_VOCABULARY.search(words) or _MARKER.fullmatch(value))
    return words.endswith("key") and bool(_OPAQUE.fullmatch(value))


def _without_shapes(text: str) -> str:
    return without_credentials(_SUSPECTS.sub(SECRET, text), SECRET)


def masked(text: str) -> str:
    """The text without the credentials that their shape, or the name before them, gives away."""
    text, pieces, end = _without_shapes(text), [], 0
    for found in _NAMED.finditer(text):
        if found.start() >= end and is_secret(found[1] or found[2] or found[3], found[4].strip("\"'")):
            pieces += [text[end : found.start(4)], SECRET]
            end = found.end(4)
    return "".join([*pieces, text[end:]])


def published(text: str) -> str:
    """Any text, for strangers. One that opens with a path may be all path, spaces included, and is hidden whole."""
    return published_prose(_OPENS_WITH_PATH.sub(LOCAL_PATH, text))


def published_prose(text: str) -> str:
    """Prose for strangers. Outside a URL only its shape marks a credential, since "Passwords: none" is a statement."""
    return _LOCAL.sub(
        lambda found: found["url"] + masked(found["rest"]) if found["url"] else LOCAL_PATH,
        _without_shapes(text),
    )
