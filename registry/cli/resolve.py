"""The `resolve` command."""

import json
from collections import Counter
from collections.abc import Iterator

import click

from registry.cli import screen
from registry.cli.arguments import subject
from registry.cli.command import Session, command
from registry.cli.facts import Facts, commit_in_words, upstream_facts
from registry.cli.screen import Cell, bold, dim, tinted
from registry.context.command import SUBJECTS
from registry.model.canonical import flat
from registry.model.words import change_basis, change_in_words, count, short, size_in_words, some, weight_in_words
from registry.ops.resolve import Resolution

MOST_LISTED = 12
SOURCE_FACTS = ("title", "creator", "url", "license", "revision")
SOURCE_TITLES = ("source", "licence", "rows", "tokens", "share", "weight", "")


@command("resolve", ["resolve corpus=v8", "resolve corpus=v8@HEAD~3", "resolve corpus=v8 corpus.params.seed=1 --json"])
@subject(kinds=SUBJECTS)
@click.argument("overrides", nargs=-1)
def resolve(session: Session, subject: str, overrides: tuple[str, ...]) -> None:
    """Show a subject's identity, lineage, sources, obligations, runs and status.

    Hydra overrides give a preview, and change nothing.
    """
    found = session.workspace.resolve(subject, overrides)
    session.answer(found, _render)
    screen.problems(found.problems)


def _render(found: Resolution) -> None:
    status = f"released, revision {found.revision}" if found.revision else found.status
    caveat = "  nothing here was measured" if found.basis == "declared" and found.kind != "source" else ""
    preview = "  (preview)" if found.preview else ""
    screen.say(bold(f"{found.kind} {found.name}"), "  ", tinted(found.status, status), dim(caveat + preview))
    if description := found.config.get("description"):
        screen.table([[" ".join(str(description).split())]])
    screen.say()
    screen.facts([*_identity(found), *_corpora(found), *_history(found), *_obligations(found), *_signoffs(found)])
    if found.sources:
        screen.say()
        screen.table([[dim(title) for title in SOURCE_TITLES if _used(found, title)], *_sources(found)])


def _identity(found: Resolution) -> Facts:
    basis = f"  ({found.basis})"
    yield "sha256", found.sha256 and found.sha256 + basis
    yield "size", (size := size_in_words(found)) and size + basis
    yield from ((f"  {name}", size_in_words(split)) for name, split in found.splits.items())
    if found.git:
        yield "commit", commit_in_words(found.git)
    yield from ((key, str(found.config[key])) for key in SOURCE_FACTS if key in found.config)
    if found.upstream:
        yield from upstream_facts(found.upstream)


def _corpora(found: Resolution) -> Facts:
    for name, corpus in found.corpora.items():
        weight = f"weight {weight_in_words(corpus.weight, corpus.unit, None)}" if corpus.weight else ""
        epochs = f"{corpus.epochs:.2f} epochs" if corpus.epochs else ""
        parts = [name, corpus.sha256 and short(corpus.sha256), size_in_words(corpus), weight, epochs]
        yield "corpus", ", ".join(filter(None, parts))


def _history(found: Resolution) -> Facts:
    yield "lineage", some(found.lineage, MOST_LISTED)
    if found.change:
        yield "change", f"{change_in_words(found.change)}  ({change_basis(found.change)})"
    yield "runs", some(found.runs, MOST_LISTED)
    yield "generators", some(found.generators, MOST_LISTED)
    params = flat(found.config.get("params"))
    yield "params", some((f"{key}={one if isinstance(one, str) else json.dumps(one)}" for key, one in params), 4)


def _obligations(found: Resolution) -> Facts:
    kinds = Counter(
        "forbidden claim" if one.never else one.section.removesuffix("s") for one in found.disclosures.values()
    )
    yield "disclosures", ", ".join(count(number, kind) for kind, number in kinds.items())
    yield from (("dropped", f"{id}: {' '.join(reason.split())}") for id, reason in found.dropped.items())
    yield from (("withdrawn", reason) for reason in found.withdrawn)
    if found.retired:
        yield "retired", found.retired
    yield from (("published", f"{copy.destination}  ({copy.in_words})") for copy in found.published)


def _signoffs(found: Resolution) -> Facts:
    if found.signoffs is None:
        yield "signed off", f"could not be verified: {found.unverified}"
        return
    for one in found.signoffs.standing:
        yield "signed off", f"{one.name}, on {one.time[:10]}, {one.occasion}  ({one.fingerprint or 'name only'})"
    if void := found.signoffs.void:
        yield "not counted", f"{count(void, 'sign-off')} on other content, or whose signature does not verify"


def _used(found: Resolution, column: str) -> bool:
    return any(getattr(part, column, True) is not None for part in found.sources.values())


def _sources(found: Resolution) -> Iterator[list[Cell]]:
    for part in found.sources.values():
        license = (part.license or "unknown") + (f", {part.permission} by permission" if part.permission else "")
        figures: dict[str, Cell] = {"rows": part.rows, "tokens": part.tokens}
        figures |= {
            key: None if (value := getattr(part, key)) is None else f"{value:6.1%}" for key in ("share", "weight")
        }
        remark = {
            "listed": part.basis,
            "carried": f"carried from {part.via}",
            "unproven": f"unproven: {part.via} had it",
        }
        state = part.basis if part.state == "listed" else part.state
        yield [
            part.name,
            license,
            *(cell for key, cell in figures.items() if _used(found, key)),
            tinted(state, remark[part.state]),
        ]
