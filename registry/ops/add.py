"""From files to a described, stamped version in one step."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import evolve

from registry.config.yaml_text import dump
from registry.data.measure import guess_id
from registry.ledger.store import hash_list_path, manifest_path, writing
from registry.model.canonical import plain
from registry.model.configs import Layout
from registry.model.entity import Ref
from registry.model.errors import Refused, RegistryError
from registry.model.licenses import canonical
from registry.model.manifest import Manifest
from registry.model.measures import COUNTS
from registry.model.subject import Subject
from registry.ops import restamp, stamp
from registry.ops.context import Context
from registry.ops.readings import Readings
from registry.system.atomic import write_atomic
from registry.system.snapshot import inside

OWN_WORK = "own-work"
Configs = dict[Ref, dict[str, Any]]


def add(
    context: Context,
    name: str,
    files: Sequence[str],
    parents: Sequence[str] = (),
    id: str | None = None,
    sources: Sequence[str] = (),
    license: str | None = None,
    source_field: str | None = None,
) -> stamp.Stamp:
    if not files:
        raise RegistryError("no file is given", hint="Name the corpus's files, or a list of their hashes with --from.")
    ref = new_ref(context, "corpus", name.removeprefix("corpus="))
    configs = describe(context, ref, [entry(context, file) for file in files], parents, sources, license)
    draft = drafted(context, configs)
    subject = draft.resolver.bare(ref)
    listing = Readings(draft).listing(subject)
    if listing.missing:
        raise RegistryError("there is no such file", listing.missing[0])
    id = id or subject.layout.id or (None if subject.links else guess_id(listing.files, context.engine))
    lay_out(configs[ref], subject, id, source_field)
    manifest = stamp.measure(drafted(context, configs), ref)
    if subject.links and (counts := manifest.links[str(subject.links[0])].change):
        configs[ref]["change"] = {key: getattr(counts, key) for key in (*COUNTS, "order") if getattr(counts, key)}
    write(context, configs, manifest_path(ref), ref, manifest)
    return stamp.describe(drafted(context, configs), ref, manifest, written=True)


def describe(
    context: Context, ref: Ref, files: Any, parents: Sequence[str], sources: Sequence[str], license: str | None
) -> Configs:
    """The new corpus's config and those of its new sources, the corpus last."""
    above = [context.resolver.bare(context.find(parent, ("corpus",))) for parent in parents]
    license = license and canonical(license, context.licenses)
    named = [source.removeprefix("source=") for source in sources]
    configs: Configs = {}
    if license and not named:
        named = [_own_work(context, license)]
    for name in named:
        if name not in context.catalog.names("source"):
            source: dict[str, Any] = {"title": name} if sources else {"title": "The publisher's own work", "own": True}
            configs[new_ref(context, "source", name)] = source | ({"license": license} if license else {})
    inherited = [name for parent in above for name, holding in parent.sources.items() if holding.state == "listed"]
    config = {
        "parent": above[0].name if len(above) == 1 else [parent.name for parent in above],
        "files": files,
        "sources": list(dict.fromkeys([*inherited, *named])) if set(named) - set(inherited) else None,
        "publish": license and {"license": license, "documents": ["README.md"]},
    }
    return configs | {ref: {key: value for key, value in config.items() if value}}


def lay_out(config: dict[str, Any], subject: Subject, id: str | None, source_field: str | None) -> None:
    """Gives the config `rows`, unless it would only repeat the parent's."""
    layout = subject.layout
    layout = evolve(layout, id=id or layout.id, source=(source_field,) if source_field else layout.source)
    if layout != subject.layout or (layout != Layout() and not subject.links):
        config["rows"] = plain(layout)


def _own_work(context: Context, license: str) -> str:
    """One source for each licence that the publisher's own work is offered under."""
    if OWN_WORK in context.catalog.names("source"):
        source = context.catalog.entity(Ref("source", OWN_WORK)).config
        if not source.own or source.license != license:
            return "-".join([OWN_WORK, *re.findall(r"[\w.]+", license.lower())])
    return OWN_WORK


def new_ref(context: Context, kind: str, name: str) -> Ref:
    if not all(re.fullmatch(r"\w[\w.+ -]{0,99}(?<![. ])", part) for part in name.split("/")):
        raise RegistryError(f"{name} cannot be a name", hint="Use letters, digits, dots, dashes and slashes.")
    _refuse_taken(context, Ref(kind, name))
    return Ref(kind, name)


def _refuse_taken(context: Context, ref: Ref) -> None:
    """Also in another letter case, which is the same file on some systems."""
    for name, (file, *_) in context.catalog.names(ref.kind).items():
        if name.casefold() == ref.name.casefold() and not (name == ref.name and _unfinished(context, ref)):
            raise _taken(Ref(ref.kind, name), file)


def _unfinished(context: Context, ref: Ref) -> bool:
    """An `add` that was cut short leaves its config and no record. `write` goes on only if the config is the same."""
    read = context.snapshot.read
    ours = (read(_path(ref)) or b"").startswith(_header(ref).encode())
    return ours and read(manifest_path(ref)) is None and read(hash_list_path(ref)) is None


def _taken(ref: Ref, file: str) -> Refused:
    hint = f"Choose another name, or edit it and run `registry stamp {ref}`."
    return Refused(f"{ref.name} already exists", file, 1, hint)


def entry(context: Context, file: str) -> str:
    """A path as typed from the current folder, or else from the data root, as one from the data root."""
    if "://" in file:
        return file
    root = context.data_root
    places = [Path(os.path.abspath(start / file)) for start in (context.options.start, root)]
    place = next((one for one in places if os.path.lexists(one)), places[0])
    for whole, base in ((place, root), (place.parent.resolve() / place.name, root.resolve())):
        if whole.is_relative_to(base):
            return whole.relative_to(base).as_posix()
    hint = "Move or link it there, or name another data root with --data-root or `data_root` in conf/registry.yaml."
    raise RegistryError(f"lies outside the data root, {root}", file, hint=hint)


def _path(ref: Ref) -> str:
    return f"conf/{ref.kind}/{ref.name}.yaml"


def _header(ref: Ref) -> str:
    return f"# yaml-language-server: $schema={'../' * (1 + ref.name.count('/'))}schema/{ref.kind}.json"


def _files(configs: Configs) -> dict[str, bytes]:
    return {_path(ref): f"{_header(ref)}\n{dump(config)}".encode() for ref, config in configs.items()}


def drafted(context: Context, configs: Configs) -> Context:
    """The workspace as it will be, so that nothing is written until everything has been measured."""
    return context.over(context.snapshot.adding(_files(configs)))


def write(context: Context, configs: Configs, path: str, ref: Ref, manifest: Manifest) -> None:
    targets = {inside(context.root, file): content for file, content in _files(configs).items()}
    with writing(context.root) as writer:
        _refuse_taken(context.over(writer.snapshot), ref)
        for one, (file, content) in zip(configs, _files(configs).items(), strict=True):
            if writer.snapshot.read(file) not in (None, content):
                meanwhile = Refused("another command has just written this", file, 1, "Run this one again.")
                raise _taken(ref, file) if one == ref else meanwhile
        if path == manifest_path(ref):
            manifest, _ = restamp.settle(writer, ref, manifest, replace=False)
        elif writer.manifest(ref):
            raise Refused(f"{ref.name} was stamped before", manifest_path(ref), hint="Choose another name.")
        for target, content in targets.items():
            if not target.exists():
                write_atomic(target, content)
        writer.put_manifest(path, ref, manifest)
