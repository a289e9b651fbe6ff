"""The part of the `figures` check that reads the licence in the files that are published beside the card."""

import re
from collections.abc import Iterator
from contextlib import suppress

from attrs import evolve

from registry.checks.evidence import Evidence
from registry.model.errors import RegistryError
from registry.model.findings import Finding
from registry.model.lineage.descent import since_a_release
from registry.model.subject import Subject
from registry.text.figures import licenses_claimed
from registry.text.front_matter import read_front_matter
from registry.text.license_claims import NamedLicense, licenses_named
from registry.text.sentences import parse

_LICENSE_FILE = re.compile(r"(.*/)?(licen[cs]e|copying)(\.(md|txt))?", re.IGNORECASE)
_LICENSE_IN_JSON = re.compile(r'"license"\s*:\s*"([^"]{1,200})"')
TITLE_WORDS = 20
_OF_THE_SOURCE = "If that is a source's licence, correct the source's config."


def in_document(subject: Subject, path: str, text: str) -> Iterator[Finding]:
    return _other_license(subject, path, _licenses_given_by(path, text), [])


def in_sidecars(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """Such a file often came with a source's data, and gives that source's licence."""
    for path, named in _in_sidecars_of(subject, evidence):
        for found in _other_license(subject, path, named, _upstream(subject)):
            yield evolve(found, mend=f"{_OF_THE_SOURCE} Otherwise correct the file, or leave it out of the release.")
    if subject.releasable.publish.license:
        yield from _in_sidecars_above(subject, evidence)


def _in_sidecars_above(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A build leaves the sidecars behind, and with them the one sign that a source's licence was mistyped."""
    own = {file.sha256 for file in evidence.files.stamped(subject)}
    for earlier in since_a_release(subject, evidence.subject)[1:]:
        if earlier.sources.keys().isdisjoint(subject.sources):
            continue
        kept = {file.path for file in evidence.files.stamped(earlier) if file.sha256 in own}
        # A later version's licence, or another parent's, does not show that this one's sources have theirs right.
        declared = [earlier.releasable.publish.license or "", *_upstream(earlier)]
        for path, named in _in_sidecars_of(earlier, evidence):
            if path not in kept and _is_none_of(named, declared):
                message = f"{path}, which came with {earlier.name}, gives a licence that none of its sources has"
                yield Finding("review", message, f"license:{path}", mend=_OF_THE_SOURCE).at((path, 1))


def _upstream(subject: Subject) -> list[str]:
    return [one.license or "" for one in (*(held.source for held in subject.sources.values()), *subject.bases.values())]


def _in_sidecars_of(subject: Subject, evidence: Evidence) -> Iterator[tuple[str, list[NamedLicense]]]:
    for path, text in evidence.files.texts_of_sidecars(subject).items():
        named = _licenses_given_by(path, text)
        if path.lower().endswith(".json"):
            named += [one for value in _LICENSE_IN_JSON.findall(text) for one in licenses_named(value)]
        elif not _LICENSE_FILE.fullmatch(path):
            named += licenses_claimed(parse(text, path), evidence.documents.figures()[str(subject.ref)])
        yield path, named


def _licenses_given_by(path: str, text: str) -> list[NamedLicense]:
    """In the title of a licence's own file, or in front matter."""
    stated = " ".join(text.split()[:TITLE_WORDS]) if _LICENSE_FILE.fullmatch(path) else ""
    # The legal code of a Creative Commons licence opens with its conditions alone.
    stated = re.sub(r"^\W*Attribution", "CC Attribution", stated)
    with suppress(RegistryError):  # Only the card's front matter must be YAML.
        front = read_front_matter(text, path)
        stated += f" {front.values.get('license', '')}" if front else ""
    return licenses_named(stated)


def _is_none_of(named: list[NamedLicense], licenses: list[str]) -> bool:
    offered = licenses_named(" ".join(licenses))
    return bool(named) and not any(one.may_be(other) for one in named for other in offered)


def _other_license(subject: Subject, path: str, named: list[NamedLicense], allowed: list[str]) -> Iterator[Finding]:
    """Beside the release's own licence, some may be `allowed`."""
    release = subject.releasable.publish.license
    if release and _is_none_of(named, [release, *allowed]):
        message = f"{path} gives another licence, and {subject.name} is under {release}"
        mend = "Correct it, or leave it out of the release."
        yield Finding("review", message, f"license:{path}", mend=mend).at((path, 1))
