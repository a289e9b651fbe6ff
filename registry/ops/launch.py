"""The trainer's one call: verify the corpora, stamp the run, and say where the files are."""

import glob
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from attrs import evolve, field, frozen

from registry.checks import epochs
from registry.checks.as_trained import keys_of_lineage
from registry.checks.trainer_config import outputs_of, places_of, resumption, trainer_values
from registry.config.host import as_seen_from_here, launched_from, unresolved
from registry.context import drafts, stamping
from registry.context.command import Context
from registry.context.evidence.gathered import Gathered
from registry.context.lapsed_rules import left_out_policies
from registry.context.redact import redacted
from registry.ledger import restamp
from registry.ledger.record import Damaged
from registry.ledger.store import manifest_path, writing
from registry.model.canonical import flat
from registry.model.entity import Ref
from registry.model.errors import Refused, RegistryError
from registry.model.lineage.differences import IGNORED, shifts
from registry.model.records.events import Release
from registry.model.records.manifest import Manifest
from registry.model.records.provenance import Provenance
from registry.model.records.structs import amended
from registry.model.records.weights import WEIGHT_ENDINGS, is_checkpoint
from registry.model.subject import Subject
from registry.model.words import some
from registry.storage.remote import is_url
from registry.system.atomic import write_atomic
from registry.system.snapshot import inside

Corpora = str | Sequence[str] | Mapping[str, float]
Weights = dict[str, float | None]
# An ignored key may come and go, as `resume_from` does.
_ONLY_ONE_SIDE = ((IGNORED, "absent"), ("absent", IGNORED))
_HUB_CACHE = re.compile(r"/models--([\w.-]+?)--([\w.-]+)/snapshots/")


@frozen
class Files:
    """`files` holds absolute paths or URLs by split, in order. A URL may hold credentials, so none is printed."""

    files: dict[str, tuple[str, ...]] = field(repr=False)

    @property
    def data_files(self) -> dict[str, list[str]]:
        """For `datasets.load_dataset`, which reads each path as a glob."""
        return {
            split: [one if is_url(one) else glob.escape(one) for one in paths] for split, paths in self.files.items()
        }


@frozen
class Verified(Files):
    sha256: str | None
    weight: float | None


@frozen
class Launch(Files):
    """`config` is the trainer's config as it was recorded. `written` is true for the one rank that wrote it."""

    run: str
    corpora: dict[str, Verified]
    config: dict[str, Any]
    manifest: str
    written: bool


def launch(
    context: Context, run: str, config: Any, corpus: Corpora | None, ignore: Sequence[str], replace: bool
) -> Launch:
    roots, ignored = {"workspace": context.root, "data": context.data_root}, dict[str, Any]()
    trainer = redacted(as_written := unresolved(config, ignore, ignored), roots)
    view, ref = _described(context, run.removeprefix("run="), _weights(context, corpus))
    shares, evidence = view.catalog.entity(ref).config.corpus, Gathered(view, ref, records_only=True)
    # Stamps give their paths from the data root, which may lie inside the workspace.
    values = as_seen_from_here(dict(flat(as_written)) | ignored)
    seen = redacted(values, {"data": context.data_root}) | _models_in_hub_cache(values)
    recorded = dict(flat(trainer))
    resolved = {key: one for key, one in seen.items() if recorded.get(key) != one}
    told = Manifest(trainer=trainer, provenance=Provenance(resolved=resolved))
    launching = evolve(evidence.subject(ref), manifest=told)
    _refuse_repeats(launching, evidence)
    mix = {name: share for name, share in shares.items() if share.weight is not None}
    manifest = amended(stamping.measure(view, ref, trainer), mix=mix)
    if resolved:
        judged = {*trainer_values(launching, evidence, epochs.KEY), *keys_of_lineage(launching, evidence)}
        manifest = _with_resolved(manifest, {key: one for key, one in resolved.items() if key in judged})
    _refuse_resuming_on_other_data(view, ref, amended(told, links=manifest.links))
    corpora = {name: verified_files(view, Ref("corpus", name), share.weight) for name, share in shares.items()}
    manifest, written = _record(view, ref, manifest, ignore, replace)
    splits = dict.fromkeys(split for one in corpora.values() for split in one.files)
    files = {split: tuple(path for one in corpora.values() for path in one.files.get(split, ())) for split in splits}
    return Launch(files, ref.name, corpora, manifest.trainer or {}, manifest_path(ref), written)


def _models_in_hub_cache(values: dict[str, Any]) -> dict[str, str]:
    """By key, their ids. Such a path has the model's name in a folder, which is not recorded."""
    found = {key: _HUB_CACHE.search(one) for key, one in values.items() if isinstance(one, str)}
    return {key: f"{one[1]}/{one[2]}" for key, one in found.items() if one}


def _refuse_repeats(run: Subject, evidence: Gathered) -> None:
    """Only here can `max_epochs` save the training. A launch does not otherwise depend on the policies."""
    context = evidence.context
    if not any(_may_limit_epochs(context, one) for one in context.catalog.refs("policy")):
        return
    binding = {*evidence.rules.names, *left_out_policies(context, context, run.ref, evidence.rules)}
    policies = (context.catalog.entity(one).config for one in context.catalog.refs("policy") if one.name in binding)
    if limit := min(filter(None, (one.max_epochs for one in policies)), default=None):
        # A schedule in the run's config may well say that the trainer is to stop early.
        unscheduled = not (run.run.epochs or run.run.tokens)
        for one in epochs.held_to(limit, run, evidence):
            if one.status == "fail" or (one.id == epochs.OF_THE_TRAINER and unscheduled):
                raise Refused(f"{run.name} is not launched: {one.message}", one.file, one.line, one.mend)


def _refuse_resuming_on_other_data(context: Context, ref: Ref, launch: Manifest) -> None:
    """A replaced launch leaves no record, though its checkpoint would carry its corpora on."""
    with suppress(Damaged):  # `replace` mends that.
        old = context.ledger.manifest(ref)
        lost = sorted(Ref.parse(one).name for one in old.links.keys() - launch.links.keys()) if old else []
        if old and lost and (resumed := resumption(launch, old)):
            message = f"{ref.name} was launched on {some(lost)}, and {resumed[0]} resumes from what it wrote then"
            hint = f"Start afresh, or give this stage a name of its own, with `base: {ref.name}`."
            raise Refused(message, hint=hint)
        shared = outputs_of(old).keys() & outputs_of(launch).keys() if old and lost else set()
        for folder in sorted(one for one in shared if _has_checkpoints(context, one)):
            message = f"{ref.name} was launched on {some(lost)}, and {folder} still has a checkpoint from then"
            raise Refused(message, hint="Empty that folder or write to another, or give this run a name of its own.")
        given_up = outputs_of(old).keys() - outputs_of(launch).keys() if old and lost else set()
        listed = context.files.listing(context.resolver.bare(ref)).files if given_up else ()
        for folder in sorted(given_up.intersection(place for file in listed for place in places_of(file.path))):
            message = f"{ref.name} was launched on {some(lost)}, and its `files` still list what it wrote to {folder}"
            raise Refused(message, hint="List the new folder there, or give this run a name of its own.")


def _has_checkpoints(context: Context, folder: str) -> bool:
    """The next training overwrites the last weights, but numbers its checkpoints otherwise."""
    found = (
        path for root in {context.data_root, context.root, launched_from()} for path in (root / folder).glob("*/*")
    )
    return any(is_checkpoint(path.parent.name) and path.name.endswith(WEIGHT_ENDINGS) for path in found)


def _may_limit_epochs(context: Context, policy: Ref) -> bool:
    with suppress(RegistryError):
        return bool(context.catalog.entity(policy).config.max_epochs)
    return True


def _with_resolved(manifest: Manifest, values: dict[str, Any]) -> Manifest:
    provenance = manifest.provenance or Provenance()
    more = amended(provenance, resolved=provenance.resolved | values)
    return amended(manifest, provenance=more) if values else manifest


def _as_before(ref: Ref, old: dict[str, Any], new: dict[str, Any], ignore: Sequence[str]) -> dict[str, Any]:
    """The config that was recorded stands, if this one differs from it only in keys that are now ignored."""
    keys = shifts(dict(flat(unresolved(old, ignore))), dict(flat(new)), absent="absent")
    if changed := [key for key, shift in keys.items() if (shift.old, shift.new) not in _ONLY_ONE_SIDE]:
        hint = (
            f"If that is no part of the experiment, pass ignore={[*ignore, *map(glob.escape, changed)]!r}. "
            "Otherwise give this run a name of its own, or pass replace=True."
        )
        raise Refused(f"{ref.name} differs from its stamp: the trainer's config changed in {some(changed)}", hint=hint)
    return old


def _weights(context: Context, corpus: Corpora | None) -> Weights:
    names = [] if corpus is None else [corpus] if isinstance(corpus, str | int | float) else list(corpus)
    weights = corpus if isinstance(corpus, Mapping) else {}
    return {context.find(str(name), ("corpus",)).name: weights.get(name) for name in names}


def _described(context: Context, name: str, given: Weights) -> tuple[Context, Ref]:
    """The workspace with the run's config in it, which for a new run is not written until the corpora are verified."""
    if given and name not in context.catalog.names("run"):
        ref = drafts.new_ref(context, "run", name)
        listed = given if any(weight is not None for weight in given.values()) else list(given)
        return drafts.drafted(context, {ref: {"corpus": listed}}), ref
    try:
        ref = context.find(f"run={name}")
    except RegistryError as error:
        raise RegistryError(error.message, hint=f"Pass corpus=NAME, or write conf/run/{name}.yaml.") from error
    entity = context.catalog.entity(ref)
    stated = {corpus: share.weight for corpus, share in entity.config.corpus.items()}
    if not stated:
        raise entity.error(f"{name} names no corpus", hint="Write `corpus: NAME`.")
    if given and (given.keys() != stated.keys() or any(given[one] not in (None, stated[one]) for one in given)):
        message = f"{name} trains on {_in_words(stated)}, and the trainer asks for {_in_words(given)}"
        raise Refused(message, *entity.at("corpus"), "Give this run a name of its own.")
    return context, ref


def _in_words(weights: Weights) -> str:
    return ", ".join(name if weight is None else f"{name} × {weight}" for name, weight in weights.items())


def verified_files(context: Context, ref: Ref, weight: float | None = None) -> Verified:
    """Of a subject whose bytes this command has verified."""
    subject_files, corpus = context.files, context.resolver.bare(ref)
    found = subject_files.listing(corpus).files
    if [file.path for file in found] != [file.path for file in subject_files.stamped(corpus)]:
        raise Refused(f"the files of {ref.name} changed while they were being verified")
    files: dict[str, list[str]] = {}
    # A README beside rows is no data, but the index beside a token shard is needed to read it.
    has_rows = corpus.manifest and corpus.manifest.census
    sidecars = {file.path for file in subject_files.stamped(corpus) if file.sidecar and has_rows}
    for file in (file for file in found if file.path not in sidecars):
        files.setdefault(file.split or "train", []).append(file.location)
    return Verified({split: tuple(paths) for split, paths in files.items()}, corpus.sha256, weight)


def _record(view: Context, ref: Ref, manifest: Manifest, ignore: Sequence[str], replace: bool) -> tuple[Manifest, bool]:
    """Ranks take turns under the lock. The first writes, and the others find that it says what they would have."""
    path = view.catalog.names("run")[ref.name][0]
    config = view.snapshot.read(path) or b""
    with writing(view.root) as writer:
        present = writer.snapshot.read(path)
        if present not in (None, config):
            raise Refused(f"{ref.name} was described otherwise while it was being launched", path, 1)
        old = None if replace and not writer.paths(ref, Release) else writer.manifest(ref)
        if old and old.trainer is None and (old.files or writer.paths(ref, Release)):
            message = f"{ref.name} is already trained, so this config is not the one that made it"
            raise Refused(message, path, 1, "Give this run a name of its own.")
        if old and old.trainer is not None and not writer.paths(ref, Release):
            manifest = amended(manifest, trainer=_as_before(ref, old.trainer, manifest.trainer or {}, ignore))
            # A job that resumes from its own checkpoint still began where its first launch said.
            earlier = old.provenance.resolved if old.provenance else {}
            manifest = _with_resolved(
                manifest, {key: one for key, one in earlier.items() if not epochs.KEY.search(key)}
            )
        manifest, changed = restamp.settle(writer, ref, manifest, replace)
        if present is None:
            write_atomic(inside(view.root, path), config)
        if changed:
            writer.put_manifest(manifest_path(ref), ref, manifest)
    return manifest, changed
