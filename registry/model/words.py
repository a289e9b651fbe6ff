"""Figures and lists as messages print them."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from registry.model.records.measures import COUNTS, RowCounts


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def share(part: int, whole: int) -> str:
    """It is never rounded to nothing."""
    return "<0.1%" if 0 < part < whole / 1000 else f"{part / max(whole, 1):.1%}"


def compared_fields(text_fields: Iterable[str]) -> str:
    """What a row's training text is made of, from `rows.text`."""
    return some(text_fields) or "all fields but bookkeeping ones"


def short(sha256: str | None) -> str:
    return f"{sha256[:8]}…" if sha256 else "none"


def figure(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value)


def some(names: Iterable[object], most: int = 5) -> str:
    listed = [str(name) for name in names]
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")


def sentence(text: str) -> str:
    text = " ".join(text.split())
    return text if text.endswith((".", "!", "?", "。")) else f"{text}."


def change_in_words(change: object) -> str:
    """Of a declared or a measured change."""
    counts = {key: getattr(change, key) for key in COUNTS[1:]}
    parts = [f"{number:,} {key}" for key, number in counts.items() if number]
    if getattr(change, "order", None) == "changed":
        parts.append("reordered")
    if None in counts.values():
        return ", ".join([*parts, "the rest unstated"]) if parts else "change unstated"
    return ", ".join(parts) or "the same rows"


def change_basis(change: object) -> str:
    return "measured" if isinstance(change, RowCounts) else "declared"


def size_category(rows: int) -> str:
    """The Hugging Face Hub's band for a number of rows."""
    bounds = ["1K", "10K", "100K", "1M", "10M", "100M", "1B", "10B", "100B", "1T"]
    band = len(str(rows)) - 3
    return "n<1K" if band < 1 else "n>1T" if band >= len(bounds) else f"{bounds[band - 1]}<n<{bounds[band]}"


def size_in_words(size: object) -> str:
    figures = {unit: getattr(size, f"{unit}s", None) for unit in ("row", "token", "byte", "file")}
    return ", ".join(count(number, unit) for unit, number in figures.items() if isinstance(number, int))


def weight_in_words(weight: float | None, unit: str | None, share: float | None) -> str:
    """A corpus's weight in a run."""
    if weight is None:
        return "by size"
    amount = f"{weight:,.10g}" + {"rows": " rows", "fraction": " of it"}.get(unit or "", "")
    return amount if share is None else f"{amount} ({share:.2%})"


def clipped(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def shared_length(sequences: Sequence[Sequence[object]]) -> int:
    """How many items all these texts or lists have in common at their start."""
    columns = zip(*sequences, strict=False)
    return sum(1 for _ in takewhile(lambda column: column.count(column[0]) == len(column), columns))
