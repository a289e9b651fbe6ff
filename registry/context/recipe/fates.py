"""Which step of a build removed, moved or rewrote each row of a parent. No record holds that, so it is worked out."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from registry.analysis.pairing import first_equal
from registry.context.command import Context
from registry.model.canonical import digest, plain
from registry.model.errors import RegistryError
from registry.model.records.builds import BuildRecord
from registry.model.rows import RemovingStep
from registry.model.subject import Subject
from registry.rows.index import row_keys


def _key(record: BuildRecord) -> str:
    return f"fates {digest(plain(record))}"


def remember_fates(context: Context, record: BuildRecord, fate: NDArray[np.uint16]) -> None:
    context.cache.put(_key(record), fate.tobytes())


def _fates(context: Context, child: Subject, record: BuildRecord) -> NDArray[Any] | None:
    """For all the parents' rows. Without a cache the steps are taken again, and must give what was recorded."""
    if (stored := context.cache.get(_key(record))) is not None:
        return np.frombuffer(stored, np.uint16)
    from registry.context.recipe.parent_guard import ParentGuard
    from registry.context.recipe.run import assemble

    view = context.over(context.snapshot)
    with suppress(RegistryError), TemporaryDirectory() as scratch:
        with ParentGuard(view, child) as guard:
            assembly, again = assemble(view, child, Path(scratch), record, guard)
        if again == record:
            remember_fates(context, record, assembly.fate)
            return assembly.fate
    return None


def removing_steps(context: Context, parent: Subject, child: Subject) -> Callable[[int], RemovingStep | None] | None:
    """From a position in the parent to its step, if the child was built from these bytes of it."""
    record, sizes = child.build, [context.resolver.bare(ref).size.rows or 0 for ref in child.links]
    if record is None or (parent.name, parent.sha256) not in (
        built := [(one.name, one.sha256) for one in record.parents]
    ):
        return None
    start = sum(sizes[: built.index((parent.name, parent.sha256))])

    @cache
    def numbers() -> NDArray[Any] | None:
        if (fates := _fates(context, child, record)) is None:
            return None
        # Of a row's copies, a diff may take another for the removed one than the build did.
        first = first_equal(row_keys(context.files.rows_as_stamped(parent)))
        own, of_copies = fates[start : start + len(first)], np.zeros(len(first), np.uint16)
        np.maximum.at(of_copies, first, own)
        return np.where(own, own, of_copies[first])

    def step(position: int) -> RemovingStep | None:
        number = 0 if (known := numbers()) is None else int(known[position])
        return RemovingStep(number, child.funnel[number - 1].step, child.funnel[number - 1].why) if number else None

    return step
