"""Every row is a conversation of exactly the configured turns, and no conversation appears twice.

params:
  answer_form: {field: messages, roles: [user, assistant]}
"""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from attrs import field, frozen
from attrs.validators import min_len

from registry.checks.evidence import Evidence
from registry.checks.validators import configured
from registry.model.findings import Finding
from registry.model.subject import Subject
from registry.model.words import count

KINDS = ("corpus",)
SHOWN = 5


@frozen
class Form:
    roles: tuple[str, ...] = field(validator=min_len(1))
    field: str


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    form = configured(subject, "answer_form", Form)
    malformed, repeated = [], []
    first: dict[bytes, str] = {}
    rows = 0
    for row in evidence.rows(subject):
        rows += 1
        place, turns = f"{row.path}:{row.line}", _turns(row.get(form.field))
        if tuple(role for role, _ in turns) != form.roles:
            malformed.append(place)
        elif (key := hashlib.sha256(json.dumps(turns).encode()).digest()) in first:
            repeated.append(f"{place} repeats {first[key]}")
        else:
            first[key] = place
    if not rows:
        yield Finding("fail", "there is no row to examine", "turns")
        return
    wanted, examined = f"the turns {', '.join(form.roles)}, each with text", count(rows, "row")
    if malformed:
        message = f"`{form.field}` is not {wanted}, in {count(len(malformed), 'row')}"
        yield Finding("fail", message, "turns", examined, details=tuple(malformed[:SHOWN]))
    else:
        yield Finding("pass", f"every row has {wanted}", "turns", examined)
    examined = count(rows - len(malformed), "conversation")
    if repeated:
        message = f"an earlier conversation is repeated in {count(len(repeated), 'row')}"
        yield Finding("fail", message, "duplicates", examined, details=tuple(repeated[:SHOWN]))
    elif first:
        yield Finding("pass", "no conversation appears twice", "duplicates", examined)


def _turns(value: Any) -> list[tuple[Any, str]]:
    """Each turn's role and text. Nothing, unless every turn has text."""
    if not isinstance(value, list) or not all(isinstance(turn, dict) for turn in value):
        return []
    turns = [(turn.get("role"), turn.get("content")) for turn in value]
    return turns if all(isinstance(text, str) and text.strip() for _, text in turns) else []
