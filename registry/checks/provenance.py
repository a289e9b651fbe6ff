"""The configs still declare every origin that the records hold for these bytes, on terms that ask no less.

They also keep the disclosures that those bytes were released with.
"""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress

from attrs import evolve

from registry.checks.evidence import Evidence
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.findings import Finding
from registry.model.lineage.built import can_be_dropped
from registry.model.lineage.origins import asks_more, is_free_to_leave_out, successor
from registry.model.records.provenance import Origin
from registry.model.records.remembered import RememberedOrigin, whereabouts
from registry.model.release.commands import drop_command, without_part_of, without_source
from registry.model.release.content import left_unsaid
from registry.model.subject import Subject
from registry.model.words import count


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    declared, recorded = evidence.history.declared_origins(subject), evidence.history.origins(subject)
    lost = list(_lost(recorded, declared, subject, evidence))
    parts = (_bases_of_writers, _unnamed_training, _corrections, _left_unsaid)
    others = [found for part in parts for found in part(subject, evidence)]
    yield from (*lost, *others)
    if not lost and not others:
        examined = count(len({one.origin.name for one in recorded}), "recorded origin")
        yield Finding("pass", "it declares all that was recorded of its bytes", examined=examined)


def _lost(
    recorded: Iterable[RememberedOrigin], declared: list[Origin], subject: Subject, evidence: Evidence
) -> Iterator[Finding]:
    """One finding for each name. It lists any further terms, so that a sign-off does not cover those recorded later."""
    by_name = defaultdict[str, dict[Hashable, Finding]](dict)
    for fact in recorded:
        if fact.said not in by_name[fact.origin.name] and (found := _forgotten(fact, declared, subject, evidence)):
            by_name[fact.origin.name][fact.said] = found
    for findings in filter(None, by_name.values()):
        worst, *others = sorted(findings.values(), key=lambda one: one.status != "fail")
        yield evolve(worst, details=tuple(one.message for one in others))


def _forgotten(fact: RememberedOrigin, declared: list[Origin], subject: Subject, evidence: Evidence) -> Finding | None:
    origin, now = fact.origin, successor(fact.origin, declared)
    forbidden = origin.name in evidence.rules.forbidden
    said, retract = f"{fact}{whereabouts(fact, subject.ref)}", correction(subject, fact.about)
    if now is None or (forbidden and now.name != origin.name):
        if (is_free_to_leave_out(origin) or _dropped_under_a_new_name(fact, subject, evidence)) and not forbidden:
            return None
        if fact.replaced and not forbidden and _was_read_above(fact, subject, evidence):
            return None
        # Equal texts do not show who took them from whom, nor a name that its rows stayed, so a person decides.
        doubtful = (fact.copied or fact.replaced) and not forbidden
        mends = [_declare(fact, subject, evidence)]
        if fact.copied and fact.subject in subject.links and len(evidence.subject(fact.subject).sources) > 1:
            mends.append(without_source(evidence.subject(fact.subject), origin.name))
        if fact.copied and subject.kind == "corpus" and _is_as_it_was_copied(fact.subject, subject, evidence):
            mends.append(f"drop those rows: {_without_copies(subject, fact, evidence)}")
        message, mend = f"{said}, but its config does not say so", "\nor ".join([*mends, retract])
        return Finding("review" if doubtful else "fail", message, origin.name, mend=mend).at(
            subject.entity.at("sources")
        )
    if not asks_more(origin, now, subject.releasable.publish.license, evidence.licenses):
        return None
    place = evidence.workspace.source_place(now.name, "license")
    restore = f"restore its terms in {place[0]}: `{_terms(origin)}`"
    if origin.defined != now.defined and _terms(origin) == _terms(now):
        restore = "restore the duties of its licence in conf/registry.yaml"
    message = f"{said}, but its terms now ask less"
    return Finding("fail", message, origin.name, mend=f"{restore}\nor {retract}").at(place)


def _was_read_above(fact: RememberedOrigin, subject: Subject, evidence: Evidence) -> bool:
    """Whether the ancestor whose files were replaced has been released since, with this very doubt signed off."""
    holders = (one for one in evidence.workspace.ancestors(subject) if one.ref == fact.subject)
    releases = (
        release for one in holders if one.status == "released" for release in evidence.history.nearest_releases(one)
    )
    doubt = f"provenance:{fact.origin.name}", "review"
    return any((one.id, one.status) == doubt for release in releases for one in release.findings)


def _dropped_under_a_new_name(fact: RememberedOrigin, subject: Subject, evidence: Evidence) -> bool:
    """Whether the ancestor that it was recorded for now calls the source otherwise. The subject has shown it gone."""
    if fact.whole or fact.origin.role != "source":
        return False
    holders = (one for one in evidence.workspace.ancestors(subject) if one.ref == fact.subject)
    renamed = (successor(fact.origin, evidence.history.declared_origins(one)) for one in holders)
    return not fact.copied and any(one and one.name not in (fact.origin.name, *subject.sources) for one in renamed)


def _is_as_it_was_copied(other: Ref, corpus: Subject, evidence: Evidence) -> bool:
    """If not, its rows of today do not show which to drop."""
    copies = corpus.manifest.provenance.copies if corpus.manifest and corpus.manifest.provenance else ()
    with suppress(RegistryError):  # Its config may be gone or broken by now.
        now = evidence.subject(other).sha256 if evidence.history.is_described(other) else ""
        return bool(now) and all(one.part_sha256 in (None, now) for one in copies if one.corpus == other.name)
    return False


def _without_copies(corpus: Subject, fact: RememberedOrigin, evidence: Evidence) -> str:
    """Rows that the other corpus had from its further sources may stay."""
    with suppress(RegistryError):  # Its config may be broken by now.
        other, source = evidence.subject(fact.subject), fact.origin.carrier
        if len(other.sources) > 1 and source in other.sources and can_be_dropped(other, source):
            return without_part_of(corpus, other.name, f"source={source}")
    return drop_command(corpus, "overlaps", fact.subject.name)


def _bases_of_writers(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A run that wrote rows brings the terms of its base, so it may not have shed one."""
    for writer in (evidence.subject(ref) for ref in subject.writers if ref.kind == "run"):
        declared = evidence.history.declared_origins(writer)
        bases = {one.origin.name: one for one in evidence.history.origins(writer) if one.origin.role == "base"}
        for found in filter(None, (_forgotten(fact, declared, writer, evidence) for fact in bases.values())):
            message = f"{writer.name} wrote some of its rows: {found.message}"
            yield evolve(found, id=f"{writer.name}:{found.id}", message=message)


def _unnamed_training(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Weights answer for all that they were trained on, so no other config gives them a cleaner past."""
    for fact in evidence.history.unnamed_training(run):
        has = "its config no longer says so" if fact.subject == run.ref else f"{run.name} has its weights without that"
        key = "corpus" if fact.about.kind == "corpus" else "base"
        restore = f"put {fact.about.name} back under `{key}`, then: registry stamp {run.ref} --replace"
        mend = "\nor ".join([restore, "list the weights of this run under `files`", correction(run, fact.about)])
        yield Finding("fail", f"{fact}, and {has}", str(fact.about), "the stamps", mend).at(run.entity.at("corpus"))


def _terms(origin: Origin) -> str:
    """As YAML for a source's config."""
    license, terms = (json.dumps(one, ensure_ascii=False) for one in (origin.license, origin.terms))
    return f"{{license: {license}, terms: {terms}, own: {json.dumps(origin.own)}}}"


def _declare(fact: RememberedOrigin, subject: Subject, evidence: Evidence) -> str:
    origin = fact.origin
    in_corpora = (one.origin for ref in subject.corpora for one in evidence.history.origins(evidence.subject(ref)))
    if (subject.kind, fact.subject.kind) == ("run", "corpus") and origin not in in_corpora:
        return f"if it was trained on {fact.subject.name}, put that back under `corpus` in {subject.entity.at()[0]}"
    steps = []
    if not evidence.history.is_described(Ref("source", origin.name)):
        steps.append(f"describe it in conf/source/{origin.name}.yaml: `{_terms(origin)}`")
    file, name = subject.entity.at()[0], json.dumps(origin.name, ensure_ascii=False)
    if origin.role == "generator":
        listed = json.dumps([*subject.config.generated_by, origin.name], ensure_ascii=False)
        steps.append(f"declare it in {file}: `generated_by: {listed}`")
    elif origin.role == "base":
        # A run has one base, so it belongs to the run that has the very weights that it was recorded for.
        runs = (one for one in evidence.workspace.ancestors(subject) if one.kind == "run" and not fact.whole)
        holders = (run for run in runs for one in evidence.history.origins(run) if one.whole and one.origin == origin)
        run = next(holders, subject)
        steps.append(f"declare it in {run.entity.at()[0]}: `base: {name}`, then: registry stamp {run.ref} --replace")
    else:
        where = file if subject.kind == "corpus" else "the config of the corpus that holds its rows"
        steps.append(f"add {origin.name} to `sources` in {where}")
    return ", and ".join(steps)


def correction(subject: Subject, fact: Ref) -> str:
    """The mend that retracts what was recorded about a source, a benchmark or a corpus."""
    key = json.dumps(str(fact), ensure_ascii=False)
    return f"if the record was wrong, retract it in {subject.entity.at()[0]}: `corrected: {{{key}: REASON}}`"


def _corrections(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """An ancestor's correction was read when that ancestor was released with it."""
    for one in evidence.history.corrections(subject):
        author = evidence.subject(one.author)
        message = f"{author.name} retracts what was recorded of {one.key}: {author.releasable.corrected[one.key]}"
        details = tuple(dict.fromkeys(map(str, one.retracted))) or ("Nothing that was recorded has that name.",)
        own = author.ref == subject.ref
        id = f"corrected:{one.key}" if own else f"corrected:{one.key}:{author.name}"
        found = Finding("pass" if one.released and not own else "review", message, id, "its config", details=details)
        yield found.at(author.entity.at("corrected", one.key))


def _left_unsaid(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    for release in evidence.history.nearest_releases(subject):
        if lost := list(left_unsaid(release, subject)):
            name = Ref.parse(release.subject).name
            message = f"{name} was released with {count(len(lost), 'disclosure')} that {subject.name} does not have"
            mend = "Restore each in its config. A child then ends one in the open with `dropped`"
            yield Finding("review", message, f"unsaid:{name}", "that release", mend, tuple(sorted(lost)))
