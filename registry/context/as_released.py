"""A released version, held to the checks of its release, so that an upgrade of the registry turns no CI red."""

from collections.abc import Sequence
from functools import cached_property

from attrs import evolve

from registry.checks import runner
from registry.context.candidate import Candidate, authority_of
from registry.context.command import Context
from registry.context.validations import failures_of_corpora
from registry.model.entity import Ref
from registry.model.findings import Finding
from registry.model.records.events import Release
from registry.model.records.file_lists import still_lists
from registry.model.records.scans import Scan
from registry.model.release.content import same_inputs
from registry.model.release.gate import read_at


def from_records(context: Context, ref: Ref, trust: str | None = None) -> Candidate:
    """The candidate for reading only records. A release that the trusted revision lacks is itself under review."""
    release = context.ledger.release(ref)
    if release is None or release not in authority_of(context, trust).ledger.events(ref, Release):
        return Candidate(context, ref, True, trust)
    if (unchanged := Unchanged(context, ref, trust, release, rules_of=release)).holds:
        return unchanged
    # Once a team has scanned or signed off under today's rules, its card and its sign-offs are made for those.
    edited = Edited(context, ref, trust, release)
    scans = (scan for corpus in edited.subject.corpora for scan in context.ledger.events(corpus, Scan))
    if release.sequence or edited.approvals or any(scan.benchmark_files for scan in scans):
        return edited
    return Edited(context, ref, trust, release, rules_of=release)


class Edited(Candidate):
    """A released version whose configs, documents or records have changed since. It is judged afresh.

    A check that the registry gained after the release runs only if a policy, a takedown or the command asks for it.
    """

    def __init__(
        self, context: Context, ref: Ref, trust: str | None, release: Release, rules_of: Release | None = None
    ) -> None:
        super().__init__(context, ref, True, trust, rules_of)
        self.release = release

    def findings(self, only: Sequence[str] = (), skip: Sequence[str] = ()) -> list[Finding]:
        gained = [name for name, one in runner.CHECKS.items() if not one.asked_by and name not in self.release.checks]
        asked = [*only, *(["content"] if self.rules.limits else [])]
        asked += ["takedowns"] if self.evidence.takedowns.standing or self.evidence.takedowns.lost(self.subject) else []
        return super().findings(only, [*skip, *(name for name in gained if name not in asked)])


class Unchanged(Edited):
    """A version that is as it was released. The release's digest, findings and sign-offs stand."""

    @cached_property
    def holds(self) -> bool:
        files = self.evidence.files.stamped(self.subject)
        listed = not files or still_lists(self.subject.releasable, files)
        # A card that has gone on to a later version is read as it was released.
        documents = {path: self.evidence.documents.text(path) for path in self.subject.releasable.publish.documents}
        return listed and same_inputs(self.content | {"documents": documents}, self.release.content)

    @cached_property
    def digest(self) -> str:
        return self.release.digest

    def run(self, name: str) -> list[Finding]:
        """What the release found, apart from what can change while the digest stays, which is looked at again."""
        if name not in self.release.checks:
            return super().run(name)
        examined = f"as found at its release, revision {self.release.revision}"
        stored = [evolve(one, examined=examined) for one in self.release.findings if one.check == name]
        if name in self.validators:
            return [*stored, *failures_of_corpora(self, name, [one for one in stored if one.status != "pass"])]
        if not (watched := runner.watched(name)):
            return stored
        fresh = [read_at(self.release, one) or one for one in super().run(name) if one.id.startswith(watched)]
        return [*(one for one in stored if not one.id.startswith(watched)), *fresh]
