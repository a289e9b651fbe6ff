"""No row was taken down, and nothing that was withdrawn comes back unnoticed. A finding never has a row's place."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from attrs import evolve

from registry.checks.evidence import Evidence, attempt, published_words
from registry.checks.profiled import on_profile
from registry.model.configs import Selector
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.release.commands import without_taken_down
from registry.model.splits import is_training
from registry.model.subject import Subject, recorded_proof
from registry.model.words import count, some


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A run answers for its weights, for the runs that it started from and for each of its corpora."""
    bases = [one.ref for one in evidence.workspace.ancestors(subject) if one.kind == "run"]
    holders = [evidence.subject(ref) for ref in dict.fromkeys([subject.ref, *bases, *subject.corpora])]
    found = {one.id: one for holder in holders for one in _withdrawn_elsewhere(holder, subject, evidence)}
    examined = f"the records of {count(len(holders), 'subject')}"
    yield from found.values() or [Finding("pass", "its bytes were not withdrawn under another name", examined=examined)]
    screened = [*holders, *evidence.workspace.ancestors(subject), *evidence.history.held_whole(subject)]
    yield from map(lost_record, sorted({id for one in screened for id in evidence.takedowns.lost(one)}))
    if evidence.takedowns.standing:
        yield from _of_corpus(subject, evidence) if subject.kind == "corpus" else _of_run(subject, evidence)
        yield from _quoted_in_documents(subject, evidence)
        yield from _written_by_such_a_run(subject, evidence)
        for corpus in map(evidence.subject, subject.corpora):
            yield from without_address(corpus, evidence)


def without_address(corpus: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A ban on a domain finds a row by its URL, which an export may have left out."""
    found = sorted(evidence.takedowns.without_address(corpus).items(), key=lambda one: not one[1])
    for earlier, rows in found[:1]:
        id, place = f"address:{corpus.name}", corpus.entity.at("files")
        if earlier == corpus.ref:
            message = f"{corpus.name} had rows from a banned domain before its files changed, and now has no addresses"
            yield Finding("review", message, id, mend="Unless those rows were taken out, take them out.").at(place)
        elif rows is None:
            message = (
                f"{earlier.name} may have rows from a banned domain, and was not here to compare with {corpus.name}"
            )
            yield Finding("unknown", message, id, mend=f"Where the files of both are: registry stamp {corpus.ref}").at(
                place
            )
        else:
            message = f"{corpus.name} has {count(rows, 'row')} whose address in {earlier.name} is on a banned domain"
            mend = f"Make {corpus.name}'s files anew, without those rows"
            if evidence.history.is_described(earlier):
                mend = f"{without_taken_down(evidence.subject(earlier))}, and make {corpus.name}'s files anew from that"
            if any(len(one.links) > 1 for one in (corpus, *evidence.workspace.ancestors(corpus))):
                mend += f". If another parent has those texts too, build that with --drop overlaps={earlier.name}"
            yield Finding("review", message, id, mend=mend).at(place)


def _written_by_such_a_run(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A model may repeat what it was trained on in other words, which no ban finds."""
    for writer in (evidence.subject(ref) for ref in subject.writers if ref.kind == "run"):
        for failed in [one for one in _of_run(writer, evidence) if one.status == "fail"][:1]:
            message = f"{writer.name} wrote some of its rows, and was trained on banned ones: {failed.message}"
            yield Finding("review", message, f"writer:{writer.name}").at(subject.entity.at("generated_by"))


def _quoted_in_documents(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A card may have reason to name what no row may, so a person decides."""
    texts = published_words(subject, evidence)
    with suppress(Unavailable):  # A release has the files, or its `bytes` check fails.
        texts |= evidence.files.texts_beside_data(subject)
    for path, text in texts.items():
        if ids := evidence.takedowns.quoted_in(text):
            message = f"{path} holds the text that takedown {some(ids)} bans"
            mend = "Take those words out. If a recipe's step brings them in, use `drop: {flagged: taken_down}` instead."
            yield Finding("review", message, f"document:{path}", mend=mend).at((path, 1))


def lost_record(id: str) -> Finding:
    mend = f"Restore it from git's history. To end it: registry takedown --lift {id} --reason REASON"
    return Finding("fail", f"the record of takedown {id} is gone", f"lost:{id}", mend=mend)


def _withdrawn_elsewhere(holder: Subject, subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    standing = [one for one in evidence.history.withdrawals(holder) if one.stands and one.subject != holder.ref]
    # `lineage` reports a withdrawn ancestor that the configs lead to.
    known = {holder.ref, *(one.ref for one in evidence.workspace.ancestors(holder)), *(one.subject for one in standing)}
    if evidence.history.held_whole(holder) and (above := evidence.history.unsettled_withdrawal(holder)):
        standing += [above] if above.subject not in known else []
    reported = set[Ref]()
    for holds, withdrawals in (
        ("holds the data of", standing),
        ("holds part of", [one for one in evidence.history.withdrawn_in_part(holder) if one.subject not in known]),
        (
            "may share rows with",
            [one for one in evidence.history.withdrawn_relatives(holder) if one.subject not in known],
        ),
    ):
        for other in sorted({one.subject for one in withdrawals} - reported):
            reported.add(other)
            reasons = tuple(sorted(one.reason for one in withdrawals if one.subject == other))
            id = f"withdrawn:{other.name}" if holder.ref == subject.ref else f"withdrawn:{other.name}:{holder.name}"
            yield Finding("review", f"{holder.name} {holds} {other.name}, which was withdrawn", id, details=reasons)


def _of_corpus(corpus: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Files with no rows get the one `unknown` that the checks of content share."""

    def look() -> Iterator[Finding]:
        yield from (evolve(one, id="rows") for one in _rows(corpus, evidence) if one.status != "unknown")
        if evidence.takedowns.screening(corpus).fact.unread:
            yield from on_profile(lambda _: (), corpus, evidence)

    return (one.at(corpus.entity.at("files")) for one in attempt(look, "rows", coverable=False))


def _of_run(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A run outlives its corpora's files, so what can no longer be looked at may be admitted."""
    unnamed = [one for one in evidence.history.unnamed_training(run) if evidence.history.is_described(one.about)]
    earlier = [ref for one in unnamed for ref in evidence.subject(one.about).corpora]
    for corpus in map(evidence.subject, dict.fromkeys([*run.corpora, *earlier])):
        for one in attempt(partial(_rows_of_run, corpus, evidence)):
            mend = f"Train on a version without them: {one.mend}" if one.status == "fail" else one.mend
            yield evolve(one, id=f"rows:{corpus.name}", mend=mend).at(run.entity.at("corpus"))


def _rows_of_run(corpus: Subject, evidence: Evidence) -> list[Finding]:
    """No record shows that a trainer left the held-out splits alone, so a person says so."""
    (finding,) = _rows(corpus, evidence)
    if _only_holds_them_out(corpus, evidence):
        mend = "Sign it off only if the trainer did not train on them."
        return [evolve(finding, status="review", message=f"{finding.message}, in held-out splits only", mend=mend)]
    return [finding]


def _rows(corpus: Subject, evidence: Evidence) -> list[Finding]:
    """One finding. Token shards and opaque files also answer for their parents: tokenising may cut or change a row."""
    standing, (found, now) = evidence.takedowns.standing, evidence.takedowns.screening(corpus)
    how = "read now" if now else "as recorded"
    examined = f"{count(len(standing), 'takedown')} on {count(found.rows, 'row')}, {how}"
    if held := found.in_words(standing):
        return [Finding("fail", f"{corpus.name} holds {held}", "", examined, without_taken_down(corpus))]
    has_fields = corpus.manifest.census is not None if corpus.manifest else bool(found.rows)
    parents = [] if has_fields else _made_of(corpus, bool(found.unread), evidence)
    above = [one for parent in parents for one in attempt(partial(_rows, parent, evidence))]
    if failed := next((one for one in above if one.status == "fail"), None):
        message = f"{failed.message}, and {corpus.name} was made of it"
        return [evolve(failed, message=message, mend=f"{failed.mend}, and make {corpus.name}'s files anew from that")]
    if not found.unread:
        return [Finding("pass", f"no row of {corpus.name} was taken down", "", examined)]
    if above and all(one.status == "pass" for one in above):
        return [Finding("pass", f"{corpus.name} was made of rows that were not taken down", "", above[0].examined)]
    return [Finding("unknown", f"no rows can be read in {count(found.unread, 'file')} of {corpus.name}")]


def _made_of(shards: Subject, unread: bool, evidence: Evidence) -> list[Subject]:
    """Those whose banned rows they may hold. Unread files were also made of what another name for them says."""
    others = evidence.history.held_whole(shards) if unread else []
    said = map(evidence.subject, dict.fromkeys(ref for one in others for ref in one.links if ref not in shards.links))
    # Files that came out the same without a held-out row never had it.
    earlier = [one for one in said if one.manifest and one.manifest.census and not _only_holds_them_out(one, evidence)]
    return earlier + [
        one
        for one in map(evidence.subject, shards.links)
        if not (_proved_of_training(shards, one) and _only_holds_them_out(one, evidence))
    ]


def _proved_of_training(shards: Subject, text: Subject) -> bool:
    """Whether the shards are shown to hold only training splits of the text."""
    claims = [one for one in shards.corpus.claims if one.tokenized_from == text.name]
    proofs = [recorded_proof(shards, one, text) for one in claims]
    picked = [selector.split for one in claims for selector in one.there or [Selector()]]
    training = all(splits and all(is_training(one, text.layout) for one in splits) for splits in picked)
    return bool(claims) and training and all(one and one.result.holds for one in proofs)


def _only_holds_them_out(corpus: Subject, evidence: Evidence) -> bool:
    """Whether it has banned rows, and none in a training split."""
    with suppress(Unavailable):
        standing, found = evidence.takedowns.standing, evidence.takedowns.screening(corpus).fact
        return bool(found.in_words(standing)) and standing.keys().isdisjoint(found.in_training) and not found.unread
    return False
