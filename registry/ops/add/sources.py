"""A new corpus's `sources`, as its rows show them; and a new source's config."""

import re
from collections.abc import Mapping
from contextlib import suppress

from attrs import frozen

from registry.context import drafts
from registry.context.command import Context
from registry.context.drafts import Configs
from registry.model.configs import Supply
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.licenses.duties import is_free_to_license
from registry.model.lineage.holdings import holdings
from registry.model.lineage.source_values import SourceValues, rows_from
from registry.model.lineage.traced_sources import with_trace
from registry.model.records.facets import ADDRESS
from registry.model.records.manifest import Manifest
from registry.model.records.measures import UNSOURCED
from registry.model.subject import Subject
from registry.model.words import count, some
from registry.ops.add.description import OWN_WORK, Given, listed_by, own_work

# A field with more unknown values than this names pages or files, and not sources.
MOST_NEW_SOURCES = 50


@frozen
class AddedSource:
    name: str
    config: str
    kind: str = "source"


def add_source(context: Context, name: str, given: Given, has_files: bool) -> AddedSource:
    if has_files or any([given.parents, given.splits, given.id, given.sources, given.source_field]):
        hint = "It takes only --title, --creator, --url and --license."
        raise RegistryError("a source has no files, rows or parents of its own", hint=hint)
    ref = drafts.new_ref(context, "source", name)
    configs = {ref: {"title": name} | given.credits(context)}
    drafts.drafted(context, configs).catalog.entity(ref)
    drafts.write(context, configs, ref)
    return AddedSource(name, drafts.config_path(ref))


def with_named_sources(
    view: Context, configs: Configs, corpus: Subject, values: Mapping[str, int], given: Given
) -> tuple[Configs, list[str]]:
    """Lists the sources that the values of the rows' source field mean, and drafts those that have no config."""
    listed = [name for name, holding in corpus.sources.items() if holding.state == "listed"]
    meant = _values_of(view, listed)
    if not (strays := [value for value in values if value.strip() and not meant.meant_by(value)]):
        return configs, []
    known = _values_of(view, list(view.catalog.names("source")))
    found = [name for value in strays for name in known.meant_by(value)]
    strays = [value for value in strays if not known.meant_by(value)]
    # A source that was named and has no rows is probably what the other values mean.
    supplied = meant.totals(values)
    misspelt = any(not supplied[name.removeprefix("source=")] for name in given.sources)
    new: Configs = {}
    for value in strays if len(strays) <= MOST_NEW_SOURCES and not misspelt else ():
        name = re.sub(r"[^\w.+]+", "-", value.lower()).strip("-.+")
        with suppress(RegistryError):  # The name is taken, or is none.
            if not ADDRESS.search(value):
                license = given.credits(view).get("license")
                start = own_work(license) if name == OWN_WORK and license else {"title": value.strip()}
                config = new.setdefault(drafts.new_ref(view, "source", name), start)
                if value.strip().casefold() != name:
                    config.setdefault("match", []).append(value)
    added = list(dict.fromkeys([*found, *(ref.name for ref in new)]))
    notes = [f"its rows name {some(added)}, now under `sources`"] if added else []
    if bare := [drafts.config_path(ref) for ref, config in new.items() if "license" not in config]:
        notes.append(f"write the `license` and `creator` of each new source in {some(bare)}")
    drafted = SourceValues({ref.name: tuple(config.get("match", ())) for ref, config in new.items()})
    if left := [value for value in strays if not drafted.meant_by(value)]:
        mend = "put them under a source's `match`, which takes globs"
        notes.append(f"no source is meant by {count(len(left), 'value')} of the source field: {mend}")
    return (new | _listing(configs, corpus.ref, [*listed, *added]) if added else configs), notes


def without_empty_sources(
    view: Context, configs: Configs, corpus: Subject, manifest: Manifest, given: Given
) -> tuple[Configs, list[str]]:
    """Drops each source that the stamp proves to supply no row."""
    if manifest.census is None:
        return configs, []
    counts = with_trace(manifest.census, manifest.traced).sources
    listed = {name: (one.source, Supply()) for name, one in corpus.sources.items() if one.state == "listed"}
    if UNSOURCED in counts or not all(map(_values_of(view, list(listed)).meant_by, counts)):
        return configs, []
    parents = list(map(view.resolver.bare, corpus.links))
    # Rows that are traced to a parent may owe something to a new source all the same.
    new = set(listed).difference(*(parent.sources for parent in parents)) if manifest.traced else set()
    # So may they to a parent's source that the user names again, as where its prompts got new answers.
    named = {one.removeprefix("source=") for one in given.sources}
    new |= named.intersection(listed_by(parents))
    supplying = {name: one for name, one in listed.items() if name in new or rows_from(name, one[0], counts)}
    held = holdings(supplying, parents, manifest, manifest.traced, built=None)
    if not supplying or not (gone := [name for name in listed if name not in held]):
        return configs, []
    for name in sorted(named.intersection(gone)):
        if Ref("source", name) not in configs and not is_free_to_license(listed[name][0]):
            raise _named_in_vain(name, manifest)
    configs = {ref: config for ref, config in configs.items() if ref.kind != "source" or ref.name not in gone}
    kept = [name for name in listed if name not in gone]
    return _listing(configs, corpus.ref, kept), [f"no row comes from {some(gone)}, so `sources` leaves that out"]


def _named_in_vain(name: str, manifest: Manifest) -> RegistryError:
    """To leave it out would shed its terms, though the user may know better than a default label in the rows."""
    field = some(manifest.layout.source)
    hint = (
        f"If some rows are from {name}, write that in their `{field}`, or add them as a corpus of their own with no "
        f"--source-field. If none is, leave out --source {name}. If it is the collection that holds them all, "
        "leave it out too, and then add it to `sources` in the new config."
    )
    return RegistryError(f"--source names {name}, and each row's `{field}` names another source", hint=hint)


def _values_of(context: Context, names: list[str]) -> SourceValues:
    return SourceValues({name: context.catalog.entity(Ref("source", name)).config.match for name in names})


def _listing(configs: Configs, ref: Ref, sources: list[str]) -> Configs:
    return configs | {ref: configs[ref] | {"sources": sources}}
