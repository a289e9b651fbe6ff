"""A subject's files, as recorded and as they are now."""

from contextlib import suppress
from typing import TYPE_CHECKING

from registry.checks.evidence import Reading
from registry.context.subject_files import SubjectFiles
from registry.ledger import takedowns
from registry.model.errors import Unavailable
from registry.model.lineage.source_values import Spellings
from registry.model.records import text_files
from registry.model.records.file_lists import same_bytes
from registry.model.records.measures import FileMeasure
from registry.model.records.takedowns import Retirement
from registry.model.records.weights import WEIGHT_ENDINGS
from registry.model.subject import Subject
from registry.rows.batch import NoLongerRead
from registry.storage.files import DataFile
from registry.storage.hashing import only_line_endings_differ
from registry.storage.reader import BlockReader, retried

if TYPE_CHECKING:
    from registry.context.evidence.gathered import Gathered

ONLY_RECORDS = "only records were read, and they do not show this"
ROWS_FOR_CODES = 200


def _text_of(file: DataFile) -> str:
    with BlockReader(file) as reader:
        return b"".join(reader.blocks()).decode(errors="replace")


class GatheredFiles:
    """With `count` off, files are only hashed, which is all that `verify` needs."""

    def __init__(self, evidence: "Gathered", count: bool) -> None:
        self.evidence, self.context, self.count = evidence, evidence.context, count

    def stamped(self, subject: Subject) -> tuple[FileMeasure, ...]:
        return self.context.files.stamped(subject)

    def declared(self, subject: Subject) -> tuple[FileMeasure, ...]:
        return self.context.files.declared(subject)

    def data(self) -> SubjectFiles:
        """The way to any byte of data, which is barred where only records are to be read."""
        if self.evidence.records_only:
            raise Unavailable(ONLY_RECORDS, hint="Check it where the data is.")
        return self.context.files

    def now(self, subject: Subject) -> Reading:
        data = self.data()
        hashed, missing = data.hashed(subject), data.listing(subject).missing
        countable = self.count and subject.kind == "corpus" and hashed and not missing
        if not countable or (subject.manifest and not same_bytes(self.stamped(subject), hashed)):
            return Reading(hashed, missing)
        data.rows_now(subject, hashed)
        try:
            measured = data.measure(subject)
        except NoLongerRead as error:
            return Reading(hashed, (), refusal=error)
        return Reading(measured.files, (), measured.census, counted=True)

    def only_line_endings_differ(self, subject: Subject, file: FileMeasure) -> bool:
        here = self.data().listing(subject).files
        return any(only_line_endings_differ(one, file.sha256) for one in here if one.path == file.path)

    def texts_beside_data(self, subject: Subject) -> dict[str, str]:
        return self._texts(subject, text_files.beside_data(self.stamped(subject), subject.kind == "corpus"))

    def texts_of_sidecars(self, subject: Subject) -> dict[str, str]:
        with suppress(Unavailable):  # A release has the files, or its `bytes` check fails.
            return self._texts(subject, text_files.descriptions(self.stamped(subject), subject.kind == "corpus"))
        return {}

    def _texts(self, subject: Subject, stamped: list[FileMeasure]) -> dict[str, str]:
        wanted = {one.path for one in stamped}
        files = self.data().present(subject) if wanted else ()
        return {file.path: retried(_text_of, file) for file in files if file.path in wanted}

    def weights_cut_short(self, run: Subject) -> list[str]:
        from registry.storage.weight_files import is_cut_short

        weights = (file for file in self.data().present(run) if file.path.endswith(WEIGHT_ENDINGS))
        return [file.path for file in weights if retried(is_cut_short, file)]

    def values_of(self, corpus: Subject, field: str) -> dict[str, int]:
        from registry.analysis.field_counts import CountFields
        from registry.rows.sweep import result

        return result(self.data().rows(corpus), CountFields.values_of(field)).facets.get(field, {})

    def holds_codes(self, corpus: Subject, field: str) -> bool:
        from registry.rows.stream import first_rows

        values = [str(row.get(field)) for row in first_rows(self.data().rows(corpus), ROWS_FOR_CODES)]
        return bool(values) and all(len(one) <= 2 and one.isdecimal() for one in values)

    def rows_naming(self, corpus: Subject, field: str, sources: Spellings) -> int:
        from registry.analysis.row_tests import NamesSource
        from registry.rows.sweep import result

        return int(result(self.data().rows(corpus), NamesSource(field, tuple(sorted(sources.items())))).sum())

    def artifact(self, path: str) -> FileMeasure | None:
        return self.data().hashed_file(path)

    def retirement(self, subject: Subject) -> Retirement | None:
        return takedowns.retirement(self.context.ledger, subject.ref, subject.sha256)

    def paths_in_use(self, retired: Subject) -> set[str]:
        return takedowns.paths_in_use(self.context.ledger, retired.ref)
