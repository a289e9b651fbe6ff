"""Which facets may be recorded and published. A facet on the wrong field would copy ids or rows' text."""

from collections.abc import Mapping

from registry.model.configs import Layout
from registry.model.records.measures import Census

LONGEST_LABEL = 60


def publishable_facets(census: Census, *layouts: Layout) -> dict[str, dict[str, int]]:
    """The census's facets, without those on a field that any of the layouts names as the id or as text.

    Where no layout names its text, any field may be it, so a facet is kept only if its values read as labels.
    """
    text = [field for layout in layouts for field in layout.text]
    withheld = [*text, *(layout.id for layout in layouts if layout.id)]
    return {
        name: counts
        for name, counts in census.facets.items()
        if not any(_one_holds_the_other(name, field) for field in withheld)
        and (text or _are_labels(counts, census.rows))
    }


def _are_labels(counts: Mapping[str, int], rows: int) -> bool:
    """Labels are short, and most rows share theirs with another. One row shows no sharing, so its label is one word."""
    filled = {value: number for value, number in counts.items() if value}
    if any(len(value) > LONGEST_LABEL for value in filled):
        return False
    if rows == 1:
        return all(value.isascii() and len(value.split()) == 1 for value in filled)
    shared = sum(number for number in filled.values() if number > 1)
    return not filled or 2 * shared > rows - counts.get("", 0)


def _one_holds_the_other(one: str, other: str) -> bool:
    """Whether two dotted names are one field, or one lies within the other, as `meta.id` does in `meta`."""
    return all(a == b for a, b in zip(one.split("."), other.split("."), strict=False))
