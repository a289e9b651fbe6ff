"""The end of a build: its staged files take their names, and get their stamp."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from attrs import frozen

from registry.context.command import Context
from registry.ledger.takedowns import retirement
from registry.model.errors import Refused, RegistryError
from registry.model.records.measures import identity
from registry.model.subject import Subject
from registry.ops.build.comparison import difference
from registry.ops.build.outputs import listing_it, shared_with
from registry.rows.file_set import FileSet
from registry.storage.files import DataFile

REPLACE = "Describe the change as a new version, or build again with --replace."
_MAY_BE_ANOTHERS = (
    "No stamp here accounts for it, so it may be a colleague's: merge their branch, or choose another name or `files`. "
    "If nobody needs it, --replace overwrites it."
)


@frozen
class Placement:
    """`new` are the staged files that are not there yet. `in_the_way` are the paths where `files` finds other bytes."""

    new: Sequence[DataFile] = ()
    in_the_way: Sequence[str] = ()

    @classmethod
    def of(cls, context: Context, subject: Subject, built: FileSet) -> "Placement":
        there = {one.path: one.sha256 for one in context.files.hashed(subject)}
        wanted = {one.path: one.sha256 for one in built.measures()}
        new = [file for file in built.files if there.get(file.path) != wanted[file.path]]
        return cls(new, [path for path, sha256 in there.items() if wanted.get(path) != sha256])

    def refuse_harm(self, context: Context, subject: Subject, built: FileSet, replace: bool) -> None:
        """Only `replace` overwrites a file. Nothing deletes one that was not this version's, or changes another's."""
        hashes = {one.path: one.sha256 for one in built.measures()}
        others = [ref for ref in context.catalog.refs("corpus", "run", "benchmark") if ref != subject.ref]
        for path in dict.fromkeys([*(file.path for file in self.new), *self.in_the_way]):
            for ref in listing_it(context, path, others):
                stamped = [one.sha256 for one in context.ledger.recorded_files(ref)]
                expected = stamped and not retirement(context.ledger, ref, identity(stamped))
                if hashes.get(path) not in stamped and (expected or path in self.in_the_way):
                    raise shared_with(subject, path, ref)
        own = {*hashes, *(one.path for one in context.files.stamped(subject))}
        for path in self.in_the_way:
            if path not in own:
                raise Refused("is no file of this build, and `files` takes it in", path, hint="Move it away.")
            if not replace:
                hint = REPLACE if subject.manifest else _MAY_BE_ANOTHERS
                raise Refused("is there already, and is not what the recipe gives", path, hint=hint)

    def carry_out(self, root: Path) -> None:
        for path in set(self.in_the_way) - {file.path for file in self.new}:
            (root / path).unlink()
        for file in self.new:
            target = root / file.path
            target.parent.mkdir(parents=True, exist_ok=True)
            # A split may lie on another disk, and only a move within one disk is atomic.
            os.replace(shutil.move(file.location, target.with_name(f".{target.name}.tmp")), target)


def holds_the_same_rows(context: Context, subject: Subject, built: FileSet) -> bool:
    """Whether the files that are there were made by this recipe, if with another library or another script."""
    with suppress(RegistryError):
        context.files.present(subject)
        return difference(context.files.rows_now(subject), built) is None
    return False
