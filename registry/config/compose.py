"""Hydra's composition of one entity, from a snapshot. This is the only module that composes with Hydra.

It drives the defaults list directly and not through `hydra.initialize`, so it works inside a trainer's
`@hydra.main` and from any thread, loads no plugins, and leaves the host's Hydra as it was.
"""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

from hydra import version
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from registry.config import references, yaml_text
from registry.config.single_file import Composed
from registry.config.yaml_text import Keys, Parsed, WrittenAt
from registry.model import limits
from registry.model.configs import KINDS
from registry.model.errors import RegistryError, did_you_mean
from registry.system.snapshot import Snapshot

# The entity is composed under this name, at the root, so its own name never meets Hydra's grammar.
ENTITY = "_entity_"
OVERRIDE = "the command line"
_POLICY_LISTS = ("forbid_sources", "benchmarks", "validators", "forms")


class _SnapshotSource(ConfigSource):
    """Lets Hydra read configs from a snapshot, and refuses a defaults list that reaches where it may not."""

    def __init__(self, snapshot: Snapshot, file: str) -> None:
        super().__init__("registry", "workspace://conf")
        self.snapshot, self.file = snapshot, file
        self.parsed: dict[str, Parsed] = {}
        self.inputs = [file]
        self.loads = 0

    @staticmethod
    def scheme() -> str:
        return "workspace"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return bool(config_path) and ".." not in config_path and bool(self.snapshot.under(f"conf/{config_path}"))

    def is_config(self, config_path: str) -> bool:
        return self._find(config_path) is not None

    def _find(self, config_path: str) -> str | None:
        if config_path == ENTITY:
            return self.file
        stem = re.sub(r"\.ya?ml$", "", config_path)
        candidates = [f"conf/{stem}.yaml", f"conf/{stem}.yml"]
        self.inputs += candidates
        return next((path for path in candidates if self.snapshot.read(path) is not None), None)

    def load_config(self, config_path: str) -> ConfigResult:
        file = cast(str, self._find(config_path))
        self.loads += 1
        if self.loads > 4 * limits.CONFIG_FRAGMENTS:
            raise RecursionError
        text = self.snapshot.text(file) or ""
        if config_path not in self.parsed:
            parsed = yaml_text.parse(text, file)
            references.refuse_resolvers(*parsed)
            self._refuse_defaults(parsed, file, text)
            self.parsed[config_path] = parsed
        defaults = self.parsed[config_path].values.get("defaults") or []
        listed = OmegaConf.create({"defaults": defaults if "_self_" in defaults else [*defaults, "_self_"]})
        package = None if config_path == ENTITY else _package(text)
        return ConfigResult(self.provider, self.full_path(), listed, {"package": package})

    def _refuse_defaults(self, parsed: Parsed, file: str, text: str) -> None:
        if re.search("_global_|_group_|_name_", _package(text) or ""):
            raise RegistryError(
                _REACHES_OUTSIDE, file, 1, "Remove the `# @package` line, and name the key in `defaults`."
            )
        defaults = parsed.values.get("defaults") or []
        if not isinstance(defaults, list):
            raise RegistryError("`defaults` must be a list", *parsed.origins["defaults",][:2])
        for keys, value in references.leaves(defaults, ("defaults",)):
            origin = parsed.origins[keys]
            if value is not None and value != "_self_":
                group = str(keys[2]) if len(keys) > 2 else ""
                self._refuse_default(group, origin.text or "", file, origin)
                references.set_leaf(parsed.values, keys, origin.text)

    def _refuse_default(self, group: str, option: str, file: str, origin: WrittenAt) -> None:
        *keywords, group = group.split() or [""]
        entry = f"{group.partition('@')[0]}/{option}" if group else option.partition("@")[0]
        path = f"conf{entry}" if entry.startswith("/") else f"{file.rpartition('/')[0]}/{entry}"
        stem = re.sub(r"\.ya?ml$", "", path).removeprefix("conf/")
        kind = stem.partition("/")[0]
        if re.search(r"_global_|_group_|_name_|\.\.|\\|//|/\./", f"{group} {option} {path}"):
            raise RegistryError(_REACHES_OUTSIDE, *origin[:2])
        if kind.lower() in KINDS:
            message = f"`defaults` cannot take in {kind} {stem.partition('/')[2]}: it would hand down its hashes"
            hint = "Use `parent` for lineage. Keep shared keys in a group of their own, as in `- /layout@rows: chat`."
            raise RegistryError(message, *origin[:2], hint)
        if "optional" not in keywords and option != "???" and not self.is_config(stem):
            near = did_you_mean(f"{path}.yaml", self.snapshot.under("conf"))
            raise RegistryError(f"`defaults` names conf/{stem}.yaml, which does not exist", *origin[:2], near)

    def list(self, config_path: str, results_filter: Any) -> list[str]:
        return [path.rpartition("/")[2].rpartition(".")[0] for path in self.snapshot.under(f"conf/{config_path}")]


_REACHES_OUTSIDE = "a fragment cannot reach outside its entity: `_global_`, `_group_` and `..` are not allowed"


class _Repository(ConfigRepository):
    def __init__(self, source: _SnapshotSource) -> None:
        self.sources = [source]


def _package(text: str) -> str | None:
    header = re.match(r"(?:\s*#.*\n)*?\s*#\s*@package[ \t]+(\S+)", text)
    return header[1] if header else None


@contextmanager
def _host_untouched() -> Iterator[None]:
    """Restores Hydra's global version base, which 1.3 sets when it is first read, for the trainer that hosts us."""
    state: Callable[[], Any] | None = getattr(getattr(version, "VersionBase", None), "instance", None)
    before = state and vars(state()).copy()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        if state and before:
            vars(state()).update(before)


def compose(snapshot: Snapshot, file: str, overrides: Sequence[str] = ()) -> Composed:
    """The config in `file`, with its fragments and references. `overrides` name keys relative to the entity."""
    source = _SnapshotSource(snapshot, file)
    origins: dict[Keys, WrittenAt] = {}
    config = OmegaConf.create()
    try:
        with _host_untouched():
            plan = create_defaults_list(_Repository(source), ENTITY, _parse(overrides), False, False)
        for default in plan.defaults:
            parsed = source.parsed[str(default.config_path)]
            package = tuple(filter(None, (default.package or "").split(".")))
            body: dict[str, Any] = {key: value for key, value in parsed.values.items() if key != "defaults"}
            for key in reversed(package):
                body = {key: body}
            written = {(*package, *keys): origin for keys, origin in parsed.origins.items()}
            origins |= _after_earlier_items(body, written, config) if file.startswith("conf/policy/") else written
            if len(origins) > limits.CONFIG_NODES:
                raise RegistryError(yaml_text.EXPANDS, file, 1)
            config.merge_with(body)
        origins[()] = WrittenAt(file, 1)
        for override in plan.config_overrides:
            _apply(override, config, origins)
        references.refuse_expansion(cast(dict[str, Any], OmegaConf.to_container(config)), origins)
        values = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
    except RecursionError as error:
        message = f"`defaults` goes round in a circle, or takes in more than {limits.CONFIG_FRAGMENTS} fragments"
        raise RegistryError(message, file, _defaults_line(source)) from error
    except (HydraException, OmegaConfBaseException, ValueError, TypeError, AssertionError) as error:
        reason = str(error).replace(ENTITY, file).strip().partition("\n")[0]
        raise RegistryError(f"Hydra cannot compose it: {reason}", file, _defaults_line(source)) from error
    return Composed(values, origins, list(dict.fromkeys(source.inputs)))


def _after_earlier_items(body: dict[str, Any], written: dict[Keys, WrittenAt], config: Any) -> dict[Keys, WrittenAt]:
    """A policy can only add, so its lists go on from a fragment's, which Hydra would replace.

    It extends the lists in `body`, and returns where their items were written, by their new places.
    """
    so_far = cast(dict[str, Any], OmegaConf.to_container(config))
    earlier = {key: _listed(so_far[key]) for key in _POLICY_LISTS if key in so_far and key in body}
    body |= {key: [*items, *_listed(body[key])] for key, items in earlier.items()}

    def moved(keys: Keys) -> Keys:
        is_item = len(keys) > 1 and keys[0] in earlier
        return (keys[0], int(keys[1]) + len(earlier[str(keys[0])]), *keys[2:]) if is_item else keys

    return {moved(keys): origin for keys, origin in written.items()}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _defaults_line(source: _SnapshotSource) -> int:
    return references.locate(source.parsed[ENTITY].origins, ("defaults",)).line if source.parsed else 1


def _parse(overrides: Sequence[str]) -> list[Override]:
    if not overrides:
        return []
    from hydra.core.override_parser.overrides_parser import OverridesParser

    for override in overrides:
        references.refuse_resolvers({"override": override}, {(): WrittenAt(OVERRIDE, 0)})
        if ".." in override.partition("=")[0] or re.search(r"(^|[=/])\.\.(/|$)", override):
            raise RegistryError(_REACHES_OUTSIDE, OVERRIDE)
    try:
        parsed = OverridesParser.create().parse_overrides(list(overrides))
    except HydraException as error:
        hint = "Quote text for Hydra as well as for the shell: corpus.description=\"'one, two'\"."
        raise RegistryError(f"an override cannot be read: {str(error).splitlines()[0]}", hint=hint) from error
    if sweeps := [override.input_line for override in parsed if override.is_sweep_override()]:
        raise RegistryError(f"{sweeps[0]} is a sweep, and a preview shows one config")
    return parsed


def _apply(override: Override, config: Any, origins: dict[Keys, WrittenAt]) -> None:
    """Applies one override. Any key may be set without `+`, because the schema refuses the ones that do not exist."""
    path = override.key_or_group
    keys: Keys = tuple(int(key) if key.isdecimal() else key for key in path.split("."))
    if override.is_delete():
        holder = OmegaConf.select(config, path.rpartition(".")[0])
        if holder is None or OmegaConf.select(config, path) is None:
            raise RegistryError(f"there is no `{path}` to delete")
        del holder[keys[-1]]
        return
    value, typed = override.value(), (override.input_line or "").partition("=")[2]
    number = isinstance(value, int | float)
    origins |= {keys[:end]: WrittenAt(OVERRIDE, 0) for end in range(len(keys)) if keys[:end] not in origins}
    origins[keys] = WrittenAt(OVERRIDE, 0, typed if number else None)
    references.refuse_resolvers({"override": value}, {(): origins[keys]})
    OmegaConf.update(config, path, yaml_text.scalar(typed) if number else value, merge=True)
