"""All the policies that bind a release, added up."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
from attrs import Factory, frozen

from registry.model.canonical import plain
from registry.model.configs import Benchmark, Policy, Procedure, Source
from registry.model.entity import Entity, Place, Ref
from registry.model.lineage.graph import Entities, refer
from registry.model.records.events import Release
from registry.model.records.overlap import looks_as_hard
from registry.model.records.scans import Scan
from registry.model.words import short

_SCRIPT = re.compile(r"(?<![\w./:-])[\w.][\w./-]*\.(?:py|sh|bash|js|rb|pl|R|jl)\b")
_MODULE = re.compile(r"(?<!\S)-m +([\w.]+)")


@frozen
class Rules:
    """`places` says where each rule was written, by `KEY:NAME`.

    `scopes` has, by the same keys, the corpora of a run for which a rule holds, if it does not hold for all of the run.
    `unnamed` are the benchmarks that apply although no policy names them. `scanned` says that some benchmark applies,
    or that one which is gone has left a hit on record.
    `for_rows` are the attestations of a run that some corpus is also under, and that are therefore meant for rows.
    """

    names: tuple[str, ...]
    forbidden: dict[str, Source]
    benchmarks: dict[str, Entity[Benchmark]]
    validators: tuple[str, ...]
    attestations: dict[str, Procedure]
    forms: tuple[str, ...]
    signatures: int
    places: dict[str, Place]
    max_epochs: float | None = None
    limits: dict[str, float] = Factory(dict)
    scopes: dict[str, tuple[Ref, ...]] = Factory(dict)
    unnamed: tuple[str, ...] = ()
    scanned: bool = False
    for_rows: tuple[str, ...] = ()

    @property
    def by_default(self) -> tuple[str, ...]:
        return tuple(name for name in self.unnamed if self.benchmarks[name].config.default)


ITEMS = "items"


@frozen
class LapsedRules:
    """Rules that do not bind a release, though a person may think that they do."""

    # The file of each policy that no corpus or run names.
    unused: dict[str, str]
    # Each policy that the subject does not name, with the version that did.
    left_out: dict[str, str]
    # Each rule that is gone, with the release that it held for.
    lost: dict[str, str]
    # Each benchmark that applies to nothing any more, with the versions in which it has hits.
    abandoned: dict[str, list[str]]
    # Each file that looks like a policy or a benchmark and lies where none is read, with the kind that it looks like.
    # Rows beside the benchmarks' configs that none of them lists have the kind `ITEMS`.
    misplaced: dict[str, str]
    # Each attestation or validator that no policy asks for any more, with the version on which it last failed.
    failed: dict[str, str]
    # Each validator that sees only token shards here, with the text behind them on which it last failed.
    failed_on_text: dict[str, str]


def code_of(procedure: Procedure) -> list[str]:
    """The paths under `code`, and any script in the workspace that the command seems to name."""
    line = " ".join(procedure.command)
    scripts = [
        *_SCRIPT.findall(line),
        *(word for word in procedure.command if _SCRIPT.fullmatch(word.replace(" ", "_"))),
    ]
    modules = [f"{one.replace('.', '/')}{end}" for one in _MODULE.findall(line) for end in (".py", "/__main__.py")]
    named = map(posixpath.normpath, [*scripts, *modules])
    return list(dict.fromkeys([*procedure.code, *(path for path in named if not path.startswith(".."))]))


def combine(policies: Sequence[Entity[Policy]], catalog: Entities) -> Rules:
    """A policy can only add. Every name in one must resolve, so that a typing slip cannot switch a rule off."""
    places: dict[str, Place] = {}
    attestations: dict[str, Procedure] = {}
    limits: dict[str, float] = {}
    for policy in policies:
        limits |= {name: min(most, limits.get(name, 1)) for name, most in plain(policy.config.limits).items()}
        if policy.config.max_epochs == 0:
            raise policy.error("`max_epochs` must be above 0", "max_epochs", hint="Leave it out for no limit.")
        for key in ("forbid_sources", "benchmarks", "validators", "forms"):
            places |= {f"{key}:{name}": policy.at(key, index) for index, name in enumerate(getattr(policy.config, key))}
        for name, procedure in policy.config.attestations.items():
            if attestations.setdefault(name, procedure) != procedure:
                raise policy.error(f"another policy defines the attestation {name} differently", "attestations", name)
            places[f"attestations:{name}"] = policy.at("attestations", name)
    if policies:
        places["signatures"] = max(policies, key=lambda one: one.config.signatures).at("signatures")

    def named(key: str, kind: str) -> list[Ref]:
        return [
            refer(catalog, policy, name, (kind,), key, index)
            for policy in policies
            for index, name in enumerate(getattr(policy.config, key))
        ]

    return Rules(
        names=tuple(dict.fromkeys(policy.ref.name for policy in policies)),
        forbidden={ref.name: catalog.entity(ref).config for ref in named("forbid_sources", "source")},
        benchmarks={ref.name: catalog.entity(ref) for ref in named("benchmarks", "benchmark")},
        validators=tuple(dict.fromkeys(name for policy in policies for name in policy.config.validators)),
        attestations=attestations,
        forms=tuple(dict.fromkeys(name for policy in policies for name in policy.config.forms)),
        signatures=max((policy.config.signatures for policy in policies), default=0),
        places=places,
        limits=limits,
        max_epochs=min((one.config.max_epochs for one in policies if one.config.max_epochs), default=None),
    )


def loosened(
    release: Release, now: Rules, benchmarks: Mapping[str, Entity[Benchmark]], current: Sequence[Scan]
) -> Iterator[str]:
    """What a release had to meet, and one under these rules and the workspace's `benchmarks` need not.

    The subject's `current` scans show a benchmark that was renamed, or that has lost items.
    """
    scans = [events[0] for events in release.content.get("scans", {}).values()]
    scanned = {scan.basis.benchmark_sha256: scan.benchmark for scan in current}
    gone = (scan for scan in scans if scan["benchmark"] not in benchmarks)
    renamed = {scan["benchmark"]: scanned.get(scan["basis"]["benchmark_sha256"], scan["benchmark"]) for scan in gone}
    then = release.policy
    then["benchmarks"] = [renamed.get(name, name) for name in then.get("benchmarks", ())]
    for name, source in then.get("forbidden", {}).items():
        if name not in now.forbidden:
            yield f"{name} is no longer forbidden"
        elif not set(source.get("match", ())) <= set(now.forbidden[name].match):
            yield f"the forbidden source {name} matches fewer values"
    for key in ("benchmarks", "validators", "attestations", "forms"):
        # A bundled form that the subject named is among the policies' names, and no policy of the workspace.
        kept = {*getattr(now, key), *(then.get("names", ()) if key == "forms" else ())}
        yield from (f"`{key}` no longer names {name}" for name in then.get(key, ()) if name not in kept)
    if (signatures := then.get("signatures", 0)) > now.signatures:
        yield f"`signatures` went from {signatures} to {now.signatures}"
    ceilings = now.limits | {"max_epochs": now.max_epochs}
    for name, most in (then.get("limits", {}) | {"max_epochs": then.get("max_epochs")}).items():
        if most is not None and ((ceiling := ceilings.get(name)) is None or ceiling > most):
            yield f"the limit `{name}` went from {most:g} to {'none' if ceiling is None else format(ceiling, 'g')}"
    for former, settings in release.benchmarks.items():
        name = renamed.get(former, former)
        config = benchmarks[name].config if name in benchmarks else None
        if former in release.by_default and name not in now.benchmarks and not (config and config.default):
            yield f"the benchmark {name} no longer applies"
        elif config and not looks_as_hard(config, msgspec.convert(settings, Benchmark)):
            yield f"the benchmark {name} has fewer text fields or guards"
        else:
            yield from _shrunk(name, [scan for scan in scans if scan["benchmark"] == former], current)


def _shrunk(name: str, released: list[dict[str, Any]], current: Sequence[Scan]) -> Iterator[str]:
    """As after a download that was cut short. Other bytes with as many texts may have lost some too."""
    before = max((scan["counts"].get("texts", 0) for scan in released), default=0)
    if (now := min((scan.counts.texts for scan in current if scan.benchmark == name), default=before)) < before:
        yield f"the benchmark {name} went from {before:,} texts to {now:,}"
    hashes = {scan["basis"]["benchmark_sha256"] for scan in released}
    as_large = (scan for scan in current if scan.benchmark == name and scan.counts.texts == before)
    if other := next((scan for scan in as_large if scan.basis.benchmark_sha256 not in hashes), None):
        yield f"the benchmark {name} has other bytes, {short(other.basis.benchmark_sha256)}, and no more texts"
