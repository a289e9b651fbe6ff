"""A list for `sha256sum -c`, to be run in the data root."""

from registry.model.words import shared_length
from registry.publish.exports.dossier import Dossier

_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r"})


def write(dossier: Dossier) -> str:
    subject = dossier.subject
    files = dossier.files(subject)
    if not files:
        hint = f"Run `registry stamp {subject.ref}`, or give each of its `files` a `sha256`."
        raise subject.entity.error(f"no file of {subject.name} has a sha256", "files", hint=hint)
    urls = [file.path for file in files if "://" in file.path]
    folder = urls[0][: shared_length(urls)].rpartition("/")[0] + "/" if urls else ""
    notes = ["These hashes are declared: the registry has not measured them."] if subject.basis == "declared" else []
    notes += [f"Not listed, for want of a hash: {path}" for path in dossier.unhashed]
    if urls:
        notes.append(f"Files that lie at a URL are named from {folder}")
    lines = [f"# {note.translate(_ESCAPES)}" for note in notes]
    lines += [_line(file.sha256, file.path.removeprefix(folder)) for file in files]
    return "".join(f"{line}\n" for line in lines)


def _line(sha256: str, path: str) -> str:
    """A leading backslash says that the name is escaped. A bare `-` would mean standard input."""
    name = "./-" if path == "-" else path.translate(_ESCAPES)
    return ("\\" if "\\" in name else "") + f"{sha256}  {name}"
