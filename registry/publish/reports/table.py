"""The table of report formats."""

from importlib import import_module

from attrs import evolve

from registry.model.errors import RegistryError
from registry.model.findings import Finding, Report
from registry.system.snapshot import MARKER

# Each is the `render` function of the module of that name in this package.
FORMATS = ("markdown", "github", "junit", "sarif")


def render(report: Report, format: str, prefix: str) -> str:
    """The report in one format. `prefix` leads from the repository's root to the workspace."""
    if format not in FORMATS:
        raise RegistryError(f"there is no report format {format}", hint=f"There are {', '.join(FORMATS)}.")
    placed = evolve(report, findings=tuple(_placed(finding, prefix) for finding in report.findings))
    text: str = import_module(f"registry.publish.reports.{format}").render(placed)
    return text


def _placed(finding: Finding, prefix: str) -> Finding:
    """The finding with a file and a line, since code scanning hides a result that has none."""
    file = finding.file or MARKER
    return finding.at((file if file.startswith("/") else prefix + file, finding.line or 1))
