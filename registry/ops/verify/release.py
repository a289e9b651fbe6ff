"""A release against its own record, which needs no workspace and which no later policy can break."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from attrs import evolve

from registry.context.command import Context
from registry.ledger.approvals import approvals
from registry.ledger.record import Damaged, decode
from registry.model.canonical import digest
from registry.model.configs import Limitation
from registry.model.errors import RegistryError
from registry.model.findings import Finding, Report
from registry.model.records.events import Release
from registry.model.records.manifest import Manifest
from registry.model.records.measures import identity
from registry.model.release.gate import SIGNATURES, count_signatures, passes, settle
from registry.model.words import count, short, some
from registry.storage.files import DataFile
from registry.storage.hashing import hash_files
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
        yield Finding("pass", f"{what} matches its digest {short(release.digest)}", "", examined, details=tuple(names))


def verify_record(context: Context, record: Path, records_only: bool, signers: Path | None) -> Report:
    """For someone who has the record and the downloaded files, which lie in the data root or the current folder."""
    folder, subject = context.options.data_root or context.options.start, None
    if (content := work_tree(record.parent).read(record.name)) is None:
        raise RegistryError("there is no such file", str(record))
    try:
        release = decode(content, str(record), Release)
    except Damaged as error:
        findings = [Finding("fail", f"{record} {error.message}", check="release")]
    else:
        subject = release.subject
        findings = [evolve(one, check="release") for one in against_itself(release, signers_text(signers))]
        if not records_only:
            findings += _downloaded(context, release, folder)
            seen = {one.file for one in findings}
            unseen = [path for path in release.content.get("documents", {}) if path not in seen]
            notes = [f"{path} is not here, so its text was not compared" for path in unseen]
            findings[0] = evolve(findings[0], details=(*findings[0].details, *notes))
    placed = [one if one.file else one.at((str(record), 1)) for one in findings]
    return Report(subject, passes(placed), tuple(placed), records_only)


def _downloaded(context: Context, release: Release, folder: Path) -> Iterator[Finding]:
    stamped = msgspec.convert(release.content.get("manifest", {}), Manifest).files
    places = {file.path: place for file in stamped if (place := _find(folder, file.path))}
    found = hash_files([DataFile(path, str(place)) for path, place in places.items()], context.workers)
    hashes = {file.path: file.sha256 for file in found}
    wrong = [file for file in stamped if hashes.get(file.path) != file.sha256]
    for file in wrong:
        problem = f"has sha256 {hashes[file.path]}, not {file.sha256}" if file.path in hashes else f"is not in {folder}"
        yield Finding("fail", f"{file.path} {problem}", check="bytes")
    if stamped and not wrong:
        message = f"sha256 {short(identity(file.sha256 for file in found))}, as released"
        yield Finding("pass", message, examined=count(len(found), "file"), check="bytes")
    documents = release.content.get("documents", {})
    for path, text in documents.items():
        # A file under one document's own name is no copy of another.
        if (place := _find(folder, path)) and place not in {folder / other for other in documents if other != path}:
            downloaded = work_tree(place.parent).text(place.name)
            message = f"{path} is {'' if downloaded == text else 'not '}the released text"
            yield Finding("pass" if downloaded == text else "fail", message, check="documents").at((path, 1))


def _find(folder: Path, path: str) -> Path | None:
    """A download often lacks the leading folders. The hash decides whether the right file was found."""
    parts = [part for part in path.split("/") if part not in ("", ".", "..")]
    return next((place for start in range(len(parts)) if (place := folder.joinpath(*parts[start:])).is_file()), None)
