"""A card's marked blocks and its opening. They hold no status, clock or commit of HEAD, so they stay true."""

import re
from collections.abc import Mapping, Sequence

from registry.forms import names
from registry.forms.training import Dataset, Training
from registry.model.configs import License
from registry.model.licenses.judge import canonical
from registry.model.lineage.composition import composition
from registry.model.lineage.exposure import training
from registry.model.records.manifest import ClaimProof
from registry.model.selector_words import claim_in_words, funnel_table
from registry.model.subject import Subject
from registry.model.words import change_basis, change_in_words, sentence, weight_in_words
from registry.publish import facets
from registry.publish.sections import titled
from registry.text.blocks import MarkedBlock
from registry.text.escape import markdown
from registry.text.secrets import published
from registry.text.tables import table

# Cards that version 0.1.0 wrote lack this block.
PROVENANCE = "provenance"


def blocks(
    subject: Subject, ancestors: Sequence[Subject], licenses: Mapping[str, License], proofs: Sequence[ClaimProof]
) -> dict[str, str]:
    sections = {
        "identity": ("Identity of", _identity(subject, licenses)),
        "composition": ("Composition of", _composition(subject, ancestors, licenses)),
        "lineage": ("Lineage of", _lineage(subject, ancestors)),
        "build": ("Build of", table(*funnel_table(subject.funnel))),
        "claims": ("Proved claims of", _claims(proofs)),
        "credits": ("Credits for", _stated(subject, "credits")),
        "limitations": ("Limitations of", _stated(subject, "limitations")),
        "contamination": ("Benchmark overlap of", _stated(subject, "contamination")),
        "statements": ("Required statements for", _stated(subject, "statements")),
    }
    return titled(subject, sections)


def provenance(data: Training) -> dict[str, str]:
    """A model card's block on the revision of each source, and the tokens that it gave to the run's corpora."""
    run = data.subject
    if run.kind != "run":  # The section is known all the same, since a corpus may share its card with a run.
        return {f"{PROVENANCE} {run.ref}": ""}
    amounts = {one.name: (one.rows, one.tokens, _amount_basis(one, data)) for one in data.datasets}
    rows = [
        (names.title(source), names.url(source), *_revision(source, data), *amounts.get(source.name, (None,) * 3))
        for source in (*(one.source for one in data.datasets), *data.bases)
    ]
    header = ("Source", "Address", "Revision", "Noted", "Rows", "Tokens", "Basis")
    body = table(header, rows) if any(any(row[2:6]) for row in rows) else ""
    return {f"{PROVENANCE} {run.ref}": f"## Sources of {markdown(run.name)}\n\n{body}" if body else ""}


def _revision(source: Subject, data: Training) -> tuple[str | None, str | None]:
    """The config's, or else the one that a stamp found on the Hub, with when it was noted."""
    stamp, config = data.stamp(source.name), source.source
    revision = config.revision or (stamp.revision if stamp else None)
    captured = config.captured or (stamp.captured if stamp and stamp.revision == revision else None)
    return revision and published(revision), {"build": "at the build"}.get(captured or "", captured)


def _amount_basis(amounts: Dataset, data: Training) -> str | None:
    holding = [corpus for corpus in data.corpora if amounts.name in corpus.sources]
    measured = all(one.source_census or (one.manifest and len(one.sources) == 1) for one in holding)
    return None if (amounts.rows, amounts.tokens) == (None, None) else "measured" if measured else "declared"


def opening(subject: Subject) -> str:
    """The start of a new card, which is then the author's."""
    description = f"\n{markdown(subject.config.description)}\n" if subject.config.description else ""
    return f"# {markdown(subject.releasable.publish.title or subject.name)}\n{description}"


def reopened(text: str, former: Subject, subject: Subject) -> str:
    """Where the lines with which `opening` began the card of `former` still stand, they become the subject's."""
    old, new = former.releasable.publish.title, subject.releasable.publish.title
    lines = {f"# {markdown(old or former.name)}": f"# {markdown(new or old or subject.name)}"}
    if former.config.description and subject.config.description:
        lines[markdown(former.config.description)] = markdown(subject.config.description)
    for was, now in lines.items():
        if found := re.search(rf"^{re.escape(was)}(?=\r?$)", text, re.MULTILINE):
            text = text[: found.start()] + now + text[found.end() :]
    return text


def _identity(subject: Subject, licenses: Mapping[str, License]) -> str:
    size, license, basis = subject.size, subject.releasable.publish.license, subject.basis
    facts = [
        ("sha256", subject.sha256, basis),
        *((unit, getattr(size, unit), basis) for unit in ("files", "bytes", "rows", "tokens")),
        ("scheduled tokens", subject.run.tokens if subject.kind == "run" else None, "declared"),
        ("licence", license and canonical(license, licenses), "declared"),
    ]
    return table(("Fact", "Value", "Basis"), [fact for fact in facts if fact[1] is not None])


def stated_license(blocks: Mapping[str, MarkedBlock], subject: Subject) -> str | None:
    """The licence under which a card's blocks were written for the subject."""
    block = blocks.get(f"identity {subject.ref}")
    found = block and re.search(r"^\| licence \| (.+) \| declared \|", block.body, re.MULTILINE)
    return found[1] if found else None


def _composition(subject: Subject, ancestors: Sequence[Subject], licenses: Mapping[str, License]) -> str:
    corpora = [
        (
            name,
            one.rows,
            one.tokens,
            weight_in_words(one.weight, one.unit, None) if one.unit else one.weight,
            one.epochs and f"{one.epochs:.2f}",
        )
        for name, one in training(subject, ancestors).items()
    ]
    splits = [(name, size.files, size.rows, size.tokens) for name, size in sorted(subject.splits.items())]
    tables = [
        table(("Corpus", "Rows", "Training tokens", "Configured weight", "Epochs"), corpora),
        _sources(subject, licenses),
        table(("Split", "Files", "Rows", "Tokens"), splits),
        *(table((name, "Rows"), values) for name, values in facets.commonest(subject).items()),
    ]
    return "\n\n".join(filter(None, tables))


def _sources(subject: Subject, licenses: Mapping[str, License]) -> str:
    rows = [
        (
            part.title,
            part.license and canonical(part.license, licenses),
            part.rows,
            part.tokens,
            None if part.share is None else f"{part.share:.1%}",
            part.weight and f"{part.weight:.1%}",
            part.basis if part.state == "listed" else part.state,
        )
        for part in composition(subject)
    ]
    return table(("Source", "Licence", "Rows", "Tokens", "Share", "Configured weight", "Basis"), rows)


def _lineage(subject: Subject, ancestors: Sequence[Subject]) -> str:
    def row(one: Subject) -> tuple[object, ...]:
        change = one.change
        how = change and f"{change_in_words(change)} ({change_basis(change)})"
        made_from = ", ".join(ref.name for ref in one.links)
        return one.name, one.kind, one.sha256 and one.sha256[:12], one.size.rows, one.basis, made_from, how

    header = ("Name", "Kind", "sha256", "Rows", "Basis", "Made from", "Change")
    parts = [table(header, map(row, [subject, *ancestors])) if ancestors else ""]
    titles = sorted(model.title or name for name, model in subject.generators.items())
    if titles := titles + [f"the run {ref.name}" for ref in subject.writers if ref.kind == "run"]:
        parts.append(markdown(f"Models that helped to make the data: {', '.join(titles)}."))
    parts.append(table(("Inherited statement that ends", "Reason"), sorted(subject.dropped.items())))
    return "\n\n".join(filter(None, parts))


def _claims(proofs: Sequence[ClaimProof]) -> str:
    """A proof from version 0.1.0 is left out, so that a card which was released with one stays as it is."""
    rows = [
        (claim_in_words(proof.claim), proof.sha256[:12], proof.result.compared, proof.result.detail)
        for proof in proofs
        if proof.result.holds and proof.layout is not None
    ]
    return table(("Claim", "The other's sha256", "Compared by", "Measured"), rows)


def _stated(subject: Subject, section: str) -> str:
    return "\n".join(f"- {markdown(sentence(text))}" for text in dict.fromkeys(names.stated(subject, section)))
