"""Which consumers a verb will need of each corpus, so that one pass serves them all."""

from typing import Any

from attrs import evolve

from registry.analysis.census import census_consumers
from registry.analysis.claims import claim_consumers
from registry.analysis.matching import index_consumers
from registry.context.command import Context
from registry.model.subject import Subject
from registry.rows.consumer import Consumer


def for_census(context: Context, corpus: Subject) -> list[Consumer[Any]]:
    return census_consumers(corpus.layout, context.files.token_counter(corpus))


def for_relations(context: Context, subject: Subject, corpus: Subject) -> list[Consumer[Any]]:
    """What comparing `subject` with its parents, and proving its claims, needs of `corpus`."""
    if subject.kind != "corpus":
        return []
    own = corpus.ref == subject.ref
    claims = [claim for claim in subject.corpus.claims if own or claim.other == corpus.name]
    consumers = [consumer for claim in claims for consumer in claim_consumers(claim)]
    # Where only one side names an id field, it serves both.
    others = map(context.resolver.bare, subject.links) if own else [subject] if corpus.ref in subject.links else []
    for other in others:
        consumers += index_consumers(evolve(corpus.layout, id=corpus.layout.id or other.layout.id))
    return consumers
