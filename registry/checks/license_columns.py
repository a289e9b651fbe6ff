"""The part of the `licenses` check that reads the licences which rows give themselves."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from registry.checks.evidence import Evidence
from registry.checks.undeclared import field_out_of_reach
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.licenses.judge import CustomLicenses, canonical, judge, lookup
from registry.model.lineage.graph import reachable
from registry.model.rows import in_metadata
from registry.model.subject import Subject
from registry.model.words import count

_LICENSE_FIELD = re.compile(r"licen[cs]es?", re.IGNORECASE)
_CREATIVE_COMMONS = re.compile(
    r"(?:\bcc-?|creativecommons\.org/licenses/)(by(?:-(?:nc|sa|nd))*)(?:[-/](\d\.\d))?", re.IGNORECASE
)
RESERVED = "restricted"
_RESERVED = re.compile(r"^(all-rights-reserved|proprietary|non-?commercial|research-(use-)?only)\b", re.IGNORECASE)
_GNU = re.compile(r"(?:gnu-)?([al]?gpl)(?:-?v?([23]))?", re.IGNORECASE)


def license_fields(corpus: Subject) -> list[str]:
    """Those in which its rows may give their own licences."""
    fields = corpus.manifest.census.fields if corpus.manifest and corpus.manifest.census else ()
    return [*filter(_LICENSE_FIELD.fullmatch, fields), *in_metadata("license", fields)]


def named_by_rows(subject: Subject, release: str, evidence: Evidence) -> Iterator[Finding]:
    """A column may give the licence of something that a row only describes, so a person decides."""
    found: dict[str, Finding] = {}
    for corpus, holder, field in _license_columns(subject, evidence):
        try:
            doubts = list(_in_conflict(subject, release, corpus, holder, field, evidence))
        except Unavailable:  # If those are the subject's own files, its `bytes` check fails.
            doubts = list(field_out_of_reach(subject, holder, field, evidence)) if subject.ref == corpus.ref else []
        found |= {one.id: one for one in doubts if one.id not in found}
    return (one.at(subject.entity.at("files")) for one in found.values())


def _in_conflict(
    subject: Subject, release: str, corpus: Subject, holder: Subject, field: str, evidence: Evidence
) -> Iterator[Finding]:
    licenses, cells = evidence.licenses, defaultdict[str, dict[str, int]](dict)
    judged = {canonical(one.source.license, licenses) for one in subject.sources.values() if one.source.license}
    for value, rows in evidence.files.values_of(holder, field).items():
        cells[_license_in_cell(value, licenses)][value] = rows
    for id in sorted(cells.keys() - judged - {""}):
        if id != RESERVED and judge(id, release, licenses, changed=False).status != "fail":
            continue
        column, rows = f"`{field}`", sum(cells[id].values())
        column += "" if holder.ref == subject.ref else f" of {holder.name}"
        if holder is not corpus:
            rows = evidence.relations.rows_that_had(corpus, holder, field, list(cells[id]))
        if rows:
            message = f"{column} seems to say {id} in {count(rows, 'row')}, which does not allow {release}"
            mend = "Declare their source with that licence, or make a version without them."
            yield Finding("review", message, f"column:{id}", "its rows, read now", mend)


def _license_columns(subject: Subject, evidence: Evidence) -> Iterator[tuple[Subject, Subject, str]]:
    """Each with the corpus whose rows it is about, and the version that has it, which may be an earlier one.

    Weights and token shards answer for the rows that they were made from.
    """

    def made_from(ref: Ref) -> Iterable[Ref]:
        one = evidence.subject(ref)
        return () if one.manifest and one.manifest.census else one.links

    for corpus in map(evidence.subject, reachable(subject.corpora, made_from)):
        own = license_fields(corpus)
        yield from ((corpus, corpus, field) for field in own)
        for earlier in () if made_from(corpus.ref) else evidence.history.had_its_rows(corpus):
            yield from ((corpus, earlier, field) for field in license_fields(earlier) if field not in own)


def _license_in_cell(value: str, licenses: CustomLicenses) -> str:
    """Its id, or nothing. A Creative Commons or GNU licence needs no version, and the former may be an address."""
    if lookup(value, licenses):
        return canonical(value, licenses)
    value = "-".join(value.replace("_", " ").split())
    if _RESERVED.search(value):
        return RESERVED
    if found := _GNU.fullmatch(value):
        return canonical(f"{found[1]}-{found[2] or 3}.0", licenses)
    found = _CREATIVE_COMMONS.search(value)
    return f"CC-{found[1].upper()}-{found[2] or '4.0'}" if found else ""
