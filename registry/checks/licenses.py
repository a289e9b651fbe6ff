"""No source's licence, and no generating model's terms, conflict with the release's licence."""

import json
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from attrs import evolve

from registry.checks.evidence import Evidence
from registry.checks.license_columns import named_by_rows
from registry.model.configs import Permission, Source
from registry.model.findings import Finding, FindingStatus
from registry.model.licenses.duties import ingredients, judge_generator, judge_use, vendors_terms
from registry.model.licenses.judge import CustomLicenses, Judgement, all_of, canonical, judge
from registry.model.lineage.descent import since_a_release
from registry.model.lineage.source_values import rules_out
from registry.model.records.builds import converts
from registry.model.records.upstream import contradictions, label_agrees
from registry.model.release.commands import without_source
from registry.model.subject import Holding, Subject, recorded_change
from registry.system.snapshot import MARKER

_quoted = partial(json.dumps, ensure_ascii=False)


class Use(NamedTuple):
    """One thing to judge: a source's rows or weights or, for a `generator`, what that model wrote."""

    name: str
    holding: Holding
    generator: bool = False

    def judge(self, release: str, licenses: CustomLicenses) -> Judgement:
        if self.generator:
            found = judge_generator(self.holding.source, release, licenses)
        else:
            found = judge_use(self.holding, release, licenses)
        return all_of(found) if found else Judgement("pass", "it is declared as the publisher's own work")

    def with_source(self, source: Source) -> "Use":
        return self._replace(holding=evolve(self.holding, source=source))


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    release, licenses = subject.releasable.publish.license, evidence.licenses
    yield _release_license(release, licenses).at(subject.entity.at("publish", "license"))
    if release is None:
        return
    uses = [Use(name, holding) for name, holding in ingredients(subject).items()]
    uses += [Use(name, Holding(model), generator=True) for name, model in subject.generators.items()]

    @cache
    def suits_every_source(offer: str) -> bool:
        return not any(use.judge(offer, licenses).status == "fail" for use in uses if not use.generator)

    for use in uses:
        judged, source, place = use.judge(release, licenses), use.holding.source, evidence.workspace.source_place
        mends = _mends(use, release, subject, evidence, suits_every_source) if judged.status != "pass" else ()
        yield _finding(subject, use, judged, "\nor ".join(mends) or None).at(place(use.name, "license"))
        yield from _of_another_creator(use, release, subject, evidence)
        unchanged_only = any(terms.no_derivatives for _, terms in judged.chosen) and judged.status == "pass"
        if unchanged_only and not use.generator and (editor := _edited_by(subject, use.name, evidence)):
            message = f"{use.name} allows no derivatives, and {editor} edited rows that may be from it"
            yield Finding("unknown", message, f"edited:{use.name}", "the stamps", "Leave its rows as they were.").at(
                place(use.name)
            )
        if unchanged_only and subject.kind == "run" and not use.generator:
            message = f"{use.name} allows no derivatives, and the weights may be one"
            yield Finding("review", message, f"weights:{use.name}", "its declared licence").at(place(use.name))
        needs_credit = not use.generator and any(terms.credit for _, terms in judged.chosen)
        if needs_credit and not (source.own or source.creator or source.url or source.notice):
            message = f"{use.name} must be credited, and its config names neither a creator nor a URL"
            yield Finding("unknown", message, f"credit:{use.name}", mend="creator: NAME").at(place(use.name))
    yield from _of_collections(subject, release, evidence)
    yield from named_by_rows(subject, release, evidence)
    yield from _terms_of_runs(subject, [use.holding.source for use in uses], evidence)
    for name, source in {use.name: use.holding.source for use in uses}.items():
        yield from _against_hub(name, source, evidence)


def _of_another_creator(use: Use, release: str, subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Only its owner may ease a work's terms or leave out its credit, and `add` takes unsourced rows for own work."""
    source, creator = use.holding.source, subject.releasable.publish.creator
    if not source.own or use.generator:
        return
    judged = use.with_source(evolve(source, own=False)).judge(release, evidence.licenses)
    holders = (one for one in evidence.workspace.ancestors(subject) if use.name in one.sources)
    credited = {one.releasable.publish.creator or "" for one in holders} | {source.creator or ""}
    others = sorted(credited - {creator, ""})
    relicensed = judged.status == "fail" and (others or not (creator and creator in credited))
    several_creators = len({*others, creator} - {None}) > 1
    if relicensed or (several_creators and any(terms.credit for _, terms in judged.chosen)):
        message = f"{use.name} is declared as own work under {source.license}, and is "
        message += f"credited to {others[0]}" if others else f"offered under {release}, as only its owner may"
        place = evidence.workspace.source_place(use.name, "own")
        yours = "write that name" if others else "write your name as its `creator`, and"
        mend = f"If it is someone else's, take `own: true` out of {place[0]}. If not, {yours} under `publish.creator`."
        yield Finding("review", message, f"own:{use.name}", "the configs", mend).at(place)


def _of_collections(subject: Subject, release: str, evidence: Evidence) -> Iterator[Finding]:
    """A download may have a licence of its own beside those of its sources, which only its `publish` then gives."""
    for earlier in since_a_release(subject, evidence.subject)[1:]:
        offer = earlier.releasable.publish
        of_sources = {one.source.license for one in earlier.sources.values()}
        is_download = earlier.kind == "corpus" and not earlier.links and offer.creator
        own = offer.license if is_download and offer.license not in of_sources else None
        if own and judge(own, release, evidence.licenses, changed=False).status == "fail":
            message = f"{earlier.name} is offered by {offer.creator} under {own}, which does not allow {release}"
            mend = f"If that is someone else's licence, describe it as a source, and list that in {earlier.name} too."
            found = Finding("review", message, f"offered:{earlier.name}", "its config", mend)
            yield found.at(earlier.entity.at("publish", "license"))


def _edited_by(subject: Subject, source: str, evidence: Evidence) -> str | None:
    """The nearest version of a corpus, under any name, whose stamp shows edits to a parent that has the source."""
    names = [subject, *evidence.history.held_whole(subject)] if subject.kind == "corpus" else []
    for child in (one for name in names for one in (name, *evidence.workspace.ancestors(name))):
        parents = [one for one in map(evidence.subject, child.links) if source in one.sources]
        changes = filter(None, (recorded_change(child.manifest, one) for one in parents))
        # With no ids, an edited row is one that was removed and one that was added. A build edits only by converting.
        if any(
            one.edited or (one.removed and one.added and (not child.build or converts(child.build.steps)))
            for one in changes
        ):
            return child.name
    return None


def _terms_of_runs(subject: Subject, judged: list[Source], evidence: Evidence) -> Iterator[Finding]:
    """Terms flow from sources, so a run that is under a vendor's and names no such base would hand none down."""
    known = {vendors_terms(one) for source in judged for one in (source.license, *source.terms)}
    above = [*(one.ref for one in evidence.workspace.ancestors(subject)), *subject.writers]
    for run in (evidence.subject(ref) for ref in dict.fromkeys(above) if ref.kind == "run"):
        if (terms := vendors_terms(run.releasable.publish.license)) and terms not in known:
            message = f"{run.name} is under {terms}, and no source here has those terms, so they were not judged"
            mend = "Describe the model that it came from as a source, and name that under `base` or `generated_by`."
            yield Finding("unknown", message, str(run.ref), mend=mend).at(run.entity.at("publish", "license"))


def _release_license(release: str | None, licenses: CustomLicenses) -> Finding:
    mend = "publish: {license: SPDX-ID}"
    if release is None:
        return Finding("fail", "the release names no licence", "release", mend=mend)
    if (judged := judge(release, release, licenses, changed=False)).status == "unknown":
        mend = "\nor ".join([f"name it by its id: `{mend}`", *_describe(judged)])
        return Finding("unknown", f"the release's licence, {release}, cannot be judged", "release", mend=mend)
    return Finding("pass", f"it is offered under {canonical(release, licenses)}", "release", "its config")


def _finding(subject: Subject, use: Use, judged: Judgement, mend: str | None) -> Finding:
    # Whether weights are an adaptation of their data is unsettled, so for a run a person decides.
    status: FindingStatus = "review" if judged.status == "fail" and subject.kind == "run" else judged.status
    message, examined = f"{use.name}: {judged.reason}", "its declared licence and terms"
    found = Finding(status, message, use.name, examined, mend, excusable=judged.status == "fail")
    if use.generator:
        return evolve(
            found, message=f"the output of {message}", id=f"generator:{use.name}", alias=f"licenses:{use.name}"
        )
    return found


def _mends(
    use: Use, release: str, subject: Subject, evidence: Evidence, suits_every_source: Callable[[str], bool]
) -> Iterator[str]:
    """Each change is tried on the licence table, and named only if the source would pass with it."""
    licenses, source = evidence.licenses, use.holding.source
    judged, source_file = use.judge(release, licenses), evidence.workspace.source_place(use.name)[0]

    def passes(changed: Source = source, offer: str = release) -> bool:
        return use.with_source(changed).judge(offer, licenses).status == "pass"

    # A service's terms, which have a caveat and ask for no link, are nothing to offer a release under.
    offers = (one for id, terms in judged.chosen if terms.link or not terms.caveat for one in (id, *terms.compatible))
    if offer := next((one for one in offers if passes(offer=one) and suits_every_source(one)), None):
        yield f"change the licence in {subject.entity.at()[0]}: `publish: {{license: {_quoted(offer)}}}`"
    is_named = bool(judge(source.license, release, licenses, changed=False).chosen)
    if not is_named and passes(evolve(source, license="CC0-1.0")):
        yield f"name its licence in {source_file}: `license: SPDX-ID`"
    yield from _describe(judged)
    if passes(evolve(source, permission=Permission(release, ""))):
        grant = f"`permission: {{license: {_quoted(release)}, statement: SENTENCE}}`"
        yield f"record its owner's permission in {source_file}: {grant}"
    if use.holding.state == "unproven" or use.name in subject.mislabelled:
        return  # Rows that no longer name it may be from it, and the `sources` check has the mend for that.
    if not use.generator and subject.corpora == (subject.ref,) and rules_out(subject.source_census, use.name, source):
        # A build keeps a source that its parent lists, since that may have had a hand in any row.
        line = since_a_release(subject, evidence.subject) if subject.build else []
        unnamed = (one for one in line if not one.build and rules_out(one.source_census, use.name, source))
        first = next((one for one in unnamed if use.name in one.sources), subject)
        others = json.dumps([name for name in first.sources if name != use.name], ensure_ascii=False)
        again = "" if first is subject else f", then: registry build {subject.ref} --replace"
        yield f"no row is from it, so list only the others in {first.entity.at()[0]}: `sources: {others}`{again}"
    elif subject.kind == "corpus" and subject.layout.source and len(subject.sources) > 1 and not use.generator:
        yield without_source(subject, use.name)


def _describe(judged: Judgement) -> Iterator[str]:
    if judged.unlisted:
        entries = ", ".join(f"{_quoted(name)}: {{DUTY: true}}" for name in judged.unlisted)
        yield f"describe its duties in {MARKER}: `licenses: {{{entries}}}`"


def _against_hub(name: str, source: Source, evidence: Evidence) -> Iterator[Finding]:
    """A label on the Hub is often careless, so where it differs from the config a person decides between them."""
    if (record := evidence.workspace.upstream(name)) is None:
        return
    for message, keys in contradictions(source, record):
        stale = Finding("fail", f"{name}: {message}", f"hub:{name}", mend=f"registry stamp source={name} --replace")
        yield stale.at(evidence.workspace.source_place(name, str(keys[0])))
    if not label_agrees(source, record, evidence.licenses):
        message = f"{name}: the Hub's licence label is {record.label}, and the config says {source.license}"
        doubt = Finding("review", message, f"label:{name}", f"its record of {record.date}", "correct `license`")
        yield doubt.at(evidence.workspace.source_place(name, "license"))
