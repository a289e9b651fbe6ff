"""Verifying a release record that was handed out, and the files that came with it."""

from pathlib import Path

from attrs import evolve

from registry.context.command import Context
from registry.ledger.record import Damaged, decode
from registry.model.errors import RegistryError
from registry.model.findings import Finding, Report
from registry.model.records.events import Release
from registry.model.release.gate import passes
from registry.ops.verify.downloads import compare_downloads
from registry.ops.verify.release import against_itself, signers_text
from registry.publish.bundle import Bundle
from registry.system.snapshot import work_tree


def verify_record(context: Context, record: Path, records_only: bool, signers: Path | None) -> Report:
    """Verifies a release record, and the files downloaded into the data root or the current folder."""
    subject = None
    if (content := work_tree(record.parent).read(record.name)) is None:
        raise RegistryError("there is no such file", str(record))
    try:
        release = decode(content, str(record), Release)
    except Damaged as error:
        findings = [Finding("fail", f"{record} {error.message}", check="release")]
    else:
        subject = release.subject
        findings = [evolve(one, check="release") for one in against_itself(release, signers_text(signers))]
        if not records_only:
            compared, unseen = compare_downloads(context, Bundle(release, content.decode(errors="replace")), record)
            findings += compared
            notes = [f"{path} is not here, so its text was not compared" for path in unseen]
            findings[0] = evolve(findings[0], details=(*findings[0].details, *notes))
    placed = [one if one.file else one.at((str(record), 1)) for one in findings]
    return Report(subject, passes(placed), tuple(placed), records_only)
