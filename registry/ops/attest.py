"""Run one of the policy's commands or validators on a subject's bytes, and record how it ended."""

import re
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from attrs import evolve, frozen

from registry.checks import validators
from registry.checks.evidence import SILENT, attempt
from registry.checks.watching import Watch
from registry.context.candidate import Candidate
from registry.context.command import Context, now
from registry.context.evidence.gathered import Gathered
from registry.context.validations import digest_of_input, succeeded
from registry.ledger.store import event_path, writing
from registry.model.canonical import digest
from registry.model.configs import Procedure
from registry.model.entity import Place, Ref
from registry.model.errors import Refused, RegistryError, Unavailable, did_you_mean
from registry.model.findings import Finding
from registry.model.records.events import Attestation
from registry.model.records.structs import amended
from registry.model.records.validations import Validation
from registry.model.subject import Subject, bytes_id
from registry.model.words import some
from registry.storage.files import DataFile
from registry.system import processes
from registry.system.snapshot import work_tree

Made = TypeVar("Made", Attestation, Validation)


@frozen
class Attested:
    """`findings` are a validator's, whose `exit_code` is 1 if one of them fails or is unknown."""

    subject: str
    name: str
    ok: bool
    exit_code: int
    record: str
    findings: tuple[Finding, ...] = ()


def attest(context: Context, subject: str, name: str) -> Attested:
    ref = context.find(subject)
    evidence = Gathered(context, ref, count=False)
    procedures = evidence.rules.attestations
    if name in evidence.rules.validators and name not in procedures:
        return _validated(Candidate(context, ref), name)
    if name not in procedures:
        hint = did_you_mean(name, [*procedures, *evidence.rules.validators])
        hint = hint or "Name its policy under `publish.policy`, or define it under `attestations` in a policy."
        raise RegistryError(f"no policy of {ref.name} has an attestation or a validator {name}", hint=hint)
    procedure, place = procedures[name], evidence.rules.places[f"attestations:{name}"]
    _tools(procedure, context.root, place)
    files, code = before = _inputs(evidence, procedure, place)
    with TemporaryDirectory() as folder:
        listing = Path(folder, "files.txt")
        listing.write_text("".join(f"{file.location}\n" for file in files), "utf-8")
        environment = {"REGISTRY_SUBJECT": str(ref), "REGISTRY_FILE_LIST": str(listing)}
        exit_code = processes.run(
            procedure.command, context.root, environment | {"REGISTRY_DATA_ROOT": str(context.data_root)}
        )
    after = Gathered(context.over(work_tree(context.root)), ref, count=False)
    identity = bytes_id(evidence.subject(ref))
    if _inputs(after, procedure, place) != before or bytes_id(after.subject(ref)) != identity:
        raise Refused(f"the data or the code changed while {name} ran, so nothing was recorded")
    made = Attestation(name, 0, now(), identity, evidence.attestations.as_recorded(procedure), code, exit_code)
    # The result that counts may be a later one, under another name of these bytes.
    standing = evidence.attestations.latest(evidence.subject(ref), name)
    record = _record(context, ref, made, anew=standing is not None and standing.exit_code != exit_code)
    return Attested(str(ref), name, exit_code == 0, exit_code, record)


def _validated(candidate: Candidate, name: str) -> Attested:
    context, subject, watch = candidate.context, candidate.subject, Watch()
    code = candidate.validators[name]
    if (check := validators.load(name, code, subject.kind, lambda check: check)) is None:
        raise RegistryError(f"the validator {name} is not for a {subject.kind}", f"validators/{name}.py", 1)
    _verified(context, subject)
    found = list(attempt(partial(check, watch.subject(subject), watch.evidence(candidate.evidence)))) or [SILENT]
    # It may have written to the files.
    _verified(context.over(context.snapshot), subject)
    inputs = {
        owner: {one: digest_of_input(candidate, owner, one) for one in names}
        for owner, names in watch.read.items()
        if names
    }
    # The details of a failure that no release can hold may quote rows, and a record goes into git.
    kept = tuple(evolve(one, details=()) if one.status == "fail" and not one.excusable else one for one in found)
    record = _record(context, subject.ref, Validation(name, 0, now(), digest(code), inputs, kept))
    return Attested(str(subject.ref), name, succeeded(found), int(not succeeded(found)), record, tuple(found))


def _tools(procedure: Procedure, root: Path, place: Place) -> None:
    for program, version in procedure.tools.items():
        printed = processes.version_text(program, root)
        if not re.search(rf"(?<![0-9.]){re.escape(version)}(?!\.?[0-9])", printed):
            raise Refused(
                f"the policy pins {program} {version}, and this is {(printed.splitlines() or ['unknown'])[0]}", *place
            )


def _inputs(evidence: Gathered, procedure: Procedure, place: Place) -> tuple[tuple[DataFile, ...], dict[str, str]]:
    subject, code = evidence.subject(evidence.ref), evidence.attestations.code_hashes(procedure)
    if absent := [path for path in procedure.code if path not in code]:
        raise RegistryError(f"{some(absent)} is missing, or is no file", *place)
    return _verified(evidence.context, subject), code


def _verified(context: Context, subject: Subject) -> tuple[DataFile, ...]:
    if subject.manifest is None:
        raise Refused(f"{subject.name} is not stamped", hint=f"registry stamp {subject.ref}")
    try:
        return context.files.verified(subject) if subject.sha256 else ()
    except Unavailable as error:
        raise Refused(f"{error.message}, so nothing was recorded", hint=error.hint) from error


def _record(context: Context, ref: Ref, made: Made, anew: bool = False) -> str:
    with writing(context.root) as writer:
        runs = [one for one in writer.events(ref, type(made)) if one.name == made.name]
        sequence = max((one.sequence for one in runs), default=0)
        latest = [one for one in runs if one.sequence == sequence]
        if not anew and len(latest) == 1 and amended(latest[0], sequence=0, time=made.time) == made:
            return event_path(ref, latest[0])
        return writer.add(ref, amended(made, sequence=sequence + 1))
