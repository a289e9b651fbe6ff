"""A run goes over no corpus more often than the policy's `max_epochs`."""

import re
from collections.abc import Iterator
from contextlib import suppress

from attrs import evolve

from registry.checks.evidence import Evidence
from registry.checks.trainer_config import trainer_values
from registry.model.findings import Finding
from registry.model.lineage.exposure import Exposure, training
from registry.model.subject import Subject
from registry.model.words import count

OF_THE_TRAINER = "launch"
_DURATION = "max_duration"  # Composer's, as in `10ep`.
KEY = re.compile(rf"(^|\.)(((num[_-]train|num|max|n|nb|total|train|training)[_-])?epochs?|{_DURATION})$")


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    return held_to(evidence.rules.max_epochs or 0, subject, evidence)


def held_to(limit: float, subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    seen = training(subject, map(evidence.subject, subject.links))
    most, found = 0.0, []
    for group in _by_bytes(seen):
        names, first = " and ".join(group), next(iter(group))
        epochs = sum(one.epochs or 0 for one in group.values())
        most = max(most, epochs)
        if round(epochs, 9) > limit:
            message = f"it goes over {names} {epochs:.6g} times, and the policy allows {limit:g}"
            mend = f"Lower the weight of {names}, or train for less; or raise `max_epochs` in the policy."
            found.append(Finding("fail", message, first, mend=mend))
        elif unknown := [name for name, one in group.items() if one.epochs is None]:
            message = f"how often it goes over {unknown[0]} is not known"
            found.append(Finding("unknown", message, first, mend=_what_would_tell(subject, unknown[0], seen)))
    if not any(one.status == "fail" for one in found):
        found = list(_plainly_too_often(subject, seen, limit)) or found
    found += _launched_for_more(subject, evidence, limit)
    found += _lowered(subject, evidence, seen, limit)
    message = f"it goes over no corpus more than {most:.3g} times, and the policy allows {limit:g}"
    examined = f"the declared schedule, and {count(len(seen), 'corpus', 'corpora')}"
    yield from (one.at(subject.entity.at("corpus")) for one in found or [Finding("pass", message, "", examined)])


def _by_bytes(seen: dict[str, Exposure]) -> list[dict[str, Exposure]]:
    """Two names for the same bytes are one corpus."""
    groups: dict[str, dict[str, Exposure]] = {}
    for name, one in seen.items():
        groups.setdefault(one.sha256 or name, {})[name] = one
    return list(groups.values())


def _plainly_too_often(subject: Subject, seen: dict[str, Exposure], limit: float) -> Iterator[Finding]:
    """Where the exact figure is not known, the mix or its `epochs` alone may pass the limit."""
    run, allowed = subject.run, f"and the policy allows {limit:g}"
    if (run.epochs or 0) > limit and not any(one.unit for one in seen.values()):
        mend = "Train for less, or raise `max_epochs` in the policy."
        yield Finding("fail", f"it goes over its mix {run.epochs:g} times, {allowed}", "mix", mend=mend)
    for name, one in seen.items():
        whole = {"fraction": 1, "rows": one.rows}.get(one.unit or "")
        if whole and one.epochs is None and not run.tokens and (times := (one.weight or 0) / whole) > limit:
            mend = f"Lower the weight of {name}, or if the run stops within one pass, say where: `epochs: NUMBER`"
            yield Finding("fail", f"one pass over its mix takes {name} {times:.6g} times, {allowed}", name, mend=mend)


def _launched_for_more(run: Subject, evidence: Evidence, limit: float) -> Iterator[Finding]:
    """A trainer may have stopped early, so a person decides."""
    once = evolve(run, entity=evolve(run.entity, config=evolve(run.run, epochs=1, tokens=None)))
    groups = _by_bytes(training(once, map(evidence.subject, run.links)))
    per_epoch = max((sum(one.epochs or 0 for one in group.values()) for group in groups), default=0) or 1
    for key, written in trainer_values(run, evidence, KEY).items():
        with suppress(ValueError):
            if key.endswith(_DURATION) and not str(written).endswith("ep"):
                continue
            epochs = float(str(written).removesuffix("ep"))
            if epochs > (run.run.epochs or 0) and round(epochs * per_epoch, 9) > limit:
                times = f"{epochs * per_epoch:.6g} times over a corpus"
                message = f"its trainer has {key}: {epochs:g}, which goes {times}, and the policy allows {limit:g}"
                mend = f"Train for less, or if it stops earlier, give the true `epochs` in {run.entity.at()[0]}."
                mend = "Train for less, unless it did stop early." if run.run.epochs else mend
                yield Finding("review", message, OF_THE_TRAINER, "its launch", mend)


def _lowered(run: Subject, evidence: Evidence, seen: dict[str, Exposure], limit: float) -> Iterator[Finding]:
    """The earlier figure may have been a slip, or the run may have stopped early, so a person decides."""
    recorded = [one.provenance.epochs for one in evidence.history.stamps_of_weights(run) if one.provenance]
    for name, now in seen.items():
        then = max((one.get(name, 0) for one in recorded), default=0)
        if round(now.epochs or 0, 9) <= limit < round(then, 9):
            message = f"it was stamped as going over {name} {then:.6g} times, and the policy allows {limit:g}"
            mend = "Put back the schedule that it ran."
            if run.manifest and not run.manifest.sha256:
                again = "launch it again" if run.manifest.trainer is not None else f"registry stamp {run.ref}"
                mend += f" If it has not run yet: {again}"
            yield Finding("review", message, f"lowered:{name}", "its stamps", mend)


def _what_would_tell(subject: Subject, name: str, seen: dict[str, Exposure]) -> str:
    run, weights = subject.run, [one.weight for one in seen.values()]
    if None in weights and (any(weights) or seen[name].unit):
        return "Give every corpus a weight."
    if seen[name].unit:
        size = f"Stamp {name}, or declare its size in conf/corpus/{name}.yaml: `expect: {{rows: NUMBER}}`"
        return size if run.epochs else "Say how often the run goes over its mix: `epochs: NUMBER`"
    if not run.tokens:
        tokens = "Say how many tokens the run schedules: `tokens: NUMBER`"
        return (
            tokens
            if any(weights) and len(weights) > 1
            else f"{tokens}\nOr say how often it goes over its corpora: `epochs: NUMBER`"
        )
    uncounted = [other for other, one in seen.items() if one.tokens is None]
    if not uncounted:
        return "Give all the weights the same `unit`."
    name = name if name in uncounted else uncounted[0]
    if seen[name].sha256 is None:
        return f"Declare the size of {name} in conf/corpus/{name}.yaml: `expect: {{tokens: NUMBER}}`"
    return f"Count the tokens of {name} under `rows.tokens`, and stamp it again, or a child if it is released."
