"""No source's licence, and no generating model's terms, conflict with the release's licence."""

from collections.abc import Iterator

from registry.checks.evidence import Evidence
from registry.model.configs import Source
from registry.model.findings import Finding, FindingStatus
from registry.model.licenses.duties import judge_generator, judge_use, used
from registry.model.licenses.judge import Judgement, canonical, judge
from registry.model.records.upstream import contradictions, label_agrees
from registry.model.subject import Subject


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    release, licenses = subject.releasable.publish.license, evidence.licenses
    place = subject.entity.at("publish", "license")
    if release is None:
        yield Finding("fail", "the release names no licence", "release", mend="publish: {license: SPDX-ID}").at(place)
        return
    if judge(release, release, licenses, changed=False).status == "unknown":
        mend = "Use an SPDX id, or describe the licence under `licenses` in conf/registry.yaml."
        yield Finding("unknown", f"the release's licence, {release}, cannot be judged", "release", mend=mend).at(place)
    else:
        yield Finding("pass", f"it is offered under {canonical(release, licenses)}", "release", "its config").at(place)
    for name, holding in used(subject).items():
        source, judgements = holding.source, judge_use(holding, release, licenses)
        yield _judged(subject, name, name, judgements).at(evidence.workspace.source_place(name, "license"))
        owed = any(terms.credit for judgement in judgements for _, terms in judgement.chosen)
        if owed and not (source.own or source.creator or source.url or source.notice):
            message = f"{name} must be credited, and its config names neither a creator nor a URL"
            yield Finding("unknown", message, f"credit:{name}", mend="creator: NAME").at(
                evidence.workspace.source_place(name)
            )
    for name, model in subject.generators.items():
        finding = _judged(subject, f"the output of {name}", f"generator:{name}", judge_generator(model, licenses))
        yield finding.at(evidence.workspace.source_place(name, "license"))
    for name, source in ({name: one.source for name, one in used(subject).items()} | subject.generators).items():
        yield from _against_hub(name, source, evidence)


def _against_hub(name: str, source: Source, evidence: Evidence) -> Iterator[Finding]:
    """A label is often careless, so a person decides between it and the config."""
    if (record := evidence.workspace.upstream(name)) is None:
        return
    for message, keys in contradictions(source, record):
        stale = Finding("fail", f"{name}: {message}", f"hub:{name}", mend=f"registry stamp source={name} --replace")
        yield stale.at(evidence.workspace.source_place(name, str(keys[0])))
    if not label_agrees(source, record, evidence.licenses):
        message = f"{name}: the Hub's licence label is {record.label}, and the config says {source.license}"
        doubt = Finding("review", message, f"label:{name}", f"its record of {record.date}", "Correct `license`, or:")
        yield doubt.at(evidence.workspace.source_place(name, "license"))


def _judged(subject: Subject, what: str, id: str, judgements: list[Judgement]) -> Finding:
    if not judgements:
        return Finding("pass", f"{what} is declared as the publisher's own work", id, "its config")
    worst = min(judgements, key=lambda one: ("fail", "unknown", "pass").index(one.status))
    # Whether weights are an adaptation of their data is unsettled, so for a run a person decides.
    status: FindingStatus = "review" if worst.status == "fail" and subject.kind == "run" else worst.status
    mends = {
        "fail": "Change `publish.license`, remove the source, or record its owner's `permission`.",
        "unknown": "Change `publish.license`, or record the owner's `permission`."
        if worst.chosen
        else "Give the source a `license`, or describe that licence under `licenses` in conf/registry.yaml.",
    }
    reasons = "; ".join(one.reason for one in judgements if one.status == worst.status)
    return Finding(status, f"{what}: {reasons}", id, "its declared licence and terms", mends.get(worst.status))
