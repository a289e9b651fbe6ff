"""One readable audit, in Markdown: what was proved, what is only declared, and what must be disclosed."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from registry.forms import names
from registry.model.canonical import flat, plain
from registry.model.entity import Ref
from registry.model.lineage.composition import composition
from registry.model.lineage.exposure import training
from registry.model.lineage.graph import reachable
from registry.model.records.events import Release
from registry.model.records.manifest import Pinned
from registry.model.selector_words import claim_in_words
from registry.model.subject import Obligation, Subject
from registry.model.words import change_basis, change_in_words, count, figure, sentence, size_in_words, weight_in_words
from registry.publish.exports.dossier import Dossier
from registry.publish.reports.wording import headline, outcome
from registry.text.escape import markdown
from registry.text.secrets import published, published_prose
from registry.text.tables import table

MEASURED, DECLARED = "measured", "declared"
MOST_FILES = 100
_SOURCE_KEYS = {
    "title": "title",
    "creator": "creator",
    "license": "licence",
    "notice": "notice",
    "revision": "revision",
    "card_sha256": "sha256 of its card",
    "fields_sha256": "sha256 of its field names",
}
_CAPTURED = {"build": "during the build", "afterwards": "after the build"}


class Fact(NamedTuple):
    basis: str
    label: str
    value: object


def write(dossier: Dossier) -> str:
    subject, resolve = dossier.subject, dossier.data.resolve
    # A tokenizer's or a teacher's own training is part of the story too.
    made = [resolve(ref) for ref in reachable([subject.ref], lambda ref: (*resolve(ref).links, *resolve(ref).writers))]
    sources = [resolve(Ref("source", name)) for one in made for name in one.sources]
    facts = {one.ref: list(_facts(one, dossier)) for one in (*made, *sources)}

    def section(basis: str) -> list[str]:
        tables = {ref: _table(one for one in found if one.basis == basis) for ref, found in facts.items()}
        return [f"### {markdown(f'{ref.kind} {ref.name}')}\n\n{text}" for ref, text in tables.items() if text]

    parts = [
        f"# Receipt for {_text(names.title(subject))}",
        _text(f"The {subject.kind} {subject.name} is {subject.status}. This receipt is written from its records."),
        *(_text(sentence(f"It fails a takedown: {one}")) for one in dossier.taken_down()),
        "## What was proved",
        *(section(MEASURED) or ["Nothing: the registry has stamped none of this."]),
        *(_gate(dossier.release) if dossier.release else []),
        "## What is only declared",
        *(section(DECLARED) or ["Nothing is."]),
        "## What must be disclosed",
        *(list(_disclosures(subject)) or ["Nothing must be."]),
    ]
    return "\n\n".join(parts) + "\n"


def _text(prose: str) -> str:
    return markdown(published_prose(prose))


def _table(facts: Iterable[Fact]) -> str:
    """A file's name is given to the letter. It is relative to the data root already."""
    shown = (one for one in facts if one.value not in (None, ""))
    rows = [(one.label if one.label.startswith("file ") else published(one.label), one.value) for one in shown]
    return table(("Fact", "Value"), [(label, published(figure(value))) for label, value in rows])


def _facts(one: Subject, dossier: Dossier) -> Iterator[Fact]:
    yield Fact(DECLARED, "description", one.config.description and published_prose(one.config.description))
    if one.kind == "source":
        yield from _source(one, dossier)
    else:
        yield from _bytes(one, dossier)
        yield from _making(one, dossier)
        yield from _contents(one, dossier)
    yield Fact(DECLARED, "made with the help of", ", ".join(one.config.generated_by))
    for key, value in flat(dossier.params(one)):
        yield Fact(DECLARED, key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _bytes(one: Subject, dossier: Dossier) -> Iterator[Fact]:
    files = dossier.files(one)
    yield Fact(one.basis, "sha256" if dossier.lone_sha256(one) else "identity of all its files", one.sha256)
    yield Fact(one.basis, "size", size_in_words(one.size))
    yield from (Fact(one.basis, f"split {name}", size_in_words(size)) for name, size in one.splits.items())
    yield from (Fact(one.basis, f"file {file.path}", f"sha256 {file.sha256}") for file in files[:MOST_FILES])
    if len(files) > MOST_FILES:
        yield Fact(one.basis, count(len(files) - MOST_FILES, "more file"), "The sha256sums export lists them all.")
    yield Fact(DECLARED, "licence", one.releasable.publish.license)


def _making(one: Subject, dossier: Dossier) -> Iterator[Fact]:
    """A stamp measures the bytes of what a config names. That they were really used is the config's word."""
    for ref in one.links:
        if (link := one.link(ref)) and link.sha256:
            yield Fact(MEASURED, f"stamped on {ref.name}", link.sha256)
    if one.change:
        yield Fact(change_basis(one.change), f"change from {one.links[0].name}", change_in_words(one.change))
    if one.kind == "corpus":
        yield Fact(DECLARED, "made from", ", ".join(one.corpus.parent))
    else:
        for name, seen in training(one, map(dossier.data.resolve, one.links)).items():
            amounts = [
                seen.weight and f"weight {weight_in_words(seen.weight, seen.unit, seen.share)}",
                seen.epochs and f"{seen.epochs:.2f} epochs",
            ]
            yield Fact(DECLARED, "trained on", ", ".join(map(str, filter(None, [name, *amounts]))))
        run = one.run
        yield from (Fact(DECLARED, *fact) for fact in (("base", run.base), ("scheduled tokens", run.tokens)))
        yield Fact(DECLARED, "epochs", run.epochs)
        yield Fact(DECLARED, "training began", run.date)
    if one.manifest and (git := one.manifest.git).commit:
        yield Fact(MEASURED, "commit at the stamp", f"{git.commit}{', with uncommitted changes' if git.dirty else ''}")
    yield from (_pin(label, pin) for label, pin in dossier.pins(one))


def _pin(label: str, pin: Pinned) -> Fact:
    ids = {"sha256": pin.sha256, "commit": pin.commit, "git blob": pin.blob, "in": pin.repo}
    parts = [pin.path, *(f"{name} {id}" for name, id in ids.items() if id), *(["uncommitted"] if pin.dirty else [])]
    return Fact(pin.basis, label, ", ".join(map(published, parts)))


def _contents(one: Subject, dossier: Dossier) -> Iterator[Fact]:
    for part in composition(one) if one.kind == "corpus" else ():
        supply = one.sources[part.name].supply
        amounts = [size_in_words(part), part.share and f"{part.share:.2%}"]
        where = f" of {supply.split}" if supply.split and part.basis == DECLARED else ""
        amount = ", ".join(map(str, filter(None, amounts))) + where
        state = {"listed": "", "carried": f"carried from {part.via}", "unproven": f"not shown gone since {part.via}"}
        yield Fact(part.basis, f"source {part.name}", ", ".join(filter(None, [amount, state[part.state]])) or "listed")
        yield Fact(DECLARED, f"configured weight of {part.name}", supply.weight)
        yield Fact(DECLARED, f"changes to {part.name}", supply.changes)
    for name, tally in one.releasable.tallies.items():
        yield Fact(DECLARED, name, tally.total)
        yield from (Fact(DECLARED, f"{name}: {part}", number) for part, number in tally.parts.items())
    proofs = dossier.proofs(one)
    for claim in one.corpus.claims if one.kind == "corpus" else ():
        if proof := next((proof for proof in proofs if proof.is_of(claim)), None):
            verdict = "holds" if proof.result.holds else "does not hold"
            yield Fact(MEASURED, f"claim {claim_in_words(plain(claim))}", f"{verdict}: {proof.result.detail}")
        else:
            yield Fact(DECLARED, f"claim {claim_in_words(plain(claim))}", "not proved")


def _source(one: Subject, dossier: Dossier) -> Iterator[Fact]:
    source = one.source
    yield Fact(DECLARED, "address", names.url(one))
    yield from (Fact(DECLARED, label, getattr(source, key)) for key, label in _SOURCE_KEYS.items())
    yield Fact(DECLARED, "revision noted", _CAPTURED.get(source.captured or ""))
    yield Fact(DECLARED, "fields", ", ".join(source.fields))
    yield from (Fact(DECLARED, "terms", term) for term in source.terms)
    yield Fact(DECLARED, "permission", source.permission and source.permission.license)
    if stamp := dossier.data.stamp(one.name):
        seen = {"revision": stamp.revision, "licence": ", ".join(stamp.license), "card's sha256": stamp.card_sha256}
        yield from (Fact(MEASURED, f"{label} on the Hub on {stamp.date}", value) for label, value in seen.items())


def _gate(release: Release) -> list[str]:
    signers = ", ".join(dict.fromkeys(one.statement.name for one in release.signoffs))
    signers += (
        f", with {count(keys, 'signature')}" if (keys := sum(bool(one.signature) for one in release.signoffs)) else ""
    )
    opening = f"Revision {release.revision} was released on {release.time[:10]}, with the digest {release.digest}."
    signed = f" It was signed off by {signers}." if signers else ""
    legend = " A covered check could not look, and a limitation says so. A read one was settled by a person."
    rows = [(one.check, outcome(one), published(headline(one))) for one in release.findings]
    return [
        "### The checks of its release",
        _text(opening + signed + legend),
        table(("Check", "Result", "Finding"), rows),
    ]


def _disclosures(subject: Subject) -> Iterator[str]:
    def listed(heading: str, sentences: Iterable[tuple[str | None, str]]) -> Iterator[str]:
        unique = {text: origin for text, origin in sentences if text}
        if lines := [f"- {_text(sentence(text))} ({_text(origin)})" for text, origin in unique.items()]:
            yield "\n".join([f"### {heading}", "", *lines])

    def stated(found: Iterable[Obligation]) -> Iterator[tuple[str | None, str]]:
        return ((one.state, f"from {one.origin}") for one in found)

    every = subject.disclosures.values()
    yield from listed("What cannot be proven", stated(one for one in every if one.section == "limitations"))
    yield from listed("What the card must state", stated(one for one in every if one.section != "limitations"))
    yield from listed("What no document may claim", ((one.never, f"from {one.origin}") for one in every))
    yield from listed("Inherited statements that end", ((reason, id) for id, reason in subject.dropped.items()))
