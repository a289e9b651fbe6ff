"""Selectors and claims in words. They are given in their `plain` form, so no withheld value can be among them."""

import json
from typing import Any

from registry.model.configs import Claim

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


def claim_in_words(claim: dict[str, Any]) -> str:
    relation = next(key for key in Claim.RELATIONS if key in claim)
    where = "".join(f" where {field} is {value}" for field, value in sorted(claim.get("where", {}).items()))
    sides = "".join(f" ({key} {selectors_in_words(claim[key])})" for key in ("here", "there") if key in claim)
    return f"{relation} {claim[relation]}{where}{sides}"
