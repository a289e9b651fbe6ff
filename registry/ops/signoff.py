"""A person reads what needs reading, and puts their name or SSH signature to this exact release."""

from collections.abc import Callable
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path

from attrs import evolve, frozen

from registry.context.candidate import Candidate
from registry.context.command import Context, now
from registry.ledger import signatures
from registry.ledger.approvals import payload
from registry.ledger.store import event_path, writing
from registry.model.canonical import digest
from registry.model.errors import Refused, RegistryError, Unavailable
from registry.model.findings import Blocked, Finding
from registry.model.records.events import Signoff, Statement
from registry.model.records.structs import amended
from registry.model.release.gate import reading_key
from registry.system.snapshot import ALLOWED_SIGNERS


@frozen
class Brief:
    """What to read. After an earlier sign-off under the same name, that is only what changed `since`.

    `documents` has each document's text, or after an edit its unified diff. `changed` names the other parts of the
    release that differ.
    """

    subject: str
    digest: str
    name: str
    findings: tuple[Finding, ...]
    documents: dict[str, str]
    since: str | None = None
    changed: tuple[str, ...] = ()


@frozen
class Signed:
    subject: str
    digest: str
    name: str
    fingerprint: str | None
    read: int
    record: str


def signoff(
    context: Context,
    subject: str,
    key: Path | None,
    name: str | None,
    records_only: bool,
    confirm: Callable[[Brief], bool] | None,
) -> Signed:
    candidate, name = Candidate(context, context.find(subject), records_only), name and name.strip()
    if candidate.rules.signatures and key is None:
        raise RegistryError("the policy asks for SSH signatures", hint="Give your key with --key ~/.ssh/id_ed25519.")
    report = candidate.report(candidate.findings(), signatures=False)
    if any(finding.status == "fail" for finding in report.findings):
        raise Blocked(f"{candidate.ref.name} cannot be signed off while a check fails", report)
    reviews = [finding for finding in report.findings if finding.status == "review"]
    parts = {part: digest(value) for part, value in candidate.content.items() if part != "documents"}
    read = tuple(sorted(set(map(reading_key, reviews))))
    statement = Statement(
        str(candidate.ref), candidate.digest, name or _own_name(context, key), now(), read, records_only
    )
    made = Signoff(statement, None, candidate.content.get("documents", {}), parts)
    if confirm and not confirm(_brief(candidate, made, reviews)):
        raise Refused("not signed off")
    return _record(candidate, made, key)


def _record(candidate: Candidate, made: Signoff, key: Path | None) -> Signed:
    """Signs it, and writes it unless the same person has already said the same."""
    statement, read = made.statement, made.statement.read
    signer = None
    if key:
        made = amended(made, signature=signatures.sign(payload(statement), key))
        signer = _verified(candidate, made, key)
        _refuse_second_key(candidate, signer)
    who = signer.principal if signer else statement.name, signer.fingerprint if signer else None
    earlier = [
        one.signoff
        for one in candidate.approvals
        if (one.name, one.fingerprint) == who and one.signoff.statement.read == read
    ]
    if not earlier:
        with writing(candidate.context.root) as writer:
            writer.add(candidate.ref, made)
    return Signed(str(candidate.ref), candidate.digest, *who, len(read), event_path(candidate.ref, [*earlier, made][0]))


def _refuse_second_key(candidate: Candidate, signer: signatures.Signer) -> None:
    """Keys are what the gate counts, so one person's second key would pass for a second person."""
    keys = {one.fingerprint for one in candidate.approvals if one.fingerprint and one.name == signer.principal}
    is_pattern = not {"*", "?"}.isdisjoint(signer.principal)
    if candidate.rules.signatures > 1 and keys and signer.fingerprint not in keys and not is_pattern:
        hint = f"Ask someone else. If this key is another person's, list it under their name in {ALLOWED_SIGNERS}."
        raise Refused(f"{signer.principal} has already signed this release, with another key", hint=hint)


def _own_name(context: Context, key: Path | None) -> str:
    with suppress(Unavailable):
        return context.git.ask("config", "user.name")
    with suppress(Unavailable):
        return context.git.ask("var", "GIT_AUTHOR_IDENT").partition(" <")[0]
    if key is None:
        raise RegistryError("git does not know your name", hint="Give it with --name.")
    return key.name


def _verified(candidate: Candidate, made: Signoff, key: Path) -> signatures.Signer:
    try:
        if not candidate.allowed_signers:
            raise Refused(f"{ALLOWED_SIGNERS} lists no key")
        return signatures.verify(
            payload(made.statement), made.signature or "", candidate.allowed_signers, made.statement.time
        )
    except Refused as error:
        hint = f"If this key may sign, add it to {ALLOWED_SIGNERS}:\n{signatures.signer_line('you@example.org', key)}"
        raise Refused(error.message, hint=hint) from error


def _brief(candidate: Candidate, made: Signoff, reviews: list[Finding]) -> Brief:
    statement = made.statement
    own = [
        one for one in candidate.context.ledger.events(candidate.ref, Signoff) if one.statement.name == statement.name
    ]
    brief = Brief(statement.subject, statement.digest, statement.name, tuple(reviews), made.documents)
    if not own:
        return brief
    last = max(own, key=lambda one: one.statement.time)
    diffs = {
        path: "\n".join(list(unified_diff(before.splitlines(), after.splitlines(), n=1, lineterm=""))[2:])
        for path in last.documents | made.documents
        if (before := last.documents.get(path, "")) != (after := made.documents.get(path, ""))
    }
    return evolve(
        brief,
        findings=tuple(finding for finding in reviews if reading_key(finding) not in last.statement.read),
        documents=diffs,
        since=last.statement.time,
        changed=tuple(part for part in last.parts | made.parts if last.parts.get(part) != made.parts.get(part)),
    )
