"""The recorded runs of the policy's commands."""

from hashlib import sha256
from typing import TYPE_CHECKING

from attrs import evolve

from registry.context.memory import memory_of
from registry.model.configs import Procedure
from registry.model.entity import Ref
from registry.model.records.events import Attestation
from registry.model.release.policy import code_of
from registry.model.subject import Subject, bytes_id

if TYPE_CHECKING:
    from registry.context.evidence.gathered import Gathered


class GatheredAttestations:
    def __init__(self, evidence: "Gathered") -> None:
        self.evidence, self.context = evidence, evidence.context

    def latest(self, subject: Subject, name: str) -> Attestation | None:
        """A later failure on the same bytes counts under any of their names."""
        own = self._latest_of(subject.ref, name)
        twins = (self._latest_of(ref, name) for ref in memory_of(self.context).graph.of(subject.ref).names)
        failed = [one for one in twins if one and one.exit_code and one.bytes == bytes_id(subject)]
        return next((one for one in failed if own is None or one.time >= own.time), own)

    def _latest_of(self, ref: Ref, name: str) -> Attestation | None:
        """Where two branches each ran it, a failure counts."""
        runs = [one for one in self.context.ledger.events(ref, Attestation) if one.name == name]
        return max(runs, key=lambda one: (one.sequence, one.exit_code != 0, one.time), default=None)

    def as_recorded(self, procedure: Procedure) -> Procedure:
        """The procedure as an attestation would hold it, with no credential in its command."""
        from registry.context.redact import recordable

        return evolve(procedure, command=tuple(recordable(list(procedure.command))))

    def code_hashes(self, procedure: Procedure) -> dict[str, str]:
        """The sha256 of each file that exists, whatever their line ends in this checkout."""
        contents = {path: self.evidence.authority.snapshot.read(path) for path in code_of(procedure)}
        return {
            path: sha256(one.replace(b"\r\n", b"\n")).hexdigest() for path, one in contents.items() if one is not None
        }

    def is_untrusted(self, name: str) -> bool:
        """Whether `attest` would run another command, or other code, than the trusted revision asks for."""
        from registry.context.policies import policy_rules

        context, trusted = self.context, self.evidence.rules.attestations[name]
        if self.evidence.authority is context:
            return False
        edited = any(
            context.snapshot.text(path) != self.evidence.authority.snapshot.text(path) for path in code_of(trusted)
        )
        return edited or policy_rules(context, context, self.evidence.ref).attestations.get(name) != trusted
