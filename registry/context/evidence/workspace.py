"""The repository, and the configs and records around the subject of a release."""

from typing import TYPE_CHECKING

from registry.context.memory import memory_of
from registry.context.unmerged import unmerged
from registry.model.configs import Source
from registry.model.entity import Place, Ref
from registry.model.records.upstream import Upstream
from registry.model.subject import Subject
from registry.system.git import Git
from registry.system.snapshot import ALLOWED_SIGNERS, MARKER

if TYPE_CHECKING:
    from registry.context.evidence.gathered import Gathered


class GatheredWorkspace:
    def __init__(self, evidence: "Gathered") -> None:
        self.evidence, self.context = evidence, evidence.context

    @property
    def git(self) -> Git:
        return self.context.git

    def ancestors(self, subject: Subject) -> list[Subject]:
        return [self.evidence.subject(ref) for ref in self.context.graph.ancestors(subject.ref)]

    def sources(self) -> dict[str, Source]:
        """All that the workspace describes."""
        return memory_of(self.context).graph.sources

    def source_place(self, name: str, *keys: str) -> Place:
        return self.context.catalog.entity(Ref("source", name)).at(*keys)

    def upstream(self, name: str) -> Upstream | None:
        return self.context.ledger.upstream(Ref("source", name))

    def unmerged(self) -> list[str]:
        return unmerged(self.context, self.evidence.authority, self.evidence.ref, self.evidence.rules)

    def gate_files(self) -> set[str]:
        """The work tree's files that say what a release must meet, there or not. A trusted revision has its own."""
        if self.evidence.authority is not self.context:
            return set()
        catalog, rules = self.context.catalog, self.evidence.rules
        named = {"policy": rules.names, "source": rules.forbidden, "benchmark": rules.benchmarks}
        refs = [Ref(kind, name) for kind, names in named.items() for name in names if name in catalog.names(kind)]
        return {
            MARKER,
            ALLOWED_SIGNERS,
            *(self.git.tracked(["conf/benchmark"]) if self.git.commit("HEAD") else ()),
            "conf/policy/default.yaml",
            "conf/policy/default.yml",
            *(path for ref in refs for path in catalog.entity(ref).inputs),
            *(f"validators/{name}.py" for name in rules.validators),
            *(path for procedure in rules.attestations.values() for path in procedure.code),
        }
