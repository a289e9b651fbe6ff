"""SARIF 2.1.0, with all that GitHub's code scanning asks for."""

import json
import re
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from registry.model.findings import Finding, Report
from registry.publish.reports.wording import in_full, outcome, verdict


def render(report: Report) -> str:
    rules = [_rule(check) for check in dict.fromkeys(finding.check for finding in report.findings)]
    run = {
        "tool": {"driver": {"name": "corpus-registry", "version": version("corpus-registry"), "rules": rules}},
        "results": [_result(finding) for finding in report.findings if finding.status != "pass"],
        "properties": {"subject": report.subject, "verdict": verdict(report)},
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2)


def _rule(check: str) -> dict[str, Any]:
    return {
        "id": check,
        "shortDescription": _text(f"The {check} check"),
        "fullDescription": _text(f"A release needs the {check} check to pass, or its doubts to be disclosed or read."),
        "help": _text("Each result says what was examined and, where it can, how to mend it."),
    }


def _result(finding: Finding) -> dict[str, Any]:
    region = {"startLine": finding.line, "startColumn": 1, "endLine": finding.line, "endColumn": 1}
    uri = quote(finding.file or "", errors="backslashreplace")
    return {
        "ruleId": finding.check,
        "kind": "fail" if finding.blocks else "informational",
        "level": "error" if finding.blocks else "none",
        "message": _text(in_full(finding)),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        "properties": {"id": finding.id, "outcome": outcome(finding)},
    }


def _text(text: str) -> dict[str, str]:
    """A SARIF message, escaped: in one, `{0}` would be a placeholder and `[words](target)` a link."""
    unlinked = re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text
    return {"text": unlinked.replace("{", "{{").replace("}", "}}")}
