"""Run the checks, put their findings through the gate, and word the report for a CI system."""

from collections.abc import Sequence

from registry.context.as_released import from_records
from registry.context.candidate import Candidate
from registry.context.command import Context
from registry.model.errors import RegistryError
from registry.model.findings import Report
from registry.model.release.gate import SIGNATURES
from registry.publish.reports.table import render


def check(
    context: Context, subject: str, only: Sequence[str], skip: Sequence[str], records_only: bool, trust: str | None
) -> Report:
    ref = context.find(subject)
    candidate = from_records(context, ref, trust) if records_only else Candidate(context, ref, trust=trust)
    report = candidate.report(
        candidate.findings(only, skip), (not only or SIGNATURES in only) and SIGNATURES not in skip
    )
    if not report.findings:
        raise RegistryError(f"none of the chosen checks applies to {candidate.ref}, so nothing was checked")
    return report


def formatted(context: Context, report: Report, format: str) -> str:
    """A CI system knows files by their path in the repository."""
    try:
        prefix = context.git.prefix
    except RegistryError:
        prefix = ""  # With no repository, or no workspace, paths stay as they are.
    return render(report, format, prefix)
