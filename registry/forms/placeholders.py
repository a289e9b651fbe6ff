"""Text that stands where content is still to be written."""

import re

_TO_DO = r"(?:to-?do|tb[acd]|fixme|wip|x{3,})"
_LATER = (
    r"(?:coming soon|work in progress|placeholder|more information needed|fill (?:this |me )?in(?: later)?"
    r"|(?:this section (?:is|will be) )?(?:(?:yet )?to be|will be) "
    r"(?:added|announced|completed|decided|determined|done|filled(?: in)?|written)(?: later| soon)?)"
)
# A template's own marks, which no finished text holds.
LEFT_OVER = re.compile(
    rf"[\[<]\s*(?:more information needed|needs more information|(?:{_TO_DO}|insert|placeholder|your)\b[^\]>]*)[\]>]"
    r"|lorem ipsum",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    rf"^\W*{_TO_DO}\b|\b{_TO_DO}(?:\s*:|\W*$)|(?:^|:)\W*{_LATER}\W*$|^\W*\{{\{{.*\}}\}}\W*$|^(?-i:TEXT)$|^[\W_]*$",
    re.IGNORECASE,
)


def is_placeholder(text: str) -> bool:
    return bool(LEFT_OVER.search(text) or _PLACEHOLDER.search(text))
