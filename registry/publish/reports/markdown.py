"""For a pull request's comment or a job's summary: what blocks comes first."""

import re
from textwrap import indent

from registry.model.findings import Finding, Report
from registry.publish.reports.wording import headline, mend_lines, outcome, remarks, verdict
from registry.text.escape import markdown
from registry.text.tables import table


def render(report: Report) -> str:
    rest = [
        (outcome(one), one.check, "; ".join([headline(one), *remarks(one)]))
        for one in report.findings
        if not one.blocks
    ]
    parts = [f"### {markdown(report.subject or 'workspace')}", f"**{verdict(report)}**"]
    parts += [blocking_item(finding) for finding in report.findings if finding.blocks]
    return "\n\n".join(filter(None, [*parts, table(("result", "check", "finding"), rest)]))


def blocking_item(finding: Finding) -> str:
    title = markdown(f"{finding.check} at {finding.file}:{finding.line}: {headline(finding)}")
    lines = [f"- **{finding.status}** {title}", *(f"  - {markdown(remark)}" for remark in remarks(finding))]
    if mend := "\n".join(mend_lines(finding, label="")):
        fence = "```" + max(re.findall("`+", mend), key=len, default="")
        lines += ["", indent(f"{fence}\n{mend}\n{fence}", "  ")]
    return "\n".join(lines)
