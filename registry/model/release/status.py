"""Status is derived from records. Nobody can type it."""

from collections.abc import Sequence

from registry.model.canonical import digest, plain
from registry.model.records.events import Release, Status, Withdrawal
from registry.model.records.manifest import Manifest


def withdrawal_ids(withdrawals: Sequence[Withdrawal]) -> list[str]:
    return sorted(digest(plain(withdrawal)) for withdrawal in withdrawals)


def standing(
    manifest: Manifest | None, releases: Sequence[Release], withdrawals: Sequence[Withdrawal]
) -> Release | None:
    """The newest release of this stamp that knew of every withdrawal, also one merged from another branch."""
    if manifest is None or not releases:
        return None
    from registry.model.records.stamp_conflicts import departures

    withdrawn = set(withdrawal_ids(withdrawals))
    valid = [
        release
        for release in releases
        if release.sha256 == manifest.sha256
        and release.digest == digest(release.content)
        and not any(departures(release, manifest))
        and withdrawn <= set(release.content.get("withdrawals", ()))
    ]
    return max(valid, key=lambda release: (release.revision, release.time, release.digest), default=None)


def status_of(manifest: Manifest | None, releases: Sequence[Release], withdrawals: Sequence[Withdrawal]) -> Status:
    if standing(manifest, releases, withdrawals):
        return "released"
    if withdrawals:
        return "withdrawn"
    return "stamped" if manifest else "declared"
