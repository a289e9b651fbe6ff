"""Run one of the policy's commands on a subject's bytes, and record how it ended."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from attrs import evolve, frozen

from registry.context.command import Context, now
from registry.context.evidence.gathered import Gathered
from registry.ledger.store import event_path, writing
from registry.model.configs import Procedure
from registry.model.entity import Place, Ref
from registry.model.errors import Refused, RegistryError, Unavailable, did_you_mean
from registry.model.records.events import Attestation
from registry.model.subject import bytes_id
from registry.model.words import some
from registry.storage.files import DataFile
from registry.system import processes
from registry.system.snapshot import work_tree


@frozen
class Attested:
    subject: str
    name: str
    ok: bool
    exit_code: int
    record: str


def attest(context: Context, subject: str, name: str) -> Attested:
    ref = context.find(subject)
    evidence = Gathered(context, ref, count=False)
    procedures = evidence.rules.attestations
    if name not in procedures:
        hint = did_you_mean(name, procedures) or "Define it under `attestations` in conf/policy/default.yaml."
        raise RegistryError(f"no policy of {ref.name} has an attestation {name}", hint=hint)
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
    record = _record(
        context,
        ref,
        Attestation(name, 0, now(), identity, evidence.attestations.as_recorded(procedure), code, exit_code),
    )
    return Attested(str(ref), name, exit_code == 0, exit_code, record)


def _tools(procedure: Procedure, root: Path, place: Place) -> None:
    for program, version in procedure.tools.items():
        printed = processes.version_text(program, root)
        if not re.search(rf"(?<![0-9.]){re.escape(version)}(?!\.?[0-9])", printed):
            raise Refused(
                f"the policy pins {program} {version}, and this is {(printed.splitlines() or ['unknown'])[0]}", *place
            )


def _inputs(evidence: Gathered, procedure: Procedure, place: Place) -> tuple[tuple[DataFile, ...], dict[str, str]]:
    subject, code = evidence.subject(evidence.ref), evidence.attestations.code_hashes(procedure.code)
    if absent := [path for path in procedure.code if path not in code]:
        raise RegistryError(f"{some(absent)} is missing", *place)
    if subject.manifest is None:
        raise Refused(f"{subject.name} is not stamped", hint=f"registry stamp {subject.ref}")
    try:
        return evidence.context.files.verified(subject) if subject.sha256 else (), code
    except Unavailable as error:
        raise Refused(f"{error.message}, so nothing was recorded", hint=error.hint) from error


def _record(context: Context, ref: Ref, made: Attestation) -> str:
    with writing(context.root) as writer:
        runs = [one for one in writer.events(ref, Attestation) if one.name == made.name]
        sequence = max((one.sequence for one in runs), default=0)
        latest = [one for one in runs if one.sequence == sequence]
        if len(latest) == 1 and evolve(latest[0], sequence=0, time=made.time) == made:
            return event_path(ref, latest[0])
        return writer.add(ref, evolve(made, sequence=sequence + 1))
