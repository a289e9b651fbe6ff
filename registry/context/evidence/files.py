"""A subject's files, as recorded and as they are now."""

from typing import TYPE_CHECKING

from registry.checks.evidence import Reading
from registry.context.subject_files import SubjectFiles
from registry.data.hashing import only_line_endings_differ
from registry.model.errors import Unavailable
from registry.model.records.measures import FileMeasure
from registry.model.subject import Subject
from registry.storage.files import DataFile

if TYPE_CHECKING:
    from registry.context.evidence.gathered import Gathered


class GatheredFiles:
    def __init__(self, evidence: "Gathered", count: bool) -> None:
        self.evidence, self.context = evidence, evidence.context
        self.readings = SubjectFiles(self.context, count)

    def stamped(self, subject: Subject) -> tuple[FileMeasure, ...]:
        return self.readings.stamped(subject)

    def declared(self, subject: Subject) -> tuple[FileMeasure, ...]:
        return self.readings.listed(subject)

    def data(self) -> SubjectFiles:
        if self.evidence.records_only:
            raise Unavailable("only records were read, and they do not show this", hint="Check it where the data is.")
        return self.readings

    def now(self, subject: Subject) -> Reading:
        return self.data().reading(subject)

    def only_line_endings_differ(self, subject: Subject, file: FileMeasure) -> bool:
        return any(
            only_line_endings_differ(one, file.sha256)
            for one in self.data().listing(subject).files
            if one.path == file.path
        )

    def artifact(self, path: str) -> FileMeasure | None:
        return self.data().hashed(path)

    def verified(self, subject: Subject) -> tuple[DataFile, ...]:
        return self.data().current(subject)
