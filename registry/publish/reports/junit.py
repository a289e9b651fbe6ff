"""JUnit XML: one test case a finding."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from registry.model.findings import Finding, Report
from registry.publish.reports.wording import in_full, outcome, verdict
from registry.text.escape import one_line

# With what `one_line` escapes, these are all the characters that XML forbids.
_NONCHARACTERS = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


def render(report: Report) -> str:
    root, subject = Element("testsuites"), _legal(report.subject or "workspace")
    suite = SubElement(root, "testsuite", name=subject, tests=str(len(report.findings)), errors="0", time="0")
    seen: Counter[str] = Counter()
    for finding in report.findings:
        name = _legal(finding.id or finding.check)
        seen[name] += 1  # GitLab drops a case whose name is repeated.
        if seen[name] > 1:
            name += f" ({seen[name]})"
        case = SubElement(suite, "testcase", classname=subject, name=name, file=_legal(finding.file or ""), time="0")
        _result(case, finding)
    suite.set("failures", str(len(suite.findall("*/failure"))))
    suite.set("skipped", str(len(suite.findall("*/skipped"))))
    SubElement(suite, "system-out").text = verdict(report)
    indent(root)
    return tostring(root, encoding="unicode").encode("ascii", "xmlcharrefreplace").decode()


def _result(case: Element, finding: Finding) -> None:
    if finding.blocks:
        child = SubElement(case, "failure", type=finding.status, message=_legal(finding.message))
    else:
        child = SubElement(case, "skipped" if outcome(finding) == "covered" else "system-out")
    child.text = f"{_legal(finding.file or '')}:{finding.line}: {in_full(finding).translate(_NONCHARACTERS)}"


def _legal(text: str) -> str:
    return one_line(text).translate(_NONCHARACTERS)
