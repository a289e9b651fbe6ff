"""A report as text for a CI system, which knows files by their path in the repository."""

from registry.model.errors import RegistryError
from registry.model.findings import Report
from registry.ops.context import Context
from registry.publish.reports.table import render


def formatted(context: Context, report: Report, format: str) -> str:
    try:
        prefix = context.git.prefix
    except RegistryError:
        prefix = ""  # With no repository, or no workspace, paths stay as they are.
    return render(report, format, prefix)
