"""What a release's digest covers. Status, sign-offs, descendants, HEAD, the clock and the data root stay out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attrs import evolve

from registry.model.canonical import digest, plain
from registry.model.configs import License, Releasable
from registry.model.entity import Ref
from registry.model.records.events import Release
from registry.model.records.manifest import Manifest
from registry.model.records.measures import FileMeasure
from registry.model.records.structs import amended
from registry.model.release.policy import Rules
from registry.model.subject import Subject

DIGEST_VERSION = 1
DERIVED_SECTIONS = ("credits", "contamination")
_CREDIT_KEYS = ("title", "creator", "url")


def content_of(
    subject: Subject,
    files: Sequence[FileMeasure],
    ancestors: Mapping[str, str | None],
    rules: Rules,
    licenses: Mapping[str, License],
    **recorded: Any,
) -> dict[str, Any]:
    """`recorded` holds the documents, the validators' code, and the events that the release rests on."""
    # A benchmark that no policy names enters through its scan.
    named = {name: one for name, one in rules.benchmarks.items() if name not in rules.unnamed}
    written = evolve(rules, scopes={}, unnamed=(), scanned=False, benchmarks={}, for_rows=())
    parts = {
        "version": DIGEST_VERSION,
        "subject": str(subject.ref),
        "manifest": amended(subject.manifest or Manifest(), files=tuple(files), file_list=None, provenance=None),
        "config": _placeless(subject.releasable),
        "lineage": ancestors,
        "sources": subject.sources,
        "bases": subject.bases,
        "generators": subject.generators,
        "disclosures": {id: _without(plain(one), "place") for id, one in subject.disclosures.items()},
        "dropped": subject.dropped,
        "licenses": licenses,
        "policy": _without(plain(written), "places")
        | {"benchmarks": {name: _without(plain(one.config), "files") for name, one in named.items()}},
        **recorded,
    }
    return {name: value for name, part in parts.items() if (value := plain(part))}


def same_inputs(now: Mapping[str, Any], released: Mapping[str, Any]) -> bool:
    """Whether two contents agree in all that users wrote and commands recorded.

    What the registry derives from these, an upgrade may derive otherwise: the wording of credits and of scans, which
    facets may be shown, and whether a source is shown to be gone. What happened to other subjects is no input either.
    """

    def inputs(content: Mapping[str, Any]) -> dict[str, Any]:
        disclosures = content.get("disclosures", {}).items()
        sources = content.get("sources", {}).items()
        manifest = content.get("manifest", {})
        return {
            **content,
            "manifest": manifest | {"census": _without(manifest.get("census", {}), "facets")},
            "withdrawn_elsewhere": None,
            "disclosures": {id: one for id, one in disclosures if one.get("section") not in DERIVED_SECTIONS},
            "sources": {name: one["source"] for name, one in sources if name in now.get("sources", ())},
        }

    return digest(inputs(now)) == digest(inputs(released))


def left_unsaid(release: Release, subject: Subject) -> Iterator[str]:
    """The disclosures that people wrote for a release and that the subject lacks, in words.

    A sentence may be reworded under its id, or `dropped`. A source's own go when its rows do. Its credit
    counts only where nothing of it is left, as when its config was used again for other data.
    """
    said = {one.state or one.never for one in subject.disclosures.values()}
    for id, one in release.content.get("disclosures", {}).items():
        origin, sentence = Ref.parse(one["origin"]), one.get("state") or one["never"]
        written = one.get("section") not in DERIVED_SECTIONS or id.startswith("notice")
        applies = origin.kind != "source" or origin.name in {*subject.sources, *subject.generators, *subject.bases}
        if written and applies and sentence not in said and id not in {*subject.disclosures, *subject.dropped}:
            yield f"{id} of {origin.name}: {'' if 'state' in one else 'never '}“{sentence}”"
        elif id.startswith("credit-") and applies and release.subject != str(subject.ref):
            was = release.content.get("sources", {}).get(origin.name, {}).get("source", {})
            now = plain(subject.sources[origin.name].source) if origin.name in subject.sources else was
            if was.get("creator") and all(now.get(key) != was[key] for key in _CREDIT_KEYS if key in was):
                yield f"{id} of {origin.name}: “{sentence}”"


def _placeless(config: Releasable) -> Releasable:
    """The manifest names the files. A config's spelling of them may hold a local path or a URL's credentials."""
    return evolve(config, files={})


def _without(values: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name != key and value}


def described_anew(release: Release, subject: Subject) -> Iterator[tuple[str, str]]:
    """Each source or model whose terms or credit are no longer the released ones, with the key that differs."""
    content = release.content
    then = {name: one["source"] for name, one in content.get("sources", {}).items()}
    then |= content.get("bases", {}) | content.get("generators", {})
    now = {name: one.source for name, one in subject.sources.items()} | subject.bases | subject.generators
    for name in sorted(then.keys() & now.keys()):
        for key in ("license", "terms", "notice", "permission", "creator"):
            if plain(now[name]).get(key) != then[name].get(key):
                yield name, key
