"""What a run's trainer was told. Trainers share no schema, so a key is known by its usual names."""

import json
import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from registry.checks.evidence import Evidence
from registry.model.canonical import flat
from registry.model.errors import RegistryError, Unavailable
from registry.model.records.manifest import Manifest
from registry.model.records.weights import telling_weights
from registry.model.subject import Subject
from registry.text.front_matter import read_front_matter

# Where Transformers, TRL, Axolotl, LLaMA-Factory, Unsloth and others name the model that training starts from.
BASE_KEY = re.compile(
    r"(^|\.)(((pretrained_)?model)?_name_or_path|base_model(_name_or_path)?|model([._](name|id|path))?|init_from)$"
)
HUB_MODEL = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_HUB_DATA = re.compile(rf"(?:hf://|https://huggingface\.co/)datasets/({HUB_MODEL.pattern})")
_MIXER_KEY = re.compile(r"(^|\.)dataset_mixer(_list$|\.)")
_NAMING_A_BASE = {
    "adapter_config.json": "base_model_name_or_path",
    "config.json": "_name_or_path",
    "README.md": "base_model",
}
# What a trainer writes, evaluates on or only consults. `train_val_file` and `unit_test_gen` are inputs.
_NO_INPUT = (
    r"out(put)?|save|export|log(s|ging)?|cache|eval\w*|val(id(ation)?)?|dev|test|held_?out|benchmarks?|exclude"
    r"|decontam\w*|tokenizer|reward|teacher|judge|ref(erence)?|critic|draft"
)
_PLACE = r"dirs?|paths?|files?|folder|model\w*|data\w*|set"
_NO_INPUT_KEY = re.compile(
    rf"(^|\.)({_NO_INPUT})([._-]|$)|(^|\.)(?!train_val|actor)[\w-]*[_-]({_NO_INPUT})([_-]({_PLACE}))*(\.|$)"
)
_OUTPUT_KEY = re.compile(r"(^|\.)(out(put)?|save)([._-]|$)")
_RESUME_KEY = re.compile(r"^(?!.*(wandb|logg|track))(.*[._-])?(resum\w*|restore\w*|continue_\w*|load_checkpoint\w*)$")
_NO = ("false", "no", "none", "never", "null", "disabled")
TRAINING_DATA_KEY = re.compile(r"(^|\.)(train\w*|(data(set)?s?[_-])?(files?|paths?)|data(set)?s?)(\.\d+)?$")
TRAINING_SPLIT_KEY = re.compile(r"((^|[._-])(train(ing)?|data(set)?s?(\.\d+)?)[._-]|^(params\.)?)split(_name)?$")
_CORPUS_KEY = re.compile(
    r"(^|\.)(train(ing)?[_-])?(data(set)?s?|corpus|corpora)(\.\d+)?([._-](names?|path|id|mix(er|ture)?(_list)?))?$"
)
# A mix may give each name as a key, with its weight.
_NAME_IN_MIX = re.compile(r"(?:^|[._-])(?:mix(?:er|ture)?|datasets|corpora|data(?:set)?_weights)\.(.+)")
_FLAG = re.compile(r"(?:^|\s)--([\w.-]+)[=\s](?!--)(\S+)")
_FOLDER_KEY = re.compile(r"(^|\.)data(set)?[._-](dir|root|folder)$")
_REFERENCE = re.compile(r"\$\{([\w.-]+)\}")
# These bound the work on values that refer to each other.
MOST_REFERENCES, LONGEST_PATH = 4, 1000
_ANY_KEY = re.compile("")
_ROOT_FOLDER = re.compile(r"^<(workspace|data)>/")


def trainer_values(run: Subject, evidence: Evidence, keys: re.Pattern[str] = _ANY_KEY) -> dict[str, Any]:
    """Under the dotted keys that match, in its `params` or the launch that made its weights, under any name."""
    launch = next((one for one in evidence.history.stamps_of_weights(run) if one.trainer), Manifest())
    values = dict(flat({"params": run.run.params})) | _told_at(launch)
    return {key: _looked_up(one, values) for key, one in values.items() if one and keys.search(key)}


def _told_at(launch: Manifest) -> dict[str, Any]:
    """The flags of a command line count as keys."""
    told = dict(flat(launch.trainer or {})) | (launch.provenance.resolved if launch.provenance else {})
    lines = {key: " ".join(map(str, one)) if isinstance(one, list) else str(one) for key, one in told.items()}
    return told | {f"{key}.{flag}": value for key, line in lines.items() for flag, value in _FLAG.findall(line)}


def _looked_up(value: Any, values: dict[str, Any]) -> Any:
    """With what each `${other.key}` stands for."""
    if isinstance(value, list):
        return [_looked_up(one, values) for one in value]
    for _ in range(MOST_REFERENCES if isinstance(value, str) and "${" in value else 0):
        value = _REFERENCE.sub(lambda found: str(values.get(found[1], found[0])), value[:LONGEST_PATH])
    return value


def inputs_of(run: Subject, evidence: Evidence) -> dict[str, Any]:
    found = {key: one for key, one in trainer_values(run, evidence).items() if not _NO_INPUT_KEY.search(key)}
    return found | _bases_beside_weights(run, evidence)


def _bases_beside_weights(run: Subject, evidence: Evidence) -> dict[str, Any]:
    """PEFT saves the base's name beside an adapter, and Transformers in its config and in the README that it writes."""
    files, found = evidence.files.stamped(run), {}
    own = {place for file in files for place in places_of(file.path)}
    beside = {posixpath.dirname(file.path) for file in telling_weights(files)}
    wanted = [one.path for one in files if posixpath.basename(one.path) in _NAMING_A_BASE]
    with suppress(Unavailable):  # A release has the files, or its `bytes` check fails.
        texts = evidence.files.texts_beside_data(run) if wanted else {}
        for path in filter(texts.__contains__, wanted):
            folder, name = posixpath.split(path)
            with suppress(ValueError, KeyError, TypeError, RegistryError):
                front = read_front_matter(texts[path], path) if name.endswith(".md") else None
                base = (front.values if front else json.loads(texts[path]))[_NAMING_A_BASE[name]]
                # Where a whole model was loaded from may be its own checkpoint, or only an architecture's name.
                if name.startswith("adapter") or (folder in beside and HUB_MODEL.fullmatch(base) and base not in own):
                    found[f"{posixpath.splitext(name)[0]}.{_NAMING_A_BASE[name]}"] = base
    return found


def mixer_of(run: Subject, evidence: Evidence) -> dict[str, float]:
    """Each data set's amount, where the trainer has a mix in open-instruct's form."""
    found: dict[str, float] = defaultdict(float)
    for key, value in trainer_values(run, evidence, _MIXER_KEY).items():
        name = key.partition("dataset_mixer.")[2]
        listed = [name, value] if name else value if isinstance(value, list) else []
        for location, amount in zip(listed[::2], listed[1::2], strict=False):
            with suppress(ValueError, TypeError):
                found[str(location)] += float(amount)
    return {location: round(amount, 12) for location, amount in found.items() if amount}


def outputs_of(launch: Manifest) -> dict[str, str]:
    told = _told_at(launch)
    written = {key: _looked_up(one, told) for key, one in told.items() if _OUTPUT_KEY.search(key)}
    # The name of a folder need not look like a path.
    bare = {one: key for key, one in written.items() if key.endswith(("dir", "folder", "path")) and _is_name(one)}
    return bare | paths_in(written)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"\w[\w-]*", value))


def resumption(launch: Manifest, earlier: Manifest) -> tuple[str, str] | None:
    """The key by which a launch resumes or starts from a folder that an earlier one wrote to, and that folder.

    A value that is no path, such as `true` or `latest`, means its own output folder.
    """
    told, theirs = _told_at(launch), outputs_of(earlier)
    for key, value in told.items():
        resumes = _RESUME_KEY.search(key)
        if value and (resumes or BASE_KEY.search(key)) and str(value := _looked_up(value, told)).lower() not in _NO:
            named = [one for path in paths_in({key: value}) for one in (path, posixpath.dirname(path))]
            for folder in filter(theirs.__contains__, named or (outputs_of(launch) if resumes else ())):
                return key, folder
    return None


def paths_in(values: dict[str, Any]) -> dict[str, str]:
    """Each with its key. One value may list several, a mix has them as keys, and another key may give their folder.

    The name of a corpus counts as its path.
    """
    found: dict[str, str] = {}
    folders = [one for key, one in values.items() if _FOLDER_KEY.search(key) and isinstance(one, str)]
    for key, value in values.items():
        written = [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]
        written += [part for one in written for part in re.split(r"""[,;\s\[\]"']+""", one) if part]
        written += [address[1] for address in map(_HUB_DATA.match, written) if address]
        written += [key[dot.end() :] for dot in re.finditer(r"\.", key)] if "/" in key else []
        paths = [one for one in written if re.search(r"/|\.[a-z]", one) or _CORPUS_KEY.search(key)]
        paths += _NAME_IN_MIX.findall(key) if isinstance(value, int | float) else []
        paths += [f"{folder}/{one}" for folder in folders for one in paths if TRAINING_DATA_KEY.search(key)]
        found |= {plain_path(one): key for one in paths}
    return found


def plain_path(recorded: str) -> str:
    return posixpath.normpath(_ROOT_FOLDER.sub("", recorded))


def places_of(path: str) -> list[str]:
    """The path, and then the folders above it."""
    return [path, *map(str, PurePosixPath(path).parents)]
