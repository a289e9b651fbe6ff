"""The table of checks, and how one is run."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from importlib import import_module
from typing import NamedTuple

from attrs import evolve

from registry.checks.evidence import SILENT, Evidence, attempt
from registry.model.errors import RegistryError, did_you_mean
from registry.model.findings import Finding, RowsUnread
from registry.model.release.policy import Rules
from registry.model.sensitive.detector import WITHHELD, without_credentials
from registry.model.subject import Subject

Check = Callable[[Subject, Evidence], Iterable[Finding]]


class BuiltIn(NamedTuple):
    """`asked_by` is the field of `Rules` without which the check is left out.

    `watches` are the starts of the ids whose findings can change while the release's digest stays the same. For a
    version that is as it was released, `check --records-only` looks at only these again. "" stands for all.
    """

    kinds: tuple[str, ...] = ("corpus", "run")
    asked_by: str | None = None
    watches: tuple[str, ...] = ()


# Each is the `check` function of the module of that name in this package.
CHECKS = {
    "bytes": BuiltIn(),
    "git": BuiltIn(watches=("",)),
    "lineage": BuiltIn(watches=("ancestor:", "withdrawn:")),
    "tallies": BuiltIn(),
    "rows": BuiltIn(kinds=("corpus",)),
    "secrets": BuiltIn(),
    "splits": BuiltIn(kinds=("corpus",)),
    "content": BuiltIn(kinds=("corpus",)),
    "corpora": BuiltIn(kinds=("run",)),
    "sources": BuiltIn(),
    "provenance": BuiltIn(watches=("",)),
    "licenses": BuiltIn(),
    "disclosures": BuiltIn(),
    "figures": BuiltIn(),
    "contamination": BuiltIn(asked_by="scanned", watches=("",)),
    "takedowns": BuiltIn(watches=("",)),
    "policies": BuiltIn(),
    "attestations": BuiltIn(asked_by="attestations", watches=("",)),
    "forms": BuiltIn(asked_by="forms"),
    "epochs": BuiltIn(kinds=("run",), asked_by="max_epochs"),
}
# These judge the work tree, from which nothing but the verified files is published or loaded.
OF_THE_WORK_TREE = ("bytes", "git", "disclosures", "figures", "forms")


def built_in(name: str) -> Check:
    def check(subject: Subject, evidence: Evidence) -> Iterable[Finding]:
        found: Iterable[Finding] = import_module(f"registry.checks.{name}").check(subject, evidence)
        return found

    return check


def watched(name: str) -> tuple[str, ...]:
    """The check's `watches`, as the starts of whole ids."""
    return tuple(f"{name}:{start}" if start else name for start in CHECKS.get(name, BuiltIn()).watches)


def required(kind: str, rules: Rules) -> list[str]:
    return [
        name for name, one in CHECKS.items() if kind in one.kinds and (not one.asked_by or getattr(rules, one.asked_by))
    ]


def select(names: Collection[str], known: Collection[str], only: Collection[str], skip: Collection[str]) -> list[str]:
    for name in (*only, *skip):
        if name not in known:
            raise RegistryError(
                f"there is no check {name}", hint=did_you_mean(name, known) or f"There are {', '.join(known)}."
            )
    return [name for name in names if (not only or name in only) and name not in skip]


def unread_once(findings: Iterable[Finding]) -> list[Finding]:
    listed = list(findings)
    return [one for at, one in enumerate(listed) if not (isinstance(one, RowsUnread) and one in listed[:at])]


def run(checks: Mapping[str, Check], subject: Subject, evidence: Evidence) -> list[Finding]:
    """Every finding gets its check's name and a place. A check that says nothing has not looked."""
    findings = []
    for name, check in checks.items():
        for finding in list(attempt(partial(check, subject, evidence))) or [SILENT]:
            owner = finding.check if isinstance(finding, RowsUnread) else name
            finding = evolve(finding, check=owner, id=f"{owner}:{finding.id}" if finding.id else owner)
            finding = _with_possible_mend(_without_credentials(finding), subject, evidence)
            findings.append(finding if finding.file else finding.at(subject.entity.at()))
    return findings


def _with_possible_mend(finding: Finding, subject: Subject, evidence: Evidence) -> Finding:
    if not (mend := finding.mend) or "--replace" not in mend:
        return finding
    for ref in (ref for ref in (subject.ref, *subject.corpora) if evidence.subject(ref).status == "released"):
        final = f"make that change in a new version of {ref.name}, since a released stamp is final"
        mend = mend.replace(f"registry stamp {ref} --replace", final)
    return evolve(finding, mend=mend)


def _without_credentials(finding: Finding) -> Finding:
    """A finding may quote a document, and a validator's may quote a row."""
    hidden = partial(without_credentials, mark=WITHHELD)
    return evolve(finding, message=hidden(finding.message), details=tuple(map(hidden, finding.details)))
