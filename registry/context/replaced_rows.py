"""What a new stamp still has of bytes that were written over. Only the cache knows their rows."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from attrs import evolve

from registry.analysis.row_sources import row_sources
from registry.analysis.row_tests import Mask
from registry.analysis.split_overlap import is_among
from registry.context.command import Context
from registry.context.shared_texts import SharedTexts
from registry.model.errors import RegistryError
from registry.model.lineage.origins import as_source, is_free_to_leave_out, successor
from registry.model.lineage.source_values import rows_from
from registry.model.records.manifest import Manifest
from registry.model.records.provenance import CopiedRows, Origin
from registry.model.records.structs import amended
from registry.model.subject import Subject


class ReplacedRows:
    """The `corpus` still has the stamp that is about to be replaced, and `texts` are those of its files now."""

    def __init__(self, context: Context, corpus: Subject, texts: SharedTexts) -> None:
        self._context, self._corpus, self._texts = context, corpus, texts

    def still_here(self, copy: CopiedRows) -> CopiedRows | None:
        """The copy, unless it is of bytes that were replaced since and the cache shows that it is gone."""
        with suppress(RegistryError):
            other = self._context.resolver.bare(self._context.catalog.find(copy.corpus, ("corpus",)))
            stamps = [*self._context.ledger.events(other.ref, Manifest), *filter(None, [other.manifest])]
            is_replaced = copy.part_sha256 != other.sha256 or other.ref == self._corpus.ref
            for stamp in (one for one in stamps if is_replaced and one.sha256 == copy.part_sha256):
                return self._left_of(other, stamp, copy)
        return copy

    def relabelled(self, declared: Sequence[Origin]) -> CopiedRows | None:
        """Rows that named a source in the stamp before this one, and that are still here under another's name."""
        before = self._corpus.manifest
        if before is None or before.provenance is None or before.layout != self._corpus.layout or before.build:
            return None
        named = (one for one in before.provenance.origins if one.named_in and not is_free_to_leave_out(one))
        if gone := tuple(one for one in named if successor(one, declared) is None):
            with suppress(RegistryError):
                copy = CopiedRows(self._corpus.name, 0, gone, part_sha256=before.sha256)
                return self._left_of(self._corpus, before, copy)
        return None

    def _left_of(self, other: Subject, stamp: Manifest, copy: CopiedRows) -> CopiedRows | None:
        """What is left here of a copy from an earlier stamp's rows. A text that another source had is that one's."""
        files = self._context.files.rows_as_stamped(evolve(other, manifest=stamp), relocate=lambda _: None)
        compared = self._texts.by_cached_rows(files)

        def rows_of(origin: Origin) -> Mask:
            if origin.named_in != files.layout.source or not origin.named_in:
                return compared.held
            sources, source = row_sources(files), as_source(origin)
            own = sources.having([rows_from(origin.name, source, dict.fromkeys(one, 1)) > 0 for one in sources.names])
            return np.asarray(compared.held & own & ~is_among(compared.theirs, compared.theirs[~own]))

        is_no_chance = partial(self._texts.is_no_chance, compared, known_origin=True)
        left = {one: rows for one in copy.origins if is_no_chance(rows := rows_of(one))}
        held = np.any(list(left.values()), axis=0) if left else compared.held
        if not left and (copy.origins or not is_no_chance(held)):
            return None
        return amended(copy, rows=compared.rows_with(held, other), origins=tuple(left))
