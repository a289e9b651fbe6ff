"""From files to a described, stamped version in one step."""

import re
from collections.abc import Sequence
from typing import Any

from attrs import evolve

from registry.analysis.ids import id_among, id_candidates
from registry.context import stamping
from registry.context.command import Context
from registry.context.drafts import Configs, drafted, entry, new_ref, write
from registry.ledger.store import manifest_path
from registry.model.canonical import plain
from registry.model.configs import Layout
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.licenses.judge import canonical
from registry.model.records.measures import COUNTS
from registry.model.subject import Subject
from registry.rows.index import IdKeys

OWN_WORK = "own-work"


def add(
    context: Context,
    name: str,
    files: Sequence[str],
    parents: Sequence[str] = (),
    id: str | None = None,
    sources: Sequence[str] = (),
    license: str | None = None,
    source_field: str | None = None,
) -> stamping.Stamp:
    if not files:
        raise RegistryError("no file is given", hint="Name the corpus's files, or a list of their hashes with --from.")
    ref = new_ref(context, "corpus", name.removeprefix("corpus="))
    configs = describe(context, ref, [entry(context, file) for file in files], parents, sources, license)
    draft = drafted(context, configs)
    subject = draft.resolver.bare(ref)
    listing = draft.files.listing(subject)
    if listing.missing:
        raise RegistryError("there is no such file", listing.missing[0])
    rows = draft.files.rows_now(subject)

    def laid_out(id: str | None) -> Context:
        """The workspace with this id field, sharing all that has been read."""
        config = dict(configs[ref])
        lay_out(config, subject, id, source_field)
        view = drafted(context, configs | {ref: config})
        view.files.file_sets[ref] = rows.with_layout(view.resolver.bare(ref).layout)
        return view

    if not (id or subject.layout.id or subject.links) and (candidates := id_candidates(rows)):
        # The likeliest field is nearly always the one, so the pass that tries them all also measures by it.
        likely = laid_out(candidates[0])
        stamping.sweep_for_stamp(likely, likely.resolver.bare(ref), list(map(IdKeys, candidates)))
        id = id_among(rows, candidates)
    manifest = stamping.measure(laid_out(id), ref)
    lay_out(configs[ref], subject, id, source_field)
    if subject.links and (counts := manifest.links[str(subject.links[0])].change):
        configs[ref]["change"] = {key: getattr(counts, key) for key in (*COUNTS, "order") if getattr(counts, key)}
    write(context, configs, manifest_path(ref), ref, manifest)
    return stamping.describe(drafted(context, configs), ref, manifest, written=True)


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
