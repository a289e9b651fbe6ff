"""What the rows hold: which rows have each mark, and the counts that a stamp and the default checks take of them."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from registry.analysis.chat_problems import ChatMarks, chat_count, invalid_rows
from registry.analysis.sensitive_rows import SensitiveRows, holding
from registry.analysis.split_overlap import SplitOverlap, marked_for_evaluation, overlap_consumers
from registry.analysis.text_fields import InOtherFields
from registry.model.records.profiles import Duplicates, RowProfile
from registry.model.sensitive.detector import PERSONAL_KINDS, SECRET_KINDS
from registry.rows.consumer import Consumer
from registry.rows.content import TextPrints
from registry.rows.file_set import FileSet
from registry.rows.selection import Selection, sweep_selected
from registry.rows.sweep import Request, result, sweep


def profile_consumers(files: FileSet) -> list[Consumer[Any]]:
    return [SensitiveRows(), TextPrints(files.layout), ChatMarks(files.layout), *overlap_consumers(files)]


def union(selections: dict[str, Selection]) -> Selection:
    return np.unique(np.concatenate([np.empty(0, np.intp), *selections.values()]))


class MarkedRows:
    """The rows of some files that have each mark. `secrets`, `personal` and `invalid` give them by kind."""

    def __init__(self, files: FileSet) -> None:
        self.files = files
        sweep(Request(files, profile_consumers(files)))
        self.overlap = SplitOverlap(files)

    @cached_property
    def by_kind(self) -> dict[str, dict[str, Selection]]:
        secrets, personal = holding(self.files, SECRET_KINDS), holding(self.files, PERSONAL_KINDS)
        return {"secrets": secrets, "personal": personal, "invalid": invalid_rows(self.files)}

    def duplicates(self) -> NDArray[np.bool_]:
        """For each row, whether an earlier one has its training text."""
        prints = result(self.files, TextPrints(self.files.layout))
        repeated = prints != 0
        repeated[np.unique(prints, return_index=True)[1]] = False
        return np.asarray(repeated)

    def _duplicate_count(self) -> int:
        """It takes a third of the memory of `duplicates`."""
        prints = np.sort(result(self.files, TextPrints(self.files.layout)))
        prints = prints[prints.searchsorted(np.uint64(1)) :]
        return int(np.count_nonzero(prints[1:] == prints[:-1]))

    def _text_elsewhere(self) -> int:
        """Only the rows with no training text are read again."""
        layout = self.files.layout
        textless = np.flatnonzero(result(self.files, TextPrints(layout)) == 0) if layout.text else ()
        if self.files.decoding or not len(textless):
            return 0
        return int(np.count_nonzero(sweep_selected(self.files, np.asarray(textless), [InOtherFields(layout)])[0]))

    def counted(self) -> RowProfile:
        files, held_out = self.files, self.overlap.by_split()
        counts = {mark: {kind: len(rows) for kind, rows in kinds.items()} for mark, kinds in self.by_kind.items()}
        outside = [shape.outside for shape in files.shapes if shape.outside]
        return RowProfile(
            rows=files.row_count,
            unread=len(files.rowless()),
            misfit=files.misfit,
            chats=chat_count(files),
            duplicates=Duplicates(self._duplicate_count()),
            split_overlap=sum(one.in_training for one in held_out.values()),
            held_out=held_out,
            secrets=counts["secrets"],
            personal=counts["personal"],
            invalid=counts["invalid"],
            flagged={mark: len(union(kinds)) for mark, kinds in self.by_kind.items() if kinds},
            secrets_outside=dict(Counter(kind for one in outside for kind in sorted(one.secrets))),
            text_outside=sum(one.has_text for one in outside),
            text_elsewhere=self._text_elsewhere(),
            marked_in_training=marked_for_evaluation(files),
            all_blank=bool(files.row_count and not result(files, TextPrints(files.layout)).any()),
        )
