"""From the sources' licences and terms to the sentences that a card must carry for them."""

from collections.abc import Callable, Iterator
from functools import partial

from registry.model.configs import License, Source
from registry.model.entity import Ref
from registry.model.licenses.judge import CustomLicenses, Judgement, best_of, judge, judge_outputs, lookup
from registry.model.licenses.names import (
    forbids_commercial_use,
    forbids_training_or_sharing,
    possible_names,
    reads_as_name,
)
from registry.model.lineage.graph import Entities
from registry.model.subject import Holding, Obligation, Subject
from registry.model.words import sentence


def ingredients(subject: Subject) -> dict[str, Holding]:
    """The sources and base models that the release is made of."""
    return {name: Holding(base) for name, base in subject.bases.items()} | subject.sources


def named_terms(source: Source, licenses: CustomLicenses) -> list[str]:
    """The source's terms that are the id or the name of a licence, known or not. The others are sentences."""
    return [term for term in source.terms if " " not in term or lookup(term, licenses) or reads_as_name(term)]


def vendors_terms(license: str | None) -> str | None:
    """The id of a vendor's terms for its model. Anyone may choose a RAIL licence."""
    id, terms = (lookup(license, {}) if license else None) or ("", License())
    return id if terms.outputs and "rail" not in id.lower() else None


def is_free_to_license(source: Source) -> bool:
    """Own work is, unless it is under a vendor's terms: then it was made from that vendor's model."""
    return source.own and not vendors_terms(source.license)


def judge_use(holding: Holding, release: str | None, licenses: CustomLicenses) -> list[Judgement]:
    """One judgement for the licence, or the owner's permission where that serves better, and one for each term."""
    source = holding.source
    allows = partial(judge, release_license=release, extra=licenses, changed=bool(holding.changes))
    permitted = [allows(source.permission.license)] if source.permission else []
    licensed = [] if is_free_to_license(source) else [best_of([*permitted, allows(source.license)])]
    return [*licensed, *_judge_terms(source, release, licenses, allows)]


def judge_generator(model: Source, release: str | None, licenses: CustomLicenses) -> list[Judgement]:
    """The same for a model that wrote rows. Its owner's permission names a licence for what it wrote."""
    allows = partial(judge_outputs, extra=licenses)
    permitted = [judge(model.permission.license, release, licenses, changed=False)] if model.permission else []
    licensed = [] if is_free_to_license(model) else [best_of([allows(model.license), *permitted])]
    return [*licensed, *_judge_terms(model, release, licenses, allows)]


def _judge_terms(
    source: Source, release: str | None, licenses: CustomLicenses, allows: Callable[[str], Judgement]
) -> Iterator[Judgement]:
    """A sentence may as well deny that a licence binds, so one that mentions a conflicting licence is only a doubt."""
    yield from map(allows, named_terms(source, licenses))
    for key, text in [*_term_sentences(source, licenses), ("notice", source.notice or "")]:
        if forbids_commercial_use(text) and _allows_commercial_use(release, licenses):
            doubt = f"a sentence in its `{key}` seems to forbid commercial use, which {release} allows"
            yield Judgement("unknown", doubt)
    for _, text in _term_sentences(source, licenses):
        if forbids_training_or_sharing(text):
            yield Judgement("unknown", "a sentence in its `terms` seems to forbid training models, or passing it on")
        for id in dict.fromkeys(known[0] for name in possible_names(text) if (known := lookup(name, licenses))):
            if (found := allows(id)).status != "pass":
                yield Judgement("unknown", f"a sentence in its `terms` mentions {id}, and {found.reason}")


def _allows_commercial_use(release: str | None, licenses: CustomLicenses) -> bool:
    """Under `A OR B`, either may."""
    only_that = {**licenses, "non-commercial-terms": License(non_commercial=True)}
    return judge("non-commercial-terms", release, only_that, changed=False).status == "fail"


def duties(subject: Subject, catalog: Entities, licenses: CustomLicenses) -> dict[str, Obligation]:
    """The sentences that the subject's card must carry for its sources and models, by id."""
    release = subject.releasable.publish.license if subject.kind != "source" else None
    required = {name: list(_generator_duties(model, release, licenses)) for name, model in subject.generators.items()}
    for name, holding in ingredients(subject).items():
        required[name] = [*_use_duties(name, holding, release, licenses), *required.get(name, ())]
    found: dict[str, Obligation] = {}
    for name, sentences in required.items():
        entity = catalog.entity(Ref("source", name))
        seen: dict[str, int] = {}
        for duty, text in dict.fromkeys(sentences):
            seen[duty] = seen.get(duty, 0) + 1
            id = f"{duty}{seen[duty] if seen[duty] > 1 else ''}-{name}"
            found[id] = Obligation(str(entity.ref), entity.at(duty), sentence(text), section="credits")
    return found


def _use_duties(
    name: str, holding: Holding, release: str | None, licenses: CustomLicenses
) -> Iterator[tuple[str, str]]:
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


def _generator_duties(model: Source, release: str | None, licenses: CustomLicenses) -> Iterator[tuple[str, str]]:
    for judgement in judge_generator(model, release, licenses):
        yield from (("terms", statement) for _, terms in judgement.chosen for statement in terms.statements)
    if model.permission:
        yield "permission", model.permission.statement
    yield from _term_sentences(model, licenses)


def _term_sentences(source: Source, licenses: CustomLicenses) -> Iterator[tuple[str, str]]:
    yield from (("terms", term) for term in source.terms if term not in named_terms(source, licenses))
