"""What a stamp shows of how a version came from its parents."""

from collections.abc import Iterable

from registry.model.records.builds import converts
from registry.model.subject import Subject, recorded_change


def adds_no_rows(child: Subject, parents: Iterable[Subject]) -> bool:
    """Whether it holds nothing but what its parents hold. An edit may bring back what a parent took out."""
    if child.kind == "run" or child.build:
        return True
    return any(
        ((change := recorded_change(child.manifest, parent)) and not (change.added or change.edited))
        or any(claim.tokenized_from == parent.name for claim in child.corpus.claims)
        for parent in parents
    )


def keeps_texts(child: Subject, parents: Iterable[Subject]) -> bool:
    """Whether the rows that it has from its parents read as they did. Without ids, an edit removes and adds a row."""
    if child.build:
        return not converts(child.build.steps)
    changes = [recorded_change(child.manifest, parent) for parent in parents]
    return all(one and not (one.edited or (one.removed and one.added)) for one in changes)
