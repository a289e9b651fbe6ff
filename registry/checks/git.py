"""Each `code` file is in git's history with its stamped hash. The configs and documents are committed.

Under `--trust`, the branch also has what the trusted revision knows against the subject.
"""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from registry.checks.evidence import Evidence, attempt
from registry.model.configs import Pin
from registry.model.entity import Ref
from registry.model.errors import Unavailable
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
    yield from _absent_rules(evidence.workspace.git)
    yield from attempt(partial(_unmerged, evidence), "unmerged", coverable=False)


def _absent_rules(git: Git) -> Iterator[Finding]:
    with suppress(Unavailable):  # Without git, `_committed` says so.
        if absent := git.absent_submodules(["conf", "validators"]):
            message = f"the submodule {some(absent)} is not checked out, so its rules and benchmarks were not applied"
            yield Finding("unknown", message, "submodule", mend="git submodule update --init", coverable=False)


def _unmerged(evidence: Evidence) -> Iterator[Finding]:
    try:
        lacking = evidence.workspace.unmerged()
    except Unavailable as error:
        message = "git finds no commit that this branch and the trusted revision share"
        raise Unavailable(message, hint="Fetch the whole history: `git fetch --unshallow`.") from error
    if lacking:
        message = f"the trusted revision has what bears on it, and this branch lacks: {some(lacking, 3)}"
        mend = "Merge that revision, and keep its records."
        yield Finding("unknown", message, "unmerged", mend=mend, coverable=False)


def awaits_commit(finding: Finding) -> bool:
    """Whether this is the finding that a commit of the work tree puts right."""
    return (finding.id, finding.status) == ("git:committed", "fail")


def _code(subject: Subject, pin: Pin, stamped: Pinned | None, git: Git) -> Iterator[Finding]:
    id, stamp = f"code:{pin.path}", f"registry stamp {subject.ref}"
    restamp = f"{stamp} --replace"
    if stamped is None:
        mend = restamp if subject.manifest else stamp
        yield Finding("fail", f"{pin.path} is not stamped as the config gives it", id, mend=mend)
    elif stamped.dirty:
        mend = f"{_commit_command([pin.path])} && {restamp}" if git.uncommitted([pin.path]) else restamp
        yield Finding("fail", f"{pin.path} was not committed when it was stamped", id, mend=mend)
    elif stamped.basis != "measured" or stamped.commit is None:
        again = None if pin.repo else f"In a full clone whose history holds it: {stamp}"
        yield Finding("unknown", f"{pin.path} cannot be traced to a commit: {stamped.reason}", id, mend=again)
    elif git.head and git.commit(stamped.commit) and git.is_reachable(stamped.commit):
        blob = git.blob(stamped.commit, pin.path)
        holds = blob is not None and blob == stamped.blob and stamped.sha256 in checkout_hashes(git.content(blob))
        message = f"{pin.path} is {'' if holds else 'not '}in commit {short(stamped.commit)} with its stamped hash"
        yield Finding("pass" if holds else "fail", message, id, "1 blob", restamp)
    else:
        yield _without_its_commit(pin, stamped, git, id, restamp)


def _without_its_commit(pin: Pin, stamped: Pinned, git: Git, id: str, restamp: str) -> Finding:
    """A squash or a rebase replaces the commit and keeps the file, which will do unless `code` names the commit."""
    commit = None if pin.commit else git.commit_holding(pin.path, stamped.sha256 or "")
    if commit:
        message = f"{pin.path} is in commit {short(commit)} with its stamped hash"
        return Finding("pass", f"{message}; the stamped commit {short(stamped.commit)} is gone", id, "1 blob")
    gone = f"commit {short(stamped.commit)} of {pin.path} is not in"
    if git.shallow:
        return Finding("unknown", f"{gone} this shallow clone", id, mend="git fetch --unshallow")
    otherwise = "correct its `commit`, then" if pin.commit else "if the file as it is now made the data"
    mend = f"Fetch or tag that commit\nor {otherwise}: {restamp}"
    return Finding("unknown", f"{gone} this repository's history", id, mend=mend)


def _commit_command(paths: list[str]) -> str:
    return f"git add {shlex.join(paths)} && git commit"


def _committed(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Every config that flows into the subject must be committed, and so must any change to a committed policy."""
    entities = [evidence.subject(ref).entity for ref in reachable([subject.ref], partial(_flows_from, evidence))]
    paths = {path for entity in entities for path, hashed in entity.inputs.items() if hashed}
    paths |= {path for path in subject.releasable.publish.documents if evidence.text(path) is not None}
    absent = {path for entity in entities for path, hashed in entity.inputs.items() if not hashed}
    if stale := evidence.workspace.git.uncommitted(paths, if_committed=absent | evidence.workspace.gate_files()):
        mend = _commit_command(stale)
        message = f"not committed: {some(stale)}"
        yield Finding("fail", message, "committed", count(len(paths), "file"), mend).at((stale[0], 1))
    else:
        yield Finding("pass", "the configs and documents are committed", "committed", count(len(paths), "file"))


def _flows_from(evidence: Evidence, ref: Ref) -> list[Ref]:
    """The parents, generating models and sources, whose configs all bear on what the subject must disclose."""
    subject = evidence.subject(ref)
    return [*subject.links, *subject.writers, *(Ref("source", name) for name in subject.sources)]
