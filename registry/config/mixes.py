"""The data mix in a trainer's own config: open-instruct's and the alignment handbook's, or nanotron's."""

import math
import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, Literal

from attrs import evolve, frozen

from registry.config.yaml_text import Keys, Parsed, parse
from registry.model.errors import RegistryError
from registry.model.records.url_names import is_url, public_name

HUB_ID = r"[A-Za-z0-9][\w.-]*/[\w.-]*\w"
_CREDITED = re.compile(rf"\s#.*?https://huggingface\.co/datasets/({HUB_ID})")
_FORMS = "It needs `dataset_mixer` or `dataset_mixer_list`, as in open-instruct, or `data_stages`, as in nanotron."
_TOKEN_FACTORS = ("sequence_length", "micro_batch_size", "batch_accumulation_per_replica")
_STAGE_KEYS = ("dataset_folder", "dataset_read_path", "dataset_weights", "hf_dataset_or_datasets")


@frozen
class MixEntry:
    """One data set. `location` is a Hub id, a path or a URL. `credited` is the Hub id in a comment on its line."""

    location: str
    weight: float | None
    unit: Literal["rows", "fraction"] | None = None
    credited: str | None = None


@frozen
class TrainerMix:
    """`settings` are the config's other values."""

    entries: tuple[MixEntry, ...]
    settings: dict[str, Any]
    base: str | None = None
    base_revision: str | None = None
    tokens: int | None = None
    epochs: float | None = None


def read_mix(text: str, file: str) -> TrainerMix:
    document = _MixFile(parse(text, file), text, file)
    found = [key for key in ("dataset_mixer", "dataset_mixer_list", "data_stages") if document.at(key)]
    if len(found) != 1:
        raise RegistryError(f"holds {'more than one' if found else 'no'} data mix", file, 1, _FORMS)
    mix = _staged(document) if found == ["data_stages"] else _mixer(document, found[0])
    return evolve(mix, entries=_once_each(mix.entries, document))


class _MixFile:
    """Its values by their keys, with errors that name the line."""

    def __init__(self, parsed: Parsed, text: str, file: str) -> None:
        self.values, self._origins, self._lines, self._file = parsed.values, parsed.origins, text.splitlines(), file

    def at(self, *keys: str | int) -> Any:
        value: Any = self.values
        for key in keys:
            listed = isinstance(value, list) and isinstance(key, int) and key < len(value)
            value = value[key] if listed else value.get(key) if isinstance(value, dict) else None
        return value

    def error(self, message: str, *keys: str | int) -> RegistryError:
        known = next(keys[:end] for end in range(len(keys), -1, -1) if keys[:end] in self._origins)
        return RegistryError(message, self._file, self._origins[known].line)

    def number(self, *keys: str | int) -> float:
        """An int where it is written as one. `0.10` and quoted numbers reach here as text."""
        text = str(self.at(*keys))
        try:
            number = int(text) if text.replace("_", "").isdecimal() else float(text)
        except ValueError:
            number = math.nan
        if not 0 <= number < math.inf:
            raise self.error(f"`{'.'.join(map(str, keys))}` must be a number, and not below 0", *keys)
        return number

    def name(self, *keys: str | int) -> str:
        if not isinstance(name := self.at(*keys), str) or not name.strip() or "${" in name:
            raise self.error("a data set needs a name or a path here, written out in full", *keys)
        return name

    def credited(self, *keys: str | int) -> str | None:
        found = _CREDITED.search(self._lines[self._origins[keys].line - 1]) if keys in self._origins else None
        return found[1] if found else None


def _mixer(document: _MixFile, key: str) -> TrainerMix:
    """A whole number counts rows, and any other is a fraction of the data set. So is a 1 among fractions."""
    listed = document.at(key)
    pairs: list[tuple[str, Keys]]
    if isinstance(listed, dict):
        pairs = [(name, (key, name)) for name in listed]
    elif isinstance(listed, list) and len(listed) % 2 == 0:
        pairs = [(document.name(key, index), (key, index + 1)) for index in range(0, len(listed), 2)]
    else:
        raise document.error(f"`{key}` must give each data set, and after it a count or a fraction", key)
    amounts = [document.number(*keys) for _, keys in pairs]
    counts = any(isinstance(amount, int) and amount > 1 for amount in amounts)
    entries = [
        MixEntry(name, amount, "rows" if counts and isinstance(amount, int) else "fraction", document.credited(*keys))
        for (name, keys), amount in zip(pairs, amounts, strict=True)
    ]
    # A number of steps, where there is one, ends training in place of the epochs.
    by_steps = any(str(document.at(name)).isdecimal() for name in ("max_train_steps", "max_steps"))
    has_epochs = document.at("num_train_epochs") is not None and not by_steps
    base, revision = (document.at(name) for name in ("model_name_or_path", "model_revision"))
    taken = (key, "model_name_or_path", *(["num_train_epochs"] if has_epochs else []))
    return TrainerMix(
        tuple(entries),
        {name: value for name, value in document.values.items() if name not in taken},
        base=None if base is None else str(base),
        base_revision=None if revision in (None, "main") else str(revision),
        epochs=document.number("num_train_epochs") if has_epochs else None,
    )


def _staged(document: _MixFile) -> TrainerMix:
    """With several stages, a weight is the share of all the steps."""
    if not isinstance(stages := document.at("data_stages"), list):
        raise document.error("`data_stages` must be a list", "data_stages")
    groups = [list(_stage(document, ("data_stages", index, "data", "dataset"))) for index in range(len(stages))]
    if len(groups) > 1:
        starts = [document.number("data_stages", index, "start_training_step") for index in range(len(stages))]
        steps = document.number("tokens", "train_steps")
        if starts != sorted(set(starts)) or not steps:
            raise document.error("the stages must start at rising steps, of more than 0 in all", "data_stages")
        bounds = [min(step, steps + 1) for step in (*starts, steps + 1)]
        groups = [_scaled(group, (bounds[at + 1] - bounds[at]) / steps) for at, group in enumerate(groups)]
    factors = [*(("tokens", name) for name in ("train_steps", *_TOKEN_FACTORS)), ("parallelism", "dp")]
    scheduled = all(document.at(*keys) is not None for keys in factors)
    settings = deepcopy(document.values)
    for stage in settings["data_stages"]:
        stage["data"]["dataset"] = {key: one for key, one in stage["data"]["dataset"].items() if key not in _STAGE_KEYS}
    tokens = int(math.prod(document.number(*keys) for keys in factors)) if scheduled else None
    return TrainerMix(tuple(entry for group in groups for entry in group), settings, tokens=tokens)


def _stage(document: _MixFile, stage: Keys) -> Iterator[MixEntry]:
    key = "dataset_folder" if document.at(*stage, "dataset_folder") else "hf_dataset_or_datasets"
    listed, weights = document.at(*stage, key), document.at(*stage, "dataset_weights")
    if not listed:
        raise document.error("this stage names no `dataset_folder` and no `hf_dataset_or_datasets`", *stage)

    def located(name: str) -> str:
        """A relative folder must not be taken for a Hub id."""
        return f"./{name}" if key == "dataset_folder" and re.fullmatch(HUB_ID, name.rstrip("/")) else name

    if isinstance(listed, dict):
        for name in listed:
            yield MixEntry(
                located(name), document.number(*stage, key, name), None, document.credited(*stage, key, name)
            )
        return
    places = [(index,) for index in range(len(listed))] if isinstance(listed, list) else [()]
    if weights is not None and (not isinstance(weights, list) or len(weights) != len(places)):
        raise document.error(
            f"`dataset_weights` must list {len(places)}, one for each folder", *stage, "dataset_weights"
        )
    for index, place in enumerate(places):
        credited = document.credited(*stage, key, *place) or document.credited(*stage, "dataset_read_path", *place)
        weight = None if weights is None else document.number(*stage, "dataset_weights", index)
        yield MixEntry(located(document.name(*stage, key, *place)), weight, None, credited)


def _scaled(stage: list[MixEntry], share: float) -> list[MixEntry]:
    """Without weights, a stage draws by the sizes of its data sets, which the config does not give."""
    if len(stage) == 1:
        return [evolve(stage[0], weight=share)]
    total = sum(entry.weight or 0 for entry in stage)
    return [evolve(entry, weight=(entry.weight or 0) / total * share if total else None) for entry in stage]


def _once_each(entries: tuple[MixEntry, ...], document: _MixFile) -> tuple[MixEntry, ...]:
    """A data set that is listed twice is drawn twice."""
    groups: dict[str, list[MixEntry]] = {}
    for entry in entries:
        location = public_name(entry.location) if is_url(entry.location) else entry.location
        groups.setdefault(location.rstrip("/"), []).append(entry)
    merged = []
    for location, group in groups.items():
        if len({entry.unit for entry in group}) > 1:
            raise document.error(f"{location.rpartition('/')[2]} is listed both with a count and with a fraction")
        weights = [entry.weight for entry in group]
        weight = None if None in weights else round(sum(filter(None, weights)), 12)
        credited = next(filter(None, (entry.credited for entry in group)), None)
        merged.append(MixEntry(location, weight, group[0].unit, credited))
    return tuple(merged)
