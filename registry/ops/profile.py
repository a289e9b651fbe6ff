"""Say what the rows of a version or of plain files hold, and record it for a stamped version."""

from contextlib import suppress
from pathlib import Path

from attrs import evolve
from msgspec.structs import asdict

from registry.analysis.field_counts import CountFields
from registry.analysis.group_changes import WITNESSES
from registry.analysis.length_summary import groups
from registry.analysis.lengths import RowLengths
from registry.analysis.row_sources import NameSources
from registry.analysis.same_text import text_fields
from registry.context.command import Context, now
from registry.context.operands import Operand, operand
from registry.context.privacy import Privacy
from registry.context.profiler import Profiler, row_lengths
from registry.context.profiles import files_digest, profile_runs
from registry.context.tokenizers import TokenizerFiles, find_tokenizer, tokenizer_of
from registry.ledger.store import writing
from registry.model.errors import RegistryError
from registry.model.records.profiles import Group, Profile, RowProfile
from registry.model.records.structs import amended
from registry.model.sensitive.detector import without_sensitive
from registry.model.subject import Subject
from registry.ops.add.splits import SplitNames
from registry.rows.file_set import FileSet
from registry.rows.index import still_there
from registry.rows.selection import Selection
from registry.rows.stream import first_rows
from registry.rows.sweep import Request, result, sweep
from registry.rows.text import is_prose

PLACES = 3
SAMPLED_ROWS = 50


class Profiled(RowProfile, frozen=True):
    """`fields` hold the training text, and `by` names the groups. `written` is the record, if a new one was made.

    `places` has the file and line of the first rows with each mark, as in `secrets.aws`. They are never recorded.
    Nor is `files_outside`, which names the files that have `secrets` or `text` outside their rows.
    """

    subject: str = ""
    fields: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    places: dict[str, list[str]] = {}
    files_outside: dict[str, list[str]] = {}
    written: str | None = None


def profile(
    context: Context, text: str, by: str | None, tokenizer: str | None, max_length: int | None, near: bool = True
) -> Profiled:
    target = operand(context, text)
    subject, view = target.subject, target.context
    if subject and subject.kind != "corpus":
        raise RegistryError(f"{subject.name} is a run, which has no rows", hint="Profile one of its corpora.")
    if max_length is not None and max_length < 1:
        raise RegistryError(f"the maximum length must be 1 or more, not {max_length}")
    here = subject if view is context else None
    if here:
        context.files.present(here)
    files = context.files.rows_now(here) if here else target.rows()
    files = files if subject else _in_named_splits(context, files)
    lengths = row_lengths(files, _tokenizer(target, tokenizer), max_length or files.layout.max_length)
    profiler, sources = Profiler(files, near, lengths), files.layout.source if subject else _plain_source(files)
    grouped_by = (by,) if by else sources
    consumers = [*profiler.consumers(), *map(NameSources, filter(None, {sources, grouped_by}))]
    consumers += [CountFields(grouped_by)] if by else []
    if here:
        context.files.plan = lambda _: consumers
        context.files.verified(here)
    sweep(Request(files, consumers))
    if len(files.rowless()) == len(files.files):
        files.require_rows()
    if by and files.row_count:
        result(files, CountFields(grouped_by)).require([by], files.files[0].path)
    found, written = profiler.profile(), None
    if here and here.manifest:
        # A source field with a value for each row is not recorded by value.
        by_source = _groups(files, () if here.source_grouping else sources, lengths)
        written = _record(context, here, amended(found, groups=by_source))
    shown = _groups_by(by, target, files, lengths) if by else _groups(files, sources, lengths)
    return Profiled(
        **asdict(amended(found, groups=shown)),
        subject=target.name,
        fields=tuple(map(without_sensitive, text_fields(files, files.layout))),
        by=grouped_by,
        places={mark: list(map(files.place, rows[:PLACES].tolist())) for mark, rows in profiler.marks() if len(rows)},
        files_outside=_files_outside(files),
        written=written,
    )


def _in_named_splits(context: Context, files: FileSet) -> FileSet:
    """Plain files are in the splits that `add` would give them, where their names leave no doubt."""
    with suppress(RegistryError):
        splits = SplitNames(context, ()).place([file.path for file in files.files], {}).splits
        if any(splits):
            placed = [evolve(file, split=split) for file, split in zip(files.files, splits, strict=True)]
            return FileSet(placed, files.layout, files.workers, hashed=False)
    return files


def _files_outside(files: FileSet) -> dict[str, list[str]]:
    found = {file.path: shape.outside for file, shape in zip(files.files, files.shapes, strict=True) if shape.outside}
    return {
        "secrets": [path for path, outside in found.items() if outside.secrets],
        "text": [path for path, outside in found.items() if outside.has_text],
    }


def _tokenizer(target: Operand, name: str | None) -> TokenizerFiles | None:
    if name is None:
        return tokenizer_of(target.context, target.subject) if target.subject else None
    return find_tokenizer(name)


def _plain_source(files: FileSet) -> tuple[str, ...]:
    """In a translation set, `source` is a text and no source's name."""
    values = [row.get("source") for row in first_rows(files, SAMPLED_ROWS)]
    repeats = len(set(map(str, values))) < len(values)
    return ("source",) if any(values) and (repeats or not any(map(is_prose, values))) else ()


def _groups(files: FileSet, fields: tuple[str, ...], lengths: RowLengths) -> dict[str, Group]:
    return groups(result(files, NameSources(fields)), result(files, lengths).lengths) if fields else {}


def _groups_by(field: str, target: Operand, files: FileSet, lengths: RowLengths) -> dict[str, Group]:
    """The field may hold anything, so as in a diff, a value is shown only if a row that has it may be."""
    view, subject = target.context, target.subject
    privacy = Privacy(view, [(view, subject.ref)]) if subject else Privacy(view, [], [Path(target.name)])

    def are_withheld(positions: Selection) -> bool:
        rows = list(still_there(files, positions[:WITNESSES]).values())
        return len(privacy.withheld(rows)) == len(rows)

    return groups(result(files, NameSources((field,))), result(files, lengths).lengths, are_withheld)


def _record(context: Context, corpus: Subject, found: RowProfile) -> str | None:
    if found.length and (name := found.length.tokenizer):
        found = amended(found, length=amended(found.length, tokenizer=_public(name)))
    if [one.found for one in profile_runs(context.ledger, corpus)[:1]] == [found]:
        return None
    with writing(context.root) as writer:
        sequence = 1 + max((one.sequence for one in writer.events(corpus.ref, Profile)), default=0)
        run = Profile(sequence, now(), files_digest(context.ledger, corpus), corpus.layout, found)
        return writer.add(corpus.ref, run)


def _public(tokenizer: str) -> str:
    """A record names no folder of this machine."""
    path = Path(tokenizer)
    return path.name if path.is_absolute() or ".." in path.parts else tokenizer
