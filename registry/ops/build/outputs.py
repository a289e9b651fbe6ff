"""Which files a build writes, and which rows go into each."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import numpy as np

from registry.context.command import Context
from registry.context.recipe.assembly import Assembly
from registry.model.configs import NO_SPLIT
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.records.file_lists import reaches
from registry.model.subject import Subject
from registry.model.words import count, some
from registry.rows.selection import Selection
from registry.storage.files import DataFile

EXTENSION = re.compile(r"\.(?:(?:jsonl|ndjson)(?:\.(?P<compression>gz|zst))?|(?P<parquet>parquet))$", re.IGNORECASE)
Target = tuple[DataFile, Selection]


def output_paths(context: Context, subject: Subject) -> dict[str, str]:
    """For each split, its one entry of `files`, relative to the data root. A `*` in it stands for a shard's number."""
    paths: dict[str, str] = {}
    for split, pins in subject.corpus.files.items():
        path = pins[0].path if pins else ""
        parts = PurePosixPath(path).parts
        if len(pins) != 1:
            problem, hint = "one path for each split", "For several files, add a `shard` step, and put `*` in the path."
        elif "://" in path or os.path.isabs(path) or any(part.startswith(".") for part in parts):
            problem, hint = "a local path under the data root, with no hidden part", "Write it like data/v9.jsonl."
        elif not EXTENSION.search(path):
            problem, hint = "a file whose name gives its format", "End it in .jsonl, .jsonl.gz, .jsonl.zst or .parquet."
        elif glob.has_magic(path.replace("*", "", parts[-1].count("*") == 1)):
            problem, hint = "no glob but one `*` in the file's name", "Write it like data/v9/part-*.jsonl."
        elif any(reaches(path, other) or reaches(other, path) for other in paths.values()):
            problem, hint = "a path of its own for each split", None
        else:
            paths[split] = path
            continue
        raise subject.entity.error(
            f"`files` is where the build writes, so it needs {problem}", "files", split, hint=hint
        )
    if any(step.shard for step in subject.corpus.build or ()) and not any("*" in path for path in paths.values()):
        hint = "Write it like data/v9/part-*.jsonl."
        raise subject.entity.error("`shard` needs a `*` in the path, for each file's number", "files", hint=hint)
    for path in paths.values():
        for ref in listing_it(context, path.replace("*", "00000"), context.graph.ancestors(subject.ref)):
            raise shared_with(subject, path, ref)
    return paths


def listing_it(context: Context, path: str, refs: Iterable[Ref]) -> Iterator[Ref]:
    """Those whose `files` take in this path, through links too. A config that cannot be read is passed over."""
    root = context.data_root
    real = os.path.realpath(root / path)
    for ref in refs:
        with suppress(RegistryError):
            listed = context.catalog.entity(ref).config.files.values()
            entries = [os.path.join(root, pin.path) for pins in listed for pin in pins]
            if any(reaches(entry, str(root / path)) or reaches(os.path.realpath(entry), real) for entry in entries):
                yield ref


def shared_with(subject: Subject, path: str, other: Ref) -> RegistryError:
    message = f"the output {path} is also among the files of {other.name}"
    return subject.entity.error(message, "files", hint="Give this version a path of its own.")


def targets(assembly: Assembly, paths: dict[str, str], root: Path) -> Iterator[Target]:
    """Each file to write, with its rows as positions in the assembly."""
    entity, splits = assembly.subject.entity, assembly.by_split()
    if NO_SPLIT in paths and len(splits) == 1:
        splits = {NO_SPLIT: splits.popitem()[1]}
    if unplaced := [name for name in splits if name not in paths]:
        last = unplaced[-1]
        example = ", ".join(f"{name}: PATH" for name in splits)
        hint = f"Give each a path, as in `files: {{{example}}}`, or add the step `drop: {{split: {last}}}`."
        raise entity.error(
            f"the rows are in {some(splits)}, and `files` has no path for {some(unplaced)}", "files", hint=hint
        )
    for split, path in paths.items():
        if split not in splits:
            hint = f"Take it out of `files`, or add the step `split: {{shares: {{{split}: 0.02}}}}`."
            raise entity.error(f"the build leaves no row in {split}", "files", split, hint=hint)
        rows, shards = assembly.rows[splits[split]], assembly.shards if "*" in path else 1
        if len(rows) < shards:
            assembly.notes.append(f"{path} is only {count(len(rows), 'file')}, since it has no more rows")
        for number, own in enumerate(np.array_split(rows, min(shards, len(rows)))):
            name = path.replace("*", f"{number:05}")
            yield DataFile(name, str(root / name), split), own
