"""Each page as one file that holds its own style and script, and may load nothing."""

import re
from base64 import b64encode
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from attrs import evolve
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from registry.model.canonical import flat
from registry.model.configs import Change
from registry.model.entity import Ref
from registry.model.findings import Finding
from registry.model.lineage.differences import Diff
from registry.model.lineage.view import Node, view_of
from registry.model.records.builds import converts
from registry.model.selector_words import funnel_table
from registry.model.subject import Subject
from registry.model.words import change_in_words, count, figure, some
from registry.publish import facets
from registry.publish.diff_report import Line, changed_settings, sections
from registry.publish.site import charts, drawing, search
from registry.publish.site.records import MOST_FILES, SourcePage, VersionPage
from registry.publish.site.text import INDEX, is_web, page_of, prose, public
from registry.publish.word_diff import shown

SCRIPTS = ("graph.js", "filter.js")
MOST_LINES = 40


def pages(
    versions: Sequence[VersionPage],
    sources: Sequence[SourcePage],
    subjects: Mapping[Ref, Subject],
    unread: Mapping[Ref, str],
) -> dict[str, str]:
    """Each page's HTML by file name. `subjects` holds all that the versions rest on; `unread`, the errors."""
    nodes = {version.subject.ref: _node(version) for version in versions}
    children: dict[Ref, list[Ref]] = {}
    for ref in nodes:
        for link in subjects[ref].links:
            children.setdefault(link, []).append(ref)
    problems: dict[str, list[Ref]] = {}
    for ref, problem in [*unread.items(), *((one.subject.ref, text) for one in versions for text in one.problems)]:
        problems.setdefault(problem, []).append(ref)
    environment = _environment({*nodes, *(one.subject.ref for one in sources)})
    environment.tests["released"] = lambda ref: nodes[ref].status == "released"
    environment.globals.update(subjects=subjects, nodes=nodes, children=children, unread=unread)
    front, page, source_page = map(environment.get_template, (INDEX, "version.html", "source.html"))
    listed = sorted(versions, key=lambda one: one.subject.kind)
    rows = {one.subject.ref: number for number, one in enumerate(listed)}
    graph = {"views": drawing.views(list(nodes.values())), "start": _newest(versions)}
    return {
        INDEX: front.render(graph, versions=listed, rows=rows, sources=sources, problems=problems),
        **{page_of(one.subject.ref): page.render(version=one, subject=one.subject) for one in versions},
        **{page_of(one.subject.ref): source_page.render(source=one) for one in sources},
    }


def _newest(versions: Sequence[VersionPage]) -> Ref | None:
    """Where the graph opens: at the corpus that was released last, or else at the one with the longest history."""

    def recency(one: VersionPage) -> tuple[bool, str, int]:
        release = one.checks and one.checks.release
        return one.subject.kind == "corpus", release.time if release else "", len(one.ancestors)

    return max(reversed(versions), key=recency).subject.ref if versions else None


def _node(version: VersionPage) -> Node:
    """The version in the graph. Its change is the diff's, so that the graph, the table and the page agree."""
    [node], diff = view_of([version.subject]).nodes, version.diff
    if node.kind != "corpus" or not node.links:
        return node
    if converts(version.subject.funnel):
        return evolve(node, change="converted to messages", change_basis="measured")
    if diff is None or diff.basis == "unknown":
        return evolve(node, change="change unstated", change_basis=None)
    stated: dict[str, Any] = {**diff.rows, "order": diff.order}
    against = f"against {diff.old.name}: " if len(node.links) > 1 else ""
    return evolve(node, change=against + change_in_words(Change(**stated)), change_basis=diff.basis)


def _environment(with_page: Collection[Ref]) -> Environment:
    @cache
    def link(ref: Ref) -> Markup:
        markup = '<a class="name" href="{1}">{0}</a>' if ref in with_page else '<span class="name">{0}</span>'
        return Markup(markup).format(_breakable(ref.name), page_of(ref))

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_made_public,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    style, *scripts = (
        files(__package__).joinpath("templates", one).read_text("utf-8") for one in ("site.css", *SCRIPTS)
    )
    script = "\n".join(['"use strict";', *scripts])
    policy = (
        f"default-src 'none'; style-src {_csp_hash(style)}; script-src {_csp_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    environment.globals.update(style=Markup(style), script=Markup(script), policy=Markup(policy))
    environment.globals.update(charts=charts, drawing=drawing, facets_of=facets.commonest, Ref=Ref)
    environment.globals.update(sections=_sections, by_check=_by_check, converts=converts, funnel_table=funnel_table)
    environment.globals.update(search=search, changed_settings=changed_settings, MOST_FILES=MOST_FILES)
    environment.filters.update(flat=flat, setting=_setting, prose=prose, link=link, breakable=_breakable)
    environment.filters.update(page=cache(page_of), counted=count, some=some, figure=_figure)
    environment.filters.update(compact=_compact, size=_size, percent=_percent)
    environment.tests["web"] = is_web
    return environment


def _made_public(value: object) -> object:
    """Every value passes through here before it is escaped. `Markup` is a macro's output, which already has."""
    return value if isinstance(value, Markup | int | float) else public(str(value))


def _csp_hash(inline: str) -> str:
    return f"'sha256-{b64encode(sha256(inline.encode()).digest()).decode()}'"


def _sections(diff: Diff) -> dict[str, list[Line]]:
    """The page gives the build a section of its own, and the config a table that cuts no value."""
    return sections(evolve(diff, config={}, build=()), MOST_LINES)


def _setting(value: Any) -> str:
    """A value whole. Each text is made public by itself, where one that opens with a path can still be told."""
    if isinstance(value, list):
        return f"[{', '.join(map(_setting, value))}]"
    return f'"{public(value)}"' if isinstance(value, str) else shown(value)


def _breakable(name: str) -> Markup:
    """A browser breaks a line after a hyphen, but not after a slash or an underscore."""
    return Markup("<wbr>").join(re.split(r"(?<=[/_])(?=.)", public(name)))


def _by_check(findings: Iterable[Finding]) -> list[tuple[str, str, list[Finding]]]:
    """Each check's name, its worst status and its findings, the worst first."""
    order = ("fail", "unknown", "review", "pass")
    groups: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda one: (not one.blocks, order.index(one.status))):
        groups.setdefault(finding.check, []).append(finding)
    return [(name, found[0].status, found) for name, found in groups.items()]


def _figure(number: int | None) -> str:
    return "–" if number is None else figure(number)


def _scaled(number: float, units: Sequence[str]) -> str:
    while round(number, 1) >= 1000 and len(units) > 1:
        number, units = number / 1000, units[1:]
    return f"{number:,.1f}".removesuffix(".0") + units[0]


def _compact(number: int) -> str:
    return figure(number) if number < 100_000 else _scaled(number, ("", "K", "M", "B", "T"))


def _size(number: int) -> str:
    return _scaled(number, (" B", " kB", " MB", " GB", " TB", " PB"))


def _percent(share: float | None) -> str:
    return "–" if share is None else "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"
