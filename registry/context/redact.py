"""A trainer's config as a record may hold it: no credential, no local path, and the same on every rank."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Any

from registry.config.references import REFERENCE, leaves
from registry.config.yaml_text import Keys
from registry.model import limits
from registry.model.canonical import canonical, digest, plain
from registry.model.lineage.differences import IGNORED, PER_RANK, SECRET
from registry.model.subject import Subject
from registry.storage.remote import public_name
from registry.text.secrets import is_secret, masked, published

SHORTEST_SECRET = 8
# A `rank` under any other key is an adapter's, and a variable of the experiment.
_PER_RANK = re.compile(
    r"""(?:^|\.)(?:(?:local|global|node|machine|world|group)_rank|(?:local_)?process_index|(?:gpu|device)_id)$
      | (?:^|(?:^|\.)(?:dist\w*|ddp|fsdp|env|runtime|trainer)\.)rank$""",
    re.VERBOSE | re.IGNORECASE,
)
# Beside `lora_alpha`, so is one at the top, unless one of these shows it to be the process's.
_RANK_OF_A_PROCESS = frozenset({"lora_r", "lora_rank", "lora_dim", "r", "world_size"})
_PLACE = re.compile(
    r"""(?<![\w+.-])(?P<url>[A-Za-z][\w+.-]*://(?!/)[^\s"']+)
      | (?:(?<=://)|(?<![^\s=,:;'"(\[@]))(?P<path>(?:/+|[A-Za-z]:[\\/])[^\s,:;'"()\[\]{}$/][^\s,:;'"()\[\]{}$]*)""",
    re.VERBOSE,
)


def redacted(values: dict[str, Any], roots: Mapping[str, Path] | None = None) -> dict[str, Any]:
    """`roots` are the folders, by name, under which a path means the same on every machine.

    Without them the values are for strangers, who are shown no part of a local path.
    """
    return _Redactor(roots, _secrets_in_environment()).settled(values)


def _secrets_in_environment() -> list[str]:
    """Longest first. The trainer may have resolved its config before it handed it over."""
    secrets = [one for name, one in os.environ.items() if is_secret(name, one) and not os.path.isabs(one)]
    return sorted((one for one in secrets if len(one) >= SHORTEST_SECRET), key=len, reverse=True)


def public_params(subject: Subject) -> dict[str, Any]:
    if not subject.config.params:
        return {}
    found: dict[str, Any] = redacted({"params": plain(subject.config.params)})["params"]
    return found


def recordable(value: Any) -> Any:
    """A config's free-form list or mapping, redacted. A hash stands for what was taken out, so that an edit shows.

    The result enters the release digest, so it depends on the value alone: on no variable and no folder.
    """
    shown = _Redactor(roots={}, secrets=()).settled({"": value})[""] if value else value
    if canonical(shown) == canonical(value):
        return value
    mark = f"<redacted from {digest(value)[:16]}>"
    return [*shown, mark] if isinstance(shown, list) else shown | {"<redacted>": mark}


class _Redactor:
    def __init__(self, roots: Mapping[str, Path] | None, secrets: Sequence[str]) -> None:
        self.roots, self.secrets = roots, secrets
        # The keys that a removed credential referred to, which therefore hold it.
        self.hidden: set[tuple[str, ...]] = set()
        self.rank_is_adapters = False

    def settled(self, values: dict[str, Any]) -> dict[str, Any]:
        """One pass may find that a key which it has already passed holds a credential."""
        self.rank_is_adapters = "lora_alpha" in values and _RANK_OF_A_PROCESS.isdisjoint(values)
        while True:
            known = len(self.hidden)
            result: dict[str, Any] = self.value(values, (), "")
            if len(self.hidden) == known:
                return result

    def value(self, value: Any, keys: Keys, name: str) -> Any:
        path = tuple(map(str, keys))
        if value == IGNORED:
            return value
        if _PER_RANK.search(".".join(path)) and not (path == ("rank",) and self.rank_is_adapters):
            return PER_RANK
        if path in self.hidden or is_secret(name, value):
            self.hidden.update(target for inner, one in leaves(value, keys) for target in _targets(one, inner))
            return SECRET
        if isinstance(value, dict):
            return self.mapping(value, keys)
        if isinstance(value, list):
            flags = ["", *(one if isinstance(one, str) and re.fullmatch(r"--[\w-]+", one) else "" for one in value)]
            return [self.value(one, (*keys, index), flags[index]) for index, one in enumerate(value)]
        if not isinstance(value, str):
            return value
        if value.count("${") == 1:  # It may stand for a mapping, in which a hidden key lies.
            below = [one for one in self.hidden if one[: len(path)] == path and len(one) < limits.CONFIG_DEPTH]
            self.hidden.update((*target, *one[len(path) :]) for target in _targets(value, keys) for one in below)
        text = self.text(value)
        self.hidden.update(set(_targets(value, keys)) - set(_targets(text, keys)))
        return "cuda" if re.fullmatch(r"cuda:\d+", text) else text

    def mapping(self, values: dict[str, Any], keys: Keys) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, item in values.items():
            shown = self.text(key)
            while shown in found:
                shown += "'"
            # As in `{name: HF_TOKEN, value: ...}`. A key that is a data set's name or path names no credential.
            name = str(values.get("name", key)) if key == "value" else "" if "/" in key else key
            found[shown] = self.value(item, (*keys, key), name)
        return found

    def text(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, SECRET)
        return _PLACE.sub(self.place, masked(published(text) if self.roots is None else text))

    def place(self, found: re.Match[str]) -> str:
        if found["url"]:
            # A query may choose a version as well as grant access, so the record says that one was left out.
            left_out = f"?{SECRET}" if re.search("[?#]", found["url"]) else ""
            return public_name(found["url"]).partition("#")[0] + left_out
        path = PurePosixPath(found["path"].replace("\\", "/"))
        for name, root in (self.roots or {}).items():
            if path.is_relative_to(root.as_posix()):
                return f"<{name}>/{path.relative_to(root.as_posix())}"
        # The folder's hash keeps two checkpoints of the same name apart.
        folder = sha256(str(path.parent).encode("utf-8", "surrogateescape")).hexdigest()
        return f"<folder {folder[:8]}>/{path.name}"


def _targets(value: Any, keys: Keys) -> Iterator[tuple[str, ...]]:
    for dots, name in REFERENCE.findall(value) if isinstance(value, str) else ():
        yield (*map(str, keys[: -len(dots)] if dots else ()), *re.findall(r"[^.\[\]]+", name))
