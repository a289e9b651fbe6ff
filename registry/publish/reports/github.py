"""Workflow commands, which GitHub Actions shows as annotations."""

from registry.model.findings import Finding, Report
from registry.publish.reports.wording import in_full, outcome, verdict
from registry.text.escape import terminal

_MESSAGE = {"%": "%25", "\n": "%0A"}
_PROPERTY = _MESSAGE | {":": "%3A", ",": "%2C"}


def render(report: Report) -> str:
    return "\n".join([*(_command(one) for one in report.findings if one.status != "pass"), verdict(report)])


def _command(finding: Finding) -> str:
    properties = {"file": finding.file, "line": finding.line, "title": f"{finding.check} ({outcome(finding)})"}
    listed = ",".join(f"{name}={_escaped(str(value), _PROPERTY)}" for name, value in properties.items())
    return f"::{'error' if finding.blocks else 'notice'} {listed}::{_escaped(in_full(finding), _MESSAGE)}"


def _escaped(text: str, escapes: dict[str, str]) -> str:
    """`terminal` leaves no carriage return."""
    return terminal(text).translate(str.maketrans(escapes))
