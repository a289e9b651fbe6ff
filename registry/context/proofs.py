"""Measured relations between two corpora, for stamps and checks alike."""

from collections.abc import Sequence

from registry.context.subject_files import SubjectFiles
from registry.data.claims import prove
from registry.data.diff import Side, diff_rows
from registry.model.configs import Claim, Layout
from registry.model.records.measures import ClaimResult, FileMeasure
from registry.model.rows import RowDiff
from registry.model.subject import Subject
from registry.storage.files import DataFile


def side(files: Sequence[DataFile], measured: Sequence[FileMeasure], layout: Layout, *, counted: bool = True) -> Side:
    """`counted` says that `measured` has the rows and tokens that this layout finds."""
    opaque = frozenset(file.path for file in measured if counted and file.rows is None and file.tokens is None)
    return Side(tuple(files), layout, tuple(file.sha256 for file in measured), opaque)


def current_side(readings: SubjectFiles, subject: Subject) -> Side:
    """Read now, so that a proof never rests on an index that outlived its files."""
    reading = readings.reading(subject)
    return side(readings.current(subject), reading.files, subject.layout, counted=reading.counted)


def stamped_side(readings: SubjectFiles, subject: Subject) -> Side:
    """As stamped. A cached index serves without the files, which are otherwise read and held to their hashes."""
    stamped, root = readings.stamped(subject), readings.context.data_root
    here = {file.path: file.location for file in readings.listing(subject).files}
    files = [DataFile(one.path, here.get(one.path, str(root / one.path)), one.split) for one in stamped]
    counted = subject.manifest is not None and subject.manifest.layout == subject.layout
    return side(files, stamped, subject.layout, counted=counted)


def stamping_sides(
    readings: SubjectFiles, subject: Subject, measured: Sequence[FileMeasure], other: Subject
) -> tuple[Side, Side]:
    """A subject as it has just been measured, and another as it was stamped."""
    return side(readings.listing(subject).files, measured, subject.layout), stamped_side(readings, other)


def change(readings: SubjectFiles, child: Side, parent: Side, examples: int = 0) -> RowDiff:
    return diff_rows(parent, child, readings.context.workers, examples)


def claim(readings: SubjectFiles, claim: Claim, child: Side, other: Side) -> ClaimResult:
    return prove(claim, child, other, readings.context.workers)
