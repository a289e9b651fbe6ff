"""Gather what may be told of a corpus or a run, and write it in a standard format."""

import glob
import os
from collections.abc import Iterator, Sequence
from functools import cache, partial
from importlib import import_module
from pathlib import Path

from attrs import frozen

from registry.checks import runner
from registry.context.command import RELEASABLE, Context
from registry.context.evidence.gathered import Gathered
from registry.context.redact import public_params
from registry.context.subject_files import SubjectFiles
from registry.forms.answers import Blank, Sheet, strays
from registry.forms.training import Training
from registry.model.canonical import plain
from registry.model.configs import Pin
from registry.model.entity import Ref
from registry.model.errors import Refused, RegistryError, did_you_mean
from registry.model.records.manifest import Pinned
from registry.model.records.url_names import is_url, recorded_names
from registry.model.release.content import described_anew
from registry.model.subject import Subject
from registry.model.words import short, some
from registry.ops.export.tables import tables
from registry.publish.exports.dossier import SCRIPT, TOKENIZER, Dossier, File
from registry.publish.exports.table import EXPORTS
from registry.rows.formats.table import name_hint

_SETTINGS = ("parent", "sources", "rows", "corpus", "base", "tokens", "epochs", "date", "generated_by")


@frozen
class Gap:
    """Something that the format asks for and the records lack. `key` is the config key that supplies it."""

    what: str
    key: str
    file: str
    line: int
    mend: str


@frozen
class Export:
    subject: str
    format: str
    basis: str
    text: str
    missing: tuple[Gap, ...]


def export(context: Context, subject: str, to: str) -> Export:
    if to not in EXPORTS:
        hint = did_you_mean(to, EXPORTS) or f"There are {', '.join(EXPORTS)}."
        raise RegistryError(f"there is no export {to}", hint=hint)
    view, ref = context.at(subject, RELEASABLE)
    evidence, subject_files = Gathered(view, ref, records_only=True), view.files
    # Only a receipt tells of benchmarks, and only what the card must state of them.
    resolved = evidence.subject_with_scan_statements() if to == "receipt" else view.resolver.subject(ref, view.licenses)
    data = Training(resolved, view.resolver.bare, lambda name: view.ledger.upstream(Ref("source", name)))
    sheet = Sheet(resolved)
    _refuse_broken_links(data)
    _refuse_unreleased_license(resolved, view)
    entries = cache(lambda ref: _entries(view.resolver.bare(ref), subject_files))

    def files(one: Subject) -> list[File]:
        return [entry for entry in entries(one.ref) if isinstance(entry, File)]

    unhashed = tuple(entry for entry in entries(ref) if isinstance(entry, str))
    if unhashed or not files(resolved):
        what = f"the sha256 of {some(unhashed)}, which a stamp measures" if unhashed else "the list of files"
        sheet.note(resolved, ["files"], what, "{path: PATH, sha256: SHA256}")
    settings = {key: value for key, value in plain(resolved.config).items() if key in _SETTINGS}
    settings |= {"params": public_params(resolved)} if resolved.config.params else {}
    read = partial(tables, resolved, files(resolved), subject_files, sheet)
    dossier = Dossier(
        resolved,
        data,
        sheet,
        view.licenses,
        settings,
        _pins,
        files,
        unhashed,
        read,
        params=public_params,
        proofs=evidence.relations.proofs,
        release=view.ledger.release(ref),
        taken_down=partial(_taken_down, view, ref),
    )
    text = import_module(f"registry.publish.exports.{to}").write(dossier)
    gaps = [_gap(blank, view.resolver.bare(blank.owner)) for blank in sheet.blanks]
    return Export(str(ref), to, resolved.basis, text, (*gaps, *_strays(resolved, sheet)))


def _refuse_broken_links(data: Training) -> None:
    """An export would otherwise name, as what a version was made from, bytes that it was not made from."""
    for one in data.lineage:
        for above in map(data.resolve, one.links):
            link = one.link(above.ref)
            if link and link.sha256 and link.sha256 != above.sha256:
                message = (
                    f"{one.name} was stamped on {above.name} {short(link.sha256)}, which is now {short(above.sha256)}"
                )
                raise Refused(message, *one.entity.at(), f"registry check {one.ref} --only lineage")


def _refuse_unreleased_license(subject: Subject, context: Context) -> None:
    """An export is of today's config, and must not offer a release under another licence than it has."""
    release = context.ledger.release(subject.ref)
    released = release.content.get("config", {}).get("publish", {}).get("license") if release else None
    if released not in (None, subject.releasable.publish.license):
        message = f"{subject.name} was released under {released}, which its config no longer says"
        raise Refused(message, *subject.entity.at("publish", "license"), "Put that back, or release it again.")
    for name, key in described_anew(release, subject) if release else ():
        if key in ("license", "terms"):
            message = f"{subject.name} was released when {name} had another `{key}`"
            raise Refused(message, *subject.entity.at(), "Put that back, or release it again.")


def _taken_down(context: Context, ref: Ref) -> list[str]:
    """In words, the takedowns that the records show it to fail."""
    found = runner.run(
        {"takedowns": runner.built_in("takedowns")}, context.resolver.bare(ref), Gathered(context, ref, True)
    )
    return [one.message for one in found if one.status == "fail"]


def _entries(subject: Subject, subject_files: SubjectFiles) -> Sequence[File | str]:
    """Each file that has a hash, and the name of each entry that has none."""
    if subject.kind == "source":
        return []
    if measured := subject_files.stamped(subject) if subject.manifest else subject_files.declared(subject):
        return [File(one.path, one.sha256, one.bytes, one.split) for one in measured]
    pins = [(split, pin) for split, pins in subject.releasable.files.items() for pin in pins]
    found: list[File | str] = []
    urls = recorded_names(pin.path for _, pin in pins if is_url(pin.path) and not pin.path.startswith("file://"))
    for split, pin in pins:
        path = urls.get(pin.path) or _local_name(pin.path, subject_files.context.data_root)
        alone = len(pins) == 1 and name_hint(path)[0] and not glob.has_magic(path) and subject.size.files in (None, 1)
        sha256 = pin.sha256 or (subject.sha256 if alone else None)
        found.append(File(path, sha256, subject.size.bytes if alone else None, split) if sha256 else path)
    return found


def _local_name(entry: str, root: Path) -> str:
    """The name that a stamp would record, without looking for the file."""
    path = Path(os.path.normpath(entry.removeprefix("file://")))
    if path.is_absolute():
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
    return path.as_posix()


def _pins(subject: Subject) -> list[tuple[str, Pinned]]:
    """As stamped, or else as declared."""
    holder = subject.manifest or subject.releasable
    tokenizer = subject.manifest.tokenizer if subject.manifest else subject.layout.tokenizer
    pins: list[tuple[str, Pin | Pinned | None]] = [(SCRIPT, pin) for pin in holder.code]
    pins += [(TOKENIZER, tokenizer), *((f"artifact {name}", pin) for name, pin in holder.artifacts.items())]
    return [
        (
            role,
            pin
            if isinstance(pin, Pinned)
            else Pinned(pin.path, pin.sha256, pin.blob, pin.commit, pin.repo, "declared"),
        )
        for role, pin in pins
        if pin
    ]


def _gap(blank: Blank, owner: Subject) -> Gap:
    """A new value belongs in the owner's own config, since others may share a fragment."""
    own = owner.entity.at()
    file, line = own if blank.state == "missing" and blank.place[0] != own[0] else blank.place
    unknown = "answered `unknown`" if blank.state == "unknown" else None
    what = ": ".join(filter(None, [blank.ask, blank.fault, unknown]))
    return Gap(what, blank.key, file, line, f"set `{blank.key}` in {file}" if blank.shape else f"see {file}:{line}")


def _strays(subject: Subject, sheet: Sheet) -> Iterator[Gap]:
    """A mistyped key may be why an answer is missing."""
    for owner, keys, hint in strays([subject]) if any("answers" in one.keys for one in sheet.blanks) else ():
        file, line = owner.entity.at(*keys)
        yield Gap(f"a question for `{'.'.join(keys)}` to answer", ".".join(keys), file, line, f"{file}:{line}: {hint}")
