"""What a file holds outside its rows: a wrapper's other fields, the notes above a header, metadata, or a sidecar.

It is published with the rows, and no consumer is shown it.
"""

import json
from typing import Any

from msgspec import Struct

from registry.model.embedded import is_too_deep
from registry.model.sensitive.detector import SECRET_KINDS, kinds_in
from registry.rows.formats.json_shapes import holds_text


class Outside(Struct, array_like=True):
    """`secrets` are the kinds of credential in it. `has_text` is whether some of it could be trained on."""

    secrets: set[str] = set()
    has_text: bool = False

    def if_any(self) -> "Outside | None":
        return self if self.secrets or self.has_text else None

    def add_note(self, text: str) -> None:
        self.secrets |= kinds_in([text]).get(0, set()).intersection(SECRET_KINDS)

    def add_field(self, name: str, value: Any) -> None:
        too_deep = is_too_deep([value])
        self.has_text = self.has_text or too_deep or holds_text(value, name.rpartition(".")[2])
        if not too_deep:
            self.add_note(json.dumps(value, ensure_ascii=False))
