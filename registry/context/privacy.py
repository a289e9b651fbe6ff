"""Which rows are not shown without --reveal."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path

from attrs import evolve

from registry.context.command import Context
from registry.context.screening import search_for
from registry.ledger import takedowns
from registry.model.configs import Layout, Selector
from registry.model.entity import Ref
from registry.model.errors import RegistryError, Unavailable
from registry.model.records.scans import Scan
from registry.model.rows import ChangedGroup, ChangedRow, Row, WithheldRow

ROWS_AT_ONCE = 256
# How many more examples of each kind to fetch, to stand in for those that are withheld.
SPARE_EXAMPLES = 20
# A row that falls this far short of being a likely paraphrase of a private text is still withheld.
DOUBT = 0.1
# From some rows, the positions of those that must not be shown.
RowTest = Callable[[Sequence[Row]], set[int]]


class Privacy:
    """The one place that decides about rows that are about to be shown.

    `versions` are those that the rows come from, each in its view of the workspace, and `files` are plain files.
    """

    def __init__(self, context: Context, versions: Iterable[tuple[Context, Ref]], files: Iterable[Path] = ()) -> None:
        self.context, self.versions, self.files = context.origin, list(versions), list(files)

    def screened(self, changes: Iterable[ChangedRow]) -> Iterator[ChangedRow]:
        """Each change, or a `WithheldRow` if either of its sides must not be shown.

        Where no row can be cleared, it raises `Unavailable` at once.
        """
        return self._screened(iter(changes)) if self._tests else iter(changes)

    def _screened(self, changes: Iterator[ChangedRow]) -> Iterator[ChangedRow]:
        while some := list(islice(changes, ROWS_AT_ONCE)):
            sides = [(at, row) for at, one in enumerate(some) for row in (one.old, one.new) if row]
            rows = [row for _, row in sides]
            reasons = {sides[found][0]: reason for reason, test in self._tests.items() for found in test(rows)}
            for at, one in enumerate(some):
                yield (
                    WithheldRow(one.kind, None, None, None, reasons[at], removed_by=one.removed_by)
                    if at in reasons
                    else one
                )

    def withheld(self, rows: Sequence[Row]) -> set[int]:
        """The positions of the rows that must not be shown, which is all of them where none can be cleared."""
        try:
            return {at for test in self._tests.values() for at in test(rows)} if rows else set()
        except Unavailable:
            return set(range(len(rows)))

    def examples(self, changes: Sequence[ChangedRow], most: int) -> tuple[list[ChangedRow], list[str]]:
        """Up to `most` of each kind that may be shown, and notes on what was left out. Each kind's come together."""
        first = [one for _, alike in groupby(changes, attrgetter("kind")) for one in islice(alike, most)]
        try:
            screened = list(self.screened(first)) if changes else []
            if any(isinstance(one, WithheldRow) for one in screened):
                screened = list(self.screened(changes))
        except Unavailable as error:
            return [], [f"No rows are shown: {error.message}."]
        shown: list[ChangedRow] = []
        reasons = []
        for one in screened:
            if sum(other.kind == one.kind for other in shown) >= most:
                continue
            if isinstance(one, WithheldRow):
                reasons.append(one.withheld)
            else:
                shown.append(one)
        return shown, [f"A row is not shown if {reason}." for reason in dict.fromkeys(reasons)]

    def groups(self, groups: Sequence[ChangedGroup]) -> list[bool]:
        """Whether each group's value may be shown, as it may if one of the rows that have it may."""
        owners = [at for at, group in enumerate(groups) for _ in group.witnesses]
        rows = [row for group in groups for row in group.witnesses]
        try:
            withheld = {at for test in (self._tests.values() if rows else ()) for at in test(rows)}
        except Unavailable:
            return [False] * len(groups)
        shown = {owner for at, owner in enumerate(owners) if at not in withheld}
        return [at in shown for at in range(len(groups))]

    def taken_down_among(self, values: Sequence[str]) -> set[str]:
        """Of the values that rows are counted by, those that are themselves banned, as a domain may be."""
        try:
            test = self._taken_down if values else None
        except Unavailable:
            return set(values)
        return {values[at] for at in test([Row("", 0, {"text": value}) for value in values])} if test else set()

    @cached_property
    def _tests(self) -> dict[str, RowTest]:
        """Each reason to withhold a row, with its test. A test is None where this workspace has no use for it."""
        if self.is_private_change:
            raise Unavailable("the change is private")
        tests = {
            "it holds a private benchmark's text": self._private_benchmarks(),
            "it was taken down": self._taken_down,
            "it holds a credential or personal data": _sensitive,
            "a build dropped it by its words, its id or its domain": self._dropped_unnamed(),
        }
        return {reason: test for reason, test in tests.items() if test}

    @cached_property
    def is_private_change(self) -> bool:
        """A private row can show up in a diff of anything further down, so ancestors count."""
        changes = (getattr(view.catalog.entity(ref).config, "change", None) for view, ref in self._lineage)
        return any(change and change.private for change in changes)

    @cached_property
    def _lineage(self) -> list[tuple[Context, Ref]]:
        """The versions and their ancestors, then and now."""
        return [
            (view, above)
            for given, ref in self.versions
            for view in {given, self.context}
            if ref.name in view.catalog.names(ref.kind)
            for above in (ref, *view.graph.ancestors(ref))
        ]

    def _workspaces(self) -> list[Context]:
        """The one that the command runs in, and any other that a plain file lies in."""
        context, found = self.context, dict[Path, Context]()
        beside = [
            Context(evolve(context.options, start=file if file.is_dir() else file.parent), context.cache)
            for file in self.files
        ]
        for one in (context, *map(context.enter_context, beside)):
            with suppress(RegistryError):
                found.setdefault(one.root, one)
        return list(found.values())

    def _layouts(self) -> set[Layout]:
        """A row's strings are joined in an order that the layout sets, so each layout may find more."""
        return {Layout(), *(view.resolver.bare(ref).layout for view, ref in self.versions)}

    @cached_property
    def _taken_down(self) -> RowTest | None:
        try:
            standing = {id: one for view in self._workspaces() for id, one in takedowns.standing(view.ledger).items()}
            lost = [
                id for view, ref in self._lineage if view is self.context for id in takedowns.lost(view.ledger, ref)
            ]
        except RegistryError as error:
            raise Unavailable(f"{error.file} cannot be read, and may be a takedown") from error
        if lost:
            raise Unavailable(f"the record of takedown {lost[0]} is gone")
        if not standing:
            return None
        searches = [search_for(standing, layout) for layout in self._layouts()]
        return lambda rows: {at for one in searches for at in one.among([row.value for row in rows])["row"].tolist()}

    @cached_property
    def _dropping(self) -> list[tuple[Context, Ref, Selector]]:
        """The selectors of the `drop` steps in the lineage."""
        return [
            (view, ref, one)
            for view, ref in self._lineage
            for step in getattr(view.catalog.entity(ref).config, "build", None) or ()
            for one in step.drop
        ]

    def _dropped_unnamed(self) -> RowTest | None:
        """A row that was dropped by a withheld value would show that value."""
        dropping = [
            (view, ref, one)
            for view, ref, one in self._dropping
            if one.contains or one.ids or one.ids_file or one.domains
        ]
        if not dropping:
            return None
        from registry.context.recipe.unnamed import holding_withheld_values

        return holding_withheld_values(dropping)

    def _private_benchmarks(self) -> RowTest | None:
        self._refuse_lost_benchmarks()
        try:
            described = [
                (view, entity)
                for view in self._workspaces()
                for entity in map(view.catalog.entity, view.catalog.refs("benchmark"))
            ]
            # A version from another branch may be under a benchmark that this one has not got.
            known = {entity.ref for _, entity in described}
            described += [
                (view, view.catalog.entity(ref))
                for view in dict.fromkeys(view for view, _ in self.versions)
                for ref in view.catalog.refs("benchmark")
                if ref not in known
            ]
        except RegistryError as error:
            raise Unavailable(f"{error.file} cannot be read, and may describe a private benchmark") from error
        if not (private := [(view, entity) for view, entity in described if entity.config.private]):
            return None
        from registry.analysis.overlap.screening import rows_with_overlap
        from registry.analysis.paraphrases.judge import Judge
        from registry.context.embedders import embedder_for
        from registry.context.scanner import read_benchmark

        benchmarks, judges = [], []
        for view, entity in private:
            try:
                benchmarks.append(read_benchmark(view, entity))
            except RegistryError as error:
                raise Unavailable(f"the private benchmark {entity.ref.name} cannot be read") from error
            if entity.config.paraphrases or self._was_searched_by_meaning(entity.ref.name):
                model = embedder_for(view, entity.config)
                judges.append(Judge(benchmarks[-1].packed, model, entity.config.paraphrase_threshold - DOUBT))
        layouts = self._layouts()

        def holding(rows: Sequence[Row]) -> set[int]:
            found = {at for layout in layouts for at in rows_with_overlap(rows, layout, benchmarks)}
            return found.union(*(judge.rows_with_match(rows, layouts) for judge in judges))

        return holding

    def _was_searched_by_meaning(self, benchmark: str) -> bool:
        """Whether a scan found its paraphrases in these versions or their ancestors, or a build dropped them."""
        asked = [one.paraphrases for *_, one in self._dropping]
        found = [one for one in self._scans if one.paraphrases and one.paraphrases.paraphrased]
        return any(one is True or benchmark in (one or ()) for one in asked) or any(
            one.benchmark == benchmark for one in found
        )

    @cached_property
    def _scans(self) -> list[Scan]:
        return [scan for view, ref in self._lineage for scan in view.ledger.events(ref, Scan)]

    def _refuse_lost_benchmarks(self) -> None:
        """Dropping a hit is the usual mend, and its diff would print the item."""
        scans = self._scans
        known = self.context.catalog.names("benchmark") if scans else {}
        renamed = {scan.basis.benchmark_sha256 for scan in scans if scan.benchmark in known}
        for scan in scans:
            found = scan.counts.blocking or scan.counts.partial or scan.counts.short_found
            found = found or (scan.paraphrases.paraphrased if scan.paraphrases else 0)
            if found and scan.basis.benchmark_sha256 not in renamed:
                raise Unavailable(f"the benchmark {scan.benchmark} has no config any more, and may be private")


def _sensitive(rows: Sequence[Row]) -> set[int]:
    from registry.analysis.sensitive_rows import kinds_in_values

    return set(kinds_in_values([row.value for row in rows]))
