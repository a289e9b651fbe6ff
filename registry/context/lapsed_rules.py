"""Rules that were written or once applied, and do not bind this release."""

import re
from collections.abc import Iterator
from contextlib import suppress

from attrs import fields_dict

from registry.context.command import RELEASABLE, Context
from registry.context.memory import memory_of
from registry.context.policies import known_benchmarks
from registry.context.recorded_scans import standings
from registry.context.tracked_benchmarks import listed_among
from registry.ledger.scans import acceptance_of
from registry.model.configs import Benchmark, Policy
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.lineage.descent import since_a_release, texts_behind
from registry.model.records.events import Attestation, Release
from registry.model.records.scans import Scan, answers
from registry.model.records.validations import Validation
from registry.model.release.policy import ITEMS, LapsedRules, Rules, combine, loosened
from registry.model.subject import Subject, bytes_id

_NEAR_MISS = re.compile(
    r"conf/(?:(?P<policy>polic(?:y|ies))|(?P<benchmark>benchmarks?|evals?))(?:(?:/.*)?\.(?:ya?ml.*|json)|/[^.]*)", re.I
)
_LEFT_OUT = "policies:left-out:"
_ROWS_FILE = re.compile(r".*\.(jsonl|[ct]sv|parquet|arrow)(\.\w+)?", re.I)
_DIRECTLY_IN_CONF = re.compile(r"conf/[^/]+\.ya?ml")
_KEYS = {"policy": set(fields_dict(Policy)), "benchmark": set(fields_dict(Benchmark))}
_TELLING_KEYS = {"policy": _KEYS["policy"] - _KEYS["benchmark"], "benchmark": {"files"}}


def lapsed_rules(context: Context, authority: Context, ref: Ref, rules: Rules) -> LapsedRules:
    releases = _latest_releases(context)
    unused = _unused_policies(context, authority, rules)
    subject, bare = context.resolver.bare(ref), context.resolver.bare
    failures = _failures(context, [*map(bare, subject.corpora), *since_a_release(subject, bare)])
    texts = [one for one in texts_behind(map(bare, subject.corpora), bare) if one.status != "released"]
    return LapsedRules(
        unused,
        {name: by for name, by in left_out_policies(context, authority, ref, rules).items() if name not in unused},
        _lost_rules(context, authority, ref, rules, releases),
        _abandoned_benchmarks(context, authority, ref, rules, releases),
        _misplaced(context),
        {rule: name for rule, name in failures.items() if rule not in {*rules.attestations, *rules.validators}},
        {rule: name for rule, name in _failures(context, texts).items() if rule in rules.validators},
    )


def _failures(context: Context, subjects: list[Subject]) -> dict[str, str]:
    """Each attestation or validator that last failed on their bytes, under any name, or on their twins, with where."""
    graph, found = memory_of(context).graph, dict[str, str]()
    for subject in {one.ref: one for one in subjects}.values():
        own = graph.of(subject.ref)
        same_rows = dict.fromkeys(own.names, subject) | {one.ref: one for twin in own.twins for one in twin.described}
        for name, same in same_rows.items():
            attested = [one for one in context.ledger.events(name, Attestation) if one.bytes == bytes_id(same)]
            runs = [(one.sequence, one.exit_code != 0, one.name) for one in attested]
            for one in context.ledger.events(name, Validation):
                runs.append((one.sequence, any(finding.status == "fail" for finding in one.findings), one.name))
            latest = {rule: failed for _, failed, rule in sorted(runs)}
            found |= {rule: name.name for rule, failed in latest.items() if failed}
    return found


def _misplaced(context: Context) -> dict[str, str]:
    """conf/ may also hold a trainer's configs, so a file counts only if it has a key of that kind.

    One directly in conf/, whose name tells nothing, may have no other keys.
    """
    read = {path for kind in _TELLING_KEYS for paths in context.catalog.names(kind).values() for path in paths}
    found: dict[str, str] = {}
    for path in (path for path in context.snapshot.under("conf") if path not in read):
        if (named := _NEAR_MISS.fullmatch(path)) and (kind := named.lastgroup):
            keys = re.findall(r"(?m)^\W*(\w+)['\"]?\s*:", _text(context, path))
            found |= {path: kind} if _TELLING_KEYS[kind].intersection(keys) else {}
        elif _DIRECTLY_IN_CONF.fullmatch(path):
            outer = set(re.findall(r"(?m)^\ufeff?(\w+)\s*:", _text(context, path)))
            for kind in (one for one, known in _KEYS.items() if outer <= known):
                if (outer - {"max_epochs"}) & _TELLING_KEYS[kind] and not _is_composed(context, path):
                    found[path] = kind
    items = {path for path in context.snapshot.under("conf/benchmark") if _ROWS_FILE.fullmatch(path)}
    for ref in context.catalog.refs("benchmark") if items else ():
        with suppress(RegistryError):
            items -= listed_among(context, context.catalog.entity(ref), items)
    return found | dict.fromkeys(sorted(items), ITEMS)


def _text(context: Context, path: str) -> str:
    return (context.snapshot.read(path) or b"").decode(errors="replace")


def _is_composed(context: Context, path: str) -> bool:
    """Into some config, by its `defaults`."""
    for ref in context.catalog.refs(*RELEASABLE, *_KEYS):
        with suppress(RegistryError):
            if path in context.catalog.entity(ref).inputs:
                return True
    return False


def _unused_policies(context: Context, authority: Context, rules: Rules) -> dict[str, str]:
    unused = {name: paths[0] for name, paths in authority.catalog.names("policy").items() if name not in rules.names}
    for ref in context.catalog.refs(*RELEASABLE):
        with suppress(RegistryError):
            for name in context.catalog.entity(ref).config.publish.policy if unused else ():
                unused.pop(name.removeprefix("policy="), None)
    return unused


def left_out_policies(context: Context, authority: Context, ref: Ref, rules: Rules) -> dict[str, str]:
    """Those that the subject's stamps or its ancestors named, unless a release on the way was signed off without them.

    Above a release only the configs count, which may have named a policy since.
    """
    found, queue = dict[str, str](), [(ref, frozenset[str](), False)]
    for one, waived, past_release in queue:
        subject, releases = context.resolver.bare(one), context.ledger.events(one, Release)
        named = dict.fromkeys((name.removeprefix("policy=") for name in subject.releasable.publish.policy), one.name)
        last = max(releases, key=lambda one: one.revision, default=None)
        if last:
            named |= dict.fromkeys(last.policy.get("names", ()) if one != ref and not past_release else (), one.name)
            waived |= {one.id.removeprefix(_LEFT_OUT) for one in last.findings if one.id.startswith(_LEFT_OUT)}
        elif not past_release:
            stamped = subject.manifest.provenance if subject.manifest else None
            named = _policies_of_other_names(context, one) | named
            named |= dict.fromkeys(stamped.policies if stamped else (), one.name)
        found = {name: version for name, version in named.items() if name not in waived} | found
        # A release from before this check existed does not show what was left out on purpose.
        if not last or any(finding.check == "policies" for finding in last.findings):
            above = [(link, waived, past_release or bool(last)) for link in subject.links if link.kind != "source"]
            queue += [step for step in above if step not in queue]
    policies = authority.catalog.names("policy")
    return {name: version for name, version in found.items() if name in policies and name not in rules.names}


def _policies_of_other_names(context: Context, ref: Ref) -> dict[str, str]:
    """Those that were named at a stamp of any bytes, or any texts, that the subject holds in full."""
    graph = memory_of(context).graph
    own = graph.of(ref)
    copied = [graph.at(Ref("corpus", one.corpus), one.whole_sha256) for one in own.copies if one.whole_sha256]
    stamps = (stamp for held in (*own.held, *own.twins, *copied) for stamp in held.stamps if stamp.ref != ref)
    return {
        name: one.ref.name for one in stamps if one.manifest.provenance for name in one.manifest.provenance.policies
    }


def _abandoned_benchmarks(
    context: Context, authority: Context, ref: Ref, rules: Rules, releases: list[Release]
) -> dict[str, list[str]]:
    """Rows that hit in other versions may be in the subject in any spelling, and nothing looks for them any more.

    Left out is what a release was signed off with, and what the subject was scanned against or is held to anyway.
    """
    memory, ledger = memory_of(context), context.ledger
    shorts = list(_short_hits(context, ref, rules))
    if not (memory.graph.index.with_hits or shorts):
        return {}
    settled = {*rules.benchmarks, *(hit.scan.benchmark for hit in memory.all_hits(ref))}
    for policy in authority.catalog.refs("policy"):
        with suppress(RegistryError):  # A broken policy stops every release that it binds.
            settled |= {name.removeprefix("benchmark=") for name in authority.catalog.entity(policy).config.benchmarks}
    corpora = [context.resolver.bare(one).sha256 for one in context.resolver.bare(ref).corpora]
    read = {
        (one.id.removeprefix("policies:abandoned:"), version)
        for release in releases
        for one in release.findings
        for version in one.details
        if one.id.startswith("policies:abandoned:")
    }
    found: dict[str, list[str]] = {}
    for version, hit in memory.standing_hits():
        if hit.benchmark in settled or acceptance_of(ledger, version, hit) or (hit.benchmark, version.name) in read:
            continue
        if not all(any(answers(scan, hit, False) for _, scan in memory.graph.index.scans_on(one)) for one in corpora):
            found[hit.benchmark] = sorted({*found.get(hit.benchmark, ()), version.name})
    return {name: [version] for name, version in shorts if name not in settled and (name, version) not in read} | found


def _short_hits(context: Context, ref: Ref, rules: Rules) -> Iterator[tuple[str, str]]:
    """The benchmarks that no longer apply under any name, and whose short texts the nearest scan found, with where."""
    graph = memory_of(context).graph
    for corpus in context.resolver.bare(ref).corpora:
        nearest: dict[str, tuple[Ref, Scan]] = {}
        for here in graph.of(corpus).upstream():
            scans = sorted(graph.index.scans_on(here.sha256), key=lambda one: (one[1].time, one[1].sequence))
            nearest = {scan.benchmark: (version, scan) for version, scan in scans} | nearest
        sought = {scan.basis.benchmark_sha256 for name, (_, scan) in nearest.items() if name in rules.benchmarks}
        for name, (version, scan) in nearest.items():
            if scan.counts.short_found and scan.basis.benchmark_sha256 not in sought:
                yield name, version.name


def _latest_releases(context: Context) -> list[Release]:
    """All the workspace's releases, the latest first."""
    releases: list[Release] = []
    for one in context.ledger.event_paths:
        with suppress(RegistryError):  # `verify` reports another subject's damaged record.
            releases += context.ledger.events(one, Release)
    return sorted(releases, key=lambda one: (one.time, one.sequence, one.revision), reverse=True)


def _lost_rules(
    context: Context, authority: Context, ref: Ref, rules: Rules, releases: list[Release]
) -> dict[str, str]:
    """The policies of the workspace's last release, and of the last one under each of the subject's policies, are
    compared with what those policies say now. The subject's own last release is compared with all that binds it.
    """
    under = (next((one for one in releases if name in one.policy.get("names", ())), None) for name in rules.names)
    benchmarks, lost = known_benchmarks(context, authority), dict[str, str]()
    scanned = [one.scan for one in standings(context, ref, rules) if one.scan]
    for release in {one.digest: one for one in filter(None, [*releases[:1], *under])}.values():
        names = [name for name in release.policy.get("names", ()) if name in authority.catalog.names("policy")]
        with suppress(RegistryError):  # A broken policy stops every release that it binds.
            now = combine([authority.catalog.entity(Ref("policy", name)) for name in names], authority.catalog)
            lost |= dict.fromkeys(loosened(release, now, benchmarks, scanned), release.subject)
    if own := next((one for one in releases if one.subject == str(ref)), None):
        lost |= dict.fromkeys(loosened(own, rules, benchmarks, scanned), own.subject)
    return lost
