"""Each `code` file is in its stamped commit with its stamped hash. The config and documents are committed."""

import shlex
from collections.abc import Iterator
from functools import partial

from registry.checks.evidence import Evidence, attempt
from registry.model.configs import Pin
from registry.model.entity import Ref
from registry.model.findings import Finding
from registry.model.lineage.graph import reachable
from registry.model.records.manifest import Pinned
from registry.model.subject import Subject
from registry.model.words import count, short, some
from registry.system.git import Git, checkout_hashes


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    stamped = subject.manifest.code if subject.manifest else ()
    for index, pin in enumerate(subject.releasable.code):
        found = next((one for one in stamped if one.honours(pin)), None)
        for finding in attempt(partial(_code, subject, pin, found, evidence.workspace.git), f"code:{pin.path}"):
            yield finding.at(subject.entity.at("code", index))
    for path in sorted({one.path for one in stamped} - {pin.path for pin in subject.releasable.code}):
        message, mend = f"{path} was stamped, and `code` no longer lists it", f"registry stamp {subject.ref} --replace"
        yield Finding("fail", message, f"code:{path}", mend=mend).at(subject.entity.at("code"))
    yield from attempt(partial(_committed, subject, evidence), "committed")


def _code(subject: Subject, pin: Pin, stamped: Pinned | None, git: Git) -> Iterator[Finding]:
    id, stamp = f"code:{pin.path}", f"registry stamp {subject.ref}"
    if stamped is None:
        yield Finding("fail", f"{pin.path} is not stamped as the config gives it", id, mend=stamp)
    elif stamped.dirty:
        yield Finding("fail", f"{pin.path} was not committed when it was stamped", id, mend=f"Commit it, then: {stamp}")
    elif stamped.basis != "measured" or stamped.commit is None:
        yield Finding("unknown", f"{pin.path} cannot be traced to a commit: {stamped.reason}", id)
    elif git.head and not (git.commit(stamped.commit) and git.is_kept(stamped.commit)):
        where = "this shallow clone" if git.shallow else "this repository's history"
        mend = "git fetch --unshallow" if git.shallow else f"Fetch that commit. If history was rewritten: {stamp}"
        yield Finding("unknown", f"commit {short(stamped.commit)} of {pin.path} is not in {where}", id, mend=mend)
    else:
        blob = git.blob(stamped.commit, pin.path)
        holds = blob is not None and blob == stamped.blob and stamped.sha256 in checkout_hashes(git.content(blob))
        message = f"{pin.path} is {'' if holds else 'not '}in commit {short(stamped.commit)} with its stamped hash"
        yield Finding("pass" if holds else "fail", message, id, "1 blob")


def _committed(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """All the configs that flow into the subject count as its config. A gate is not loosened in the work tree alone."""
    entities = [evidence.subject(ref).entity for ref in reachable([subject.ref], partial(_rests_on, evidence))]
    paths = {path for entity in entities for path, hashed in entity.inputs.items() if hashed}
    paths |= {path for path in subject.releasable.publish.documents if evidence.text(path) is not None}
    absent = {path for entity in entities for path, hashed in entity.inputs.items() if not hashed}
    if stale := evidence.workspace.git.uncommitted(paths, if_committed=absent | evidence.workspace.gate_files()):
        mend = f"git add {shlex.join(stale)} && git commit"
        message = f"not committed: {some(stale)}"
        yield Finding("fail", message, "committed", count(len(paths), "file"), mend).at((stale[0], 1))
    else:
        yield Finding("pass", "the configs and documents are committed", "committed", count(len(paths), "file"))


def _rests_on(evidence: Evidence, ref: Ref) -> list[Ref]:
    """A writer hands down disclosures, and an ancestor's source decides whether its rows count as gone."""
    subject = evidence.subject(ref)
    return [*subject.links, *subject.writers, *(Ref("source", name) for name in subject.sources)]
