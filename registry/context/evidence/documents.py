"""The published documents, and what the records would have them say."""

import re
from functools import cache, cached_property
from typing import TYPE_CHECKING

from attrs import evolve

from registry.checks.evidence import CardSubjects
from registry.context.command import RELEASABLE
from registry.context.profiles import recorded_profile
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.findings import Finding
from registry.model.records.measures import FileMeasure
from registry.model.subject import Subject

if TYPE_CHECKING:
    from registry.context.evidence.gathered import Gathered
    from registry.text.figures import Figures
    from registry.text.sentences import Document

_VERSION_NUMBER = re.compile(r"(?<![a-z])v\d+(?:\.\d+)*", re.IGNORECASE)


class GatheredDocuments:
    def __init__(self, evidence: "Gathered") -> None:
        self.evidence, self.context = evidence, evidence.context
        self._parsed = cache(self._parse)

    def text(self, path: str) -> str | None:
        """The work tree's. With records only, a release whose card went on to another version reads its own."""
        return self._released_texts.get(path) if self._card_has_moved_on else self.evidence.text(path)

    @cached_property
    def _released_texts(self) -> dict[str, str]:
        release = self.context.ledger.release(self.evidence.ref)
        return dict(release.content.get("documents", {})) if release else {}

    @cached_property
    def _card_has_moved_on(self) -> bool:
        subject = self.evidence.subject(self.evidence.ref)
        paths = subject.releasable.publish.documents
        if not (self.evidence.records_only and paths and set(paths) == set(self._released_texts)):
            return False
        described = self.described(subject, self.evidence.text(paths[0]) or "", paths[0])
        ancestors = self.context.graph.ancestors(subject.ref)
        return any(not described.itself or one.ref not in ancestors for one in described.outdated)

    def released_findings(self, check: str) -> list[Finding] | None:
        release = self.context.ledger.release(self.evidence.ref)
        paths = self.evidence.subject(self.evidence.ref).releasable.publish.documents
        if release is None or self._released_texts != {path: self.text(path) for path in paths}:
            return None
        return [evolve(one, id=one.id.removeprefix(f"{check}:")) for one in release.findings if one.check == check]

    def parsed(self, path: str) -> "Document":
        return self._parsed(path)

    def _parse(self, path: str) -> "Document":
        from registry.text.sentences import parse

        return parse(self.text(path) or "", path)

    def described(self, subject: Subject, text: str, path: str) -> CardSubjects:
        """One card describes one version of a line, unless its `configs` name both. Other subjects may share it."""
        from registry.text.blocks import read_blocks
        from registry.text.front_matter import read_front_matter
        from registry.text.hub_configs import read_configs

        owners = dict.fromkeys(block.owner for block in read_blocks(text, path).values())
        itself = str(subject.ref) in owners
        peers = [one for one in map(Ref.parse, owners) if one.kind == subject.kind and one != subject.ref]
        others = [self._subjects[one] for one in peers if one in self._subjects]
        front = read_front_matter(text, path) if others else None
        configs = read_configs(front.values) if front else []

        def is_outdated(other: Subject) -> bool:
            if all(any(config.is_named_after(one.name) for config in configs) for one in (subject, other)):
                return False
            ancestors = self.context.graph.ancestors
            if subject.ref in ancestors(other.ref) or other.ref in ancestors(subject.ref):
                return True
            # Once both have blocks in the card, they share it on purpose.
            copied = path not in other.releasable.publish.documents
            return not itself and (copied or self._is_next_in_number(subject, other))

        outdated = {one.ref: is_outdated(one) for one in others}
        sharing, former = ([one for one in others if outdated[one.ref] == state] for state in (False, True))
        beside = [one for one in map(Ref.parse, owners) if one.kind != subject.kind and one in self._subjects]
        return CardSubjects(itself, sharing, former, [self._subjects[one] for one in beside if one.kind != "source"])

    def _is_next_in_number(self, subject: Subject, other: Subject) -> bool:
        """As `v3` is to `v2` when both were made from `v1`, or when `v2` has been released."""
        ancestors = self.context.graph.ancestors
        numbered = _VERSION_NUMBER.sub("\0", subject.name) == _VERSION_NUMBER.sub("\0", other.name)
        related = not set(ancestors(subject.ref)).isdisjoint(ancestors(other.ref))
        return numbered and (related or other.status in ("released", "withdrawn"))

    def files(self, subject: Subject) -> tuple[FileMeasure, ...]:
        return self.context.ledger.recorded_files(subject.ref)

    def blocks(self, subject: Subject) -> dict[str, str]:
        from registry.forms import summary
        from registry.forms.training import Training
        from registry.publish.card import blocks, provenance

        data = Training(subject, self.evidence.subject, self.evidence.workspace.upstream)
        summaries = summary.blocks(data, self.evidence.rules.forms)
        ancestors, proofs = self.evidence.workspace.ancestors(subject), self.evidence.relations.proofs(subject)
        made = blocks(subject, ancestors, self.evidence.licenses, proofs)
        return made | provenance(data) | self._profile_blocks(subject) | summaries

    def _profile_blocks(self, subject: Subject) -> dict[str, str]:
        """A released version keeps these blocks, or its lack of them, whatever is profiled afterwards."""
        from registry.publish.profile import blocks
        from registry.text.blocks import read_blocks

        made, texts = blocks(subject, recorded_profile(self.context.ledger, subject)), self._released_texts
        released = {id: block.body for path, text in texts.items() for id, block in read_blocks(text, path).items()}
        return {id: released.get(id, "") for id in made} if texts else made

    def figures(self) -> dict[str, "Figures"]:
        return self._figures

    @cached_property
    def _figures(self) -> dict[str, "Figures"]:
        from registry.context.figures import figures_of

        return {
            str(ref): figures_of(
                subject,
                [self._subjects[one] for one in subject.corpora],
                self.files(subject) if ref == self.evidence.ref else (),
            )
            for ref, subject in self._subjects.items()
        }

    @cached_property
    def _subjects(self) -> dict[Ref, Subject]:
        found = {}
        for ref in self.context.catalog.refs(*RELEASABLE):
            try:
                found[ref] = self.context.resolver.bare(ref)
            except RegistryError:
                if ref == self.evidence.ref:  # Another subject's broken config does not stop this release.
                    raise
        return found
