"""Marked blocks and front matter agree with the record. In prose, a figure that seems false is `review`."""

import json
import re
from collections.abc import Iterable, Iterator

from attrs import evolve

from registry.checks import front_matter, stated_licenses
from registry.checks.evidence import CardSubjects, Evidence
from registry.model.entity import Place, Ref
from registry.model.findings import Finding
from registry.model.subject import Subject
from registry.model.words import count, some
from registry.text.blocks import read_blocks
from registry.text.figures import Figures, doubts, examined, said_to_be_trained_on
from registry.text.front_matter import read_front_matter
from registry.text.sentences import parse

_CONFLICT = re.compile(r"^(<{7}|>{7}) ", re.MULTILINE)


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    paths = subject.releasable.publish.documents
    texts = {path: text for path in paths if (text := evidence.documents.text(path)) is not None}
    if not texts:
        mend = f"registry card {subject.ref}"
        yield Finding("unknown", "there is no document to read", "documents", mend=mend, coverable=False)
    for path, text in texts.items():
        described = evidence.documents.described(subject, text, path)
        front = read_front_matter(text, path) if path == paths[0] else None
        # These compare the text with the config, which may have changed since a release. The others cannot change.
        found = [*_blocks(subject, path, text, evidence)]
        if front:
            found += front_matter.license_and_size(subject, front, described, evidence)
        judged = [*_prose(subject, path, described, evidence)]
        if conflict := _CONFLICT.search(text):
            message, line = "it has the markers of a merge conflict", text.count("\n", 0, conflict.start()) + 1
            judged.append(Finding("review", message, f"conflict:{path}", mend="Resolve it.", line=line))
        if front and subject.kind == "corpus":
            judged += front_matter.files_and_splits(subject, front, described, evidence)
            judged += front_matter.named_after_another(subject, front, described)
        elif front:
            judged += front_matter.base_and_datasets(subject, front, described, evidence)
        if path == paths[0]:
            judged += _owners(subject, path, text, described)
            if not any(one.id == "license" for one in found):
                judged += front_matter.wrongly_shared(subject, path, described, evidence)
        else:
            judged += stated_licenses.in_document(subject, path, text)
        found = [evolve(one, file=path) for one in (*found, *_as_released(judged, evidence))]
        figures = examined(evidence.documents.parsed(path))
        looked = f"{count(len(read_blocks(text, path)), 'block')}, {count(figures, 'figure')} in prose"
        yield from found or [Finding("pass", f"{path} agrees with the record", path, looked).at((path, 1))]
    yield from _as_released([*stated_licenses.in_sidecars(subject, evidence), *_in_config(subject, evidence)], evidence)


def _in_config(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """The author's words in blocks, records and exports. What was true of a parent may be false here."""
    for id, where, text, place, mend in _own_words(subject) if subject.kind == "corpus" else ():
        own, others = _figures(subject, evidence)
        for doubt in doubts(parse(text, id), own, list(others.values()))[:1]:
            yield Finding("review", f"in {where}, {doubt.message}", id, mend=mend).at(place)


def _own_words(corpus: Subject) -> Iterator[tuple[str, str, str, Place, str]]:
    """For each passage: its id, where it stands in words, its text, its place in the configs, and the mend."""
    if description := corpus.config.description:
        yield "description", "its `description`", description, corpus.entity.at("description"), "correct it"
    for key, answer in corpus.corpus.publish.answers.items():
        if isinstance(answer, str):
            yield f"answer:{key}", f"the answer `{key}`", answer, corpus.entity.at("publish", "answers"), "correct it"
    for id, one in corpus.disclosures.items():
        if one.section in ("statements", "limitations") and one.state and Ref.parse(one.origin).kind == "corpus":
            mend = f"Correct it, or if it is inherited, end it: `dropped: {{{json.dumps(id)}: REASON}}`"
            yield f"disclosure:{id}", f"the disclosure {id}", one.state, one.place, mend
    for at, step in enumerate(corpus.corpus.build or ()):
        if step.why:
            yield f"why:{at + 1}", f"the `why` of step {at + 1}", step.why, corpus.entity.at("build", at), "correct it"
    for name, holding in corpus.sources.items():
        if changes := holding.supply.changes:
            yield f"changes:{name}", f"the `changes` to {name}", changes, corpus.entity.at("sources"), "correct it"


def _figures(subject: Subject, evidence: Evidence) -> tuple[Figures, dict[str, Figures]]:
    """Its own, and those of every other subject."""
    others = dict(evidence.documents.figures())
    return evolve(others.pop(str(subject.ref)), found=dict(_found_in_rows(subject, evidence))), others


def _as_released(findings: Iterable[Finding], evidence: Evidence) -> Iterable[Finding]:
    """A doubt about released documents keeps the words in which it was signed off. Records alone raise no new one."""
    if (recorded := evidence.documents.released_findings("figures")) is None:
        return findings
    signed = [one for one in recorded if one.status == "review"]
    settled = (
        [old for old in signed if old.id == one.id] or ([] if evidence.records_only else [one]) for one in findings
    )
    return dict.fromkeys(one for group in settled for one in group)


def _owners(subject: Subject, path: str, text: str, described: CardSubjects) -> Iterator[Finding]:
    """The card's blocks describe this version, and no other of its line."""
    owners, mend = sorted({block.owner for block in read_blocks(text, path).values()}), f"registry card {subject.ref}"
    if owners and not described.itself:
        message = f"the card's blocks describe {some(owners)}, and none describes {subject.ref}"
        yield Finding("fail", message, "blocks", mend=mend, line=1)
    elif described.outdated:
        message = f"the card still describes {some(one.name for one in described.outdated)} beside {subject.name}"
        yield Finding("fail", message, "blocks", mend=mend, line=1)


def _blocks(subject: Subject, path: str, text: str, evidence: Evidence) -> Iterator[Finding]:
    """Prose inside any block goes unread, so a block must be one that the registry would write."""
    expected = evidence.documents.blocks(subject)
    sections = {id.partition(" ")[0] for id in expected}
    for id, block in read_blocks(text, path).items():
        if block.section not in sections or block.owner not in evidence.documents.figures():
            message = f"the block `{id}` describes nothing in this workspace"
            yield Finding("fail", message, f"block:{id}", mend="Remove it, or its markers.").at((path, block.line))
        elif id in expected and block.body != expected[id].strip():
            lines, wanted = block.body.splitlines(), expected[id].strip().splitlines()
            details = [f"says:   {line}" for line in lines if line not in wanted][:3]
            details += [f"record: {line}" for line in wanted if line not in lines][:3]
            message, mend = f"the {block.section} block is not what the record says", f"registry card {subject.ref}"
            yield Finding("fail", message, f"block:{id}", None, mend, tuple(details)).at((path, block.line))


def _prose(subject: Subject, path: str, described: CardSubjects, evidence: Evidence) -> Iterator[Finding]:
    own, others = _figures(subject, evidence)
    sharing = [others[str(one.ref)] for one in described.sharing]
    for doubt in doubts(evidence.documents.parsed(path), own, list(others.values()), sharing):
        mend = "correct it, or if it is true of another version or a source, name that one beside it"
        yield Finding("review", doubt.message, f"prose:{path}:{doubt.line}", mend=mend, line=doubt.line)
    if subject.kind == "run":
        runs = [subject, *described.sharing]
        lineage = {one.ref for run in runs for one in evidence.workspace.ancestors(run)}
        for line, name, alone in said_to_be_trained_on(evidence.documents.parsed(path), own):
            corpus = Ref("corpus", name)
            is_true = any({corpus} == set(run.corpora) for run in runs) if alone else corpus in lineage
            if str(corpus) in others and not is_true and name not in own.sources:
                message = f"it is said to be trained on {name}, and its corpora are {some(subject.run.corpus)}"
                yield Finding("review", message, f"corpus:{path}:{line}", mend="correct it, or its `corpus`", line=line)


def _found_in_rows(subject: Subject, evidence: Evidence) -> Iterator[tuple[str, str]]:
    """What the records show in the rows of its corpora, for each thing of which a card may say that there is none."""
    for corpus in map(evidence.subject, subject.corpora):
        if profile := evidence.profiles.recorded(corpus):
            counts = {
                "personal": (profile.flagged.get("personal"), "with personal data"),
                "email": (profile.personal.get("email"), "with an email address"),
                "phone": (profile.personal.get("phone"), "with a phone number"),
                "ip": (profile.personal.get("ip"), "with an IP address"),
                "secrets": (profile.flagged.get("secrets"), "with a credential"),
                "duplicates": (profile.duplicates.exact, "with an earlier row's text"),
                "near_duplicates": (profile.duplicates.near, "with nearly an earlier row's text"),
                "split_overlap": (sum(one.leaked for one in profile.held_out.values()), "held out, yet in training"),
            }
            for thing, (rows, what) in counts.items():
                yield from [(thing, f"{corpus.name} has {count(rows, 'row')} {what}")] if rows else ()
    for one in evidence.benchmarks.recorded():
        if one.scan and (rows := one.scan.counts.hit_rows):
            yield "hits", f"{one.corpus.name} has {count(rows, 'row')} with hits on {one.benchmark}"
        elif one.scan and one.scan.own_files:
            yield "hits", f"{one.corpus.name} holds a file of {one.benchmark} itself"
