"""A run's config agrees with what its trainer was told, and with what its stamps recorded. It is part of `lineage`.

A trainer may have stopped early or taken only a model's architecture, so a person decides on each doubt.
"""

import json
import posixpath
import re
from collections.abc import Collection, Iterator

from attrs import evolve

from registry.checks import left_by_others
from registry.checks.evidence import Evidence
from registry.checks.trainer_config import (
    BASE_KEY,
    HUB_MODEL,
    TRAINING_DATA_KEY,
    TRAINING_SPLIT_KEY,
    inputs_of,
    mixer_of,
    outputs_of,
    paths_in,
    places_of,
    plain_path,
    trainer_values,
)
from registry.model.canonical import flat
from registry.model.configs import Source
from registry.model.entity import Ref
from registry.model.findings import Finding
from registry.model.licenses.duties import ingredients
from registry.model.lineage.descent import since_a_release
from registry.model.lineage.differences import edited_params, shifts
from registry.model.records.file_lists import reaches
from registry.model.splits import is_for_evaluation
from registry.model.subject import Subject
from registry.model.words import short, some

# What people put after a run's folder when they save its weights again in another form.
_EXPORTED = re.compile(r"([-_.](merged?|final|best|hf|export(ed)?|full|converted|b?fp?(16|32)|awq|gptq|gguf))+$")
_SETTINGS_FILE = re.compile(r".*\.(ya?ml|json|toml|py)")


def findings(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    yield from _reweighted(run, evidence)
    yield from _other_mix(run, evidence)
    yield from _edited_params(run, evidence)
    yield from _edited_code(run)
    yield from _two_launches(run, evidence)
    yield from _trained_on_evaluation_data(run, evidence)
    yield from _handed_held_out_rows(run, evidence)
    looks = _skipped_stage, _other_base, _other_files, left_by_others.findings
    yield from {one.id: one for look in looks for one in look(run, evidence)}.values()


def of_earlier_stages(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Often only the last stage is released, and it has whatever its bases were really trained on or from."""
    for stage in (one for one in since_a_release(run, evidence.subject)[1:] if one.kind == "run" and one.manifest):
        found = list(findings(stage, evidence))
        if not stage.corpora:
            mend = f"Write `corpus: NAME`, then: registry stamp {stage.ref} --replace"
            found.append(Finding("review", "it names no corpus", "none", "its config", mend).at(stage.entity.at()))
        yield from (evolve(one, id=f"{stage.name}:{one.id}", message=f"{stage.name}: {one.message}") for one in found)


def keys_of_lineage(run: Subject, evidence: Evidence) -> list[str]:
    """Those of its trainer's keys that name a base, evaluation data, or the files of a version outside its lineage."""
    keys = paths_in(inputs := inputs_of(run, evidence))
    outside = (keys[path] for path in _outside_lineage(run, keys, evidence))
    resuming = (key for key, *_ in left_by_others.resumptions(run, evidence))
    return [*filter(BASE_KEY.search, inputs), *outside, *resuming, *_evaluation_data(run, evidence)]


def _evaluation_data(run: Subject, evidence: Evidence) -> dict[str, str]:
    """By key, in words, the held-out split or the benchmark that its trainer has as training data."""
    inputs, found = inputs_of(run, evidence), dict[str, str]()
    benchmarks = {name: one.config.files.values() for name, one in evidence.rules.benchmarks.items()} if inputs else {}
    files = {pin.path: f"the benchmark {name}" for name, lists in benchmarks.items() for pins in lists for pin in pins}
    for corpus in map(evidence.subject, run.corpora if inputs else ()):
        for split in (one for one in corpus.splits if is_for_evaluation(one, corpus.layout)):
            what = f"what {corpus.name} holds out in {split}"
            files |= {file.path: what for file in evidence.files.stamped(corpus) if file.split == split}
            named = (key for key, one in inputs.items() if {split, "all"} & {*re.split(r"[^\w.-]+", str(one))})
            found |= dict.fromkeys(filter(TRAINING_SPLIT_KEY.search, named), what)
    for path, key in paths_in(inputs).items():
        if TRAINING_DATA_KEY.search(key):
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


def _handed_held_out_rows(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """`launch` returns whole files, so the rows that only a column holds out reach the trainer as `train`."""
    launched = any(one.trainer is not None for one in evidence.history.stamps_of_weights(run))
    for corpus in map(evidence.subject, run.corpora if launched else ()):
        if splits := corpus.held_out_by_column:
            message = f"its launch gave all of {corpus.name} as training data, though `split` holds out {some(splits)}"
            mend = "Unless the trainer left those rows out, train on a version with files for each split."
            finding = Finding("review", message, f"split-column:{corpus.name}", "its launch", mend)
            yield finding.at(run.entity.at("corpus"))


def _outside_lineage(run: Subject, paths: Collection[str], evidence: Evidence) -> dict[str, Ref]:
    """A checkpoint that was never stamped is known by the folder that only another run's launch wrote to."""
    sources = evidence.workspace.sources() if paths else {}
    on_hub = {one.hub_id: Ref("source", name) for name, one in sources.items() if not _is_a_model(one)}
    declared = {one.source.hub_id for one in ingredients(run).values()}
    found = {path: on_hub[path] for path in paths if path in on_hub and path not in declared}
    found |= evidence.history.outside_lineage(run, paths)
    runs = [run, *(one for one in evidence.workspace.ancestors(run) if one.kind == "run")]
    launches = evidence.history.launches() if paths else {}
    ours = [one.manifest for one in runs if one.manifest]
    used = [path for launch in ours for path in outputs_of(launch)]
    used += [file.path for one in runs for file in evidence.files.stamped(one)]
    shared = {place for path in used for place in places_of(path)}
    folders = {path: [*places_of(path)[:2], _EXPORTED.sub("", path)] for path in paths if path not in shared}
    for name, launch in launches.items():
        theirs = outputs_of(launch).keys() - shared
        found = {path: Ref("run", name) for path in folders if theirs.intersection(folders[path])} | found
    return found


def _reweighted(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    launched = next((one.mix for one in evidence.history.stamps_of_weights(run) if one.mix), {})
    if changed := [name for name, share in launched.items() if run.run.corpus.get(name, share) != share]:
        then = some(f"{name} × {launched[name].weight:g}" for name in changed)
        message = f"it was launched on {then}, and its config now gives other weights"
        finding = Finding("review", message, "mix", "its launch", "Put back the weights that it was trained with.")
        yield finding.at(run.entity.at("corpus"))


def _other_mix(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Only a weight with a unit is such an amount. A corpus may have any name, so the amounts alone are compared."""
    stated = sorted(one.weight for one in run.run.corpus.values() if one.unit and one.weight)
    if stated and (mixer := mixer_of(run, evidence)) and sorted(mixer.values()) != stated:
        told = some(f"{location} × {amount:g}" for location, amount in mixer.items())
        mend = "Give each of those under `corpus` with that weight, and launch it again or stamp it with --replace."
        finding = Finding("review", f"its trainer has another mix: {told}", "mixer", "its trainer's config", mend)
        yield finding.at(run.entity.at("corpus"))


def _skipped_stage(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A trainer may name an earlier model beside its base's adapter, which some other key then gives."""
    for stage in (evidence.subject(ref) for ref in run.links if ref.kind == "run"):
        before = {one.hub_id for one in run.bases.values()}.union(
            *(_places_of_weights(one, evidence) for one in evidence.workspace.ancestors(stage) if one.kind == "run")
        )
        values, places = trainer_values(run, evidence, BASE_KEY), _places_of_weights(stage, evidence)
        models = {key: one for key, one in values.items() if plain_path(str(one)) in before}
        given = {place for path in paths_in(inputs_of(run, evidence)) for place in places_of(path)} - {"."}
        is_named = any(_words_of(stage.name) in _words_of(one) for one in given)
        for key, model in list(models.items())[:1] if places.isdisjoint(given) and not is_named else ():
            message = f"its trainer has {key}: {model}, and nothing of {stage.name}, which is its `base`"
            mend = f"If it began from {model}, name that as its `base`, then: registry stamp {run.ref} --replace"
            yield Finding("review", message, "base", "its trainer's config", mend).at(run.entity.at("base"))


def _places_of_weights(run: Subject, evidence: Evidence) -> set[str]:
    places = {place for file in evidence.files.stamped(run) for place in places_of(file.path)[:2]}
    return places.union(outputs_of(run.manifest) if run.manifest else ())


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


def _edited_code(run: Subject) -> Iterator[Finding]:
    pinned = {pin.sha256 for pin in run.manifest.code} if run.manifest else set()
    launched = run.manifest.provenance.code if run.manifest and run.manifest.provenance else {}
    if edited := [f"{path} as {short(sha256)}" for path, sha256 in launched.items() if sha256 not in pinned]:
        mend = f"Pin it under `code` with the `commit` that it ran at, then: registry stamp {run.ref} --replace"
        message = f"it was launched with {some(edited)}, and its stamp now has other code"
        yield Finding("review", message, "code", "its launch", mend).at(run.entity.at("code"))


def _other_base(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A mirror is known by the model's name. A key such as `model_path` may say where the run saves its own."""
    base = next((one for one in map(evidence.subject, run.links) if one.kind != "corpus"), None)
    named = (
        (key, one) for key, one in inputs_of(run, evidence).items() if BASE_KEY.search(key) and isinstance(one, str)
    )
    models = {key: one for key, one in named if ("/" in one or "path" in key) and not _SETTINGS_FILE.fullmatch(one)}
    own = {path for file in evidence.files.stamped(run) for path in places_of(file.path)[:2]}
    models = {key: one for key, one in models.items() if plain_path(one) not in own or "name" in key}
    lineage = [one for one in evidence.workspace.ancestors(run) if one.kind == "run"]
    theirs = {path for one in lineage for file in evidence.files.stamped(one) for path in places_of(file.path)}
    on_hub = [one for one in models.values() if HUB_MODEL.fullmatch(one) and one not in theirs]
    differs = on_hub and not any(is_among_bases(one, run, lineage) for one in on_hub)
    sources = evidence.workspace.sources().values() if models else ()
    known = [one.hub_id for one in sources if one.hub_id and _is_a_model(one)]
    others = {_last_name(id) for id in known} - {_last_name(one.hub_id or "") for one in run.bases.values()}
    # A local copy, or one in the Hub's cache, has the model's name in its path.
    of_others = {key: one for key, one in models.items() if others.intersection(re.split(r"/|--", one.casefold()))}
    for key, model in list((models if differs or not base else of_others).items())[:1]:
        message = f"its trainer has {key}: {model}, and its `base` is {base.name if base else 'not given'}"
        mend = f"Name that source or run as its `base`, then: registry stamp {run.ref} --replace"
        mend += "\nor if it is the base, give that source its `hub`" if base and base.kind == "source" else ""
        yield Finding("review", message, "base", "its trainer's config", mend).at(run.entity.at("base"))


def _is_a_model(source: Source) -> bool:
    """`add source=` writes no `type`, but on the Hub only a data set's address has `datasets` in it."""
    return source.type == "model" or bool(re.match(r"https://huggingface\.co/(?!datasets/)", source.url or ""))


def is_among_bases(model: str, run: Subject, earlier_runs: list[Subject]) -> bool:
    """A base with no id on the Hub is known by its own name within the model's."""
    if any(_last_name(one.hub_id or "") == _last_name(model) for one in run.bases.values()):
        return True
    names = [*(name for name, one in run.bases.items() if not one.hub_id), *(one.name for one in earlier_runs)]
    return any(_words_of(name) in _words_of(model) for name in names)


def _words_of(name: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {_last_name(name)} ")


def _last_name(path: str) -> str:
    return posixpath.basename(path).casefold()


def _other_files(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Whatever the key is called, a value may be the path of another run's weights, or of another corpus's rows."""
    keys = paths_in(inputs_of(run, evidence))
    for path, other in _outside_lineage(run, keys, evidence).items():
        what, key = ("weights", "base") if other.kind == "run" else ("rows", "corpus")
        message = f"its trainer has {path} under {keys[path]}, which holds the {what} of {other.name}"
        named = f"a corpus with the source {other.name}" if other.kind == "source" else other.name
        mend = f"If it was trained from them, name {named} under `{key}`, then: registry stamp {run.ref} --replace"
        if other == run.ref:
            message, key = f"its trainer resumed from {path}, which was stamped as trained on other data", "corpus"
            mend = f"Name all that it was trained on under `corpus`, then: registry stamp {run.ref} --replace"
        found = Finding("review", f"{message}, and its `{key}` does not say so", key, "its trainer's config", mend)
        yield found.at(run.entity.at(key))
