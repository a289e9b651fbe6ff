"""No policy lies unused, and none has been loosened since it was last released under."""

import json
from collections.abc import Iterator

from registry.checks.evidence import Evidence
from registry.model.findings import Finding
from registry.model.subject import Subject
from registry.model.words import count, some


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    found = []
    for name, path in evidence.history.unused_policies().items():
        named = json.dumps([*subject.releasable.publish.policy, name], ensure_ascii=False)
        mend = f"apply it in {subject.entity.at()[0]}: `publish: {{policy: {named}}}`"
        mend += "\nor move its rules to conf/policy/default.yaml, or delete it"
        message = f"nothing uses the policy {name}, so its rules bind no release"
        found.append(Finding("review", message, f"unused:{name}", mend=mend).at((path, 1)))
    if lost := evidence.history.lost_rules():
        message = f"the rules are looser than at the last release, by {count(len(lost), 'rule')}"
        examined = f"against {some(dict.fromkeys(lost.values()))}"
        found.append(Finding("review", message, "looser", examined, "Restore them", tuple(sorted(lost))))
    yield from found or [Finding("pass", "no policy is unused or was loosened", examined="the policies and releases")]
