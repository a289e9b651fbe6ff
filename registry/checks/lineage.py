"""`change`, `claims` and `build` are true of the rows, and the parents are unchanged since the stamp."""

from collections.abc import Iterator
from functools import partial

from registry.checks import as_trained, recipe
from registry.checks.evidence import Evidence, attempt
from registry.model.canonical import plain
from registry.model.configs import Claim
from registry.model.entity import Ref
from registry.model.findings import Finding
from registry.model.records.manifest import Link
from registry.model.records.measures import COUNTS
from registry.model.release.commands import drop_command, stamp_command
from registry.model.selector_words import claim_in_words
from registry.model.subject import Subject, recorded_change, recorded_proof
from registry.model.words import change_in_words, count, figure, short, some


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    parents = [evidence.subject(ref) for ref in subject.links]
    if subject.kind == "corpus":
        yield from (one.at(subject.entity.at("build")) for one in recipe.findings(subject, parents, evidence))
        if subject.corpus.change:
            for finding in attempt(partial(_change, subject, parents[0], evidence), "change"):
                yield finding.at(subject.entity.at("change"))
        for index, claim in enumerate(subject.corpus.claims):
            id = f"claim:{index + 1}"
            for finding in attempt(partial(_claim, subject, claim, id, evidence), id):
                yield finding.at(subject.entity.at("claims", index))
        for parent in parents:
            yield from attempt(partial(_proof, subject, parent, evidence), f"proof:{parent.name}")
    else:
        yield from _tokenizers(subject, evidence)
        yield from _false_claims(subject, evidence)
        yield from as_trained.findings(subject, evidence)
        yield from as_trained.of_earlier_stages(subject, evidence)
    yield from _parents(subject, parents)
    settled = evidence.history.settled_withdrawals(subject)
    for ancestor in evidence.workspace.ancestors(subject):
        yield from _as_stamped(ancestor, evidence, trained_on=ancestor.ref in subject.corpora)
        if ancestor.status == "withdrawn" and ancestor.ref not in settled:
            yield _withdrawn(ancestor, f"its ancestor {ancestor.name}", ancestor.name, evidence)
    for writer in (ref for ref in subject.writers if ref.kind == "run" and evidence.subject(ref).status == "withdrawn"):
        who = f"{writer.name}, which wrote some of its rows,"
        yield _withdrawn(evidence.subject(writer), who, str(writer), evidence)


def _withdrawn(other: Subject, who: str, id: str, evidence: Evidence) -> Finding:
    """Each further withdrawal changes the finding, and so needs a sign-off of its own."""
    reasons = tuple(sorted(one.reason for one in evidence.history.withdrawals(other) if one.subject == other.ref))
    return Finding("review", f"{who} was withdrawn", f"withdrawn:{id}", details=reasons if len(reasons) > 1 else ())


def _tokenizers(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A token id means something else under another tokenizer. One that only counts a corpus's text made no ids."""
    users: dict[str, list[str]] = {}
    for corpus in map(evidence.subject, run.corpora):
        manifest, tokens = corpus.manifest, corpus.layout.tokens
        pin = (manifest and manifest.tokenizer) or corpus.layout.tokenizer
        if pin and ((tokens and (tokens.dtype or tokens.column)) or (manifest and manifest.census is None)):
            users.setdefault(pin.sha256 or pin.path, []).append(f"{corpus.name} ({pin.path})")
    if len(users) > 1:
        message = (
            f"its corpora were made with {len(users)} different tokenizers: {'; '.join(map(some, users.values()))}"
        )
        mend = "Train on corpora that one tokenizer made, unless these give every token the same id."
        yield Finding("review", message, "tokenizers", count(len(run.corpora), "manifest"), mend).at(
            run.entity.at("corpus")
        )


def _false_claims(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A run rests on what its corpora claim, such as the text that shards hold, though they need not be released."""
    for corpus in map(evidence.subject, run.corpora):
        for claim in corpus.corpus.claims:
            proof = recorded_proof(corpus, claim, evidence.subject(Ref("corpus", claim.other)))
            if proof and not proof.result.holds:
                message = f"{corpus.name} is not {claim_in_words(proof.claim)}: {proof.result.detail}"
                mend = "Correct the claim."
                if claim.tokenized_from:
                    mend = f"Correct the claim or the tokenizer, then: registry stamp {corpus.ref} --replace"
                yield Finding("fail", message, f"claim:{corpus.name}", mend=mend).at(corpus.entity.at("claims"))


def _as_stamped(ancestor: Subject, evidence: Evidence, trained_on: bool) -> Iterator[Finding]:
    """What flows down is read from the configs, so an edit further up must not shed what the records show."""
    if (manifest := ancestor.manifest) is None:
        return
    id, mend = f"ancestor:{ancestor.name}", f"Restore its config, or: {stamp_command(ancestor)} --replace"
    if ancestor.status != "stamped":
        mend = "Restore its config, and those that it named. Its stamp is final, since it was released."
    if shed := sorted(manifest.links.keys() - set(map(str, ancestor.links))):
        message = f"{ancestor.name} was stamped on {some(shed)}, which its config no longer names"
        yield Finding("fail", message, id, mend=mend).at(ancestor.entity.at())
    elif trained_on and manifest.layout.source != ancestor.layout.source:
        message = f"`rows.source` of {ancestor.name} is not what it was at the stamp"
        yield Finding("fail", message, id, mend=mend).at(ancestor.entity.at("rows"))
    elif restamped := [ref.name for ref in ancestor.links if _was_restamped(ref, ancestor, evidence)]:
        message = f"{ancestor.name} was made from {some(restamped)}, which has other bytes now"
        mend = f"Restore {some(restamped)}, or: {stamp_command(ancestor)} --replace, and likewise for what follows it"
        yield Finding("fail", message, id, mend=mend).at(ancestor.entity.at())
    elif manifest.build and (steps := ancestor.corpus.build) and not manifest.build.follows(ancestor.links, steps):
        message = f"the recipe of {ancestor.name} is not what its files were built by"
        mend = (
            "Restore it, and give the new recipe to a new version, since a run rests on this one."
            if trained_on
            else mend
        )
        yield Finding("fail", message, id, mend=mend).at(ancestor.entity.at("build"))


def _was_restamped(parent: Ref, child: Subject, evidence: Evidence) -> bool:
    link = child.manifest.links.get(str(parent)) if child.manifest else None
    return link is not None and parent.kind != "source" and link.sha256 not in (None, evidence.subject(parent).sha256)


def _parents(subject: Subject, parents: list[Subject]) -> Iterator[Finding]:
    manifest, stamp = subject.manifest, stamp_command(subject)
    place = subject.entity.at("parent" if subject.kind == "corpus" else "base")
    if manifest and set(manifest.links) != {str(parent.ref) for parent in parents}:
        message = "its parents are not the ones that it was stamped on"
        yield Finding("fail", message, "parents", mend=f"{stamp} --replace").at(place)
    elif not parents:
        yield Finding("pass", "it has no parent", "parents", "its config")
    elif manifest is None:
        yield Finding("unknown", "it is not stamped, so nothing binds it to its parents", "parents", mend=stamp)
    else:
        yield from (_parent(parent, manifest.links[str(parent.ref)], stamp).at(place) for parent in parents)


def _parent(parent: Subject, link: Link, stamp: str) -> Finding:
    id = f"parent:{parent.name}"
    if link.sha256 not in (None, parent.sha256):
        message = f"{parent.name} was {short(link.sha256)} at the stamp, and is now {short(parent.sha256)}"
        return Finding("fail", message, id, mend=f"{stamp} --replace")
    if parent.kind == "source":
        return Finding("pass", f"it names {parent.name} as its base, as at the stamp", id, "1 manifest")
    if parent.manifest is None:
        return Finding("unknown", f"{parent.name} is only declared", id, mend=f"registry stamp {parent.ref} && {stamp}")
    if link.sha256 != parent.sha256:
        return Finding("unknown", f"{parent.name} was measured only after this stamp", id, mend=stamp)
    return Finding("pass", f"{parent.name} is unchanged since the stamp", id, "2 manifests")


def _change(subject: Subject, parent: Subject, evidence: Evidence) -> Iterator[Finding]:
    declared, seen = subject.corpus.change, evidence.change(subject, parent)
    measured = seen.fact
    wrong = [key for key in (*COUNTS, "order") if getattr(declared, key) not in (None, getattr(measured, key))]
    paired = measured.kept + measured.reformatted + measured.edited + measured.renamed
    examined = f"{paired + measured.removed:,} rows against {paired + measured.added:,}, {seen.how}"
    if not wrong:
        yield Finding("pass", f"from {parent.name}: {change_in_words(measured)}, as declared", "change", examined)
        return
    figures = [
        f"{key}: declared {figure(getattr(declared, key))}, measured {figure(getattr(measured, key))}" for key in wrong
    ]
    to_write = [key for key in (*COUNTS, "order") if getattr(measured, key) or key in wrong]
    truth = ", ".join(f"{key}: {getattr(measured, key)}" for key in to_write)
    examples = evidence.relations.examples(subject, parent, wrong) if seen.now else []
    message = f"the change from {parent.name} is not as declared ({'; '.join(figures)})"
    yield Finding(
        "fail", message, "change", examined, f"Mend the rows, or write `change: {{{truth}}}`", tuple(examples)
    )


def _claim(subject: Subject, claim: Claim, id: str, evidence: Evidence) -> Iterator[Finding]:
    seen = evidence.relations.claim(subject, claim)
    compared = f", by {seen.fact.compared}" if seen.fact.compared else ""
    message = f"{claim_in_words(plain(claim))}: {seen.fact.detail}{compared}"
    examined = f"{count(seen.fact.examined, 'byte' if claim.starts_with else 'row')}, {seen.how}"
    if seen.fact.alike:
        mend = f"drop the rows: {drop_command(subject, 'overlaps', claim.other)}" if claim.compares_text else None
        yield Finding("review", message, id, examined, mend)
    else:
        mend = "Mend the rows, or correct the claim."
        if claim.tokenized_from and not claim.there and evidence.subject(Ref("corpus", claim.other)).splits:
            mend += " For shards of one split, add `there: {split: NAME}` to it."
        if claim.tokenized_from:
            mend += f"\nor, if the shards were cut to whole blocks, write `parent: {claim.other}` in its place"
        yield Finding("pass" if seen.fact.holds else "fail", message, id, examined, mend)


def _proof(subject: Subject, parent: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Which sources are in force rests on the recorded change, so it is measured again wherever that can be done."""
    recorded = recorded_change(subject.manifest, parent)
    if recorded and evidence.change(subject, parent).fact != recorded:
        message = f"the recorded change from {parent.name} is not what the rows show"
        yield Finding("fail", message, f"proof:{parent.name}", mend=f"registry stamp {subject.ref}")
