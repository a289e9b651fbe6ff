"""Lists and objects as pandas and `datasets` write them into CSV: in Python's spelling, or numpy's."""

import codecs
import json
import re

STARTS = ("[{'", "{'", "['")
_STRING = r"""'(?:[^'\\\n]|\\[\\'nrtxuU])*'|"(?:[^"\\\n]|\\[\\nrtxuU])*\""""
# numpy puts no comma between the items of an array.
_PART = re.compile(
    rf"""(?:(?P<string>{_STRING})|(?P<closing>[}}\]]))(?P<before_item>\s+(?=['"{{\[]))?"""
    r"|(?P<word>None|True|False|nan)|array\(|(?:,\s*dtype=[^)]*)?\)"
)
_WORDS = {"None": "null", "True": "true", "False": "false", "nan": "NaN"}


def as_json(text: str) -> str:
    """Any other text comes out as something that is not JSON either, or raises `ValueError`."""
    return _PART.sub(_in_json, text)


def _in_json(part: re.Match[str]) -> str:
    if string := part["string"]:
        written = json.dumps(codecs.decode(string[1:-1].encode("latin-1", "backslashreplace"), "unicode_escape"))
    else:
        written = part["closing"] or _WORDS.get(part["word"], "")
    return f"{written}," if part["before_item"] else written
