"""How two subjects differ, apart from their rows."""

import re
from collections.abc import Mapping
from typing import Any

from attrs import Factory, frozen

from registry.model.canonical import canonical, flat, plain
from registry.model.configs import Change
from registry.model.limits import FACET_VALUES
from registry.model.lineage.composition import composition
from registry.model.records.builds import StepCount
from registry.model.records.manifest import Manifest
from registry.model.records.measures import COUNTS, Census, RowCounts
from registry.model.rows import ChangedRow, FieldEdits
from registry.model.sensitive.detector import without_credentials
from registry.model.subject import Subject

# What describes a version, and is no input to it.
DESCRIPTIVE = ("description", "labels", "files", "expect", "tallies", "claims", "change", "date", "artifacts")
PAPERWORK = ("publish", "limitations", "disclosures", "dropped", "corrected")
# What a record holds in place of a trainer's value.
IGNORED, PER_RANK, SECRET = "<ignored>", "<per rank>", "<secret>"
_RUN_NAME = re.compile(r"trainer\.(.*\.)?(run|(run|exp|experiment|job|wandb)[_.](name|id))|trainer\.name")
_CORPUS_NAME = re.compile(r"trainer\.(.*\.)?(corpus|corpora|dataset)([_.]name)?")
Counts = dict[str, int | None]


@frozen
class Shift:
    old: Any
    new: Any


@frozen
class SourceShift:
    """`old` and `new` are rows, where known. `state` is `added`, `removed` or `kept`."""

    state: str
    old: int | None
    new: int | None
    old_license: str | None = None
    new_license: str | None = None


@frozen
class Version:
    name: str
    kind: str
    sha256: str | None
    rows: int | None
    basis: str


@frozen
class Diff:
    """`basis` is that of `rows`: `measured`, `declared`, or `unknown`, when each count is None.

    `steps` are the changes on the way from the common ancestor. `variables` are the inputs in which two runs differ,
    of which their whole mix is one. `mix` has the old and the new `Exposure` of each corpus whose place in it changed.
    `build` is the funnel of the new version, if that was built from the old one. `edits` are by field, in
    `edits_counted` of the edited rows. `groups` has the six counts for each value of the field `by`. If there are
    `fields`, only those were compared. `tokens` is given where both sides counted them in the same way.
    """

    old: Version
    new: Version
    differs: bool
    basis: str = "unknown"
    rows: Counts = Factory(lambda: dict.fromkeys(COUNTS))
    order: str | None = None
    sources: dict[str, SourceShift] = Factory(dict)
    facets: dict[str, dict[str, Shift]] = Factory(dict)
    profile: dict[str, Shift] = Factory(dict)
    config: dict[str, Shift] = Factory(dict)
    files: dict[str, Shift] = Factory(dict)
    code: dict[str, Shift] = Factory(dict)
    variables: dict[str, Shift] | None = None
    ancestor: str | None = None
    steps: dict[str, str] = Factory(dict)
    examples: tuple[ChangedRow, ...] = ()
    private: bool = False
    notes: tuple[str, ...] = ()
    artifacts: dict[str, Shift] = Factory(dict)
    mix: dict[str, Shift] = Factory(dict)
    build: tuple[StepCount, ...] = ()
    tokens: Shift | None = None
    fields: tuple[str, ...] = ()
    edits: dict[str, FieldEdits] = Factory(dict)
    edits_counted: int = 0
    by: str | None = None
    groups: dict[str, dict[str, int]] = Factory(dict)


def shifts(old: Mapping[str, Any], new: Mapping[str, Any], absent: Any = None) -> dict[str, Shift]:
    """`1`, `1.0` and `true` all differ."""
    pairs = {key: (old.get(key, absent), new.get(key, absent)) for key in {**old, **new}}
    return {
        key: Shift(*map(with_secrets_hidden, pair))
        for key, pair in pairs.items()
        if canonical(pair[0]) != canonical(pair[1])
    }


def with_secrets_hidden(value: Any) -> Any:
    """A config's value as it may be shown: with `SECRET` for each credential of a known shape."""
    if isinstance(value, dict):
        return {key: with_secrets_hidden(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(with_secrets_hidden, value))
    return without_credentials(value, SECRET) if isinstance(value, str) else value


def settings(subject: Subject) -> dict[str, Any]:
    config = plain(subject.config) | {"rows": plain(subject.layout) if subject.kind == "corpus" else {}}
    # What is inherited is still in force, and must not look as if it had been taken out.
    for id, one in subject.disclosures.items():
        if one.origin != str(subject.ref) or id.removeprefix("corrected-") in config.get("corrected", ()):
            key, text = ("limitations", "statement") if one.section == "limitations" else ("disclosures", "state")
            inherited = {"never": one.never} if one.never else {text: one.state}
            accepted = {"accept": list(one.accept)} if one.accept else {}
            config.setdefault(key, {})[id] = inherited | config.get(key, {}).get(id, {}) | accepted
    config |= {"corrected": None, "dropped": subject.dropped}
    if subject.kind == "corpus":
        config["generated_by"] = sorted(one.name for one in subject.writers) or None
    config["trainer"] = subject.manifest and subject.manifest.trainer
    # A URL's query or user may be a credential, and the files' names are compared apart.
    found = dict(flat({key: value for key, value in config.items() if value not in (None, {}) and key != "files"}))
    return found | (edited_params(subject, subject.manifest) if subject.manifest else {})


def edited_params(run: Subject, stamp: Manifest) -> dict[str, Any]:
    """By dotted key, the `params` of the stamp that the config no longer has, as when runs share a trainer's file."""
    recorded = stamp.provenance.params if stamp.provenance else {}
    now = dict(flat(plain(run.config.params), "params")) if recorded else {}
    return {key: one for key, one in recorded.items() if key not in now or now[key] != one}


def code_of(subject: Subject) -> dict[str, str]:
    return {
        pin.path: pin.sha256 or pin.commit or "not stamped" for pin in (subject.manifest or subject.releasable).code
    }


def token_shift(old: Subject, new: Subject) -> Shift | None:
    """Totals of two tokenizers, or of other fields, say nothing of each other."""

    def counting(subject: Subject) -> object:
        pin, layout = subject.manifest and subject.manifest.tokenizer, subject.layout
        return (pin.sha256, layout.text, layout.tokens and layout.tokens.per_document) if pin else layout.tokens

    before, after = old.size.tokens, new.size.tokens
    return None if before is None or after is None or counting(old) != counting(new) else Shift(before, after)


def artifacts_of(subject: Subject) -> dict[str, str]:
    pins = (subject.manifest or subject.releasable).artifacts
    return {name: pin.sha256 or "not stamped" for name, pin in pins.items()}


def variables(old: Subject, new: Subject, corpora: Mapping[str, Shift]) -> dict[str, Shift]:
    """`corpora` holds the shift in the bytes trained on, so that another name for the same bytes is no variable."""
    changed = shifts(settings(old), settings(new))
    apart = (*DESCRIPTIVE, *PAPERWORK, "code", "corpus")
    inputs: dict[str, Shift] = {}
    for key, shift in changed.items():
        if key.partition(".")[0] not in apart and not (_echoes(key, shift.old, old) and _echoes(key, shift.new, new)):
            inputs |= _by_item(key, shift)
    return {**corpora, **inputs, **shifts(code_of(old), code_of(new))}


def _echoes(key: str, value: Any, run: Subject) -> bool:
    """Whether this is only the trainer's own key for the name of the run, or for its corpora or their weights."""
    names = list(map(str, value if isinstance(value, list) else [value]))
    corpora = bool(_CORPUS_NAME.fullmatch(key)) and names == list(run.run.corpus)
    weights = {name: share.weight for name, share in run.run.corpus.items() if share.weight is not None}
    own = [weight for name, weight in weights.items() if key.removesuffix(".weight").endswith(f".{name}")]
    mix = key.startswith("trainer.") and len(weights) > 1 and (value in own or value == list(weights.values()))
    return corpora or mix or (bool(_RUN_NAME.fullmatch(key)) and names == [run.name])


def _by_item(key: str, shift: Shift) -> dict[str, Shift]:
    """Two weights of one list are two variables."""
    if isinstance(shift.old, list) and isinstance(shift.new, list) and len(shift.old) == len(shift.new):
        return shifts(*({f"{key}.{index}": one for index, one in enumerate(side)} for side in (shift.old, shift.new)))
    return {key: shift}


def unrecorded(old: Subject, new: Subject) -> list[str]:
    """The trainer's keys in which two runs may differ unseen. The clock and Hydra's own folders are no variables."""

    def unseen(key: str, value: Any) -> bool:
        hidden = re.search(rf"{IGNORED}|{SECRET}|\$\{{(?!now:|hydra:[\w.]*(?:dir|cwd)\}})[\w.-]+:", str(value))
        return bool(hidden) or (value == PER_RANK and key.endswith(".rank"))

    pairs = [*settings(old).items(), *settings(new).items()]
    return sorted({key for key, value in pairs if key.startswith("trainer.") and unseen(key, value)})


def source_shifts(old: Subject, new: Subject) -> dict[str, SourceShift]:
    before, after = ({part.name: part for part in composition(one) if part.state != "unproven"} for one in (old, new))
    found = {}
    for name in before | after:
        was, now = before.get(name), after.get(name)
        state = "kept" if was and now else "added" if now else "removed"
        licenses = was.license if was else None, now.license if now else None
        shift = SourceShift(state, was.rows if was else 0, now.rows if now else 0, *licenses)
        if state != "kept" or shift.old != shift.new or shift.old_license != shift.new_license:
            found[name] = shift
    return found


def facet_shifts(old: Census, new: Census) -> dict[str, dict[str, Shift]]:
    """A census keeps only a facet's commonest values. Where it may have left one out, that one's rows are not known."""
    found = {}
    for name in (name for name in old.facets if name in new.facets):
        sides = old.facets[name], new.facets[name]
        unknown = {
            value for side in sides if len(side) >= FACET_VALUES for value in sides[0] | sides[1] if value not in side
        }
        found[name] = {value: shift for value, shift in shifts(*sides, 0).items() if value not in unknown}
    return {name: changed for name, changed in found.items() if changed}


def counts_of(change: Change | RowCounts, parent_rows: int | None, backwards: bool) -> Counts:
    counts: Counts = {key: getattr(change, key) for key in COUNTS}
    others = [counts[key] for key in COUNTS[1:-1]]
    if counts["kept"] is None and parent_rows is not None and None not in others:
        counts["kept"] = parent_rows - sum(filter(None, others))
    return counts | {"removed": counts["added"], "added": counts["removed"]} if backwards else counts
