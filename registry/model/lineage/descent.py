"""What a stamp shows of how a version came from its parents."""

from collections.abc import Callable, Iterable

from registry.model.entity import Ref
from registry.model.lineage.graph import reachable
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


def supplying_links(subject: Subject) -> list[Ref]:
    """The corpora and runs that it was made from, less the parents of which a build kept no row."""
    emptied = subject.build.emptied if subject.build else ()
    return [ref for ref in subject.links if ref.kind != "source" and ref.name not in emptied]


def since_a_release(subject: Subject, resolve: Callable[[Ref], Subject]) -> list[Subject]:
    """The subject, and then those that supply it and that no release has answered for.

    What is in doubt about one of them is still in doubt about the subject.
    """

    def unreleased(ref: Ref) -> list[Ref]:
        return [one for one in supplying_links(resolve(ref)) if resolve(one).status != "released"]

    return list(map(resolve, reachable([subject.ref], unreleased)))


def texts_behind(corpora: Iterable[Subject], resolve: Callable[[Ref], Subject]) -> list[Subject]:
    """The versions with fields that token shards, or other files with none, were made from."""

    def made_from(ref: Ref) -> list[Ref]:
        one = resolve(ref)
        claimed = any(claim.tokenized_from for claim in one.corpus.claims)
        return supplying_links(one) if claimed or (one.manifest and one.manifest.census is None) else []

    found = map(resolve, reachable((ref for one in corpora for ref in made_from(one.ref)), made_from))
    return [one for one in found if one.manifest and one.manifest.census]
