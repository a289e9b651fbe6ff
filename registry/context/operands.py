"""One side of a diff: a subject, now or at a revision, or plain files."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from registry.context.command import RELEASABLE, Context
from registry.context.subject_files import plain_files
from registry.model.configs import Layout
from registry.model.errors import RegistryError, Unavailable
from registry.model.subject import Subject
from registry.storage.remote import is_url, public_name

if TYPE_CHECKING:
    from registry.rows.file_set import FileSet
    from registry.storage.files import DataFile


@frozen
class Operand:
    name: str
    context: Context
    subject: Subject | None = None

    def rows(self) -> "FileSet":
        from registry.rows.file_set import FileSet

        subject, context = self.subject, self.context
        if subject is None:
            return FileSet(plain_files(Path(self.name)), Layout(), context.workers, hashed=False)
        if subject.manifest:
            return context.files.rows_as_stamped(subject, self._from_git if context.snapshot.revision else None)
        if context.snapshot.revision:
            listing = context.files.listing(subject)
            files = [self._from_git(file) for file in listing.files]
            if None in files or not files or listing.missing:
                raise Unavailable(f"{self.name} was not stamped, and git does not hold its files")
            return FileSet(
                context.files.readable(subject, tuple(filter(None, files))),
                subject.layout,
                context.workers,
                hashed=False,
            )
        return context.files.rows(subject)

    def _from_git(self, file: "DataFile") -> "DataFile | None":
        """Data that is committed can be read as it was. Its bytes are still held to the stamp."""
        context, place = self.context, Path(file.location)
        if not place.is_relative_to(context.root):
            return None
        content = context.snapshot.read(place.relative_to(context.root).as_posix())
        if content is None or content.startswith(b"version https://git-lfs"):
            return None
        copy = Path(context.origin.enter_context(TemporaryDirectory()), place.name)
        copy.write_bytes(content)
        return evolve(file, location=str(copy))


def operand(context: Context, text: str) -> Operand:
    """A name in the workspace comes before a file of that name; `./NAME` means the file."""
    if is_url(text):
        hint = "Download it, or list it under the `files` of a version."
        raise RegistryError("a URL cannot be compared as a plain file", public_name(text), hint=hint)
    try:
        view, ref = context.at(text, RELEASABLE)
    except RegistryError as error:
        if Path(text).exists():
            return Operand(text, context)
        if error.file is None and "=" not in text and Path(text).suffix[1:].isalpha():
            raise RegistryError("there is no such file, and no such version", text) from error
        raise
    return Operand(text.removeprefix(f"{ref.kind}="), view, view.resolver.bare(ref))
