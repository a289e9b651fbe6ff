"""The takedowns that stand, and how many of a corpus's rows each of them bans."""

from functools import cached_property
from typing import TYPE_CHECKING

from registry.checks.evidence import Seen
from registry.context import lost_addresses
from registry.context.screening import quoted_in, screen
from registry.ledger import takedowns
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.records.takedowns import Screening, Takedowns
from registry.model.subject import Subject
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

    def without_address(self, corpus: Subject) -> dict[Ref, int | None]:
        context, found = self.evidence.context, dict[Ref, int | None]()
        for id, earlier in lost_addresses.to_compare(context, corpus, self.standing):
            try:
                self.evidence.files.data()
                rows: int | None = lost_addresses.rows_from(context, earlier, corpus, self.standing[id].ban)
            except Unavailable:
                rows = lost_addresses.by_the_records(context, earlier, corpus, id)
            if rows != 0:
                found[earlier.ref] = (found.get(earlier.ref) or 0) + (rows or 0) or None
        return lost_addresses.on_record(context, corpus, self.standing) | found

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
