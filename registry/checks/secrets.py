"""No row, sidecar or document holds a credential. A finding never has the value, nor the place of a row."""

from collections.abc import Iterator
from functools import partial

from registry.checks.evidence import Evidence
from registry.checks.profiled import by_kind, dropping, on_profile
from registry.model.findings import Finding
from registry.model.records.profiles import RowProfile
from registry.model.sensitive.detector import credential_lines
from registry.model.subject import Subject
from registry.model.words import count


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    if subject.kind == "corpus":
        yield from on_profile(partial(_rows, subject), subject, evidence)
    yield from _documents(subject, evidence)


def _rows(subject: Subject, profile: RowProfile) -> Iterator[Finding]:
    if rows := profile.flagged.get("secrets"):
        message = f"a credential is in {count(rows, 'row')}: {by_kind(profile.secrets)}"
        yield Finding("fail", message, "rows", mend=dropping(subject, "secrets"), excusable=True)
    else:
        yield Finding("pass", "no row holds a credential of a known shape", "rows")
    if profile.secrets_outside:
        message = f"its files hold a credential outside their rows: {by_kind(profile.secrets_outside)}"
        mend = f"`registry profile {subject.ref}` names the files. Revoke it, take it out, and stamp them again."
        yield Finding("fail", message, "outside", mend=mend, excusable=True)


def _documents(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Nothing excuses these, since the release's record holds a copy of each document."""
    paths = subject.releasable.publish.documents
    texts = {path: text for path in paths if (text := evidence.documents.text(path)) is not None}
    found = [(path, line, kind) for path, text in texts.items() for line, kind in credential_lines(text)]
    for path, line, kind in found:
        mend = "Revoke it, and put a placeholder such as YOUR_TOKEN in its place."
        yield Finding("fail", f"{path} holds a credential: {kind}", f"document:{path}", mend=mend).at((path, line))
    if not found:
        message = "no document holds a credential of a known shape"
        yield Finding("pass", message, "documents", count(len(texts), "document")).at(subject.entity.at("publish"))
