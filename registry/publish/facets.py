"""The values of a corpus's facets, as a card and the site show them."""

from registry.model.subject import Subject

MOST_VALUES = 10
Facets = dict[str, list[tuple[str, int]]]


def commonest(corpus: Subject) -> Facets:
    """Each facet's commonest values, with the number of rows that have each."""
    census = corpus.manifest.census if corpus.manifest else None
    return {
        name: sorted(values.items(), key=lambda one: (-one[1], one[0]))[:MOST_VALUES]
        for name, values in sorted(census.facets.items() if census else ())
        if values
    }
