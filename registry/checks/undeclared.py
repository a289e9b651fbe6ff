"""The part of the `sources` check that looks for sources that no config lists, here or in what a corpus is made of."""

import re
from collections.abc import Iterator

from attrs import evolve

from registry.checks.evidence import Evidence
from registry.checks.relabelling import terms_of
from registry.model.configs import Source
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.lineage.descent import since_a_release, supplying_links
from registry.model.lineage.graph import reachable
from registry.model.lineage.source_values import spellings_of
from registry.model.rows import in_metadata
from registry.model.subject import Subject
from registry.model.words import count

_SOURCE_FIELD = re.compile(
    r"(data_?)?source(_(name|dataset))?|dataset(_(name|source))?|origin|src|subset", re.IGNORECASE
)


def source_like_fields(corpus: Subject) -> list[str]:
    """Of a corpus with no `rows.source`: its field `source`, or else those with a name of that kind."""
    census = corpus.manifest.census if corpus.manifest and not corpus.layout.source else None
    free = [one for one in (census.fields if census else ()) if one not in corpus.layout.text]
    plain = [one for one in free if one.lower() == "source"]
    return plain or [*in_metadata("source", free), *filter(_SOURCE_FIELD.fullmatch, free)]


def _not_declared_by(corpus: Subject, evidence: Evidence) -> dict[str, Source]:
    """A field may mean something else, so only a source with other terms or credit counts."""

    def owed(source: Source) -> object:
        return terms_of(source), source.creator

    declared = {owed(one.source) for one in corpus.sources.values()}
    return {name: one for name, one in evidence.workspace.sources().items() if owed(one) not in declared}


def named_in_unread_field(corpus: Subject, field: str, evidence: Evidence) -> Iterator[Finding]:
    others = _not_declared_by(corpus, evidence)
    if rows := others and evidence.files.rows_naming(corpus, field, spellings_of(others)):
        message = f"in {count(rows, 'row')}, the field `{field}` names a source that it does not declare"
        yield Finding("review", message, "unread", "its rows, read now", _naming(corpus, field))
    elif others:
        yield from coded(corpus, field, "sources that it does not declare", evidence)


def coded(corpus: Subject, field: str, meaning: str, evidence: Evidence) -> Iterator[Finding]:
    """For a field that holds numbers in place of the names that a check reads. `meaning` is what they may hide."""
    if evidence.files.holds_codes(corpus, field):
        message = f"the field `{field}` holds numbers, which may stand for {meaning}"
        mend = "Save the names in their place, as `int2str` of a `ClassLabel` gives them, and stamp those files."
        yield Finding("review", message, f"codes:{field}", "its first rows, read now", mend)


def _naming(corpus: Subject, field: str) -> str:
    return f"Write `rows: {{source: {field}}}`, and list its sources, then: registry stamp {corpus.ref} --replace"


def unread_above(corpus: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A join or a conversion labels the rows anew, so that only their parent's field still tells."""
    # A field that it still has is judged by itself, unless its sources were traced.
    own = () if corpus.traced else source_like_fields(corpus)
    found: dict[str, Finding] = {}
    for earlier in since_a_release(corpus, evidence.subject)[1:]:
        for field in (one for one in source_like_fields(earlier) if one not in own):
            try:
                found |= {one.id: one for one in _named_above(corpus, earlier, field, evidence)}
            except Unavailable:
                found |= {one.id: one for one in field_out_of_reach(corpus, earlier, field, evidence)}
    return iter(found.values())


def field_out_of_reach(corpus: Subject, earlier: Subject, field: str, evidence: Evidence) -> Iterator[Finding]:
    """For a field of an earlier version that could not be read. A release of either has answered for it.

    A stamp does not show whether `meta` has such a key, so that counts only if the corpus has lost `meta` too.
    """
    fields = corpus.manifest.census.fields if corpus.manifest and corpus.manifest.census else ()
    if "." in field and field.partition(".")[0] in fields:
        return
    if (
        not evidence.records_only
        and corpus.status == "stamped"
        and earlier in since_a_release(corpus, evidence.subject)[1:]
    ):
        message = (
            f"the files of {earlier.name} are not here, so nothing shows what its field `{field}` says of the rows"
        )
        yield Finding("unknown", message, f"gone:{earlier.name}", mend="Put them under the data root.")


def _named_above(corpus: Subject, earlier: Subject, field: str, evidence: Evidence) -> Iterator[Finding]:
    forbidden = {name: one for name, one in evidence.rules.forbidden.items() if name not in corpus.sources}
    others = _not_declared_by(corpus, evidence) | forbidden
    # One pass shows whether there is anything to tell apart.
    for name in sorted(others) if others and evidence.files.rows_naming(earlier, field, spellings_of(others)) else ():
        if rows := evidence.relations.rows_that_named(corpus, earlier, field, spellings_of({name: others[name]})):
            message = f"{count(rows, 'row')} named {name} in the field `{field}` of {earlier.name}"
            mend = f"In {earlier.entity.at()[0]}: {_naming(earlier, field)}, and make {corpus.name} anew"
            found = Finding("review", message, f"unread:{name}", "its rows, read now", mend)
            barred = evolve(found, status="unknown", message=f"{message}, and the policy forbids that", coverable=False)
            yield barred if name in forbidden else found


def sourceless_parents(corpus: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A version that lists no sources takes its parents', and one parent's would then pass for another's."""

    def inherited_from(ref: Ref) -> list[Ref]:
        one = evidence.subject(ref)
        settled = one.status == "released" and ref != corpus.ref
        return supplying_links(one) if one.corpus.sources is None and not settled else []

    for one in map(evidence.subject, reachable([corpus.ref], inherited_from)):
        if not one.sources and not one.links:
            mend = f"Write `sources: [NAME]`, then: registry stamp {one.ref} --replace, and make {corpus.name} anew"
            message = f"it has rows of {one.name}, which names no source"
            yield Finding("fail", message, f"none:{one.name}", mend=mend).at(one.entity.at("sources"))
