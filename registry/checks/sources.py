"""There is a source; each row's source is declared, in the declared number; and none is forbidden."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from attrs import evolve

from registry.checks.evidence import Evidence, attempt, on_corpora
from registry.checks.relabelling import miscounted, once_forbidden, relabelled, rewritten, terms_of
from registry.checks.rows import opaque
from registry.checks.undeclared import named_in_unread_field, source_like_fields, sourceless_parents, unread_above
from registry.model.configs import Size
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.lineage.source_values import SourceValues, can_tell, rows_from, rules_out, spellings_of
from registry.model.lineage.traced_sources import parents_by_source, with_trace
from registry.model.records.measures import UNSOURCED, Census
from registry.model.records.upstream import is_at_address_of
from registry.model.release.commands import stamp_command, without_source
from registry.model.sensitive.detector import without_sensitive
from registry.model.subject import Subject
from registry.model.words import count, some


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    if not subject.corpora:
        mend = f"Write `corpus: NAME`, then: {_restamp(subject)}"
        yield Finding("fail", "it names no corpus", "none", mend=mend).at(subject.entity.at("corpus"))
    for name in evidence.rules.forbidden:
        if name in subject.generators or name in subject.bases:
            yield Finding("fail", f"the policy forbids {name}, a model that it rests on", f"forbidden:{name}")
        yield from _under_other_names(name, subject, evidence)
    yield from on_corpora(_placed, subject, evidence)
    # The record serves once an ancestor's files are gone. Until then, it is measured again, or held to its build.
    with suppress(Unavailable):
        if subject.traced and not subject.build and evidence.relations.trace(subject) != subject.traced:
            message = "the recorded rows by source are not what its parents' rows show"
            yield Finding("fail", message, "traced", mend=_restamp(subject))


def _under_other_names(forbidden: str, subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Two sources may be different parts of what lies at one address, so a person decides."""
    barred = evidence.rules.forbidden[forbidden]
    used = {name: one.source for name, one in subject.sources.items()} | subject.bases | subject.generators
    for name, source in used.items():
        if is_at_address_of(barred, source.hub_id or source.url) and name not in evidence.rules.forbidden:
            message = f"{name} has the address of {forbidden}, which the policy forbids"
            found = Finding(
                "review", message, f"address:{name}", "their configs", "Leave it out, or correct its address."
            )
            yield found.at(evidence.workspace.source_place(name, "url"))


def _restamp(subject: Subject) -> str:
    return f"registry stamp {subject.ref} --replace"


def _placed(corpus: Subject, evidence: Evidence) -> Iterator[Finding]:
    return (one if one.file else one.at(corpus.entity.at("sources")) for one in _corpus(corpus, evidence))


def _corpus(corpus: Subject, evidence: Evidence) -> Iterator[Finding]:
    forbidden = evidence.rules.forbidden
    if not any(holding.state == "listed" for holding in corpus.sources.values()):
        yield Finding(
            "fail", "it names no source", "none", mend="Write `sources: [NAME]`, with a conf/source/NAME.yaml for each."
        )
    for name, holding in corpus.sources.items():
        id = f"{'forbidden' if name in forbidden else holding.state}:{name}"
        if holding.state == "unproven":
            message = f"no rows have shown that {name}, a source of {holding.via}, is gone"
            mend = f"Give the rows a source field (`rows.source`), and stamp {holding.via} and what follows it."
            if name in forbidden:
                message += ", and the policy forbids it"
                mend = next((one.mend for one in once_forbidden(corpus, name, evidence)), None) or mend
            yield Finding("unknown", message, id, mend=mend, coverable=name not in forbidden)
        elif holding.state == "carried":
            mend = "" if name in forbidden else f"add {name} to `sources`\nor "
            mend += without_source(_last_to_name(corpus, name, evidence), name)
            message = f"it still holds rows that {holding.via} had from {name}"
            if name in forbidden:
                message += ", which the policy forbids"
            yield Finding("fail", message, id, mend=mend)
        elif name in forbidden:
            mend = without_source(corpus, name)
            if rules_out(corpus.source_census, name, holding.source):
                how = "take it out of `sources`" if corpus.corpus.sources else "list the others under `sources`"
                mend = f"No row names it, so {how}, then: {_restamp(corpus)}"
            yield Finding("fail", f"it lists {name}, which the policy forbids", id, mend=mend).at(
                corpus.entity.at("sources", name)
            )
    for name in sorted(forbidden.keys() - corpus.sources.keys()):
        yield from once_forbidden(corpus, name, evidence)
    yield from relabelled(corpus, evidence)
    yield from miscounted(corpus, evidence)
    yield from rewritten(corpus, evidence)
    yield from unread_above(corpus, evidence)
    if corpus.layout.source or corpus.traced:
        yield from attempt(partial(_rows, corpus, evidence), "rows", coverable=not forbidden)
    elif corpus.sources:
        yield from sourceless_parents(corpus, evidence)
        yield from _unnamed(corpus, evidence)


def _last_to_name(corpus: Subject, name: str, evidence: Evidence) -> Subject:
    """The version from which a carried source can be dropped. Rows that were relabelled no longer name it."""
    holding, census = corpus.sources[name], corpus.source_census
    renamed = census and UNSOURCED not in census.sources and not rows_from(name, holding.source, census.sources)
    return evidence.subject(Ref("corpus", holding.via)) if renamed and holding.via else corpus


def _unnamed(corpus: Subject, evidence: Evidence) -> Iterator[Finding]:
    """With no source field, only the config says where the rows are from."""
    forbidden = evidence.rules.forbidden
    (name, holding), *others = corpus.sources.items()
    rows = corpus.splits.get(holding.supply.split, Size()).rows if holding.supply.split else corpus.size.rows
    if not others and holding.supply.rows not in (None, rows) and rows is not None:
        message = f"{name} is its only source, and is declared with {holding.supply.rows:,} of {rows:,} rows"
        yield Finding("fail", message, f"count:{name}", mend=f"sources: {{{json.dumps(name)}: {{rows: {rows}}}}}")
    fields_like = source_like_fields(corpus)
    unread = [one for one in fields_like if one.lower() == "source"]
    examined = "its config; no `rows.source`"
    for field in fields_like:
        try:
            yield from named_in_unread_field(corpus, field, evidence)
            if not unread and forbidden and evidence.files.rows_naming(corpus, field, spellings_of(forbidden)):
                unread = [field]
        except Unavailable:
            examined += f", and `{field}` was not read"
    if not others and not forbidden:
        yield Finding("pass", f"all of it is declared to come from {name}", "rows", examined)
        return
    # A mix whose rows could name their sources, and do not, leaves real doubt about a forbidden one.
    shards = corpus.layout.tokens is not None and corpus.layout.tokens.dtype is not None
    fields = corpus.manifest.census is not None if corpus.manifest else not shards
    doubt = f", so nothing rules out {some(forbidden)}" if forbidden else ""
    message = f"its rows name no source{doubt}; {some(corpus.sources)} {'are' if others else 'is'} only declared"
    mend = f"Write `rows: {{source: {[*unread, 'FIELD'][0]}}}`, then: {_restamp(corpus)}" if fields else None
    mend = mend and mend + _by_tracing(corpus, evidence)
    if not fields and corpus.layout.tokens:
        mend = f"Where their text is kept, write `claims: [{{tokenized_from: CORPUS}}]`, then: {_restamp(corpus)}"
    yield Finding("unknown", message, "rows", mend=mend, coverable=not (forbidden and fields and (others or unread)))


def _by_tracing(corpus: Subject, evidence: Evidence) -> str:
    """A further way to mend, where a stamp could find each row's source in the parents."""
    ancestors = evidence.workspace.ancestors(corpus)
    if lapsed := next((one for one in ancestors if one.manifest and one.manifest.build and not one.build), None):
        again = f"registry build {lapsed.ref} --replace, then: {stamp_command(corpus)} --replace"
        return f"\nor, since the sources above {lapsed.name} were described anew after its build: {again}"
    if parents_by_source(list(map(evidence.subject, corpus.links))) is None:
        return ""
    return f"\nor, if it only takes rows from its parents, stamp it where their files are: {_restamp(corpus)}"


def _rows(corpus: Subject, evidence: Evidence) -> Iterator[Finding]:
    if corpus.manifest and corpus.manifest.census is None and corpus.source_census:
        yield from _documents(corpus, corpus.source_census, evidence)
        return
    seen = evidence.census(corpus)
    examined = f"{count(seen.fact.rows, 'row')}, {seen.how}"
    census = with_trace(seen.fact, corpus.traced)
    found = [*_values(corpus, census, evidence), *_counts(corpus, census)]
    if corpus.manifest and corpus.size.rows is None:
        found.append(evolve(opaque(corpus, evidence), coverable=not evidence.rules.forbidden))
    passed = Finding("pass", f"every row names one of {count(len(corpus.sources), 'declared source')}", "rows")
    if corpus.traced:
        counts = some(f"{name} ({count(rows, 'row')})" for name, rows in corpus.traced.rows.items())
        passed = evolve(passed, message=f"each row that names no source is a parent's row, from {counts}")
    yield from (evolve(finding, examined=examined) for finding in found or [passed])


def _documents(corpus: Subject, census: Census, evidence: Evidence) -> Iterator[Finding]:
    """Of token shards, whose stamp traced each document to the text that it was made from."""
    counts = some(f"{name} ({count(tokens, 'token')})" for name, tokens in census.source_tokens.items())
    passed = Finding("pass", f"each document is a row of the text that was tokenised, from {counts}", "rows")
    found = [*_values(corpus, census, evidence), *_counts(corpus, census)] or [passed]
    yield from (evolve(one, examined=f"{count(census.rows, 'document')}, as recorded by the stamp") for one in found)


def _values(corpus: Subject, census: Census, evidence: Evidence) -> Iterator[Finding]:
    forbidden = evidence.rules.forbidden
    for name, source in forbidden.items():
        if number := rows_from(name, source, census.sources):
            message = f"{name}, which the policy forbids, supplies {count(number, 'row')}"
            yield Finding("fail", message, f"forbidden-rows:{name}", mend=without_source(corpus, name))
        for value in (
            one for one in census.sources if is_at_address_of(source, one) and not rows_from(name, source, {one: 1})
        ):
            message = f"{name}, which the policy forbids, supplies {count(census.sources[value], 'row')} as {value}"
            yield Finding("fail", message, f"forbidden-rows:{name}", mend=without_source(corpus, value))
    if unseen := [name for name, source in forbidden.items() if not can_tell(census, name, source)]:
        message = f"the stamp grouped its rows by source before the policy forbade {some(unseen)} as it does now"
        yield Finding("unknown", message, "grouped", mend=f"registry stamp {corpus.ref}", coverable=False)
    strays, barred = {}, SourceValues(spellings_of(forbidden))
    ambiguous: dict[str, str] = {}
    declared = SourceValues({name: holding.source.match for name, holding in corpus.sources.items()})
    for value, number in census.sources.items():
        named = declared.meant_by(value)
        if value == UNSOURCED:
            message = f"no source is named in {count(number, 'row')}: {some(corpus.layout.source)} is missing or empty"
            mend = f"Give every row a source, then: {_restamp(corpus)}{_by_tracing(corpus, evidence)}"
            yield Finding("unknown", message, "unsourced", mend=mend, coverable=not forbidden)
        elif len(named) > 1:
            ambiguous.setdefault(some(named), without_sensitive(value))
        elif named and value not in corpus.sources and (other := evidence.workspace.sources().get(value)):
            if terms_of(other) != terms_of(corpus.sources[named[0]].source):
                message = f"{count(number, 'row')} that name {value} count as {named[0]}, whose terms are not its own"
                yield Finding(
                    "review", message, f"matched:{value}", mend=f"Add {value} to `sources`, and narrow that `match`."
                )
        elif not named and not barred.meant_by(value):
            strays[value] = number
    for names, value in ambiguous.items():
        mend = "Take it out of the `match` of all but one."
        yield Finding("fail", f"the source value {value} matches {names}", f"ambiguous:{value}", mend=mend)
    if strays:
        listed = some(f"{without_sensitive(value)} ({count(number, 'row')})" for value, number in strays.items())
        mend = "Add each to `sources`, or to a declared source's `match`, which takes globs such as 'https://example.org/*'."
        yield Finding("fail", f"rows name sources that are not declared: {listed}", "undeclared", mend=mend)


def _counts(corpus: Subject, census: Census) -> Iterator[Finding]:
    values = SourceValues({name: holding.source.match for name, holding in corpus.sources.items()})
    totals = {"rows": values.totals(census.sources), "tokens": values.totals(census.source_tokens)}
    for name, holding in corpus.sources.items():
        for unit, counts in totals.items():
            declared, found = getattr(holding.supply, unit), counts[name]
            id, place = f"{unit}:{name}", corpus.entity.at("sources", name)
            if declared is not None and holding.supply.split:
                message = f"{name}'s {unit} are declared for one split, and a stamp counts sources over all the files"
                yield Finding("unknown", message, id, mend="Give the figure for all the files.").at(place)
            elif declared is not None and unit == "tokens" and not census.source_tokens:
                message = f"{name} is declared with {declared:,} tokens, and tokens were not counted"
                mend = f"Write `rows: {{tokens: {{column: FIELD}}}}`, then: {_restamp(corpus)}"
                yield Finding("unknown", message, id, mend=mend).at(place)
            elif declared not in (None, found):
                message = f"{name} is declared with {declared:,} {unit}, and supplies {found:,}"
                yield Finding("fail", message, id, mend=f"sources: {{{json.dumps(name)}: {{{unit}: {found}}}}}").at(
                    place
                )
