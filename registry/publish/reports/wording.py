"""What every format says of a finding and of a report."""

from collections import Counter
from collections.abc import Iterable

from registry.model.findings import Finding, Report
from registry.model.words import count
from registry.text.escape import one_line

RECORDS_ONLY = "records only: no data was read"


def outcome(finding: Finding) -> str:
    return finding.status if finding.blocks else {"unknown": "covered", "review": "read"}.get(finding.status, "pass")


def remarks(finding: Finding) -> list[str]:
    if outcome(finding) == "covered":
        return [f"unknown, and disclosed by the limitation {finding.covered_by}"]
    excused = [f"a failure, excused by the limitation {finding.excused_by}"] if finding.excused_by else []
    return excused + ([f"read by {', '.join(finding.read_by)}"] if outcome(finding) == "read" else [*finding.details])


def headline(finding: Finding) -> str:
    return finding.message + (f" [{finding.examined}]" if finding.examined else "")


def mend_lines(finding: Finding, label: str = "mend: ") -> list[str]:
    """A mend may run over several lines, as YAML does. If the finding names something that holds a line break, the
    mend may name it too, and so stays on one line.
    """
    if not (finding.blocks and finding.mend):
        return []
    named = f"{finding.id} {finding.file} {finding.message}"
    return [one_line(line) for line in (label + finding.mend).split("\n", 0 if "\n" in named else -1)]


def in_full(finding: Finding) -> str:
    return "\n".join([*map(one_line, [headline(finding), *remarks(finding)]), *mend_lines(finding)])


def blocking(findings: Iterable[Finding]) -> Counter[str]:
    """How many findings block, by status."""
    return Counter(finding.status for finding in findings if finding.blocks)


def tally(report: Report) -> tuple[str, str]:
    """The verdict's word, and the counts behind it."""
    if report.ok:
        return "ok", f"{count(len(report.findings), 'finding')}, and none blocks"
    return "not ok", ", ".join(f"{number} {status}" for status, number in blocking(report.findings).items())


def verdict(report: Report) -> str:
    """The report's last line. It holds no user's text, so it needs no escaping."""
    said = ": ".join(tally(report))
    return f"{said} ({RECORDS_ONLY})" if report.records_only else said
