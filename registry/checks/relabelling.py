"""The part of the `sources` check that notices rows whose source changed on the way from a parent."""

from collections.abc import Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

from registry.checks.evidence import Evidence
from registry.model.configs import Source
from registry.model.entity import Ref
from registry.model.findings import Finding, FindingStatus
from registry.model.licenses.duties import is_free_to_license
from registry.model.lineage.descent import since_a_release
from registry.model.lineage.graph import reachable
from registry.model.lineage.source_values import rows_from
from registry.model.records.measures import UNSOURCED
from registry.model.release.commands import without_source
from registry.model.subject import Subject, recorded_change
from registry.model.words import count, some

terms_of = attrgetter("license", "terms", "own")


class Pairing(NamedTuple):
    """`carried` counts the rows that a version has from a parent, by the source that they named there."""

    child: Subject
    parent: Subject
    carried: Mapping[str, int]

    def relabelled(self, name: str, source: Source) -> int:
        census = self.child.manifest.census if self.child.manifest else None
        named = rows_from(name, source, census.sources if census else {})
        still_unnamed = census.sources.get(UNSOURCED, 0) if census else self.carried.get(UNSOURCED, 0)
        traced = max(self._carried_unnamed(name, source) - still_unnamed, 0)
        return max(rows_from(name, source, self.carried) + traced - named, 0)

    def _carried_unnamed(self, name: str, source: Source) -> int:
        """At least this many of the carried rows named no source in the parent, and were known to be that one's."""
        census, traced = self.parent.manifest.census if self.parent.manifest else None, self.parent.source_census
        unnamed = census.sources.get(UNSOURCED, 0) if census else 0
        if census and traced:
            its_own = rows_from(name, source, traced.sources) - rows_from(name, source, census.sources)
        else:
            its_own = unnamed if list(self.parent.sources) == [name] else 0
        return self.carried.get(UNSOURCED, 0) - (unnamed - its_own)

    def in_words(self, name: str, source: Source) -> str:
        rows = count(self.relabelled(name, source), "row")
        return f"{rows} of {self.child.name} had the source {name} in {self.parent.name}"


def _pairings(corpus: Subject, evidence: Evidence, past_releases: bool) -> Iterator[Pairing]:
    """At each step of the lineage by which rows came to the corpus."""

    def paired(one: Ref) -> dict[Ref, dict[str, int]]:
        child = evidence.subject(one)
        if one != corpus.ref and child.status == "released" and not past_releases:
            return {}
        if child.build:  # It relabels no row, and knows which parents still have a part in it.
            return {
                ref: {} for ref, used in zip(child.links, child.build.parents, strict=True) if any(used.kept.values())
            }
        changes = {parent: link.change for parent in child.links if (link := child.link(parent))}
        return {parent: change.carried for parent, change in changes.items() if change and any(change.carried.values())}

    for one in reachable([corpus.ref], paired):
        yield from (Pairing(evidence.subject(one), evidence.subject(ref), rows) for ref, rows in paired(one).items())


def once_forbidden(corpus: Subject, name: str, evidence: Evidence) -> Iterator[Finding]:
    """Rows that once named a forbidden source are still from it, whatever the configs in between list."""
    source = evidence.rules.forbidden[name]
    if step := next((one for one in _pairings(corpus, evidence, True) if one.relabelled(name, source)), None):
        message, mend = f"{step.in_words(name, source)}, and the policy forbids it", without_source(step.parent, name)
        status: FindingStatus = "fail" if step.child.ref == corpus.ref else "unknown"
        yield Finding(status, message, f"forbidden:{name}", mend=mend, coverable=False)


def relabelled(corpus: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A version that lists a source and gives its rows to another would let the next one shed it unnoticed."""
    found = {}
    for step in _pairings(corpus, evidence, past_releases=False):
        listed = {name: one.source for name, one in step.child.sources.items() if one.state == "listed"}
        differ = step.child.layout.source and len(set(map(terms_of, listed.values()))) > 1
        for name in (name for name in listed if differ and step.relabelled(name, listed[name])):
            message = f"{step.in_words(name, listed[name])}, and no longer do"
            mend = f"Give them their source back\nor {without_source(step.parent, name)}"
            found[name] = Finding("review", message, f"relabelled:{name}", "the stamps", mend)
    for name, writer in corpus.mislabelled.items():
        message = f"{writer.name} was converted before {name} was declared for its rows, so they name another source"
        mend = f"Build a new version from the parents of {writer.name}, and go on from that."
        found[name] = Finding("review", message, f"relabelled:{name}", "the stamps", mend)
    return iter(found.values())


def miscounted(corpus: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A join reads one parent's source field in all its rows, though in another's it may mean something else."""
    for built in since_a_release(corpus, evidence.subject):
        if not (built.build and built.layout.source and (census := built.source_census)):
            continue
        for name, holding in built.sources.items():
            named = rows_from(name, holding.source, census.sources) + census.sources.get(UNSOURCED, 0)
            if (lost := sum(one.kept.get(name, 0) for one in built.build.parents) - named) > 0:
                field = some(built.layout.source)
                message = f"{count(lost, 'row')} of {built.name} came from {name}, and their `{field}` says otherwise"
                mend = (
                    f"Add the step `convert: messages`, or give {built.name} `rows` without `source`, "
                    f"then: registry build {built.ref} --replace"
                )
                yield Finding("fail", message, f"miscounted:{name}", "the stamps", mend)


def rewritten(corpus: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Where most of a parent's rows gave way to new ones, that none names a source does not show it to be gone."""
    for child in (one for one in since_a_release(corpus, evidence.subject) if not one.build):
        changes = [(one, recorded_change(child.manifest, one)) for one in map(evidence.subject, child.links)]
        rows = child.size.rows or 0
        new = rows - sum(rows - change.added for _, change in changes if change)
        for parent, change in changes:
            if (
                change
                and 2 * min(change.removed, new) > (parent.size.rows or 0)
                and _has_more_of_a_source(child, parent)
            ):
                for name in sorted(parent.sources.keys() - child.sources.keys()):
                    if not is_free_to_license(parent.sources[name].source):
                        message = f"{child.name} leaves out {name}, and may have its rows from {parent.name} rewritten"
                        mend = f"Keep the rows' ids and their source, or list {name} under `sources`"
                        yield Finding("review", message, f"rewritten:{name}", "the stamps", mend)


def _has_more_of_a_source(child: Subject, parent: Subject) -> bool:
    """If not, the parent's other sources account for all its rows, though they have new ids or another form."""
    ours, theirs = child.source_census, parent.source_census
    return (
        not (ours and theirs)
        or any(rows > theirs.sources.get(value, 0) for value, rows in ours.sources.items())
        or UNSOURCED in ours.sources
    )
