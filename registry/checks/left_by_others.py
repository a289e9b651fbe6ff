"""The part of the `lineage` check that notices other subjects' files in a run's folder, which is often used again."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from registry.checks.evidence import Evidence
from registry.checks.trainer_config import outputs_of, places_of, resumption
from registry.model.entity import Ref
from registry.model.errors import RegistryError, Unavailable
from registry.model.findings import Finding
from registry.model.records.file_lists import reaches
from registry.model.records.manifest import Manifest
from registry.model.records.weights import checkpoints, is_checkpoint, is_telling, may_be_weights, telling_weights
from registry.model.subject import Subject
from registry.model.words import some

# The parts of a pipeline that a trainer saves again as it loaded them.
_FROZEN_PART = re.compile(r"(^|/)(vae|(text|image)_encoder(_\d)?|vision_tower|safety_checker)/")


def findings(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    yield from _made_by_another_launch(run, evidence)
    yield from list(_leftover_checkpoints(run, evidence)) or _leftover_files(run, evidence)
    yield from _unlisted_checkpoints(run, evidence)
    yield from _overwritten_base(run, evidence)
    for path, corpus in evidence.history.corpus_files_among(run).items():
        message, mend = f"its {path} is a file of {corpus.name}, and would be published with it", "Move it away"
        mend += f", then: registry stamp {run.ref} --replace"
        yield Finding("review", message, f"data:{corpus.name}", "the stamps", mend).at(run.entity.at("files"))
    for key, folder, name, lost in resumptions(run, evidence):
        message = f"its trainer's {key} resumes from {folder}, the folder of {name}, which was launched on {some(lost)}"
        mend = f"If it went on from {name}, name that under `base`, then: registry stamp {run.ref} --replace"
        yield Finding("review", message, "folder", "both launches", mend).at(run.entity.at("base"))


def resumptions(run: Subject, evidence: Evidence) -> Iterator[tuple[str, str, str, list[str]]]:
    """For each run on other data in whose output folder it resumes: the key, the folder, that run and that data."""
    ours = outputs_of(run.manifest) if run.manifest else {}
    for name, launch in evidence.history.launches().items() if ours else ():
        shared = ours.keys() & outputs_of(launch).keys()
        resumed = resumption(run.manifest, launch) if run.manifest and shared else None
        if resumed and (lost := _only_in_lineage_of(Ref("run", name), launch, run, evidence)):
            yield *resumed, name, lost


def _only_in_lineage_of(other: Ref, stamp: Manifest, run: Subject, evidence: Evidence) -> list[str]:
    """What the other was trained on or from, and the run was not. Nothing, if either is a stage of the other."""
    bases = (one.ref for one in evidence.workspace.ancestors(run) if one.kind != "corpus")
    lineage = {*run.links, *run.corpora, *bases}
    theirs = set(map(Ref.parse, stamp.links))
    return [] if other in lineage or run.ref in theirs else sorted(one.name for one in theirs - lineage)


def _leftover_checkpoints(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A release is not doubted for a later run that kept one of its checkpoints."""
    for folder, weights in checkpoints(evidence.files.stamped(run)).items() if run.status != "released" else ():
        for other, stamp in evidence.history.stamped_with(weights):
            # The very same weights under another config are the `provenance` check's.
            if stamp.sha256 != run.sha256 and (lost := _only_in_lineage_of(other, stamp, run, evidence)):
                message = f"its {folder} is a checkpoint of {other.name}, which was trained on {some(lost)}"
                mend = f"Unless it went on from there, move that folder away, then: registry stamp {run.ref} --replace"
                yield Finding("review", message, "checkpoint", "their stamps", mend).at(run.entity.at("files"))


def _leftover_files(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Such as an export that the next training did not write over. A frozen part that its base has is no leftover."""
    bases = (one for one in evidence.workspace.ancestors(run) if one.kind == "run")
    frozen = {file.sha256 for base in bases for file in evidence.files.stamped(base)}
    ours = {one.path: one.sha256 for one in evidence.files.stamped(run) if is_telling(one) and one.sha256 not in frozen}
    for other, stamp, theirs in evidence.history.stamped_at(ours) if run.status != "released" else ():
        same = [path for path, sha256 in theirs.items() if ours[path] == sha256 and not _FROZEN_PART.search(path)]
        # The very same weights under another config are the `provenance` check's.
        if 0 < len(same) < len(ours) and (lost := _only_in_lineage_of(other, stamp, run, evidence)):
            message = f"it has {some(same, 3)} as {other.name} left it, which was trained on {some(lost)}"
            mend = f"Unless training does not change that, move it away, then: registry stamp {run.ref} --replace"
            yield Finding("review", message, "leftover", "their stamps", mend).at(run.entity.at("files"))


def _overwritten_base(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A launch verifies the base's weights. Without one, the run may have started from those that replaced them."""
    unlaunched = run.manifest and run.manifest.sha256 and run.manifest.trainer is None and run.status != "released"
    for base in (evidence.subject(ref) for ref in run.links if ref.kind == "run" and unlaunched):
        weights = {file.path: file.sha256 for file in telling_weights(evidence.files.stamped(base))}
        for other, stamp, theirs in evidence.history.stamped_at(weights):
            replaced = other != run.ref and not theirs.items() <= weights.items()
            lost = _only_in_lineage_of(other, stamp, run, evidence) if replaced else []
            if lost and _written_over({path: weights[path] for path in theirs}, evidence):
                message = (
                    f"{other.name}, which was trained on {some(lost)}, has other weights where {base.name} had its own"
                )
                mend = f"If it began from those, name that under `base`, then: registry stamp {run.ref} --replace"
                yield Finding("review", message, "base-overwritten", "their stamps", mend).at(run.entity.at("base"))


def _written_over(weights: dict[str, str], evidence: Evidence) -> bool:
    """Whether other bytes are now at one of these paths. If not, these weights were the later ones, or are gone."""
    with suppress(Unavailable):
        return any((now := evidence.files.artifact(path)) and now.sha256 != sha256 for path, sha256 in weights.items())
    return False


def _unlisted_checkpoints(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A run that listed only its last weights has no record of the checkpoints that it left in a shared folder."""
    saved = checkpoints(evidence.files.stamped(run)) if run.status != "released" else {}
    for name, launch in evidence.history.launches().items() if saved else ():
        other = Ref("run", name)
        if other == run.ref or not launch.sha256 or not evidence.history.is_described(other):
            continue
        with suppress(RegistryError):  # Another run's broken config does not stop this one.
            pins = [pin.path for pins in evidence.subject(other).releasable.files.values() for pin in pins]
            unlisted = [
                folder
                for folder in saved
                if posixpath.dirname(folder) in outputs_of(launch)
                and not any(reaches(pin, f"{folder}/model.safetensors") for pin in pins)
            ]
            if unlisted and (lost := _only_in_lineage_of(other, launch, run, evidence)):
                message = (
                    f"{name} was launched on {some(lost)} into the same folder, and may have left {some(unlisted)}"
                )
                mend = f"List only this run's weights under `files`, then: registry stamp {run.ref} --replace"
                yield Finding("review", message, "shared-folder", "that launch", mend).at(run.entity.at("files"))


def _made_by_another_launch(run: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A launch's unstamped weights are known only by its folder. The run may list that, or share it."""
    if run.manifest is None:
        return
    ours, launched = outputs_of(run.manifest).keys(), run.manifest.trainer is not None
    above = {tuple(places_of(file.path)[1:3]) for file in evidence.files.stamped(run) if may_be_weights(file)}
    for name, launch in evidence.history.launches().items() if above else ():
        other, theirs = Ref("run", name), outputs_of(launch).keys() - (ours if launch.sha256 else ())
        # A launch that has its weights stamped may still have left checkpoints.
        unstamped = [one for one in above if not launch.sha256 or (one and is_checkpoint(one[0]))]
        # The nearest of the two's folders tells whose a file is.
        nearest = {next((one for one in folders if one in ours or one in theirs), "") for folders in unstamped}
        for path in sorted(nearest.intersection(theirs)) if other not in run.links else ():
            if path in ours:
                lost = [] if run.status == "released" else _only_in_lineage_of(other, launch, run, evidence)
                id, mend = "shared-folder", f"Sign it off only if that folder was emptied after {name}."
            else:
                others = launch.links.keys() - (() if launched else run.manifest.links.keys())
                id, lost = f"launch:{name}", sorted(Ref.parse(one).name for one in others)
                mend = f"If {name} made them, list them under its `files`, or name all that it was trained on here."
            if lost:
                message = f"{name} was launched on {some(lost)} and wrote to {path}, where these weights are"
                yield Finding("review", message, id, "that launch", mend).at(run.entity.at("files"))
