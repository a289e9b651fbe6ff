"""A run's config agrees with what its trainer was told, and with what its stamps recorded. It is part of `lineage`.

A trainer may have stopped early or taken only a model's architecture, so a person decides on each doubt.
"""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from registry.checks.evidence import Evidence
from registry.model.canonical import flat
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.lineage.differences import edited_params
from registry.model.subject import Subject
from registry.model.words import some

# Where Transformers, TRL, Axolotl, LLaMA-Factory, Unsloth and others name the model that training starts from.
_BASE_KEY = re.compile(
    r"(^|\.)((pretrained_)?model_name_or_path|base_model(_name_or_path)?|model([._](name|id|path))?|init_from)$"
)
# What a trainer writes, evaluates on or only consults.
_NO_INPUT_KEY = re.compile(
    r"(^|[._-])(out(put)?|save|export|log(s|ging)?|cache|eval\w*|val(id(ation)?)?|dev|test|exclude|decontam\w*"
    r"|tokenizer|reward|teacher|judge|ref(erence)?|critic|draft)([._-]|$)"
)
_ANY_KEY = re.compile("")
_HUB_MODEL = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SETTINGS_FILE = re.compile(r".*\.(ya?ml|json|toml|py)")
_ROOT_FOLDER = re.compile(r"^<(workspace|data)>/")


def findings(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    yield from _reweighted(run, evidence)
    yield from _edited_params(run, evidence)
    inputs = {key: one for key, one in trainer_values(run, evidence).items() if not _NO_INPUT_KEY.search(key)}
    inputs |= _bases_of_adapters(run, evidence)
    unnamed = {one.id: one for one in (*_other_base(run, inputs, evidence), *_other_files(run, inputs, evidence))}
    yield from unnamed.values()


def trainer_values(run: Subject, evidence: Evidence, keys: re.Pattern[str] = _ANY_KEY) -> dict[str, Any]:
    """Under the dotted keys that match, in its `params` or the launch that made its weights, under any name.

    A value such as `${other.key}` is looked up.
    """
    launch = next((one.trainer for one in evidence.history.stamps_of_weights(run) if one.trainer), {})
    values = dict(flat({"params": run.run.params} | launch))
    found = {key: values.get(str(one).strip("${}"), one) for key, one in values.items() if keys.search(key)}
    return {key: one for key, one in found.items() if one}


def _reweighted(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    launched = next((one.mix for one in evidence.history.stamps_of_weights(run) if one.mix), {})
    if changed := [name for name, share in launched.items() if run.run.corpus.get(name, share) != share]:
        then = some(f"{name} × {launched[name].weight:g}" for name in changed)
        message = f"it was launched on {then}, and its config now gives other weights"
        finding = Finding("review", message, "mix", "its launch", "Put back the weights that it was trained with.")
        yield finding.at(run.entity.at("corpus"))


def _edited_params(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    stamps = evidence.history.stamps_of_weights(run)
    if edited := {key: one for stamp in stamps for key, one in edited_params(run, stamp).items()}:
        then = some(f"{key}: {json.dumps(one, ensure_ascii=False)}" for key, one in edited.items())
        mend = "Put back what it was trained with. If runs share that file, give the later one a copy."
        if run.manifest and not run.manifest.sha256 and run.manifest.trainer is None:
            mend += f" If it has not run yet: registry stamp {run.ref}"
        message = f"it was stamped with {then}, which its config no longer says"
        yield Finding("review", message, "params", "its stamps", mend).at(run.entity.at("params"))


def _bases_of_adapters(run: Subject, evidence: Evidence) -> dict[str, Any]:
    """PEFT saves the base's name beside an adapter."""
    found = {}
    if any(file.path.endswith("adapter_config.json") for file in evidence.files.stamped(run)):
        with suppress(Unavailable):  # A release has the files, or its `bytes` check fails.
            for path, text in evidence.files.texts_beside_data(run).items():
                with suppress(ValueError, KeyError, TypeError):
                    if posixpath.basename(path) == "adapter_config.json":
                        found["adapter_config.base_model_name_or_path"] = json.loads(text)["base_model_name_or_path"]
    return found


def _other_base(run: Subject, inputs: dict[str, Any], evidence: Evidence) -> Iterator[Finding]:
    """A mirror is known by the model's name."""
    base = next((one for one in map(evidence.subject, run.links) if one.kind != "corpus"), None)
    named = ((key, one) for key, one in inputs.items() if _BASE_KEY.search(key) and isinstance(one, str))
    models = {key: one for key, one in named if ("/" in one or "path" in key) and not _SETTINGS_FILE.fullmatch(one)}
    names = {posixpath.basename(one).casefold() for one in models.values() if _HUB_MODEL.fullmatch(one)}
    declared = base.source.hub_id if base and base.kind == "source" else None
    differs = declared and names and posixpath.basename(declared).casefold() not in names
    for key, model in list(models.items())[:1] if differs or not base else ():
        message = f"its trainer has {key}: {model}, and its `base` is {base.name if base else 'not given'}"
        mend = f"Name that source or run as its `base`, then: registry stamp {run.ref} --replace"
        yield Finding("review", message, "base", "its trainer's config", mend).at(run.entity.at("base"))


def _other_files(run: Subject, inputs: dict[str, Any], evidence: Evidence) -> Iterator[Finding]:
    """Whatever the key is called, a value may be the path of another run's weights, or of another corpus's rows."""
    keys = {
        posixpath.normpath(_ROOT_FOLDER.sub("", one)): key
        for key, value in inputs.items()
        for one in (value if isinstance(value, list) else [value])
        if isinstance(one, str) and re.search(r"/|\.[a-z]", one)
    }
    for path, other in evidence.history.outside_lineage(run, keys).items():
        what, key = ("weights", "base") if other.kind == "run" else ("rows", "corpus")
        message = f"its trainer has {keys[path]}: {path}, which holds the {what} of {other.name}"
        mend = f"If it was trained from them, name {other.name} under `{key}`, then: registry stamp {run.ref} --replace"
        found = Finding("review", f"{message}, and its `{key}` does not say so", key, "its trainer's config", mend)
        yield found.at(run.entity.at(key))
