"""Whether a version's rows are those that its recipe gives."""

from registry.analysis.diff import diff_rows
from registry.context.command import Context
from registry.model.errors import Unavailable
from registry.model.records.file_lists import same_bytes
from registry.model.subject import Subject
from registry.model.words import change_in_words
from registry.rows.file_set import FileSet


def difference(stored: FileSet, built: FileSet) -> str | None:
    """In the rows' values, splits and order. Bytes, and where shards are cut, do not count."""
    if {file.split for file in stored.files} != {file.split for file in built.files}:
        return "other splits"
    counts = diff_rows(stored, built, examples=0).counts
    same = counts.order == "kept" and counts.kept + counts.reformatted == stored.row_count == built.row_count
    return None if same else change_in_words(counts)


def difference_from_version(context: Context, subject: Subject, built: FileSet) -> str | None:
    """From its files if they are here, and otherwise from its stamp."""
    listing = context.files.listing(subject)
    if listing.files and not listing.missing:
        return difference(context.files.rows_now(subject), built)
    if subject.manifest is None:
        raise subject.entity.error(f"{subject.name} has not been built", hint=f"registry build {subject.ref}")
    if same_bytes(context.files.stamped(subject), built.measures()):
        return None
    try:
        return difference(context.files.rows_as_stamped(subject), built)
    except Unavailable:
        # In any other format the same rows may have other bytes.
        if all(file.path.lower().endswith((".jsonl", ".ndjson")) for file in built.files):
            return "other bytes than were stamped"
        raise
