"""`configs` in a card's front matter, which tells the Hub and `datasets` which files make up each split."""

import glob
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from attrs import frozen

from registry.model.configs import NO_SPLIT
from registry.model.records.measures import FileMeasure
from registry.model.splits import swaps_purpose

DEFAULT_CONFIG, DEFAULT_SPLIT = "default", "train"
Files = Sequence[FileMeasure]

_LOADABLE = re.compile(r"\.(?:jsonl?|ndjson|csv|tsv|parquet)(?:\.(?:gz|zst|zstd|bz2|xz))?$")
_MOST_LISTED = 20


@frozen
class HubConfig:
    """One item of `configs`. `patterns` are its paths and globs, each with its split; `written` is the item itself."""

    name: str
    patterns: tuple[tuple[str, str], ...]
    written: dict[str, Any]

    def is_named_after(self, corpus: str) -> bool:
        return self.name in (config_name(corpus), corpus.rpartition("/")[2])

    def matches(self, files: Files) -> Iterator[tuple[str, str, list[FileMeasure]]]:
        """Each split and pattern, with those of the files that `datasets` would load for it."""
        by_path = {file.path: file for file in files}
        return ((split, pattern, _matching(pattern, by_path)) for split, pattern in self.patterns)

    def splits(self, files: Files) -> dict[str, list[FileMeasure]]:
        found: dict[str, dict[FileMeasure, None]] = {}
        for split, _, matched in self.matches(files):
            found.setdefault(split, {}).update(dict.fromkeys(matched))
        return {split: list(matched) for split, matched in found.items()}

    def serves(self, files: Files) -> bool:
        return any(matched for _, _, matched in self.matches(files))

    def serves_only(self, files: Files) -> bool:
        return all(matched for _, _, matched in self.matches(files))

    def loads(self, files: Files) -> bool:
        """Whether it loads all of these files, each into its own split, and no other."""
        served = {file for matched in self.splits(files).values() for file in matched}
        return self.serves_only(files) and served.issuperset(loadable(files)) and not any(self.misplaced(files))

    def names_for(self, files: Files) -> dict[str, str]:
        """What it calls each recorded split of these files."""
        names = {file.split: split for split, matched in self.splits(files).items() for file in matched}
        return {} if any(self.misplaced(files)) else {NO_SPLIT: self.patterns[0][0] if len(names) < 2 else ""} | names

    def misplaced(self, files: Files) -> Iterator[tuple[str, FileMeasure]]:
        """Each of its splits that holds another's file, with that file.

        A split may be renamed, but not merged, nor called training data if it is for evaluation, or the reverse.
        """
        names = split_names(files)
        for split, matched in self.splits(files).items():
            held = {file.split: file for file in matched}
            strangers = [file for own, file in held.items() if own and names[own] != split]
            if strangers and (len(held) > 1 or split in names.values() or swaps_purpose(strangers[0].split, split)):
                yield split, strangers[0]


def read_configs(values: Mapping[str, Any]) -> list[HubConfig]:
    """Those that name files. Older cards list bare names."""
    items = [one for one in listed(values.get("configs")) if isinstance(one, dict)]
    found = (HubConfig(str(one.get("config_name", DEFAULT_CONFIG)), tuple(_patterns(one)), one) for one in items)
    return [one for one in found if one.patterns]


def not_serving(configs: Sequence[HubConfig], files: Files) -> list[HubConfig]:
    """In a shared card, the configs that are left when those of the other corpora's `files` are set aside."""
    return [one for one in configs if not one.serves_only(files)]


def rewritable(configs: Sequence[HubConfig], own: Files, shared: Files, earlier: Iterable[Files]) -> HubConfig | None:
    """The corpus's one config, unless its author divided the files in a way that no version's records know."""
    if len(left := not_serving(configs, shared)) != 1:
        return None
    versions = [own, *filter(left[0].loads, earlier)]
    known = len(dict(left[0].patterns)) == 1 or any(file.split for files in versions for file in files)
    return left[0] if known else None


def listed(value: Any) -> list[Any]:
    """The Hub takes one value for a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def config_name(corpus: str) -> str:
    return re.sub(r"[^\w.-]", "-", corpus)


def loadable(files: Files) -> list[FileMeasure]:
    """The files that `datasets` can read as rows. It refuses a split that has no row."""
    return [file for file in files if _LOADABLE.search(file.path) and file.rows != 0 and not file.sidecar]


def lie_in_one_folder(files: Files) -> bool:
    """Otherwise the records do not say under which names they would be published."""
    return bool(files) and not any("://" in file.path or file.path.startswith(("../", "/")) for file in files)


def split_names(files: Files, chosen: Mapping[str, str] | None = None) -> dict[str, str]:
    """The Hub's name for each recorded split, unless one is `chosen`. It allows no dash, and keeps `all` for itself."""
    recorded = dict.fromkeys(file.split for file in files)
    found: dict[str, str] = {}
    for split in recorded:
        name = (chosen or {}).get(split) or split or DEFAULT_SPLIT
        name = name if re.fullmatch(r"\w+(\.\w+)*", name) else re.sub(r"\W", "_", name)
        while name.lower() == "all" or name in found.values() or (name != split and name in recorded):
            name += "_"
        found[split] = name
    return found


def data_files(files: Files, chosen_names: Mapping[str, str] | None = None) -> list[dict[str, Any]]:
    """The `data_files` under which `datasets` loads each split from its own files, in their order."""
    return by_split(loadable(files) if lie_in_one_folder(files) else [], files, chosen_names)


def by_split(rows: Files, files: Files, chosen_names: Mapping[str, str] | None = None) -> list[dict[str, Any]]:
    """`data_files` that pick `rows`, and no other of the `files` among which they lie."""
    return [
        {"split": name, "path": _paths([file for file in rows if file.split == split], files)}
        for split, name in split_names(rows, chosen_names).items()
    ]


def _patterns(config: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    entries, folder = config.get("data_files"), str(config.get("data_dir") or "")
    if isinstance(entries, dict) and "path" not in entries:
        entries = [{"split": split, "path": path} for split, path in entries.items()]
    for entry in listed(entries):
        split, paths = (entry.get("split"), entry.get("path")) if isinstance(entry, dict) else (None, entry)
        for path in listed(paths):
            yield str(split or DEFAULT_SPLIT), posixpath.normpath(posixpath.join(folder, str(path)))


def _matching(pattern: str, by_path: Mapping[str, FileMeasure]) -> list[FileMeasure]:
    if not glob.has_magic(pattern):
        return [by_path[pattern]] if pattern in by_path else []
    from fsspec.utils import glob_translate

    try:
        fits = re.compile(glob_translate(pattern)).match
    except (ValueError, re.error):
        return []
    return [by_path[path] for path in sorted(by_path) if fits(path)]


def _common_start(texts: Sequence[str]) -> str:
    pairs = zip(min(texts), max(texts), strict=False)
    return "".join(first for first, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _paths(wanted: Files, files: Files) -> str | list[str]:
    """Many shards become one glob, if that picks the same files in the same order."""
    paths = [file.path for file in wanted]
    if len(paths) > _MOST_LISTED:
        start = _common_start(paths).rstrip("0123456789")
        end = _common_start([posixpath.basename(path[len(start) :])[::-1] for path in paths])[::-1]
        folder = start[: start.rfind("/") + 1]
        for pattern in (f"{glob.escape(start)}*{glob.escape(end)}", f"{glob.escape(folder)}**/*{glob.escape(end)}"):
            if _matching(pattern, {file.path: file for file in files}) == list(wanted):
                return pattern
    return glob.escape(paths[0]) if len(paths) == 1 else [glob.escape(path) for path in paths]
