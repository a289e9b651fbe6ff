"""The values of a corpus's facets, as a card and the site show them."""

from collections.abc import Mapping

from registry.model.subject import Subject

MOST_VALUES = 10
LONGEST_LABEL = 60
Facets = dict[str, list[tuple[str, int]]]


def commonest(corpus: Subject) -> Facets:
    census = corpus.manifest.census if corpus.manifest else None
    return {
        name: sorted(values.items(), key=lambda one: (-one[1], one[0]))[:MOST_VALUES]
        for name, values in sorted(census.facets.items() if census else ())
    }


def without_rows(corpus: Subject) -> Facets:
    """A facet on the id or the text would show rows. Where the layout names no text, any field may be it."""
    if corpus.manifest is None or (census := corpus.manifest.census) is None:
        return {}
    stamped, now = corpus.manifest.layout, corpus.layout
    text = [*stamped.text, *now.text]
    withheld = [*text, *filter(None, [stamped.id, now.id])]
    return {
        name: values
        for name, values in commonest(corpus).items()
        if values
        and not any(_overlap(name, field) for field in withheld)
        and (text or _are_labels(census.facets[name], census.rows))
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


def _overlap(one: str, other: str) -> bool:
    """Whether either field lies within the other."""
    return all(a == b for a, b in zip(one.split("."), other.split("."), strict=False))
