"""What follows for a built version from its recipe and from the record of its build."""

import re
from collections.abc import Iterable, Mapping, Sequence

from attrs import evolve

from registry.model.canonical import digest
from registry.model.configs import Corpus, Layout, Source, Step
from registry.model.entity import Ref
from registry.model.lineage.source_values import rows_from
from registry.model.lineage.traced_sources import rows_by_source
from registry.model.records.builds import BuildRecord, BuiltFrom, converts
from registry.model.records.manifest import Manifest
from registry.model.records.measures import UNSOURCED
from registry.model.rows import MEDIA_NAME
from registry.model.splits import DEFAULT_TRAINING
from registry.model.subject import Holding, Subject

# What a model is given or learns beside the turns of a chat. `convert` leaves these in their own fields.
_BESIDE_THE_CHAT = re.compile(
    rf"{MEDIA_NAME.pattern}|tools|functions|(.*_)?(reasoning|thinking|thoughts?|rationale|cot)(_.*)?", re.IGNORECASE
)


def built_layout(steps: Sequence[Step], corpora: Sequence[Subject], stamp: Manifest | None) -> Layout:
    """Where the config gives none. It is the first parent's, widened to the others' fields and training splits.

    What says how the parent's files are read does not hold for the files of a build.
    """
    parents = [one.layout for one in corpora] or [Layout()]
    train = _once(one.train or DEFAULT_TRAINING for one in parents) if any(one.train for one in parents) else ()
    first = evolve(parents[0], format=None, columns=(), quoted=None, within=(), orient=None, train=train)
    if any(step.convert for step in steps):
        layout = converted_layout(evolve(first, text=_once(map(_text_fields, corpora))))
        # Some stamps have only the chat as their text, and a version keeps the layout that it was stamped with.
        return stamp.layout if stamp and stamp.layout == evolve(layout, text=layout.text[:1]) else layout
    text = _once(one.text for one in parents) if all(one.text for one in parents) else ()
    prompt = first.prompt if all(one.prompt == first.prompt for one in parents) else ()
    chat = first.chat if all(one.chat in (None, first.chat) for one in parents) else None
    return evolve(first, source=_once(one.source for one in parents), text=text, prompt=prompt, chat=chat)


def converted_layout(before: Layout) -> Layout:
    kept = Layout(facets=before.facets, tokens=before.tokens, train=before.train, max_length=before.max_length)
    text = ("messages", *filter(_BESIDE_THE_CHAT.fullmatch, before.text))
    return evolve(kept, id="id", source=("source",), text=text, chat="messages")


def _text_fields(corpus: Subject) -> Sequence[str]:
    return corpus.layout.text or (corpus.manifest.census.fields if corpus.manifest and corpus.manifest.census else ())


def _once(groups: Iterable[Sequence[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))


def as_built_from(parent: Subject, kept: Mapping[str, int]) -> BuiltFrom:
    described = digest({name: [one.state, _match_in_use(parent, one.source)] for name, one in parent.sources.items()})
    return BuiltFrom(parent.name, parent.sha256, parent.layout, parent.splits, described, dict(kept))


def _match_in_use(parent: Subject, source: Source) -> Sequence[str]:
    """A spelling that none of the parent's rows has, as one added for a later version, changes nothing of a build."""
    census = parent.manifest.census if parent.manifest else None
    if census is None or census.grouped_by is not None:
        return source.match
    named = {value: rows for value, rows in census.sources.items() if value != UNSOURCED}
    return [one for one in source.match if rows_from("", Source(match=(one,)), named)]


def build_in_force(config: Corpus, manifest: Manifest | None, parents: Sequence[Subject]) -> BuildRecord | None:
    """The stamp's record, while the config has that recipe, and the parents those bytes and those sources."""
    record = manifest.build if manifest else None
    if record is None or config.build is None or not record.follows([one.ref for one in parents], config.build):
        return None
    for then, now in zip(record.parents, (as_built_from(parent, {}) for parent in parents), strict=True):
        if (then.sha256, then.described, then.layout.source) != (now.sha256, now.described, now.layout.source):
            return None
    return record


def mislabelled(ref: Ref, manifest: Manifest | None, parents: Sequence[Subject]) -> dict[str, Ref]:
    """See `Subject.mislabelled`. `convert` writes each row's source into it, as the parent's config then gave it."""
    found = {name: writer for parent in parents for name, writer in parent.mislabelled.items()}
    record = manifest.build if manifest else None
    kept = {(one.name, one.sha256): one.kept for one in record.parents} if record and converts(record.steps) else {}
    for parent in parents:
        then = kept.get((parent.name, parent.sha256), {})
        now = (rows_by_source(parent) if any(then.values()) and UNSOURCED not in then else None) or {}
        written = dict.fromkeys(then, 1)
        found |= {name: ref for name in now if now[name] and not rows_from(name, parent.sources[name].source, written)}
    return found


def read_otherwise(record: BuildRecord, parents: Sequence[Subject]) -> list[str]:
    """The parents that the same recipe would now read in another way."""
    pairs = zip(record.parents, parents, strict=True)
    return [parent.name for then, parent in pairs if then != as_built_from(parent, then.kept)]


def still_supplying(parent: Subject, built_from: BuiltFrom) -> dict[str, Holding]:
    """The parent's sources, without those whose rows the build is known to have left out.

    A source that no row names may have had a hand in any row.
    """
    kept = built_from.kept
    return {
        name: holding
        for name, holding in (parent.sources.items() if any(kept.values()) else ())
        if kept.get(name) != 0 or kept.get(UNSOURCED) or not can_be_dropped(parent, name)
    }


def can_be_dropped(corpus: Subject, name: str) -> bool:
    """Whether a source's rows are only those that are known to be from it, and none was relabelled further up."""
    holding, census = corpus.sources[name], corpus.source_census
    if name in corpus.mislabelled:
        return False
    if holding.state == "listed":
        # A build whose parents' sources were described anew still has only their rows, which are traced by their text.
        lapsed = corpus.manifest and corpus.manifest.build and corpus.corpus.sources is None
        return census is not None or len(corpus.sources) == 1 or bool(corpus.build or lapsed)
    if holding.state == "unproven" or census is None or Ref("corpus", holding.via or "") not in corpus.links:
        return False
    changes = [link.change for ref in corpus.links if (link := corpus.link(ref)) and link.change]
    paired = sum(rows_from(name, holding.source, change.carried) for change in changes)
    return 0 < rows_from(name, holding.source, census.sources) >= paired
