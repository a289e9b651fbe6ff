"""Build a version, or try its recipe and keep nothing."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import attrs
import numpy as np
from attrs import evolve, frozen

from registry.checks.recipe import changed_since_build
from registry.context import drafts, stamping
from registry.context.command import Context
from registry.context.recipe.assembly import Assembly
from registry.context.recipe.fates import remember_fates
from registry.context.recipe.parent_guard import ParentGuard
from registry.context.recipe.run import assemble, size_of_rows
from registry.context.screening import screen
from registry.context.selector_inputs import SelectorInputs, changed_inputs
from registry.context.stamping import JustBuilt, Stamp
from registry.ledger import restamp, takedowns
from registry.ledger.store import manifest_path, writing
from registry.model.errors import Refused, RegistryError, Unavailable
from registry.model.records.builds import StepCount
from registry.model.records.events import Release
from registry.model.records.manifest import Manifest
from registry.model.records.structs import amended
from registry.model.sensitive.detector import kinds_in
from registry.model.subject import Subject
from registry.model.words import some
from registry.ops.build import outputs, staging
from registry.ops.build.comparison import difference_from_version
from registry.ops.build.options import RecipeOptions, described, without_empty_splits
from registry.ops.build.placing import REPLACE, Placement, holds_the_same_rows
from registry.ops.stamp.files import stamp
from registry.rows.file_set import FileSet
from registry.rows.values import label


@frozen(kw_only=True)
class Built(Stamp):
    """`outcome` is `built`, `unchanged`, `dry run`, `verified` or `differs`. A dry run knows only rows and tokens."""

    steps: tuple[StepCount, ...]
    outcome: str
    ok: bool


def build(context: Context, text: str, options: RecipeOptions, replace: bool, dry_run: bool, verify: bool) -> Built:
    has_options, trial = options != RecipeOptions(), dry_run or verify
    if verify and (dry_run or replace or has_options):
        raise RegistryError("--verify goes with no option that changes what is built")
    ref, configs = described(context, text, options) if has_options else (context.find(text, ("corpus",)), {})
    view = drafts.drafted(context, configs)
    subject = view.resolver.bare(ref)
    if subject.corpus.build is None:
        hint = "Give it `parent` and `build`. `build: []` only joins the parents."
        raise subject.entity.error(f"{ref.name} has no `build`", hint=hint)
    paths = outputs.output_paths(view, subject)
    if not trial:
        _refuse_other_recipe(view, subject, replace)
        if not replace and _is_built(view, subject):
            return _result(stamp(view, str(ref)), subject.funnel, "unchanged", list(_newly_applying(view, subject)))
        if not replace:
            _refuse_retired(view, subject, subject.sha256)
    if subject.manifest is None or replace:
        _refuse_publishing_what_is_dropped(subject)
    # Unless it is to be replaced, a stamped version is built with the benchmarks and takedowns of its first build.
    earlier = None if replace else subject.build
    output = next(iter(paths.values()))
    with staging.scratch_folder(view, ref, output, trial) as scratch, ParentGuard(view, subject) as guard:
        assembly, record = assemble(view, subject, scratch, earlier, guard)
        if configs:
            _refuse_ids_run_together(record.steps, subject)
            configs, paths = without_empty_splits(configs, ref, paths, assembly)
        targets = list(outputs.targets(assembly, paths, view.data_root))
        funnel = record.explained(subject.corpus.build)
        if dry_run:
            rows, tokens = size_of_rows(assembly)
            counted = evolve(_as_stamped(view, subject, Manifest()), rows=rows, tokens=tokens)
            return _result(counted, funnel, "dry run", assembly.notes)
        with_staged = drafts.drafted(context, configs)
        files = staging.staged(with_staged, assembly, targets)
        guard.finish()
        if verify:
            return _verified(view, subject, files, funnel)
        sources = assembly.sources().taking(np.concatenate([rows for _, rows in targets]))
        stamped = _finish(context, configs, with_staged, assembly, JustBuilt(record, sources), replace)
    return _result(stamped, funnel, "built", assembly.notes)


def _result(stamped: Stamp, steps: tuple[StepCount, ...], outcome: str, notes: Sequence[str]) -> Built:
    facts: dict[str, Any] = attrs.asdict(stamped, recurse=False) | {"notes": (*notes, *stamped.notes)}
    return Built(**facts, steps=steps, outcome=outcome, ok=outcome != "differs")


def _as_stamped(context: Context, subject: Subject, manifest: Manifest) -> Stamp:
    whole = amended(manifest, files=context.ledger.files(manifest))
    return evolve(stamping.describe(context, subject.ref, whole, written=False), notes=())


def _refuse_other_recipe(context: Context, subject: Subject, replace: bool) -> None:
    """What the stamp would refuse in the end is said before the work is done."""
    recorded, released = (
        subject.manifest.build if subject.manifest else None,
        context.ledger.paths(subject.ref, Release),
    )
    if recorded and (released or not replace) and not recorded.follows(subject.links, subject.corpus.build or ()):
        hint = "It was released, so its stamp is final. Describe the change as a new version." if released else REPLACE
        raise Refused(f"{subject.name} was built by another recipe", *subject.entity.at("build"), hint)


def _refuse_publishing_what_is_dropped(subject: Subject) -> None:
    """The card and the records give each `where` in full."""
    for where in (selector.where for step in subject.corpus.build or () for selector in step.drop):
        for at, kinds in kinds_in([label(value) for value in where.values()]).items():
            message = f"dropping by `where` would publish the value of `{[*where][at]}`: {some(sorted(kinds))}"
            hint = "Give it to `contains`, or name the rows by `ids`. Of those, only a digest is published."
            raise Refused(message, *subject.entity.at("build"), hint)


def _refuse_ids_run_together(funnel: Sequence[StepCount], subject: Subject) -> None:
    """`--drop ids=a,b` names one id, and an id that no row has is passed over."""
    for counted, step in zip(funnel, subject.corpus.build or (), strict=True):
        if counted.rows_in == counted.rows_out and any(re.search(r"[, ]", id) for one in step.drop for id in one.ids):
            raise RegistryError("no row has the id that --drop names", hint="Give several as in 'ids=[a1, a2]'.")


def _refuse_retired(context: Context, subject: Subject, sha256: str | None) -> None:
    if retired := takedowns.retirement(context.ledger, subject.ref, sha256):
        message = f"{subject.name} is retired, so its files are not restored: {retired.reason}"
        raise Refused(message, hint="Use another version.")


def _refuse_restoring(view: Context, subject: Subject, files: FileSet, sha256: str | None) -> None:
    """What was deleted on purpose, or for a takedown, does not come back."""
    _refuse_retired(view, subject, sha256)
    standing = takedowns.standing(view.ledger) if subject.manifest and subject.sha256 == sha256 else {}
    if standing and (held := screen(standing, subject, files).in_words(standing)):
        hint = "Make a version without them: give it this recipe and the step `drop: {flagged: [taken_down]}`."
        raise Refused(f"{subject.name} is not restored: it holds {held}", hint=hint)


def _is_built(context: Context, subject: Subject) -> bool:
    """Whether the stamped files are here, and nothing that they were built from has changed."""
    parents = list(map(context.resolver.bare, subject.links))
    changed = partial(changed_inputs, context, read_data=True)
    retired = {one.ref for one in parents if takedowns.retirement(context.ledger, one.ref, one.sha256)}
    if subject.build and not changed_since_build(subject, parents, changed, lambda parent: parent.ref in retired):
        with suppress(Unavailable):
            context.files.rows(subject)
            return True
    return False


def _newly_applying(context: Context, subject: Subject) -> Iterator[str]:
    applied = subject.build.applying if subject.build else None
    if applied is not None and (new := set(SelectorInputs(context, subject.ref).applying_today()) - set(applied)):
        yield f"{some(sorted(new))} did not apply when it was built. To drop those hits too, build with --replace"


def _verified(context: Context, subject: Subject, built: FileSet, funnel: tuple[StepCount, ...]) -> Built:
    stamped = _as_stamped(context, subject, subject.manifest or Manifest())
    if (difference := difference_from_version(context, subject, built)) is None:
        return _result(stamped, funnel, "verified", ())
    changed = changed_inputs(context, subject.build.inputs if subject.build else {}, read_data=True)
    notes = [
        f"the recipe now gives other rows: {difference}",
        *(f"{one} has changed since the build" for one in changed),
    ]
    return _result(stamped, funnel, "differs", notes)


def _finish(
    context: Context, configs: drafts.Configs, view: Context, assembly: Assembly, built: JustBuilt, replace: bool
) -> Stamp:
    """`view` has the staged files. They are measured there, and move only if their stamp is allowed."""
    ref, as_it_is = assembly.subject.ref, drafts.drafted(context, configs)
    subject = as_it_is.resolver.bare(ref)
    files = view.files.rows_now(subject)
    placement = Placement.of(as_it_is, subject, files)
    if placement.in_the_way and not replace and holds_the_same_rows(as_it_is, subject, files):
        assembly.notes.append("the files that were there hold the same rows, so they are stamped as they are")
        view, placement = as_it_is, Placement()
    manifest = stamping.measure(view, ref, built=built)
    if placement.new:
        _refuse_restoring(view, subject, files, manifest.sha256)
    restamp.settle(view.ledger, ref, manifest, replace)
    placement.refuse_harm(as_it_is, subject, files, replace)
    remember_fates(context, built.record, assembly.fate)
    if configs:
        placement.carry_out(view.data_root)
        drafts.write(context, configs, ref, (manifest_path(ref), manifest))
        return stamping.screened(view, stamping.describe(view, ref, manifest, written=True))
    with writing(context.root) as writer:
        manifest, changed = restamp.settle(writer, ref, manifest, replace)
        placement.carry_out(view.data_root)
        if changed:
            writer.put_manifest(manifest_path(ref), ref, manifest)
    return stamping.screened(view, stamping.describe(view, ref, manifest, changed))
