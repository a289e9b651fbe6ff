"""The takedowns that stand, and how many of a corpus's rows each of them bans."""

from functools import cached_property
from typing import TYPE_CHECKING

from registry.checks.evidence import Seen
from registry.context.memory import memory_of
from registry.context.screening import quoted_in, screen, search_for
from registry.ledger import takedowns
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.records.takedowns import Screening, Takedowns
from registry.model.subject import Subject, recorded_change
from registry.model.words import some

if TYPE_CHECKING:
    from registry.context.evidence.gathered import Gathered


class GatheredTakedowns:
    def __init__(self, evidence: "Gathered") -> None:
        self.evidence, self.ledger = evidence, evidence.context.ledger

    @cached_property
    def standing(self) -> Takedowns:
        """One that stands in the trusted revision is ended only once its reversal is there too."""
        return takedowns.standing(self.evidence.authority.ledger) | takedowns.standing(self.ledger)

    def lost(self, subject: Subject) -> list[str]:
        return takedowns.lost(self.ledger, subject.ref)

    def quoted_in(self, text: str) -> list[str]:
        return quoted_in(self.standing, text)

    def without_address(self, corpus: Subject) -> dict[Ref, int]:
        domains = {id: one for id, one in self.standing.items() if one.ban.domain}
        found = {}
        for earlier in self.evidence.history.had_its_rows(corpus) if domains else ():
            recorded = takedowns.recorded_screening(self.ledger, earlier.ref, earlier.sha256)
            banned = sum(recorded.banned.get(id, 0) for id in domains) if recorded else 0
            if banned and _fields(earlier) - _fields(corpus):
                try:
                    found[earlier.ref] = self._with_text_of_banned(corpus, earlier, domains)
                except Unavailable:
                    copies = memory_of(self.evidence.context).graph.of(corpus.ref).copies
                    whole = any(one.withdrawn and one.corpus == earlier.name for one in copies)
                    found[earlier.ref] = banned if whole else self._not_removed(corpus, earlier.ref, banned)
        return {ref: rows for ref, rows in found.items() if rows > 0}

    def _not_removed(self, corpus: Subject, earlier: Ref, rows: int) -> int:
        """How many of that many rows of an ancestor are left, if each version on the way removed those first."""
        if corpus.ref == earlier:
            return rows
        left = [0]
        for parent in map(self.evidence.subject, corpus.links):
            change = recorded_change(corpus.manifest, parent)
            left.append(self._not_removed(parent, earlier, rows) - (change.removed if change else 0))
        return max(left)

    def _with_text_of_banned(self, corpus: Subject, earlier: Subject, bans: Takedowns) -> int:
        """A text that it also has from another address does not count."""
        import numpy as np

        from registry.analysis.same_text import found_only_among
        from registry.rows.sweep import result

        ours, theirs = self.evidence.files.data().rows(corpus), self.evidence.files.data().rows_as_stamped(earlier)
        rows = result(theirs, search_for(bans, earlier.layout))["row"]
        return found_only_among(ours, theirs, np.isin(np.arange(theirs.row_count), rows))

    def screening(self, corpus: Subject) -> Seen[Screening]:
        """Rows that were once found in these bytes still count, however `rows` has them read today."""
        recorded = takedowns.recorded_screening(self.ledger, corpus.ref, corpus.sha256)
        try:
            now = screen(self.standing, corpus, self.evidence.files.data().rows(corpus))
        except Unavailable as error:
            lacking = [id for id in self.standing if not (recorded and id in recorded.banned)]
            if recorded and (not lacking or recorded.in_words(self.standing)):
                return Seen(recorded, now=False)
            message = f"the rows of {corpus.name} were not read, and no record holds them to takedown {some(lacking)}"
            merge = "" if takedowns.standing(self.ledger).keys() >= {*lacking} else "Merge the trusted revision. "
            raise Unavailable(
                message, hint=f"{merge}Where its files are, or with --data-root at a copy: registry stamp {corpus.ref}"
            ) from error
        return Seen(now.joined(recorded) if recorded else now, now=True)


def _fields(corpus: Subject) -> set[str]:
    return set(corpus.manifest.census.fields if corpus.manifest and corpus.manifest.census else ())
