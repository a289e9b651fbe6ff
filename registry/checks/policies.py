"""No policy lies unused or was left out, and no rule has lapsed since it last applied."""

import json
from collections.abc import Iterator

from registry.checks.evidence import Evidence
from registry.model.entity import Ref
from registry.model.findings import Finding
from registry.model.release.policy import ITEMS
from registry.model.subject import Subject
from registry.model.words import count, some


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    found = list(_lapsed(subject, evidence))
    yield from found or [Finding("pass", "no policy is unused or was loosened", examined="the policies and releases")]


def _lapsed(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    lapsed = evidence.history.lapsed_rules()
    for name, path in lapsed.unused.items():
        mend = f"{_applying(subject, name)}\nor move its rules to conf/policy/default.yaml, or delete it"
        message = f"nothing uses the policy {name}, so its rules bind no release"
        yield Finding("review", message, f"unused:{name}", mend=mend).at((path, 1))
    for path, kind in lapsed.misplaced.items():
        mend = f"move it to conf/{kind}/{'default' if kind == 'policy' else 'NAME'}.yaml"
        message = f"{path} looks like a {kind}, and is not read where it lies"
        if kind == ITEMS:
            message, mend = f"no benchmark lists {path}", "list it under `files` in conf/benchmark/NAME.yaml"
        yield Finding("review", message, f"misplaced:{path}", mend=mend).at((path, 1))
    for name, version in lapsed.left_out.items():
        earlier = "it was stamped" if version == subject.name else f"{version} is"
        message = f"{earlier} under the policy {name}, which {subject.name} does not name"
        found = Finding("review", message, f"left-out:{name}", mend=_applying(subject, name))
        yield found.at(subject.entity.at("publish"))
    if lost := lapsed.lost:
        message = f"the rules are looser than at the last release, by {count(len(lost), 'rule')}"
        examined = f"against {some(dict.fromkeys(lost.values()))}"
        yield Finding("review", message, "looser", examined, "Restore them", tuple(sorted(lost)))
    for name, versions in lapsed.abandoned.items():
        message = f"the benchmark {name} no longer applies, though scans found its text in these versions"
        mend = f"registry scan {subject.ref} benchmark={name}"
        if not evidence.history.is_described(Ref("benchmark", name)):
            mend = f"restore conf/benchmark/{name}.yaml, then: {mend}"
        yield Finding("review", message, f"abandoned:{name}", "the recorded scans", mend, tuple(versions))
    for name, version in lapsed.failed.items():
        message = f"{name} failed on {version}, and no policy asks for it any more"
        mend = f"Restore it in the policy, or merge the policy that adds it, then: registry attest {subject.ref} {name}"
        yield Finding("review", message, f"failed:{name}", "the recorded results", mend)
    for name, version in lapsed.failed_on_text.items():
        message = f"{name} failed on {version}, and cannot see that text's other fields in its token shards"
        mend = f"Tokenise a version that passes. If {version} does by now: registry attest corpus={version} {name}"
        yield Finding("review", message, f"text:{name}", "the recorded results", mend)


def _applying(subject: Subject, policy: str) -> str:
    named = json.dumps([*subject.releasable.publish.policy, policy], ensure_ascii=False)
    return f"apply it in {subject.entity.at()[0]}: `publish: {{policy: {named}}}`"
