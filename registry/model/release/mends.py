"""The ways past a blocking finding that the gate itself offers, beside those that its check names."""

import json

from attrs import evolve

from registry.model.findings import Finding
from registry.model.release.gate import SIGNATURES, excuse_naming, signoff_command
from registry.model.subject import Subject


def with_gate_mends(finding: Finding, subject: Subject, needs_keys: bool, records_only: bool) -> Finding:
    """A finding that no longer blocks has no mend."""
    if not finding.blocks:
        return evolve(finding, mend=None)
    ways = [None if finding.excused_by else finding.mend]
    # What is unknown only because no data was read is not something to admit in a card.
    if finding.status == "unknown" and finding.coverable and not records_only:
        ways.append(f"admit it {_limitation(subject, 'covers', finding)}")
    elif finding.status == "fail" and finding.excusable:
        ways.append(f"disclose it for a person to sign off, {_limitation(subject, 'excuses', finding)}")
    elif finding.status == "review" and finding.check != SIGNATURES:
        ways.append(("sign it off: " if ways[0] else "") + signoff_command(str(subject.ref), needs_keys))
    lines = ["\nor ".join(filter(None, ways)), _why_not_excused(finding, subject)]
    return evolve(finding, mend="\n".join(filter(None, lines)) or None)


def _limitation(subject: Subject, key: str, finding: Finding) -> str:
    id = json.dumps(finding.id, ensure_ascii=False)
    return f"in {subject.entity.at()[0]}: `limitations: {{ID: {{statement: SENTENCE, {key}: [{id}]}}}}`"


def _why_not_excused(finding: Finding, subject: Subject) -> str | None:
    if finding.status == "review" or (id := excuse_naming(finding, subject.config.limitations)) is None:
        return None
    why = "only a failure can be excused" if finding.status == "unknown" else "a failure of this kind cannot be excused"
    return f"The limitation {id} names this finding under `excuses`, but {why}."
