"""An in-toto Statement, version 1, with SLSA provenance. It is unsigned, and claims no SLSA level."""

import re
from typing import Any
from urllib.parse import quote

from registry.forms import names
from registry.forms.answers import UNKNOWN
from registry.model.records.manifest import Pinned
from registry.model.subject import Subject
from registry.publish.exports.dossier import Dossier, KeptWhole, Unredacted, as_json
from registry.text.secrets import published

# Not the sha256 of any file, so it does not go by that name.
IDENTITY = "corpusRegistryIdentity"
GIT_ID_DIGITS = (40, 64)


def write(dossier: Dossier) -> str:
    subject, data = dossier.subject, dossier.data
    builder = dossier.sheet.answer("builder")
    sources = [one.source for one in data.datasets]
    inputs = {one.ref: one for one in [*map(data.resolve, subject.links), *sources, *data.bases, *data.generators]}
    provenance = {
        "buildDefinition": {
            "buildType": f"urn:corpus-registry:{subject.kind}:v1",
            "externalParameters": KeptWhole({"subject": str(subject.ref), **dossier.settings}),
            "resolvedDependencies": [
                *(_identified(_input(one, dossier), one.kind, one.name) for one in inputs.values()),
                *(_identified(_pinned(pin), "file", published(pin.path)) for pin in dossier.code),
                _workspace(subject),
            ],
        },
        "runDetails": {"builder": KeptWhole({"id": builder} if builder not in (None, UNKNOWN) else {})},
    }
    return as_json(
        {
            "_type": "https://in-toto.io/Statement/v1",
            "subject": Unredacted(_products(dossier)),
            "predicateType": "https://slsa.dev/provenance/v1",
            "predicate": provenance,
        }
    )


def _products(dossier: Dossier) -> list[dict[str, Any]]:
    subject = dossier.subject
    found = [
        {
            "name": file.path,
            "digest": {"sha256": file.sha256},
            "annotations": {"basis": subject.basis, "split": file.split},
        }
        for file in dossier.files(subject)
    ]
    if subject.sha256 and not dossier.lone_sha256(subject):
        found.append(_input(subject, dossier))
    if not found:
        hint = f"Run `registry stamp {subject.ref}` with its `files` listed, or declare `expect.sha256`."
        raise subject.entity.error(f"a statement is about a hash, and {subject.name} has none", "files", hint=hint)
    return found


def _identified(dependency: dict[str, Any], kind: str, name: str) -> dict[str, Any]:
    """SLSA asks each dependency for a `uri` or a digest. One with neither goes by its name in the workspace."""
    if uri := dependency.get("uri"):
        return dependency | {"uri": quote(published(uri), safe="%/:?#[]@!$&'()*+,;=")}
    has_digest = any(dependency["digest"].values())
    return dependency if has_digest else dependency | {"uri": f"urn:corpus-registry:{kind}:{quote(name)}"}


def _input(one: Subject, dossier: Dossier) -> dict[str, Any]:
    if one.kind == "source":
        return _source(one, dossier)
    dossier.ask_for_hash(one)
    return {
        "name": str(one.ref),
        "uri": names.url(one),
        "digest": {"sha256" if dossier.lone_sha256(one) else IDENTITY: one.sha256},
        "annotations": {"basis": one.basis},
    }


def _source(one: Subject, dossier: Dossier) -> dict[str, Any]:
    """A stamp made afterwards shows what the Hub held then, which need not be what was used."""
    stamp = dossier.data.stamp(one.name)
    if not one.source.own:
        dossier.url(one)
        dossier.stated(f"the revision of {one.name} that was used", "revision", one)
    stamped = stamp and {"revision": stamp.revision, "captured": stamp.captured}
    notes = {"revision": one.source.revision, "basis": "declared", "stamp": stamped}
    revision = one.source.revision or ""
    # Off the Hub, so many hexadecimal digits may be a checksum of any kind.
    digest = {"gitCommit": revision} if one.source.hub_id and re.fullmatch("[0-9a-f]{40}", revision) else {}
    return {"name": str(one.ref), "uri": names.url(one), "digest": digest, "annotations": notes}


def _pinned(pin: Pinned) -> dict[str, Any]:
    """A script as a dependency. A shortened git id is no digest, so it goes among the annotations."""
    ids = {"gitCommit": pin.commit or "", "gitBlob": pin.blob or ""}
    whole = {name: id for name, id in ids.items() if len(id) in GIT_ID_DIGITS}
    short = {name: id for name, id in ids.items() if name not in whole}
    notes = {"basis": pin.basis, "repository": pin.repo, "uncommitted": pin.dirty or None, **short}
    return {"name": pin.path, "digest": {"sha256": pin.sha256, **whole}, "annotations": notes}


def _workspace(subject: Subject) -> dict[str, Any] | None:
    git = subject.manifest.git if subject.manifest else None
    if git is None or git.commit is None:
        return None
    return {"name": "workspace", "digest": {"gitCommit": git.commit}, "annotations": {"uncommitted": git.dirty or None}}
