"""Lists and objects within a string: as JSON, or in Python's or numpy's spelling, as pandas writes them into CSV."""

import codecs
import gc
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from registry.model import limits

_JSON_STRING = re.compile(r'\s*(\{\s*"|\[\s*["\[{]|")')
_IN_PYTHON = re.compile(r"""(\[|(?<=\[)array\(\[)*(\{'|(?<=\[)['"])""")
_STRING = r"""'(?:[^'\\\n]|\\[\\'nrtxuU])*'|"(?:[^"\\\n]|\\[\\nrtxuU])*\""""
# numpy puts no comma between the items of an array.
_PART = re.compile(
    rf"""(?:(?P<string>{_STRING})|(?P<closing>[}}\]])|(?:,\s*dtype=[^)]*)?\))"""
    r"""(?P<before_item>\s+(?=['"{\[]|array\())?"""
    r"|(?P<word>None|True|False|nan)|array\("
)
_WORDS = {"None": "null", "True": "true", "False": "false", "nan": "NaN"}


def embedded_json(text: str) -> Any:
    """The value that a string holds as JSON, or None if it is not wholly an object, an array or a quoted string.

    Python's spelling of an object, or of lists of objects or strings, counts too.
    """
    if text[-1:] not in '}]"\n ':
        return None
    for start, as_json in ((_JSON_STRING, str), (_IN_PYTHON, _as_json)):
        if start.match(text):
            with suppress(ValueError, RecursionError):
                value = json.loads(as_json(text), strict=False)
                return None if is_too_deep([value]) else value
    return None


def is_too_deep(values: Sequence[Any]) -> bool:
    for _ in range(limits.ROW_DEPTH):
        # The collector lists the items of many lists and dicts at once, far faster than a loop can.
        if not (values := gc.get_referents(*values)):
            return False
    return any(type(value) in (dict, list) for value in values)


def _as_json(text: str) -> str:
    """Any other text comes out as something that is not JSON either, or raises `ValueError`."""
    return _PART.sub(_in_json, text)


def _in_json(part: re.Match[str]) -> str:
    if string := part["string"]:
        written = json.dumps(codecs.decode(string[1:-1].encode("latin-1", "backslashreplace"), "unicode_escape"))
    else:
        written = part["closing"] or _WORDS.get(part["word"], "")
    return f"{written}," if part["before_item"] else written
