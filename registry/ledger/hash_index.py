"""The records of some bytes, found by sha256 under whatever name they lie."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

import msgspec

from registry.ledger.store import Ledger, apart_path, manifest_path
from registry.model.entity import Ref
from registry.model.records.events import Release
from registry.model.records.manifest import Manifest
from registry.model.records.scans import Scan

_HASH = re.compile(rb'sha256":\s*"([0-9a-f]{64})"')
_FILE_LIST = re.compile(rb'"file_list":\s*"([0-9a-f]{64})"')
_SCANNED = re.compile(rb'"corpus_sha256":\s*"([0-9a-f]{64})"')
_NO_HIT = re.compile(rb'"hit_rows":\s*0\b')


class StoredStamp(NamedTuple):
    """A stamp as it stands, as it was before it was replaced, or as `release` holds it."""

    ref: Ref
    manifest: Manifest
    release: Release | None = None


class HashIndex:
    """Records are searched as text, so that only those which mention a hash are decoded."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.stamps_of = cache(self._stamps_of)

    def _stamps_of(self, ref: Ref) -> list[StoredStamp]:
        manifests = filter(None, [self.ledger.manifest(ref), *self.ledger.events(ref, Manifest)])
        return [
            *(StoredStamp(ref, manifest) for manifest in manifests),
            *(
                StoredStamp(ref, msgspec.convert(release.content.get("manifest", {}), Manifest), release)
                for release in self.ledger.events(ref, Release)
            ),
        ]

    def replaced_under(self, ref: Ref) -> list[str]:
        """The identities that a name had before its present one. Version 0.1.0 kept only their scans."""
        stamped = [one.sha256 for one in self.ledger.events(ref, Manifest)]
        scanned = [one.basis.corpus_sha256 for one in self.ledger.events(ref, Scan)] if self.with_hits else []
        present = (self.ledger.manifest(ref) or Manifest()).sha256
        return [one for one in dict.fromkeys([*stamped, *scanned]) if one and one != present]

    def mentioning(self, sha256: str) -> list[Ref]:
        """The subjects with a stamp that may have this identity, or a file with this hash."""
        return self._mentions.get(sha256, [])

    @cached_property
    def _mentions(self) -> dict[str, list[Ref]]:
        ledger, found = self.ledger, defaultdict(list)
        stamped = {*ledger.stamped("corpus"), *ledger.stamped("run")}
        for ref in sorted(stamped | ledger.event_paths.keys()):
            # A released stamp is final, so a release has other files only where its manifest is gone.
            paths = [manifest_path(ref)] if ref in stamped else ledger.paths(ref, Release)
            for sha256 in {one for path in (*paths, *ledger.paths(ref, Manifest)) for one in self._hashes(path)}:
                found[sha256].append(ref)
        return found

    def _hashes(self, path: str) -> Iterator[str]:
        content = self.ledger.snapshot.read(path) or b""
        yield from map(bytes.decode, _HASH.findall(content))
        for seal in _FILE_LIST.findall(content):
            yield from self._hashes(apart_path(seal.decode()))

    def scans_on(self, sha256: str | None) -> list[tuple[Ref, Scan]]:
        found = ((ref, self.ledger.record(path, Scan, ref)) for ref, path in self._scans[0].get(sha256 or "", ()))
        return [(ref, scan) for ref, scan in found if scan]

    @property
    def with_hits(self) -> set[str]:
        """The identities on which a scan found a hit, or a benchmark's own file."""
        return self._scans[1]

    @cached_property
    def _scans(self) -> tuple[dict[str, list[tuple[Ref, str]]], set[str]]:
        paths, hit = defaultdict(list), set()
        for ref in self.ledger.event_paths:
            for path in self.ledger.paths(ref, Scan):
                content = self.ledger.snapshot.read(path) or b""
                for sha256 in map(bytes.decode, _SCANNED.findall(content)):
                    paths[sha256].append((ref, path))
                    if b'"own_files"' in content or not _NO_HIT.search(content):
                        hit.add(sha256)
        return paths, hit
