"""Selectors, steps and claims in words. They come in their `plain` form, which has no withheld value."""

import json
from collections.abc import Sequence
from typing import Any

from registry.model.configs import Claim
from registry.model.records.builds import StepCount

_DIGEST_SHOWN = len("sha256:") + 8


def settings_in_words(value: Any) -> str:
    """Much as a config would write it."""
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_nested(item)}" for key, item in sorted(value.items()))
    return _nested(value)


def _nested(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{settings_in_words(value)}}}"
    if isinstance(value, list):
        return _nested(value[0]) if len(value) == 1 else f"[{', '.join(map(_nested, value))}]"
    if isinstance(value, str):
        return f"{value[:_DIGEST_SHOWN]}…" if value.startswith("sha256:") else value
    return json.dumps(value)


def selectors_in_words(selectors: list[dict[str, Any]]) -> str:
    return ", or ".join(map(settings_in_words, selectors))


def step_in_words(counted: StepCount) -> str:
    words = selectors_in_words if isinstance(counted.settings, list) else settings_in_words
    return f"{counted.step} {words(counted.settings)}".rstrip()


def funnel_table(steps: Sequence[StepCount]) -> tuple[tuple[str, ...], list[tuple[str | int | None, ...]]]:
    """Its header and its rows, for the terminal, the card and the site."""
    header = ("Step", "Rows in", "Rows out", "Tokens in", "Tokens out", "Why")
    rows = [
        (f"{number} {step_in_words(one)}", one.rows_in, one.rows_out, one.tokens_in, one.tokens_out, one.why)
        for number, one in enumerate(steps, 1)
    ]
    used = [at for at in range(len(header)) if any(row[at] is not None for row in rows)]
    return tuple(header[at] for at in used), [tuple(row[at] for at in used) for row in rows]


def claim_in_words(claim: dict[str, Any]) -> str:
    relation = next(key for key in Claim.RELATIONS if key in claim)
    where = "".join(f" where {field} is {value}" for field, value in sorted(claim.get("where", {}).items()))
    sides = "".join(f" ({key} {selectors_in_words(claim[key])})" for key in ("here", "there") if key in claim)
    return f"{relation} {claim[relation]}{where}{sides}"
