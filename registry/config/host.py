"""Reads the config of the trainer that calls `launch`. No resolver is called, and its Hydra is left as it was."""

import math
import os
import re
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from fnmatch import fnmatchcase
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.singleton import Singleton
from omegaconf import DictConfig, ListConfig, OmegaConf

from registry.config.references import REFERENCE, leaves
from registry.model import limits
from registry.model.canonical import flat
from registry.model.errors import RegistryError
from registry.model.lineage.differences import IGNORED

_VARIABLE = re.compile(r"\$\{oc\.env:\s*(\w+)\s*(?:,\s*([^{}]*))?\}")


def launched_from() -> Path:
    """The folder that the trainer was started in, which Hydra may since have left."""
    running = HydraConfig in Singleton._instances and HydraConfig.initialized()
    return Path(HydraConfig.get().runtime.cwd) if running else Path.cwd()


def unresolved(config: Any, ignore: Sequence[str], ignored: dict[str, Any] | None = None) -> dict[str, Any]:
    """JSON values, with each `${...}` as it was written.

    `ignore` holds patterns for dotted keys. What they leave out is put in `ignored`, where JSON can hold it.
    """

    def plain(value: Any, keys: tuple[str, ...]) -> Any:
        name = ".".join(keys)
        if keys and any(fnmatchcase(name, pattern) for pattern in ignore):
            if ignored is not None:
                with suppress(RegistryError):
                    ignored.update(flat(unresolved({name: value}, ())))
            return IGNORED
        if len(keys) > limits.CONFIG_DEPTH:
            raise RegistryError(f"the trainer's config is nested deeper than the limit, {limits.CONFIG_DEPTH} levels")
        value = _as_container(value)
        if isinstance(value, Mapping):
            # Hydra's own node describes the process: its overrides, folders and environment.
            return {str(key): plain(item, (*keys, str(key))) for key, item in value.items() if keys or key != "hydra"}
        if isinstance(value, list | tuple):
            return [plain(item, (*keys, str(index))) for index, item in enumerate(value)]
        return _scalar(value, name)

    if not isinstance(_as_container(config), Mapping):
        raise RegistryError(f"the trainer's config is a {type(config).__name__}", hint="Pass Hydra's config or a dict.")
    values: dict[str, Any] = plain(config, ())
    return values


def as_seen_from_here(values: dict[str, Any]) -> dict[str, Any]:
    """Values by dotted key, with their variables filled in, and the paths that exist made absolute."""
    start = launched_from()

    def seen(value: Any) -> Any:
        if not isinstance(value, str):
            return list(map(seen, value)) if isinstance(value, list) else value
        value = _VARIABLE.sub(lambda found: os.environ.get(found[1], found[2] or found[0]), value)
        return os.path.normpath(start / value) if value and os.path.exists(start / value) else value

    return {key: seen(value) for key, value in values.items()}


def _as_container(value: Any) -> Any:
    if isinstance(value, DictConfig | ListConfig):
        opened = OmegaConf.to_container(value, resolve=False)
        if value._get_parent() is not None:
            _refuse_outside_references(opened)
        return opened
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return vars(value) if isinstance(value, Namespace) else value


def _refuse_outside_references(part: Any) -> None:
    for keys, value in leaves(part):
        for found in REFERENCE.finditer(value) if isinstance(value, str) else ():
            if not 0 < len(found[1]) <= len(keys):
                message = f"{found[0]} refers to a key outside the part of the trainer's config that was passed"
                raise RegistryError(message, hint="Pass the whole config, and leave keys out with `ignore`.")


def _scalar(value: Any, name: str) -> Any:
    if isinstance(value, Enum):
        return value.name
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    message = f"`{name}` in the trainer's config is a {type(value).__name__}, which cannot be recorded"
    raise RegistryError(message, hint=f"Make it text or a number, or pass ignore=[{name!r}].")
