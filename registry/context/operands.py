"""One side of a diff: a subject, now or at a revision, or plain files."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from registry.context.command import RELEASABLE, Context
from registry.context.subject_files import SubjectFiles, plain_files
from registry.model.configs import Layout
from registry.model.errors import RegistryError, Unavailable
from registry.model.subject import Subject
from registry.model.words import some
from registry.storage.remote import is_url, public_name

if TYPE_CHECKING:
    from registry.data.diff import Side
    from registry.storage.files import DataFile


@frozen
class Operand:
    name: str
    context: Context
    subject: Subject | None = None

    def side(self, layout: Layout) -> "Side":
        from registry.context.proofs import current_side, stamped_side
        from registry.data.diff import Side

        subject, readings = self.subject, SubjectFiles(self.context, count=False)
        if subject is None:
            return Side(plain_files(Path(self.name)), layout)
        if self.context.snapshot.revision and subject.manifest is None:
            files = [self._from_git(file) for file in readings.listing(subject).files]
            if None in files or not files or readings.listing(subject).missing:
                raise Unavailable(f"{self.name} was not stamped, and git does not hold its files")
            return Side(tuple(filter(None, files)), layout)
        if subject.manifest is None:
            if missing := readings.listing(subject).missing:
                raise Unavailable(f"the files of {subject.name} are not here: {some(missing, 2)}")
            return evolve(current_side(readings, subject), layout=layout)
        side = evolve(stamped_side(readings, subject), layout=layout)
        if self.context.snapshot.revision:
            return evolve(side, files=tuple(self._from_git(file) or file for file in side.files))
        return side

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
