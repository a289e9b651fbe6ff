"""A new corpus's config, from the options and from its parents."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from registry.context.command import Context
from registry.context.drafts import Configs, documents_for, inherited_publish, new_ref
from registry.model.canonical import plain
from registry.model.configs import Layout
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.licenses.judge import canonical
from registry.model.subject import Subject

OWN_WORK = "own-work"


@frozen
class Given:
    """What `add` was told, beside a name and files. `splits` has each split's paths as they were typed."""

    parents: Sequence[str]
    splits: Mapping[str, Sequence[str]]
    id: str | None
    sources: Sequence[str]
    source_field: str | None
    license: str | None
    title: str | None
    creator: str | None
    url: str | None

    def __attrs_post_init__(self) -> None:
        for split, paths in self.splits.items():
            if not re.fullmatch(r"\w[\w.-]*", split) or not paths or not all(paths):
                hint = "Give a word and a path, as in `--split validation=data/dev.jsonl`."
                raise RegistryError(f"the split {split!r} needs a plain name and a path", hint=hint)

    def credits(self, context: Context) -> dict[str, str]:
        """The keys that a source and a corpus's `publish` have in common."""
        license = self.license and canonical(self.license, context.licenses)
        keys = {"title": self.title, "creator": self.creator, "url": self.url, "license": license}
        return {key: value for key, value in keys.items() if value}


def parents_of(context: Context, given: Given) -> list[Subject]:
    return [context.resolver.bare(context.find(parent, ("corpus",))) for parent in given.parents]


def listed_by(parents: Sequence[Subject]) -> list[str]:
    listed = (name for parent in parents for name, holding in parent.sources.items() if holding.state == "listed")
    return list(dict.fromkeys(listed))


def describe(context: Context, ref: Ref, files: Any, given: Given, rows_are_read: bool = True) -> Configs:
    """The new corpus's config and those of its new sources, the corpus last."""
    parents, credits = parents_of(context, given), given.credits(context)
    licensed = {"license": credits["license"]} if given.license else {}
    named = [source.removeprefix("source=") for source in given.sources]
    known = context.catalog.names("source")
    configs = {new_ref(context, "source", name): {"title": name} | licensed for name in named if name not in known}
    inherited = listed_by(parents)
    if given.license and not (named or inherited or (given.source_field and rows_are_read)):
        named = [_own_work(context, credits["license"])]
        configs = {} if named[0] in known else {new_ref(context, "source", named[0]): own_work(credits["license"])}
    publish = inherited_publish(ref.name, parents) | credits
    documents = documents_for(ref.name, parents, publish)
    config = {
        "parent": parents[0].name if len(parents) == 1 else [parent.name for parent in parents],
        "files": files,
        "sources": list(dict.fromkeys([*inherited, *named])) if set(named) - set(inherited) else None,
        "publish": publish | ({"documents": documents} if documents else {}),
    }
    return configs | {ref: {key: value for key, value in config.items() if value}}


def given_layout(subject: Subject, given: Given) -> Layout:
    """The inherited layout, with the fields that were named."""
    layout = subject.layout
    return evolve(
        layout, id=given.id or layout.id, source=(given.source_field,) if given.source_field else layout.source
    )


def with_layout(configs: Configs, subject: Subject, layout: Layout) -> Configs:
    """Gives the config `rows`, unless it would only repeat the parent's. `subject` is the draft without `rows`."""
    rows = {"rows": plain(layout)} if layout != subject.layout else {}
    return configs | {subject.ref: configs[subject.ref] | rows}


def own_work(license: str) -> dict[str, Any]:
    return {"title": "The publisher's own work", "own": True, "license": license}


def _own_work(context: Context, license: str) -> str:
    """One source for each licence that the publisher's own work is offered under."""
    if OWN_WORK in context.catalog.names("source"):
        source = context.catalog.entity(Ref("source", OWN_WORK)).config
        if not source.own or source.license != license:
            return "-".join([OWN_WORK, *re.findall(r"[\w.]+", license.lower())])
    return OWN_WORK
