"""A Markdown table whose cells stay text."""

from collections.abc import Iterable, Sequence

from registry.model.words import figure
from registry.text.escape import markdown


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns that hold nothing are left out."""
    cells = [["" if cell is None else markdown(figure(cell)) for cell in row] for row in rows]
    used = [index for index in range(len(header)) if any(row[index] for row in cells)]
    lines = [[markdown(title) for title in header], ["---"] * len(header), *cells]
    return "\n".join(f"| {' | '.join(line[index] for index in used)} |" for line in lines) if cells else ""
