"""Workflow commands, which GitHub Actions shows as annotations."""

from registry.model.findings import Finding, Report
from registry.publish.reports.wording import in_full, outcome, verdict
from registry.text.escape import one_line

_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    return "\n".join([*(_command(one) for one in report.findings if one.status != "pass"), verdict(report)])


def _command(finding: Finding) -> str:
    properties = {"file": finding.file, "line": finding.line, "title": f"{finding.check} ({outcome(finding)})"}
    listed = ",".join(f"{name}={one_line(str(value)).translate(_PROPERTY)}" for name, value in properties.items())
    return f"::{'error' if finding.blocks else 'notice'} {listed}::{in_full(finding).translate(_MESSAGE)}"
