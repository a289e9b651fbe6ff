"""A release as it would be now. `check`, `signoff` and `release` all start from it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from attrs import evolve

from registry.checks import runner, validators
from registry.checks.evidence import on_corpora
from registry.context.command import Context
from registry.context.evidence.gathered import Gathered
from registry.context.recorded_scans import digested
from registry.context.redact import recordable
from registry.context.validations import failures_of_corpora, or_as_recorded
from registry.ledger.approvals import approvals
from registry.model.canonical import digest, plain
from registry.model.entity import Ref
from registry.model.errors import RegistryError, did_you_mean
from registry.model.findings import Finding, Report
from registry.model.records.events import Release, Signoff, Withdrawal
from registry.model.records.structs import amended
from registry.model.release.content import content_of
from registry.model.release.gate import (
    SIGNATURES,
    Approval,
    count_signatures,
    has_read_all,
    idle_excuses,
    passes,
    settle,
)
from registry.model.release.mends import with_gate_mends
from registry.model.release.policy import Rules
from registry.model.release.status import withdrawal_ids
from registry.system.snapshot import ALLOWED_SIGNERS, MARKER, Snapshot


def authority_of(context: Context, revision: str | None) -> Context:
    """The workspace at the revision that `--trust` names. A blank one, as from an unset variable, is an error."""
    if revision is None:
        return context
    if not revision.strip():
        raise RegistryError("--trust names no revision")
    snapshot = context.git.snapshot(revision)
    if snapshot.read(MARKER) is None:
        raise RegistryError(f"revision {revision} has no {MARKER} in this folder, so it has no policy to trust")
    return context.over(snapshot)


def validators_of(rules: Rules, snapshot: Snapshot) -> dict[str, str]:
    """The source code of each validator that the policy names, by name. The workspace's own comes first."""
    found = {}
    for name in rules.validators:
        place, code = rules.places[f"validators:{name}"], snapshot.text(f"validators/{name}.py")
        if name in runner.CHECKS or name == SIGNATURES:
            raise RegistryError(f"a validator cannot be called {name}, as a built-in check is", *place)
        if code is None and (code := validators.bundled().get(name)) is None:
            hint = did_you_mean(f"validators/{name}.py", snapshot.under("validators"))
            hint = hint or f"The bundled validators are {', '.join(validators.bundled())}."
            raise RegistryError(f"validators/{name}.py does not exist", *place, hint)
        found[name] = code
    return found


def _without_secrets(content: dict[str, Any]) -> dict[str, Any]:
    """A release record is handed out, and free-form values in it may hold a credential or a local path."""
    models = [one for part in ("bases", "generators") for one in content.get(part, {}).values()]
    sources = [holding["source"] for holding in content.get("sources", {}).values()]
    procedures = content.get("policy", {}).get("attestations", {}).values()
    for holder in (content.get("config", {}), *models, *sources, *procedures):
        holder.update({key: recordable(holder[key]) for key in ("params", "command") if key in holder})
    return content


class Candidate:
    """A release as it would be now: its content, its digest, its sign-offs, and what the checks find.

    With `rules_of`, a benchmark or a policy that it does not name applies only if it did at that release.
    """

    def __init__(
        self,
        context: Context,
        ref: Ref,
        records_only: bool = False,
        trust: str | None = None,
        rules_of: Release | None = None,
    ) -> None:
        self.context, self.ref = context, ref
        self.authority = authority_of(context, trust)
        self.evidence = Gathered(context, ref, records_only, authority=self.authority, release=rules_of)
        self.subject, self.rules = self.evidence.subject_with_scan_statements(), self.evidence.rules

    @cached_property
    def validators(self) -> dict[str, str]:
        return validators_of(self.rules, self.authority.snapshot)

    @cached_property
    def content(self) -> dict[str, Any]:
        """All that the release's digest covers."""
        evidence, subject = self.evidence, self.subject
        attested = [evidence.subject(ref) for ref in dict.fromkeys([self.ref, *subject.corpora])]
        content = content_of(
            subject,
            evidence.files.stamped(subject),
            {str(one.ref): one.sha256 for one in evidence.workspace.ancestors(subject)},
            self.rules,
            evidence.licenses,
            documents={path: evidence.text(path) for path in subject.releasable.publish.documents},
            validators=self.validators,
            attestations={
                f"{one.ref} {name}": amended(found, time="", sequence=0)
                for one in attested
                for name in self.rules.attestations
                if (found := evidence.attestations.latest(one, name))
            },
            upstream={
                name: record
                for name in (*subject.sources, *subject.bases, *subject.generators)
                if (record := evidence.workspace.upstream(name))
            },
            scans=digested(evidence.benchmarks.recorded()),
            withdrawals=withdrawal_ids(self.context.ledger.events(self.ref, Withdrawal)),
            withdrawn_elsewhere=sorted(
                {
                    one.id
                    for holder in attested
                    for one in evidence.history.withdrawals(holder)
                    if one.subject != holder.ref
                }
            ),
        )
        return _without_secrets(content)

    @cached_property
    def digest(self) -> str:
        return digest(plain(self.content))

    @cached_property
    def allowed_signers(self) -> str | None:
        return self.authority.snapshot.text(ALLOWED_SIGNERS)

    @cached_property
    def approvals(self) -> list[Approval]:
        return approvals(
            self.context.ledger.events(self.ref, Signoff), str(self.ref), self.digest, self.allowed_signers
        )

    @property
    def required_checks(self) -> list[str]:
        return [*runner.required(self.ref.kind, self.rules), *self.validators]

    def findings(self, only: Sequence[str] = (), skip: Sequence[str] = ()) -> list[Finding]:
        """What the checks find, before the gate has settled any of it."""
        names = runner.select(self.required_checks, [*runner.CHECKS, *self.validators, SIGNATURES], only, skip)
        self.evidence.plan(names)
        return runner.unread_once(finding for name in names for finding in self.run(name))

    def run(self, name: str) -> list[Finding]:
        """What one check finds."""
        found = self._run(name)
        return [*found, *failures_of_corpora(self, name, found)] if name in self.validators else found

    def _run(self, name: str) -> list[Finding]:
        code = self.validators.get(name)
        load, subject = partial(validators.load, name, code or ""), self.subject
        recorded = partial(or_as_recorded, self, name)
        if (scope := self.rules.scopes.get(f"validators:{name}")) and (of_corpus := load("corpus", recorded)):
            check, subject = partial(on_corpora, of_corpus), evolve(subject, corpora=scope)
            return runner.run({name: check}, subject, self.evidence)
        whole = runner.built_in(name) if code is None else load(self.ref.kind, recorded)
        return runner.run({name: whole}, subject, self.evidence) if whole else []

    def report(self, findings: Iterable[Finding], signatures: bool = True) -> Report:
        """Puts the findings through the gate. Without `signatures`, the number of keys is not held to the policy."""
        needed, limitations = self.rules.signatures, self.subject.config.limitations
        records_only = self.evidence.records_only
        settled = settle(findings, limitations, self.approvals, needed)
        if settled and (idle := idle_excuses(settled, limitations, self._unchecked(settled))):
            settled.append(idle.at(self.subject.entity.at("limitations")))
        if needed and signatures:
            place = self.rules.places["signatures"]
            current = [one for one in self.approvals if records_only or has_read_all(one, settled)]
            settled.append(count_signatures(str(self.ref), current, needed).at(place))
        mended = tuple(with_gate_mends(one, self.subject, bool(needed), records_only) for one in settled)
        if any(one.blocks and one.status == "review" for one in mended) and self._is_signed_otherwise:
            merge = "A sign-off binds this branch's rules, which are not the trusted ones, so merge first."
            mended = tuple(
                evolve(one, mend=f"{one.mend}\n{merge}") if one.blocks and one.status == "review" else one
                for one in mended
            )
        return Report(str(self.ref), passes(mended), mended, records_only, self.digest, self.rules.names)

    @property
    def _is_signed_otherwise(self) -> bool:
        """Whether `signoff`, which trusts no other revision, would sign another digest."""
        with suppress(RegistryError):
            if self.authority is not self.context:
                return digest(plain(Candidate(self.context, self.ref, True).content)) != digest(plain(self.content))
        return False

    def _unchecked(self, findings: Sequence[Finding]) -> set[str]:
        """The checks that were left out, or that lacked the data, and so may have failures that are not seen here."""
        left_out = set(self.required_checks) - {one.check for one in findings}
        return left_out | {one.check for one in findings if one.status == "unknown" and self.evidence.records_only}
