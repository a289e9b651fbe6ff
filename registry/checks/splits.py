"""No held-out row's training text or prompt is in a training split."""

import json
from collections.abc import Iterator
from functools import partial

from registry.checks.evidence import Evidence
from registry.checks.profiled import dropping, on_profile
from registry.model.findings import Finding
from registry.model.records.profiles import HeldOut, RowProfile
from registry.model.splits import TRAIN, held_out_splits, is_named_for_evaluation, training_splits
from registry.model.subject import Subject
from registry.model.words import compared_fields, count, some

# A larger share of a held-out split fails.
REVIEWED_SHARE = 0.01


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    layout, at = subject.layout, subject.entity.at
    names = _split_names(subject)
    if not held_out_splits(names, layout):
        if (seen := evidence.profiles.seen(subject)) and seen.fact.held_out:  # A `split` column holds rows out.
            yield from on_profile(partial(of_profile, subject), subject, evidence)
        else:
            yield Finding("pass", "it has no held-out split", "none", "its config").at(at("files"))
    elif layout.train and not training_splits(names, layout):
        message = f"`rows.train` names {some(layout.train)}, and the splits are {some(names)}"
        mend = f"To train on {names[0]}, {_naming_training(subject, names[:1])}"
        yield Finding("fail", message, "train", mend=mend).at(at("rows", "train"))
    else:
        yield from on_profile(partial(of_profile, subject), subject, evidence)


def _split_names(corpus: Subject) -> list[str]:
    return sorted(corpus.splits or corpus.releasable.files)


def of_profile(subject: Subject, profile: RowProfile) -> Iterator[Finding]:
    names = _split_names(subject)
    training = training_splits(names, subject.layout) if held_out_splits(names, subject.layout) else [TRAIN]
    for name, split in sorted(profile.held_out.items()):
        compared = f"by prompt, or by {compared_fields(subject.layout.text)}"
        if split.leaked:
            message = f"{some(training)} holds {split.leaked:,} of the {count(split.rows, 'row')} of {name}, {compared}"
            fails, mend = split.leaked > REVIEWED_SHARE * split.rows, dropping(subject, "split_overlap")
            yield Finding("fail" if fails else "review", message + _remarks(split), name, mend=mend, excusable=fails)
        elif profile.unread:
            continue  # What was not read may hold either side.
        elif training:
            yield Finding(
                "pass", f"no row of {name} has leaked into {some(training)}, {compared}{_remarks(split)}", name
            )
        else:
            message = f"{name} has no training split beside it: none is called train*, or named under `rows.train`"
            unclear = [one for one in sorted(profile.held_out) if not is_named_for_evaluation(one)]
            # If one of those is trained on after all, these rows have leaked.
            if split.in_held_out and name not in unclear and any(profile.held_out[one].in_held_out for one in unclear):
                mend = f"If {some(unclear)} is trained on, {_naming_training(subject, unclear)}"
                yield Finding("review", message + _remarks(split), name, mend=mend)
            else:
                yield Finding("pass", message + _remarks(split), name)


def _naming_training(subject: Subject, names: list[str]) -> str:
    return f"write `rows: {{train: {json.dumps(names)}}}`, then: registry stamp {subject.ref} --replace"


def _remarks(split: HeldOut) -> str:
    remarks = {
        "a short text or a standing instruction with training rows": split.in_training - split.leaked,
        "a text or a prompt with another held-out split": split.in_held_out,
    }
    return "".join(f"; {count(rows, 'row shares', 'rows share')} {what}" for what, rows in remarks.items() if rows)
