"""A run's config agrees with what its trainer was told, and with what its stamps recorded. It is part of `lineage`.

A trainer may have stopped early or taken only a model's architecture, so a person decides on each doubt.
"""

import json
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from registry.checks.evidence import Evidence
from registry.model.canonical import flat
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.lineage.differences import edited_params, shifts
from registry.model.records.file_lists import reaches
from registry.model.records.manifest import Manifest
from registry.model.splits import is_for_evaluation
from registry.model.subject import Subject
from registry.model.words import some

# Where Transformers, TRL, Axolotl, LLaMA-Factory, Unsloth and others name the model that training starts from.
_BASE_KEY = re.compile(
    r"(^|\.)((pretrained_)?model_name_or_path|base_model(_name_or_path)?|model([._](name|id|path))?|init_from)$"
)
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
_TRAINING_DATA_KEY = re.compile(r"(^|\.)(train\w*|(data(set)?s?[_-])?(files?|paths?)|data(set)?s?)(\.\d+)?$")
_TRAINING_SPLIT_KEY = re.compile(r"(^|[._-])train(ing)?[._-]split(_name)?$")
_CORPUS_KEY = re.compile(r"(^|\.)(train(ing)?[_-])?(dataset|corpus)(s|[_-]name)?$")
_FOLDER_KEY = re.compile(r"(^|\.)data(set)?[._-](dir|root|folder)$")
_REFERENCE = re.compile(r"\$\{([\w.-]+)\}")
# These bound the work on values that refer to each other.
MOST_REFERENCES, LONGEST_PATH = 4, 1000
_ANY_KEY = re.compile("")
_HUB_MODEL = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SETTINGS_FILE = re.compile(r".*\.(ya?ml|json|toml|py)")
_ROOT_FOLDER = re.compile(r"^<(workspace|data)>/")


def findings(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    yield from _reweighted(run, evidence)
    yield from _edited_params(run, evidence)
    yield from _two_launches(run, evidence)
    yield from _trained_on_evaluation_data(run, evidence)
    unnamed = (*_other_base(run, evidence), *_other_files(run, evidence), *_made_by_another_launch(run, evidence))
    yield from {one.id: one for one in unnamed}.values()


def trainer_values(run: Subject, evidence: Evidence, keys: re.Pattern[str] = _ANY_KEY) -> dict[str, Any]:
    """Under the dotted keys that match, in its `params` or the launch that made its weights, under any name."""
    launch = next((one for one in evidence.history.stamps_of_weights(run) if one.trainer), Manifest())
    values = dict(flat({"params": run.run.params})) | _told_at(launch)
    return {key: _looked_up(one, values) for key, one in values.items() if one and keys.search(key)}


def _told_at(launch: Manifest) -> dict[str, Any]:
    return dict(flat(launch.trainer or {})) | (launch.provenance.resolved if launch.provenance else {})


def _looked_up(value: Any, values: dict[str, Any]) -> Any:
    """With what each `${other.key}` stands for."""
    if isinstance(value, list):
        return [_looked_up(one, values) for one in value]
    for _ in range(MOST_REFERENCES if isinstance(value, str) and "${" in value else 0):
        value = _REFERENCE.sub(lambda found: str(values.get(found[1], found[0])), value[:LONGEST_PATH])
    return value


def _inputs(run: Subject, evidence: Evidence) -> dict[str, Any]:
    found = {key: one for key, one in trainer_values(run, evidence).items() if not _NO_INPUT_KEY.search(key)}
    return found | _bases_of_adapters(run, evidence)


def _paths_in(values: dict[str, Any]) -> dict[str, str]:
    """Each with its key. One value may list several, a mix has them as keys, and another key may give their folder.

    The name of a corpus counts as its path.
    """
    found: dict[str, str] = {}
    folders = [one for key, one in values.items() if _FOLDER_KEY.search(key) and isinstance(one, str)]
    for key, value in values.items():
        written = [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]
        written += [part for one in written for part in re.split(r"[,;\s]+", one)]
        written += [key[dot.end() :] for dot in re.finditer(r"\.", key)] if "/" in key else []
        paths = [one for one in written if re.search(r"/|\.[a-z]", one) or _CORPUS_KEY.search(key)]
        paths += [f"{folder}/{one}" for folder in folders for one in paths if _TRAINING_DATA_KEY.search(key)]
        found |= {_plain_path(one): key for one in paths}
    return found


def _plain_path(recorded: str) -> str:
    return posixpath.normpath(_ROOT_FOLDER.sub("", recorded))


def keys_of_lineage(run: Subject, evidence: Evidence) -> list[str]:
    """Those of its trainer's keys that name a base, evaluation data, or the files of a version outside its lineage."""
    keys = _paths_in(inputs := _inputs(run, evidence))
    outside = (keys[path] for path in _outside_lineage(run, keys, evidence))
    return [*filter(_BASE_KEY.search, inputs), *outside, *_evaluation_data(run, evidence)]


def _evaluation_data(run: Subject, evidence: Evidence) -> dict[str, str]:
    """By key, in words, the held-out split or the benchmark that its trainer has as training data."""
    inputs, found = _inputs(run, evidence), dict[str, str]()
    benchmarks = {name: one.config.files.values() for name, one in evidence.rules.benchmarks.items()} if inputs else {}
    files = {pin.path: f"the benchmark {name}" for name, lists in benchmarks.items() for pins in lists for pin in pins}
    for corpus in map(evidence.subject, run.corpora if inputs else ()):
        for split in (one for one in corpus.splits if is_for_evaluation(one, corpus.layout)):
            what = f"what {corpus.name} holds out in {split}"
            files |= {file.path: what for file in evidence.files.stamped(corpus) if file.split == split}
            named = (key for key, one in inputs.items() if split in re.split(r"[+\[]", str(one)))
            found |= dict.fromkeys(filter(_TRAINING_SPLIT_KEY.search, named), what)
    for path, key in _paths_in(inputs).items():
        if _TRAINING_DATA_KEY.search(key):
            # A trainer that is given a folder tells the splits in it apart.
            is_glob = "*" in posixpath.basename(path)
            for file in (one for one in files if one == path or (is_glob and reaches(path, one))):
                found[key] = files[file]
    return found


def _trained_on_evaluation_data(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    for key, what in list(_evaluation_data(run, evidence).items())[:1]:
        mend = "Train again without it, or sign off if it was only evaluated on."
        message = f"its trainer's {key} names {what}"
        yield Finding("review", message, "evaluation", "its trainer's config", mend).at(run.entity.at("corpus"))


def _outputs_of(launch: Manifest) -> dict[str, str]:
    told = _told_at(launch)
    return _paths_in({key: _looked_up(one, told) for key, one in told.items() if _OUTPUT_KEY.search(key)})


def _outside_lineage(run: Subject, paths: Collection[str], evidence: Evidence) -> dict[str, Ref]:
    """A checkpoint that was never stamped is known by the folder that only another run's launch wrote to."""
    found = evidence.history.outside_lineage(run, paths)
    runs = [run, *(one for one in evidence.workspace.ancestors(run) if one.kind == "run")]
    launches = evidence.history.launches() if paths else {}
    ours = [one.manifest for one in runs if one.manifest]
    used = [path for launch in ours for path in _outputs_of(launch)]
    used += [file.path for one in runs for file in evidence.files.stamped(one)]
    shared = {place for path in used for place in _places_of(path)}
    for name, launch in launches.items():
        theirs = _outputs_of(launch).keys() - shared
        found = {path: Ref("run", name) for path in paths if theirs.intersection(_places_of(path)[1:2])} | found
    return found


def _reweighted(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    launched = next((one.mix for one in evidence.history.stamps_of_weights(run) if one.mix), {})
    if changed := [name for name, share in launched.items() if run.run.corpus.get(name, share) != share]:
        then = some(f"{name} × {launched[name].weight:g}" for name in changed)
        message = f"it was launched on {then}, and its config now gives other weights"
        finding = Finding("review", message, "mix", "its launch", "Put back the weights that it was trained with.")
        yield finding.at(run.entity.at("corpus"))


def _two_launches(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    launches = [dict(flat(one.trainer)) for one in evidence.history.stamps_of_weights(run) if one.trainer]
    if keys := sorted({key for other in launches[1:] for key in shifts(launches[0], other)}):
        message = f"these weights were stamped for two launches, which differ in {some(keys)}"
        mend = f"List the weights that its own launch made under `files`, then: registry stamp {run.ref} --replace"
        yield Finding("review", message, "launches", "their stamps", mend).at(run.entity.at("files"))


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


def _other_base(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A mirror is known by the model's name. A key such as `model_path` may say where the run saves its own."""
    base = next((one for one in map(evidence.subject, run.links) if one.kind != "corpus"), None)
    named = (
        (key, one) for key, one in _inputs(run, evidence).items() if _BASE_KEY.search(key) and isinstance(one, str)
    )
    models = {key: one for key, one in named if ("/" in one or "path" in key) and not _SETTINGS_FILE.fullmatch(one)}
    own = {path for file in evidence.files.stamped(run) for path in _places_of(file.path)[:2]}
    models = {key: one for key, one in models.items() if _plain_path(one) not in own or "name" in key}
    lineage = [one for one in evidence.workspace.ancestors(run) if one.kind == "run"]
    theirs = {path for one in lineage for file in evidence.files.stamped(one) for path in _places_of(file.path)}
    on_hub = [one for one in models.values() if _HUB_MODEL.fullmatch(one) and one not in theirs]
    differs = on_hub and not any(_is_among_bases(one, run, lineage) for one in on_hub)
    sources = evidence.workspace.sources().values() if models else ()
    known = [one.hub_id for one in sources if one.hub_id and one.type == "model"]
    others = {_last_name(id) for id in known} - {_last_name(one.hub_id or "") for one in run.bases.values()}
    # A local copy, or one in the Hub's cache, has the model's name in its path.
    of_others = {key: one for key, one in models.items() if others.intersection(re.split(r"/|--", one.casefold()))}
    for key, model in list((models if differs or not base else of_others).items())[:1]:
        message = f"its trainer has {key}: {model}, and its `base` is {base.name if base else 'not given'}"
        mend = f"Name that source or run as its `base`, then: registry stamp {run.ref} --replace"
        mend += "\nor if it is the base, give that source its `hub`" if base and base.kind == "source" else ""
        yield Finding("review", message, "base", "its trainer's config", mend).at(run.entity.at("base"))


def _is_among_bases(model: str, run: Subject, earlier_runs: list[Subject]) -> bool:
    """A base with no id on the Hub is known by its own name within the model's."""
    if any(_last_name(one.hub_id or "") == _last_name(model) for one in run.bases.values()):
        return True
    names = [*(name for name, one in run.bases.items() if not one.hub_id), *(one.name for one in earlier_runs)]
    return any(_words_of(name) in _words_of(model) for name in names)


def _words_of(name: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {_last_name(name)} ")


def _places_of(path: str) -> list[str]:
    """The path, and then the folders above it."""
    return [path, *map(str, PurePosixPath(path).parents)]


def _last_name(path: str) -> str:
    return posixpath.basename(path).casefold()


def _other_files(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Whatever the key is called, a value may be the path of another run's weights, or of another corpus's rows."""
    keys = _paths_in(_inputs(run, evidence))
    for path, other in _outside_lineage(run, keys, evidence).items():
        what, key = ("weights", "base") if other.kind == "run" else ("rows", "corpus")
        message = f"its trainer has {path} under {keys[path]}, which holds the {what} of {other.name}"
        mend = f"If it was trained from them, name {other.name} under `{key}`, then: registry stamp {run.ref} --replace"
        if other == run.ref:
            message, key = f"its trainer resumed from {path}, which was stamped as trained on other data", "corpus"
            mend = f"Name all that it was trained on under `corpus`, then: registry stamp {run.ref} --replace"
        found = Finding("review", f"{message}, and its `{key}` does not say so", key, "its trainer's config", mend)
        yield found.at(run.entity.at(key))


def _made_by_another_launch(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A run may have got its name only after the training."""
    if run.manifest is None or run.manifest.trainer is not None:
        return
    places = {one for file in evidence.files.stamped(run) for one in _places_of(file.path)[1:3]}
    for name, launch in evidence.history.launches().items():
        outputs = {} if launch.sha256 else _outputs_of(launch)
        lost = sorted(Ref.parse(one).name for one in launch.links.keys() - run.manifest.links.keys())
        for path in sorted(places & outputs.keys())[:1] if lost and Ref("run", name) not in run.links else ():
            message = f"{name} was launched on {some(lost)} and wrote to {path}, where these weights are"
            mend = f"If {name} made them, list them under its `files`, or name all that it was trained on here."
            yield Finding("review", message, f"launch:{name}", "that launch", mend).at(run.entity.at("files"))
