"""Runs a version's steps over its parents' rows."""

from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve

from registry.analysis.matching import index_consumers
from registry.analysis.row_sources import RowSources
from registry.analysis.row_tests import Mask
from registry.context.command import Context
from registry.context.recipe.assembly import Assembly, ParentRows, starts_of
from registry.context.recipe.parent_guard import ParentGuard
from registry.context.recipe.step import BuildStep
from registry.context.selector_inputs import SelectorInputs
from registry.context.source_tracer import by_name
from registry.model.configs import Layout
from registry.model.errors import RegistryError
from registry.model.lineage.built import as_built_from
from registry.model.records.builds import BuildRecord, BuiltFrom, StepCount, settings_of
from registry.model.subject import Subject
from registry.rows.consumer import Consumer
from registry.rows.sweep import Request, sweep


def assemble(
    context: Context, subject: Subject, scratch: Path, built: BuildRecord | None, guard: ParentGuard
) -> tuple[Assembly, BuildRecord]:
    """Given the record of an earlier build, it uses the benchmarks and the takedowns that this one used."""
    assembly, configs = Assembly(subject, SelectorInputs(context, subject.ref, built), scratch), subject.corpus.build
    assert configs is not None
    context.files.token_counter(subject)  # It names a tokenizer that is missing.
    for parent in map(context.resolver.bare, subject.links):
        _require_rows(context, subject, parent)
        assembly.add_parent(parent, context.files.rows_now(parent).with_layout(_layout_for(subject, parent)))
    # A `convert` makes new files, so the steps after it share a pass of their own.
    ends = [0, *(number for number, one in enumerate(configs, 1) if one.convert), len(configs)]
    sizes: list[tuple[int, int | None]] = []
    for begin, end in pairwise(ends):
        steps = [_step(assembly, number, configs[number - 1].kind) for number in range(begin + 1, end + 1)]
        _read(assembly, steps, guard)
        for step in steps:
            sizes.append(size_of_rows(assembly))
            step.apply()
    sizes.append(size_of_rows(assembly))
    funnel = tuple(
        StepCount(one.kind, settings_of(one), before[0], after[0], before[1], after[1])
        for one, (before, after) in zip(configs, pairwise(sizes), strict=True)
    )
    inputs = assembly.inputs
    return assembly, BuildRecord(_built_from(assembly), funnel, inputs.pins, inputs.applied)


def _step(assembly: Assembly, number: int, kind: str) -> BuildStep[Any]:
    step: BuildStep[Any] = import_module(f"{__package__}.steps.{kind}").STEP(assembly, number)
    return step


def _require_rows(context: Context, subject: Subject, parent: Subject) -> None:
    if parent.manifest is None:
        verb = "stamp" if parent.corpus.build is None else "build"
        raise subject.entity.error(f"{parent.name} is not stamped", "parent", hint=f"registry {verb} {parent.ref}")
    if parent.manifest.census is None or any(
        one.tokens and one.tokens.dtype for one in (parent.layout, subject.layout)
    ):
        hint = "Build from the text of the token shards, and tokenise the result." if parent.size.tokens else None
        raise subject.entity.error(f"a build needs rows with fields, and {parent.name} has none", "parent", hint=hint)
    if parent.manifest.layout != parent.layout:
        hint = f"Restore it, or: registry stamp {parent.ref} --replace"
        raise parent.entity.error(f"`rows` of {parent.name} is not what it was at the stamp", "rows", hint=hint)
    context.files.present(parent)


def _layout_for(subject: Subject, parent: Subject) -> Layout:
    """The parent's, with the text that the version's own `rows` names, unless the rows have yet to be converted."""
    own, layout = subject.corpus.rows, evolve(parent.layout, tokens=subject.layout.tokens)
    if own is None or any(step.convert for step in subject.corpus.build or ()):
        return layout
    layout = evolve(layout, prompt=own.prompt or layout.prompt)
    return evolve(layout, id=layout.id or own.id, text=own.text or layout.text, chat=own.chat or layout.chat)


def _read(assembly: Assembly, steps: Sequence[BuildStep[Any]], guard: ParentGuard) -> None:
    """One pass over each pool for all the steps."""

    def consumers(pool: ParentRows) -> list[Consumer[Any]]:
        asked = [one for step in steps for one in (*step.consumers(pool), *step.picker.consumers(pool))]
        return [*index_consumers(pool.files.layout), *asked, *filter(None, [pool.token_counter])]

    if assembly.pools is not assembly.parents:
        sweep(*(Request(pool.files, consumers(pool)) for pool in assembly.pools))
        return
    planned = {pool.corpus.ref: consumers(pool) for pool in assembly.pools}
    for pool in assembly.pools:
        guard.hold(pool.corpus, planned[pool.corpus.ref])
        sweep(Request(pool.files, planned[pool.corpus.ref]))
        pool.files.require_rows()
    assembly.begin()
    if not len(assembly.rows):
        raise RegistryError("its parents have no rows", *assembly.subject.entity.at("parent"))


def size_of_rows(assembly: Assembly) -> tuple[int, int | None]:
    """How many there are, and their tokens."""
    tokens = assembly.tokens()
    return len(assembly.rows), None if tokens is None else int(tokens.clip(0).sum())


def _built_from(assembly: Assembly) -> tuple[BuiltFrom, ...]:
    starts = starts_of(assembly.parents)
    kept = np.zeros(starts[-1], bool)
    kept[assembly.in_parents(assembly.rows)] = True
    return tuple(
        as_built_from(pool.corpus, _had_rows(by_name(pool.sources, pool.corpus), kept[start:end]))
        for pool, (start, end) in zip(assembly.parents, pairwise(starts), strict=True)
    )


def _had_rows(sources: RowSources, kept: Mask) -> dict[str, int]:
    had = sources.totals()
    return {name: rows for name, rows in sources.totals(kept).items() if had[name]}
