"""From the sources' licences and terms to the sentences that a card owes them."""

from collections.abc import Iterator, Mapping

from registry.model.configs import License, Source
from registry.model.entity import Ref
from registry.model.licenses.judge import Judgement, judge, judge_outputs, lookup
from registry.model.lineage.graph import Entities
from registry.model.subject import Holding, Obligation, Subject
from registry.model.words import sentence

Licenses = Mapping[str, License]


def used(subject: Subject) -> dict[str, Holding]:
    """The sources and base models that the release is made of."""
    return {name: Holding(base) for name, base in subject.bases.items()} | subject.sources


def named_terms(source: Source, licenses: Licenses) -> list[str]:
    """The source's terms that are licence ids. The others are sentences."""
    return [term for term in source.terms if lookup(term, licenses) or " " not in term]


def judge_use(holding: Holding, release: str | None, licenses: Licenses) -> list[Judgement]:
    """One judgement for the licence, or the owner's permission where that serves better, and one for each term."""
    source, changed = holding.source, bool(holding.changes)
    offers = [*([source.permission.license] if source.permission else []), source.license]
    judged = [judge(offer, release, licenses, changed=changed) for offer in offers]
    best = min(judged, key=lambda one: ("pass", "unknown", "fail").index(one.status))
    terms = [judge(term, release, licenses, changed=changed) for term in named_terms(source, licenses)]
    return terms if source.own else [best, *terms]


def judge_generator(model: Source, licenses: Licenses) -> list[Judgement]:
    own = [] if model.own else [model.license]
    return [judge_outputs(terms, licenses) for terms in (*own, *named_terms(model, licenses))]


def duties(subject: Subject, catalog: Entities, licenses: Licenses) -> dict[str, Obligation]:
    release = subject.releasable.publish.license if subject.kind != "source" else None
    owed = {name: list(_generator_duties(model, licenses)) for name, model in subject.generators.items()}
    for name, holding in used(subject).items():
        owed[name] = [*_use_duties(name, holding, release, licenses), *owed.get(name, ())]
    found: dict[str, Obligation] = {}
    for name, sentences in owed.items():
        entity = catalog.entity(Ref("source", name))
        seen: dict[str, int] = {}
        for duty, text in dict.fromkeys(sentences):
            seen[duty] = seen.get(duty, 0) + 1
            id = f"{duty}{seen[duty] if seen[duty] > 1 else ''}-{name}"
            found[id] = Obligation(str(entity.ref), entity.at(duty), sentence(text), section="credits")
    return found


def _use_duties(name: str, holding: Holding, release: str | None, licenses: Licenses) -> Iterator[tuple[str, str]]:
    source, title = holding.source, holding.source.title or name
    chosen = [one for judgement in judge_use(holding, release, licenses) for one in judgement.chosen]
    # Credit is owed unless the licence is known to waive it.
    if not source.own and (not chosen or any(terms.credit for _, terms in chosen)):
        creator, url = f" by {source.creator}" if source.creator else "", f" ({source.url})" if source.url else ""
        yield "credit", f"This release uses {title}{creator}{url}"
    if source.notice:
        yield "notice", source.notice
    for id, terms in chosen:
        if terms.link:
            yield "license", f"{title} is used under {terms.name or id}{f' ({terms.url})' if terms.url else ''}"
        yield from (("terms", statement) for statement in terms.statements)
    yield from (("changes", f"Changes to {title}: {notice}") for notice in holding.changes)
    if not holding.changes and any(terms.changes for _, terms in chosen):
        yield "changes", f"Material from {title} may have been selected, reformatted or changed"
    if source.permission:
        yield "permission", source.permission.statement
    yield from _term_sentences(source, licenses)


def _generator_duties(model: Source, licenses: Licenses) -> Iterator[tuple[str, str]]:
    for judgement in judge_generator(model, licenses):
        yield from (("terms", statement) for _, terms in judgement.chosen for statement in terms.statements)
    yield from _term_sentences(model, licenses)


def _term_sentences(source: Source, licenses: Licenses) -> Iterator[tuple[str, str]]:
    yield from (("terms", term) for term in source.terms if term not in named_terms(source, licenses))
