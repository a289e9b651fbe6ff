"""A review as one Markdown comment."""

import re

from registry.model.review import Review, ReviewedSubject
from registry.model.words import count, some
from registry.publish import diff_report
from registry.publish.reports.markdown import blocking_item
from registry.publish.reports.wording import RECORDS_ONLY
from registry.text.escape import markdown
from registry.text.tables import table

# GitHub refuses a comment of more than 65,536 characters.
MOST_CHARACTERS = 60_000
MOST_SUBJECTS, MOST_FINDINGS = 100, 20
_FENCED = re.compile(r"(?ms)(^ *(`{3,})$.*?^ *\2$)|(?<![\w/])@(?=\w)")


def as_markdown(review: Review) -> str:
    needed = sum(len(one.findings) for one in review.subjects)
    verdict = f"{count(needed, 'finding needs', 'findings need')} a person" if needed else "No finding needs a person"
    changed = f"{count(len(review.subjects), 'version')} changed" if review.subjects else "No version changed"
    basis = f" ({RECORDS_ONLY})" if review.records_only else ""
    parts = ["## Corpus review", f"{changed} since {markdown(review.base)}. **{verdict}**{basis}."]
    if review.gate:
        parts.append(
            markdown(f"The gate itself changes, and applies only once this is merged: {some(review.gate, 20)}.")
        )
    if review.lost:
        parts.append(f"**Records were removed:** {markdown(some(review.lost, 20))}.")
    parts += map(markdown, review.notes)
    subjects = sorted(review.subjects, key=lambda one: not one.findings)
    overview = [(one.subject, one.state, _status(one), one.summary, _needs(one)) for one in subjects[:MOST_SUBJECTS]]
    parts.append(table(("version", "change", "status", "holds", "needs a person"), overview))
    parts = [_without_mentions(part) for part in parts if part]
    room, cut = MOST_CHARACTERS - sum(map(len, parts)), set(range(MOST_SUBJECTS, len(subjects)))
    for index, section in enumerate(map(_section, subjects)):
        if len(section) > room:
            cut.add(index)
        elif section:
            parts.append(section)
            room -= len(section) + 2
    if cut:
        parts.append(
            f"For want of room, {count(len(cut), 'version is', 'versions are')} not shown in full: `--json` has all."
        )
    return "\n\n".join(parts)


def _status(one: ReviewedSubject) -> str:
    return " → ".join(dict.fromkeys(filter(None, [one.former_status, one.status])))


def _needs(one: ReviewedSubject) -> str:
    later = f"; {one.for_release:,} more before a release" if one.for_release else ""
    return f"{len(one.findings):,} of {count(one.checked, 'finding')}{later}" if one.checked else ""


def _section(one: ReviewedSubject) -> str:
    parts = [diff_report.as_markdown(one.diff)] if one.diff else []
    if one.findings:
        parts += [f"#### Findings on {markdown(one.subject)}", *map(blocking_item, one.findings[:MOST_FINDINGS])]
    if more := len(one.findings[MOST_FINDINGS:]):
        parts.append(f"`registry check` shows {more:,} more.")
    return _without_mentions("\n\n".join(parts))


def _without_mentions(text: str) -> str:
    """A row's `@name` would notify that account. In a code block it does not, and a mend must stay as it is."""
    return _FENCED.sub(lambda found: found[1] or "@<!-- -->", text)
