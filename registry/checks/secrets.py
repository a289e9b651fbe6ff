"""No row, sidecar or document holds a credential. A finding never has the value, nor the place of a row."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from registry.checks.evidence import Evidence
from registry.checks.profiled import by_kind, dropping, on_profile
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.records.profiles import RowProfile
from registry.model.sensitive.detector import SECRET_KINDS, credential_lines, kinds_in
from registry.model.subject import Subject
from registry.model.words import count, some


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    if subject.kind == "corpus":
        yield from on_profile(partial(of_profile, subject), subject, evidence)
    else:
        with suppress(Unavailable):  # A release has the files, or its `bytes` check fails.
            yield from _among_weights(subject, evidence)
    yield from _documents(subject, evidence)


def _among_weights(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A trainer saves its arguments beside the weights, and they are published together."""
    texts = evidence.files.texts_beside_data(subject)
    paths = list(texts)
    for at, kinds in kinds_in(list(texts.values())).items():
        if found := [kind for kind in SECRET_KINDS if kind in kinds]:
            mend = f"Revoke it, and take it out of the file, then: registry stamp {subject.ref} --replace"
            message, place = f"{paths[at]} holds a credential: {some(found)}", subject.entity.at("files")
            yield Finding("fail", message, f"file:{paths[at]}", mend=mend, excusable=True).at(place)


def of_profile(subject: Subject, profile: RowProfile) -> Iterator[Finding]:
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
