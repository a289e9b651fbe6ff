"""Which consumers a verb will need of each corpus, so that one pass serves them all."""

from typing import Any

from attrs import evolve

from registry.analysis.census import census_consumers
from registry.analysis.field_counts import CountFields
from registry.analysis.matching import index_consumers
from registry.checks.license_columns import license_fields
from registry.checks.splits import split_like_fields
from registry.context.claims import ClaimProver, other_side
from registry.context.command import Context
from registry.model.configs import Claim
from registry.model.errors import RegistryError
from registry.model.subject import Subject
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet


def for_census(context: Context, corpus: Subject) -> list[Consumer[Any]]:
    return census_consumers(corpus.layout, context.files.token_counter(corpus))


def for_licenses(corpus: Subject) -> list[Consumer[Any]]:
    return list(map(CountFields.values_of, license_fields(corpus)))


def for_splits(corpus: Subject) -> list[Consumer[Any]]:
    return list(map(CountFields.values_of, split_like_fields(corpus)))


def for_mix(context: Context, corpus: Subject) -> list[Consumer[Any]]:
    """What comparing its splits with those of other corpora needs."""
    from registry.analysis.split_overlap import overlap_consumers

    return overlap_consumers(context.files.rows_now(corpus), always=True)


def for_relations(context: Context, subject: Subject, corpus: Subject) -> list[Consumer[Any]]:
    """What comparing `subject` with its parents, and proving its claims, needs of `corpus`."""
    if subject.kind != "corpus":
        return []
    own = corpus.ref == subject.ref
    claims = [claim for claim in subject.corpus.claims if own or claim.other == corpus.name]
    consumers = [consumer for claim in claims for consumer in _for_claim(context, subject, claim, own)]
    # Where only one side names an id field, it serves both.
    others = map(context.resolver.bare, subject.links) if own else [subject] if corpus.ref in subject.links else []
    for other in () if any(claim.tokenized_from for claim in claims) else others:
        consumers += index_consumers(evolve(corpus.layout, id=corpus.layout.id or other.layout.id))
    return consumers


def _for_claim(context: Context, subject: Subject, claim: Claim, own: bool) -> list[Consumer[Any]]:
    """What is wrong with a claim, or lacking for it, is for its proof to report."""

    def unverified(corpus: Subject) -> FileSet:
        return FileSet(context.files.present(corpus), corpus.layout, context.workers)

    try:
        files = unverified(subject), unverified(other_side(context, claim))
        return ClaimProver(context, subject, claim, files).consumers(0 if own else 1)
    except RegistryError:
        return []
