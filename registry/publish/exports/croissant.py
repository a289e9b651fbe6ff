"""Croissant 1.1, with the responsible-AI and PROV keys."""

from typing import Any
from urllib.parse import quote

from registry.forms import names
from registry.forms.answers import UNKNOWN
from registry.model.licenses.judge import canonical, lookup
from registry.model.subject import Subject
from registry.publish.exports.croissant_rows import distribution_and_records
from registry.publish.exports.dossier import Dossier, as_json

_TERMS = (
    "arrayShape citeAs column containedIn equivalentProperty extract field fileObject fileProperty fileSet format "
    "includes isArray isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace "
    "samplingRate separator source subField transform"
)
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "prov": "http://www.w3.org/ns/prov#",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_ANSWERED = {
    "rai:dataBiases": "biases",
    "rai:personalSensitiveInformation": "sensitive_information",
    "rai:dataUseCases": "use_cases",
    "rai:dataSocialImpact": "social_impact",
}


def write(dossier: Dossier) -> str:
    subject, stated = dossier.subject, dossier.stated
    creator = stated("the creator", "publish.creator")
    return as_json(
        {
            "@context": CONTEXT,
            "@type": "sc:Dataset",
            "conformsTo": ["http://mlcommons.org/croissant/1.1", "http://mlcommons.org/croissant/RAI/1.0"],
            "name": names.title(subject),
            "description": stated("the description", "description"),
            "url": dossier.url(subject),
            "license": _license(stated("the licence", "publish.license"), dossier),
            "creator": creator and {"@type": "sc:Organization", "name": creator},
            "datePublished": stated("the date of publication", "publish.date"),
            "version": stated("the version", "publish.version"),
            "citeAs": stated("the citation", "publish.citation"),
            "inLanguage": subject.releasable.publish.language,
            "identifier": _identity(subject),
            **distribution_and_records(dossier),
            **_responsible_ai(dossier),
            **_provenance(dossier),
        }
    )


def _license(text: str | None, dossier: Dossier) -> str | None:
    known = lookup(text, dossier.licenses) if text else None
    return (known and known[1].url) or (text and canonical(text, dossier.licenses))


def _identity(subject: Subject) -> str | None:
    return subject.sha256 and f"corpus-registry identity {subject.sha256} ({subject.basis})"


def _responsible_ai(dossier: Dossier) -> dict[str, Any]:
    sheet = dossier.sheet

    def text(key: str) -> Any:
        return None if (answer := sheet.answer(key)) == UNKNOWN else answer

    limitations = [one.state for one in dossier.subject.disclosures.values() if one.section == "limitations"]
    if sheet.given("limitations") or not limitations:
        limitations.insert(0, text("limitations"))
    synthetic = sheet.answer("synthetic_data", shown_by=dossier.data.synthetic)
    return {
        "rai:dataLimitations": list(dict.fromkeys(limitations)),
        **{name: text(key) for name, key in _ANSWERED.items()},
        "rai:hasSyntheticData": {"yes": True, "no": False}.get(str(synthetic)),
    }


def _provenance(dossier: Dossier) -> dict[str, Any]:
    subject, data = dossier.subject, dossier.data
    origins = {one.ref: one for one in [*map(data.resolve, subject.links), *(one.source for one in data.datasets)]}
    if not origins:
        dossier.stated("what it was derived from", "sources" if subject.kind == "corpus" else "corpus")
    steps = [
        {"@type": "prov:Activity", "name": f"Making {one.name}", "description": names.step(one)}
        for one in reversed(data.lineage)
        if one.kind != "source" and (one.links or one.sources)
    ]
    changes = [
        {"@type": "prov:Activity", "name": f"Changing {names.title(one.source)}", "description": notice}
        for one in data.datasets
        for notice in one.changes
    ]
    generating = [
        {"@type": "prov:Activity", "name": "Generating data", "prov:used": _entity(one, dossier)}
        for one in data.generators
    ]
    return {
        "prov:wasDerivedFrom": [_entity(one, dossier) for one in origins.values()],
        "prov:wasGeneratedBy": [*generating, *changes, *steps],
    }


def _entity(one: Subject, dossier: Dossier) -> dict[str, Any]:
    """A source or ancestor. It is never an `sc:Dataset`, since a reader may take that for the document's own."""
    return {
        "@type": "prov:Entity",
        "@id": f"urn:corpus-registry:{one.kind}:{quote(one.name)}",
        "name": names.title(one),
        "url": dossier.url(one) if one.kind == "source" and not one.source.own else names.url(one),
        "license": _license(names.license(one), dossier),
        "version": names.version(one),
        "identifier": _identity(one),
    }
