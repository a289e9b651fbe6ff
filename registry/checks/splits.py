"""No held-out row's training text or prompt is in a training split."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from attrs import evolve

from registry.checks.evidence import Evidence
from registry.checks.profiled import dropping, on_profile, rebuilt
from registry.checks.undeclared import coded
from registry.model.configs import NO_SPLIT
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.lineage.descent import keeps_texts, since_a_release
from registry.model.lineage.graph import reachable
from registry.model.records.profiles import HeldOut, RowProfile
from registry.model.release.commands import build_command, without_part_of
from registry.model.rows import in_metadata
from registry.model.splits import (
    HELD_OUT_WORDS,
    SPLIT_WORDS,
    TRAIN,
    held_out_by_name,
    held_out_splits,
    is_named_for_evaluation,
    splits_named_in,
    training_splits,
)
from registry.model.subject import Subject, recorded_change
from registry.model.words import compared_fields, count, some

# A larger share of a held-out split fails.
REVIEWED_SHARE = 0.01
_SPLIT_FIELD = re.compile(r"(?!split$)(?i:(data(set)?[_ -]?)?(split|partition|set|subset)([_ -]?(name|type))?)")


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    layout, at = subject.layout, subject.entity.at
    names = _split_names(subject)
    yield from meant_to_be_held_out(subject, evidence)
    if not held_out_splits(names, layout):
        if (seen := evidence.profiles.seen(subject)) and seen.fact.held_out:  # A `split` column holds rows out.
            yield from on_profile(partial(of_profile, subject), subject, evidence)
        else:
            none = Finding("pass", "it has no held-out split", "none", "its config")
            yield next(_marked_in_another_field(subject, evidence), none).at(at("files"))
    elif layout.train and not training_splits(names, layout):
        message = f"`rows.train` names {some(layout.train)}, and the splits are {some(names)}"
        likely = sorted(names, key=is_named_for_evaluation)[:1]
        mend = f"To train on {likely[0]}, {_naming_training(subject, likely)}"
        yield Finding("fail", message, "train", mend=mend).at(at("rows", "train"))
    else:
        yield from on_profile(partial(of_profile, subject), subject, evidence)


def split_like_fields(corpus: Subject) -> list[str]:
    fields = corpus.manifest.census.fields if corpus.manifest and corpus.manifest.census else ()
    return [*filter(_SPLIT_FIELD.fullmatch, fields), *in_metadata("split", fields)]


def _marked_in_another_field(corpus: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Only a top-level `split` holds rows out, so one that is called otherwise leaves them all in training.

    Where no row is marked for training, the field may only say which part of a source the rows came from.
    """
    for field in split_like_fields(corpus):
        with suppress(Unavailable):  # A release has the files, or its `bytes` check fails.
            values = {one.lower(): rows for one, rows in evidence.files.values_of(corpus, field).items()}
            marked = {one: rows for one, rows in values.items() if one in HELD_OUT_WORDS}
            if marked and not values.keys().isdisjoint(SPLIT_WORDS[TRAIN]):
                message = (
                    f"`{field}` puts {count(sum(marked.values()), 'row')} in {some(marked)}, and all are training data"
                )
                mend = "If they are not meant for training, give each split its own files."
                yield Finding("review", message, f"field:{field}", "its rows, read now", mend)
    if corpus.manifest and corpus.manifest.census and "split" in corpus.manifest.census.fields:
        with suppress(Unavailable):
            yield from coded(corpus, "split", "held-out splits", evidence)


def meant_to_be_held_out(subject: Subject, evidence: Evidence) -> list[Finding]:
    """Training data that an earlier version held out or, failing that, whose name says that it should be."""
    # A build takes its parents' files for what they were stamped as, and its own no longer have their names.
    line = since_a_release(subject, evidence.subject) if subject.build else [subject]
    named = (
        found
        for one in line
        if one.manifest or one is subject
        for found in _named_for_evaluation(one, subject, evidence)
    )
    return list(_no_longer_held_out(subject, evidence)) or list(islice(named, 1))


def _named_for_evaluation(subject: Subject, judged: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Files or splits that are trained on only by default, though their names say otherwise.

    The `judged` version is the subject, or was built from it.
    """
    files = evidence.files.stamped(subject)
    profile = subject.manifest.profile if subject.manifest else None
    if all(file.split == NO_SPLIT for file in files) and not (profile and profile.held_out):
        found = held_out_by_name([file.path for file in files if not file.sidecar])
        mend = (
            f"Name the splits, as in `files: {{train: PATH, test: PATH}}`, then: registry stamp {subject.ref} --replace"
        )
    else:
        training = [] if subject.layout.train else training_splits(_split_names(subject), subject.layout)
        found = [name for name in training if len(training) > 1 and is_named_for_evaluation(name)]
        mend = (
            f"To say which are trained on, {_naming_training(subject, [one for one in training if one not in found])}"
        )
    if found:
        own = subject.ref == judged.ref
        message = f"{'it' if own else subject.name} has {some(found, 3)} as training data, going against the name"
        mend += "" if own else f", and: registry build {judged.ref} --replace"
        yield Finding("review", message, "named", "its files' names", mend).at(subject.entity.at("files"))


def _no_longer_held_out(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Looks at each step of the lineage since a release. A corpus whose files it all has counts as a parent."""

    def unreleased_parents(ref: Ref) -> list[Ref]:
        return [one for one in evidence.subject(ref).links if evidence.subject(one).status == "stamped"]

    released = (one for one in reversed(evidence.workspace.ancestors(subject)) if one.status == "released")
    signed_off = {name: rows or 0 for one in released for name, rows in one.trained_on.items()}
    line = [one for one in map(evidence.subject, reachable([subject.ref], unreleased_parents)) if one.manifest]
    rewriting = [
        one
        for one in line
        if one.manifest and one.manifest.census and not keeps_texts(one, map(evidence.subject, one.links))
    ]
    for child in line:
        found = [*_by_files(child, evidence), *_by_rows(child, signed_off)]
        for name, finding in dict(sorted(found, key=lambda one: one[1].status == "review")).items():
            # To find none of the rows again shows nothing once their text was changed on the way.
            rows = subject.trained_on.get(name)
            hidden = not rows and any(
                child.ref == above.ref for one in rewriting for above in evidence.workspace.ancestors(one)
            )
            if child.ref == subject.ref or rows is None or hidden:
                yield evolve(finding, id=f"trained-on:{name}", examined="the stamps").at(child.entity.at("files"))


def _by_rows(child: Subject, signed_off: dict[str, int]) -> Iterator[tuple[str, Finding]]:
    """What the stamp counted, by ancestor, beyond what a release above it has accepted."""
    for name, rows in child.trained_on.items():
        if rows is None and name not in signed_off:
            message = f"{name} was not all here as stamped, so its held-out rows were not sought in {child.name}"
            yield name, Finding("unknown", message, mend=f"Where the files of both are: registry stamp {child.ref}")
        elif rows and rows > signed_off.get(name, 0):
            message = f"{rows:,} of the rows that {name} holds out are training data in {child.name}"
            training = [*training_splits(child.splits, child.layout), TRAIN][0]
            drop = without_part_of(child, name, "split=SPLIT", training)
            mend = f"Give them a split of their own\nor, if their text is as it was, take them out: {drop}"
            if child.manifest and child.manifest.census is None:
                mend = "Make it of the training split alone, and add `there: {split: NAME}` to any `tokenized_from`."
            yield name, Finding("review", message, mend=mend)


def _by_files(child: Subject, evidence: Evidence) -> Iterator[tuple[str, Finding]]:
    ancestors = {one.ref for one in evidence.workspace.ancestors(child)}
    others = evidence.history.sharing_files(child)
    unnamed = [one for one in others if one.ref not in ancestors and child.ref not in one.links]
    for parent in () if child.build else (*map(evidence.subject, child.links), *unnamed):
        if moved := _moved_to_training(child, parent, evidence):
            message = f"rows that {parent.name} holds out in {some(moved)} are training data in {child.name}"
            mend = f"Give them their split under `files`, then: registry stamp {child.ref} --replace"
            yield parent.name, Finding("review", message, mend=mend)


def _moved_to_training(child: Subject, parent: Subject, evidence: Evidence) -> list[str]:
    """The parent's held-out splits of which the child's training data has a file, or must have rows."""
    held_out, own = held_out_splits(parent.splits, parent.layout), held_out_splits(child.splits, child.layout)
    training = {file.sha256 for file in evidence.files.stamped(child) if file.split not in own and file.rows}
    theirs = {file.sha256: file.split for file in evidence.files.stamped(parent) if file.split in held_out}
    profile = child.manifest.profile if child.manifest else None
    # A version of nothing but held-out files is a set to evaluate on, and a `split` column holds rows out too.
    if not held_out or training <= theirs.keys() or (not own and profile and profile.held_out):
        return []
    change, kept_apart = recorded_change(child.manifest, parent), sum(parent.splits[one].rows or 0 for one in held_out)
    if change and not child.splits and change.removed < kept_apart < (child.size.rows or 0):
        return sorted(held_out)
    return sorted({theirs[one] for one in training & theirs.keys()})


def _split_names(corpus: Subject) -> list[str]:
    return sorted(corpus.splits or corpus.releasable.files)


def of_profile(subject: Subject, profile: RowProfile) -> Iterator[Finding]:
    names = _split_names(subject)
    training = training_splits(names, subject.layout) if held_out_splits(names, subject.layout) else [TRAIN]
    for name, rows in sorted(profile.marked_in_training.items()):
        message = f"the field `split` puts {count(rows, 'row')} of {some(training)} in {name}, and the files decide"
        drop = build_command(subject, "--drop", f"{{split: {training[0]}, where: {{split: VALUE}}}}")
        mend = f"If they are not meant for training, move them to that split's file, or: {rebuilt(subject, drop)}"
        yield Finding("review", message, f"marked:{name}", mend=mend)
    unclear = [one for one in sorted(profile.held_out) if not is_named_for_evaluation(one)]
    if training:
        unclear = [one for one in unclear if TRAIN in splits_named_in(one) and not subject.layout.train]
    for name, split in sorted(profile.held_out.items()):
        compared = f"by prompt, or by {compared_fields(subject.layout.text)}"
        if split.leaked:
            message = f"{some(training)} holds {split.leaked:,} of the {count(split.rows, 'row')} of {name}, {compared}"
            fails, mend = split.leaked > REVIEWED_SHARE * split.rows, dropping(subject, "split_overlap")
            if profile.chats < profile.rows and not subject.layout.prompt:
                named = f"write `rows: {{prompt: [FIELD, FIELD]}}`, then: registry stamp {subject.ref} --replace"
                mend += f"\nor if a prompt is more than its question, {named}"
            yield Finding("fail" if fails else "review", message + _remarks(split), name, mend=mend, excusable=fails)
        elif profile.unread:
            continue  # What was not read may hold either side.
        elif profile.text_elsewhere:
            message = f"{name} could not be compared in full, as some rows have no text in {some(subject.layout.text)}"
            yield Finding("unknown", message, f"{name}:text", mend="Name every field that holds text in `rows.text`.")
        elif split.in_held_out and name not in unclear and any(profile.held_out[one].in_held_out for one in unclear):
            # If one of those is trained on after all, these rows have leaked.
            message = f"{name} shares rows with splits that are held out only as they are not called train*"
            mend = f"If {some(unclear)} is trained on, {_naming_training(subject, [*training, *unclear])}"
            yield Finding("review", message + _remarks(split), name, mend=mend)
        elif training:
            message = f"no row of {name} has leaked into {some(training)}, {compared}"
            yield Finding("pass", message + _remarks(split), name)
        else:
            message = f"{name} has no training split beside it: none is called train*, or named under `rows.train`"
            yield Finding("pass", message + _remarks(split), name)


def _naming_training(subject: Subject, names: list[str]) -> str:
    return f"write `rows: {{train: {json.dumps(names)}}}`, then: registry stamp {subject.ref} --replace"


def _remarks(split: HeldOut) -> str:
    remarks = {
        "a short text or a standing instruction with training rows": split.in_training - split.leaked,
        "a text or a prompt with another held-out split": split.in_held_out,
    }
    return "".join(f"; {count(rows, 'row shares', 'rows share')} {what}" for what, rows in remarks.items() if rows)
