"""Which facets may be recorded and shown. A facet on the wrong field would copy ids, addresses or rows' text."""

import re
from collections.abc import Mapping

from registry.model.configs import Layout
from registry.model.records.manifest import Manifest
from registry.model.records.measures import Census
from registry.model.records.structs import amended
from registry.model.rows import ID_NAME
from registry.model.sensitive.detector import kinds_in

LONGEST_LABEL = 60
# An email address, a URL, an IP address, a telephone number or a UUID.
ADDRESS = re.compile(
    r"\w@[\w-]+\.[^\W\d]|://|\bwww\.|\w\.(com|org|net|edu|gov|io)/"
    r"|(?<![\w.])(\d{1,3}\.){3}\d{1,3}(?![\w.])|([0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}\b|\b[0-9a-f]{4}:[0-9a-f:]*:"
    r"|\+\d[\d ().-]{7,}\d|\b\d{3}\)?[ .-]\d{3}[ .-]\d{4}\b|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    re.IGNORECASE,
)


def why_withheld(name: str, *layouts: Layout) -> str | None:
    """Why a facet on this field is withheld, whatever its values are."""
    if any(_one_holds_the_other(name, field) for layout in layouts for field in layout.text):
        return "the field is under `rows.text`"
    ids = [layout.id for layout in layouts if layout.id]
    return "it holds ids" if ID_NAME.fullmatch(name) or any(_one_holds_the_other(name, id) for id in ids) else None


def publishable_facets(census: Census, *layouts: Layout) -> dict[str, dict[str, int]]:
    """The census's facets whose values read as labels, and whose field no layout names as the id or as text."""
    return {
        name: counts
        for name, counts in census.facets.items()
        if not why_withheld(name, *layouts) and _are_labels(counts, census.rows)
    }


def with_publishable_facets(manifest: Manifest, layout: Layout) -> Manifest:
    """A stored manifest may hold a facet that is withheld now: it is older than the rule, or than `layout`."""
    if manifest.census is None or not manifest.census.facets:
        return manifest
    facets = publishable_facets(manifest.census, manifest.layout, layout)
    return amended(manifest, census=amended(manifest.census, facets=facets))


def _are_labels(counts: Mapping[str, int], rows: int) -> bool:
    """Labels are short, and most rows share theirs with another. One row shows no sharing, so its label is one word."""
    filled = {value: number for value, number in counts.items() if value}
    if any(len(value) > LONGEST_LABEL or ADDRESS.search(value) for value in filled) or kinds_in([*filled]):
        return False
    if rows == 1:
        return all(value.isascii() and len(value.split()) == 1 for value in filled)
    shared = sum(number for number in filled.values() if number > 1)
    return not filled or 2 * shared > rows - counts.get("", 0)


def _one_holds_the_other(one: str, other: str) -> bool:
    """Whether two dotted names are one field, or one lies within the other, as `meta.id` does in `meta`."""
    return all(a == b for a, b in zip(one.split("."), other.split("."), strict=False))
