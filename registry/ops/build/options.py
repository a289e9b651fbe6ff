"""The config that `build`'s options describe."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from attrs import frozen

from registry.config import yaml_text
from registry.context.command import Context
from registry.context.drafts import Configs, documents_for, entry, inherited_publish, new_ref
from registry.context.recipe.assembly import Assembly
from registry.model.configs import NO_SPLIT
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.licenses.judge import canonical
from registry.model.splits import TRAIN, is_training, spelt_among
from registry.model.subject import Subject
from registry.ops.build.outputs import EXTENSION, listing_it

# As a config writes it, or as `KEY=VALUE`.
Typed = str | Mapping[str, Any]


@frozen
class RecipeOptions:
    """Each step that is asked for, in the order in which the steps are taken. `sample` is rows, or else a share."""

    parent: tuple[str, ...] = ()
    to: str | None = None
    license: str | None = None
    seed: int | None = None
    drop: tuple[Typed, ...] = ()
    keep: tuple[Typed, ...] = ()
    convert: bool = False
    dedupe: str | None = None
    near: float | None = None
    sample: float | None = None
    split: tuple[Typed, ...] = ()
    shuffle: bool = False
    shard: int | None = None


def described(context: Context, name: str, options: RecipeOptions) -> tuple[Ref, Configs]:
    name = name.removeprefix("corpus=")
    if not options.parent:
        hint = "Name its parent with --parent. To change a version that has a config, edit its `build`."
        raise RegistryError("these options describe a new version, and it has no parent", hint=hint)
    ref = new_ref(context, "corpus", name)
    parents = [context.resolver.bare(context.find(one, ("corpus",))) for one in options.parent]
    config = {
        "parent": parents[0].name if len(parents) == 1 else [parent.name for parent in parents],
        "files": _files(context, name, parents, options),
        "build": list(_steps(options)),
    }
    publish = _publish(context, ref.name, parents, options.license)
    return ref, {ref: config | ({"publish": publish} if publish else {})}


def _publish(context: Context, name: str, parents: Sequence[Subject], license: str | None) -> dict[str, Any]:
    publish = inherited_publish(name, parents) | ({"license": canonical(license, context.licenses)} if license else {})
    own = {"documents": documents_for(name, parents, publish), "language": parents[0].corpus.publish.language}
    return publish | {key: list(values) for key, values in own.items() if values}


def _steps(options: RecipeOptions) -> Iterator[dict[str, Any]]:
    seed = {"seed": options.seed or 0}
    yield from ({"drop": _mapping("--drop", one)} for one in options.drop)
    yield from ({"keep": _mapping("--keep", one)} for one in options.keep)
    if options.convert:
        yield {"convert": "messages"}
    if options.dedupe or options.near is not None:
        by, near = options.dedupe or "text", {} if options.near is None else {"near": options.near}
        yield {"dedupe": {"by": by if by in ("text", "prompt") else by.split(","), **near}}
    if options.sample is not None:
        yield {"sample": {"share" if options.sample < 1 else "rows": _whole(options.sample), **seed}}
    if options.split:
        yield {"split": {"shares": _shares(options), **seed}}
    if options.shuffle:
        yield {"shuffle": seed}
    if options.shard is not None:
        yield {"shard": options.shard}


def _whole(number: float) -> float:
    return int(number) if number % 1 == 0 else number


def _shares(options: RecipeOptions) -> dict[str, Any]:
    return {name: share for one in options.split for name, share in _mapping("--split", one).items()}


def _mapping(option: str, typed: Typed) -> dict[str, Any]:
    """`where.leg=general` is `{where: {leg: general}}`, and `range.a.b.min=1` is `{range: {a.b: {min: 1}}}`.

    `ids=[a, b]` is a list. Brackets in the words of `contains` or in a value of `where` are text.
    """
    if not isinstance(typed, str):
        return dict(typed)
    key, equals, text = typed.partition("=")
    if typed.lstrip().startswith("{") or ":" in key:
        return yaml_text.parse(typed, option).values
    if not equals:
        hint = "Write it like source=NAME, where.FIELD=VALUE or val=0.02, or as a config would, in braces."
        raise RegistryError(f"{option} needs KEY=VALUE", hint=hint)
    first, _, field = key.partition(".") if option != "--split" else (key, "", "")
    value: Any = yaml_text.scalar(text) if text else text
    if first not in ("contains", "where") and re.fullmatch(r"\[.*\]", text):
        value = yaml_text.parse(f"values: {text}", option).values["values"]
    for name in reversed(field.rsplit(".", first == "range") if field else []):
        value = {name: value}
    return {first: value}


def _files(context: Context, name: str, parents: Sequence[Subject], options: RecipeOptions) -> Any:
    """One path for each split that may have rows: `data/NAME.jsonl`, or else `data/NAME/train.jsonl`."""
    splits = [split for parent in parents for split in parent.corpus.files] + list(_shares(options))
    if any(splits):
        splits += [spelt_among(name, splits) for parent in parents for name in parent.held_out_by_column]
    train = next((split for one in parents for split in one.corpus.files if is_training(split, one.layout)), TRAIN)
    splits = [NO_SPLIT] if not any(splits) else list(dict.fromkeys(split or train for split in splits))
    path = entry(context, options.to) if options.to else _default_path(context, name, parents)
    extension = found[0] if (found := EXTENSION.search(path)) else ""
    if not extension and PurePosixPath(path).suffix[1:].isalpha():
        return path  # The build says which extensions there are.
    if not extension:
        path, extension = f"{path}/{'part' if options.shard else name.rpartition('/')[2]}.jsonl", ".jsonl"
    stem, shards = path.removesuffix(extension), "-*" if options.shard and "*" not in path else ""
    if splits == [NO_SPLIT]:
        return f"{stem}{shards}{extension}"
    folder, _, last = stem.rpartition("/")
    in_folder = f"{stem}/" if found and "*" not in last else f"{folder}/" if folder else ""
    return {split: f"{in_folder}{split}{'-*' if options.shard else ''}{extension}" for split in splits}


def _default_path(context: Context, name: str, parents: Sequence[Subject]) -> str:
    """In the first parent's format if that can be written, and in a folder that no ancestor's `files` takes in."""
    stamped = [file for file in context.files.stamped(parents[0]) if not file.sidecar]
    extension = found[0].lower() if stamped and (found := EXTENSION.search(stamped[0].path)) else ".jsonl"
    above = [ref for parent in parents for ref in (parent.ref, *context.graph.ancestors(parent.ref))]
    for folder in ("data", "built"):
        if not any(any(listing_it(context, f"{folder}/{name}{end}{extension}", above)) for end in ("", f"/{TRAIN}")):
            break
    return f"{folder}/{name}{extension}"


def without_empty_splits(
    configs: Configs, ref: Ref, paths: dict[str, str], assembly: Assembly
) -> tuple[Configs, dict[str, str]]:
    """Which splits have rows is known only once the steps have been taken."""
    if NO_SPLIT in paths:
        return configs, paths
    filled = {split: path for split, path in paths.items() if split in assembly.by_split()}
    return configs | {ref: configs[ref] | {"files": filled}}, filled
