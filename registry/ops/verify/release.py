"""Verifying a release against its own record. That needs no workspace, and no later policy changes the answer."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from registry.context.command import Context
from registry.ledger.approvals import approvals
from registry.model.canonical import digest
from registry.model.configs import Limitation
from registry.model.entity import Ref
from registry.model.errors import Refused, RegistryError
from registry.model.findings import Finding
from registry.model.records.events import Release, Withdrawal
from registry.model.release.gate import SIGNATURES, count_signatures, passes, settle
from registry.model.words import count, short, some
from registry.system.snapshot import work_tree


def signers_text(path: Path | None) -> str | None:
    if path is None:
        return None
    if (text := work_tree(path.parent).text(path.name)) is None:
        raise RegistryError("there is no such file", str(path))
    return text


def against_itself(release: Release, signers: str | None) -> Iterator[Finding]:
    """Puts the stored findings and sign-offs through the gate again. Given `signers`, one of them must have signed."""
    content, what = release.content, f"revision {release.revision}"
    if release.digest != digest(content) or release.subject != content.get("subject"):
        yield Finding("fail", f"{what} does not match its digest")
        return
    needed = max(content.get("policy", {}).get("signatures", 0), int(signers is not None))
    allowed = release.allowed_signers if signers is None else signers
    approved = approvals(release.signoffs, release.subject, release.digest, allowed)
    limitations = msgspec.convert(content.get("config", {}).get("limitations", {}), dict[str, Limitation])
    findings = settle((one for one in release.findings if one.check != SIGNATURES), limitations, approved, needed)
    signed = count_signatures(release.subject, approved, needed)
    if signed.blocks:
        yield Finding("fail", f"{what}: {signed.message}")
    elif not passes(findings):
        yield Finding("fail", f"{what} did not pass its checks: {some(one.id for one in findings if one.blocks)}")
    else:
        examined = f"{count(len(findings), 'finding')}, {count(len(approved), 'sign-off')}"
        names = [f"signed by {one.name}, {one.fingerprint or 'with no key'}" for one in approved]
        excused = [f"excused by the limitation {one.excused_by}: {one.message}" for one in findings if one.excused_by]
        yield Finding(
            "pass", f"{what} matches its digest {short(release.digest)}", "", examined, details=(*names, *excused)
        )


def standing_release(context: Context, ref: Ref) -> Release:
    """For a verb that takes only what is released. The record must be whole, and must have passed its gate."""
    context.ledger.audit(ref)
    if (release := context.ledger.release(ref)) is None:
        reasons = [one.reason for one in context.ledger.events(ref, Withdrawal)]
        why = f"Use another version. It was withdrawn: {some(reasons)}\nIf that no longer holds: " if reasons else ""
        message = f"{ref.name} is {context.ledger.status(ref)}, and not released"
        raise Refused(message, hint=f"{why}registry release {ref}")
    if failed := [one.message for one in against_itself(release, None) if one.blocks]:
        raise Refused(f"the release of {ref.name} does not verify: {failed[0]}", hint=f"registry verify {ref}")
    return release
