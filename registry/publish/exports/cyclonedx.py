"""A CycloneDX 1.6 bill of materials: the subject, and every corpus, run, source and model that it rests on."""

from typing import Any
from urllib.parse import quote

from registry.forms import names
from registry.model.entity import Ref
from registry.model.licenses.judge import canonical
from registry.model.licenses.table import LICENSES
from registry.model.lineage.composition import composition
from registry.model.lineage.graph import reachable
from registry.model.subject import Subject
from registry.publish.exports.dossier import Dossier, Unredacted, as_json

# The built-in ids that SPDX does not list are the Hub's, and are in lower case.
SPDX = {id for id in LICENSES if id != id.lower() or id == "etalab-2.0"}


def write(dossier: Dossier) -> str:
    subject, resolve = dossier.subject, dossier.data.resolve
    everything = [resolve(ref) for ref in reachable([subject.ref], lambda ref: _rests_on(resolve(ref)))]
    main = _component(subject, dossier) | {
        "version": dossier.stated("the version", "publish.version"),
        "components": Unredacted(
            {
                "type": "file",
                "name": file.path,
                "hashes": _hashes(file.sha256),
                "properties": _properties({"basis": subject.basis, "split": file.split, "bytes": file.bytes}),
            }
            for file in dossier.files(subject)
        ),
    }
    dossier.stated("the publisher", "publish.creator")
    return as_json(
        {
            "$schema": "http://cyclonedx.org/schema/bom-1.6.schema.json",
            "bomFormat": "CycloneDX",
            "specVersion": "1.6",
            "version": 1,
            "metadata": {"component": main},
            "components": [_component(one, dossier) for one in everything[1:]],
            "dependencies": [{"ref": str(one.ref), "dependsOn": list(map(str, _rests_on(one)))} for one in everything],
        }
    )


def _rests_on(one: Subject) -> list[Ref]:
    sources = [Ref("source", name) for name in one.sources] if one.kind == "corpus" else []
    return list(dict.fromkeys([*one.links, *sources, *one.writers]))


def _component(one: Subject, dossier: Dossier) -> dict[str, Any]:
    is_model = one.kind == "run" or (one.kind == "source" and one.source.type == "model")
    url, title = names.url(one), names.title(one)
    common = {
        "type": "machine-learning-model" if is_model else "data",
        "bom-ref": str(one.ref),
        "name": title,
        "version": names.version(one),
        "description": one.config.description,
        "supplier": {"name": names.creator(one)},
        "licenses": [_license(one, dossier)],
        "externalReferences": [url and {"type": "distribution", "url": quote(url, safe="%/:?#&=@+,;~!$'()*")}],
        "data": None if is_model else [{"type": "dataset", "name": title}],
    }
    if one.kind == "source":
        return common | {"copyright": one.source.notice}
    return common | _build_facts(one, dossier)


def _build_facts(one: Subject, dossier: Dossier) -> dict[str, Any]:
    """What a stamp or a declaration says of a corpus or a run."""
    if one.kind == "corpus":
        dossier.ask_for_hash(one)
    sizes = {unit: getattr(one.size, unit) for unit in ("files", "bytes", "rows", "tokens")}
    facts = {"identity": one.sha256, "basis": one.basis, **sizes}
    for part in composition(one) if one.kind == "corpus" else ():
        if part.state != "listed":
            facts[f"source:{part.name}:state"] = part.state
        elif part.rows is not None or part.tokens is not None:
            facts |= {f"source:{part.name}:{key}": getattr(part, key) for key in ("rows", "tokens", "basis")}
    card = {
        "modelParameters": {"datasets": [{"ref": str(ref)} for ref in one.corpora]},
        "considerations": {"technicalLimitations": names.stated(one, "limitations")},
    }
    git = one.manifest.git if one.manifest else None
    return {
        "hashes": _hashes(dossier.lone_sha256(one)),
        "modelCard": card if one.kind == "run" else None,
        "pedigree": {"notes": names.step(one) if one.links else None},
        "properties": _properties(facts | {"commit": git and git.commit, "uncommitted": git and git.dirty and "true"}),
    }


def _license(one: Subject, dossier: Dossier) -> dict[str, Any] | None:
    """A missing licence is reported, except for an ancestor, which may never have been published."""
    if one.kind == "source" and not one.source.own:
        text = dossier.stated(f"the licence of {one.name}", "license", one)
    elif one.ref == dossier.subject.ref:
        text = dossier.stated("the licence", "publish.license")
    else:
        text = names.license(one)
    if not text:
        return None
    spelt = canonical(text, dossier.licenses)
    if spelt in SPDX:
        return {"license": {"id": spelt}}
    words = set(spelt.replace("(", " ").replace(")", " ").split())
    return {"expression": spelt} if words <= SPDX | {"AND", "OR"} else {"license": {"name": spelt}}


def _hashes(sha256: str | None) -> list[dict[str, str]]:
    return [{"alg": "SHA-256", "content": sha256}] if sha256 else []


def _properties(facts: dict[str, Any]) -> list[dict[str, str]]:
    known = {name: value for name, value in facts.items() if value not in (None, "") and value is not False}
    return [{"name": f"corpus-registry:{name}", "value": str(value)} for name, value in known.items()]
