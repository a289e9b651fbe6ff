"""Stored records are msgspec's structs, which are many times quicker to define and to make than attrs' classes.

Every command defines dozens of them, and a large corpus has one for each file. `amended` is their `evolve`.
"""

from typing import TYPE_CHECKING

# They do the same, and mypy checks the field names only for the first.
if TYPE_CHECKING:
    from dataclasses import replace as amended
else:
    from msgspec.structs import replace as amended

__all__ = ["amended"]
