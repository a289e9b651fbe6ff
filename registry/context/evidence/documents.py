"""The published documents, and what the records would have them say."""

from functools import cache, cached_property
from typing import TYPE_CHECKING

from registry.context.command import RELEASABLE
from registry.model.errors import RegistryError
from registry.model.subject import Subject

if TYPE_CHECKING:
    from registry.context.evidence.gathered import Gathered
    from registry.text.figures import Figures
    from registry.text.sentences import Document


class GatheredDocuments:
    def __init__(self, evidence: "Gathered") -> None:
        self.evidence, self.context = evidence, evidence.context
        self._parsed = cache(self._parse)

    def parsed(self, path: str) -> "Document":
        return self._parsed(path)

    def _parse(self, path: str) -> "Document":
        from registry.text.sentences import parse

        return parse(self.evidence.text(path) or "", path)

    def blocks(self, subject: Subject) -> dict[str, str]:
        from registry.forms import summary
        from registry.forms.training import Training
        from registry.publish.card import blocks

        summaries = summary.blocks(
            Training(subject, self.evidence.subject, self.evidence.workspace.upstream), self.evidence.rules.forms
        )
        ancestors, proofs = self.evidence.workspace.ancestors(subject), self.evidence.relations.proofs(subject)
        return blocks(subject, ancestors, self.evidence.licenses, proofs) | summaries

    def figures(self) -> dict[str, "Figures"]:
        return self._figures

    @cached_property
    def _figures(self) -> dict[str, "Figures"]:
        from registry.context.figures import figures_of

        found = {}
        for ref in self.context.catalog.refs(*RELEASABLE):
            try:
                found[str(ref)] = figures_of(self.context.resolver.bare(ref))
            except RegistryError:
                if ref == self.evidence.ref:  # Another subject's broken config does not stop this release.
                    raise
        return found
