"""A build's files, written in a hidden folder. None takes its name until all are whole and have been measured."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from attrs import evolve

from registry.context.command import Context
from registry.context.recipe.assembly import Assembly
from registry.context.stamping import stamp_request
from registry.model.canonical import digest
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.ops.build.outputs import EXTENSION, Target
from registry.rows.file_set import FileSet
from registry.rows.writing.copies import carry_over
from registry.rows.writing.files import LINE_ENCODINGS, Written, write_files
from registry.rows.writing.records import StoredRows, as_any_record, as_line, records_of


@contextmanager
def _scratch_beside(path: Path, ref: Ref) -> Iterator[Path]:
    """A hidden folder on the disk that will hold `path`. What a killed build of this version left is removed."""
    from filelock import FileLock, Timeout

    name = f".build-{digest(str(ref))[:16]}"
    folder = next(one for one in path.parents if one.is_dir()) / name
    try:
        folder.mkdir(exist_ok=True)
        with FileLock(folder / "lock", timeout=0):
            try:
                (folder / ".gitignore").write_text("*\n")
                shutil.rmtree(folder / "rows", ignore_errors=True)
                (folder / "rows").mkdir()
                yield folder / "rows"
            finally:
                shutil.rmtree(folder, ignore_errors=True)
    except Timeout as error:
        raise RegistryError(f"another command is building {ref.name}", str(folder)) from error
    except OSError as error:
        raise RegistryError(f"cannot be written: {error.strerror}", error.filename or str(folder)) from error


@contextmanager
def scratch_folder(context: Context, ref: Ref, output: str, trial: bool) -> Iterator[Path]:
    """A `trial` keeps no file, and the data root may be read-only. A cluster can reach no other folder."""
    elsewhere = trial and not context.workers.scheduler
    with TemporaryDirectory() if elsewhere else _scratch_beside(context.data_root / output, ref) as folder:
        yield Path(folder)


def staged(view: Context, assembly: Assembly, targets: Sequence[Target]) -> FileSet:
    """Writes the files in the scratch folder, where `view` then takes them for the subject's."""
    subject = view.resolver.bare(assembly.subject.ref)
    targets = [
        (evolve(file, location=str(assembly.scratch / f"output-{at}")), rows) for at, (file, rows) in enumerate(targets)
    ]
    written = [one for _, alike in groupby(targets, _kind) for one in _write(assembly, list(alike))]
    files = FileSet(
        [file for file, _ in targets],
        subject.layout,
        view.workers,
        [one.file for one in written],
        picked=subject.builds_with_inherited_layout,
    )
    view.files.stand_in(subject, files)
    originals, rows = [pool.files for pool in assembly.pools], np.concatenate([rows for _, rows in targets])
    carry_over(originals, rows, [one.record_sizes for one in written], stamp_request(view, subject))
    return files


def _kind(target: Target) -> str:
    found = EXTENSION.search(target[0].path)
    assert found
    return (found["parquet"] or found["compression"] or "").lower()


def _write(assembly: Assembly, targets: list[Target]) -> list[Written]:
    """Files of one format, which in Parquet share one schema."""
    wanted = np.concatenate([rows for _, rows in targets])
    parts = [(pool.files, rows) for pool, rows in assembly.by_pool(wanted)]
    if (kind := _kind(targets[0])) == "parquet":
        from registry.rows.writing.parquet import parquet_encoding

        encoding, notes = parquet_encoding(parts, lambda at: assembly.locate(int(np.sort(wanted)[at])))
        assembly.notes += notes
    else:
        encoding = LINE_ENCODINGS[kind]
    encode = as_any_record if kind == "parquet" else as_line
    records = StoredRows.joined([records_of(files, rows, assembly.scratch, encode) for files, rows in parts])
    record_of = np.zeros(len(assembly.split), np.intp)
    record_of[wanted] = 1
    record_of = record_of.cumsum() - 1
    return write_files(records, [(file, record_of[rows]) for file, rows in targets], encoding, parts[0][0].workers)
