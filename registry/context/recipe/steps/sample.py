"""`sample: {rows | share | tokens, seed, only, order}`"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from registry.analysis.chance import drawn_order, numpy_order, rows_to_reach
from registry.analysis.ids import IdValues
from registry.analysis.token_counts import UNCOUNTED
from registry.context.recipe.assembly import ParentRows
from registry.context.recipe.step import BuildStep
from registry.model.configs import Sample, Selectors
from registry.model.errors import RegistryError
from registry.model.words import count
from registry.rows.consumer import Consumer
from registry.rows.selection import Selection


class SampleStep(BuildStep[Sample]):
    @property
    def selectors(self) -> Selectors:
        return self.settings.only

    def consumers(self, pool: ParentRows) -> Sequence[Consumer[Any]]:
        if self.settings.tokens and pool.token_counter is None:
            raise self.error("needs each row's tokens", "Name a column or a tokenizer under `rows.tokens`.")
        return [IdValues(pool.files.layout.id)] if self.settings.order else []

    def apply(self) -> None:
        assembly = self.assembly
        kept = ~self.picked() if self.selectors else np.zeros(len(assembly.rows), bool)
        pool = np.flatnonzero(~kept)
        if self.settings.order:
            drawn = pool[numpy_order(self._ids(pool), self.settings.seed)]
        else:
            drawn = pool[drawn_order(self.salt(self.settings.seed), assembly.row_keys()[pool])]
        kept[drawn[: self._size(drawn)]] = True
        self.keep(kept)

    def _size(self, drawn: Selection) -> int:
        wanted, tokens = self.settings, self.assembly.tokens()
        if wanted.tokens and tokens is not None:
            self._refuse(drawn[tokens[drawn] == UNCOUNTED], "has no token count")
            if (total := int(tokens[drawn].sum())) < wanted.tokens:
                raise self.error(f"asks for {count(wanted.tokens, 'token')}, and its pool has {total:,}")
            return rows_to_reach(tokens[drawn], wanted.tokens)
        if wanted.rows and wanted.rows > len(drawn):
            raise self.error(f"asks for {count(wanted.rows, 'row')}, and its pool has {len(drawn):,}")
        return wanted.rows or round((wanted.share or 0) * len(drawn))

    def _ids(self, pool: Selection) -> NDArray[Any]:
        ids = self.assembly.of_rows(lambda one: IdValues(one.files.layout.id))[pool]
        is_text = np.array([type(id) is str for id in ids.tolist()], bool)
        self._refuse(pool[np.equal(ids, np.array(None))], "has no whole number or text under `rows.id`")
        self._refuse(
            pool[is_text != is_text[:1]], "has an id that cannot be sorted: ids must be all text or all numbers"
        )
        return ids

    def _refuse(self, rows: Selection, lack: str) -> None:
        if len(rows):
            raise RegistryError(
                f"{self} cannot draw this row, which {lack}", *self.assembly.locate(self.assembly.rows[rows[0]])
            )


STEP = SampleStep
