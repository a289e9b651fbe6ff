"""The built-in licences and model terms, as duties. An id is SPDX's where there is one, else the Hub's."""

from itertools import product
from typing import Any

from attrs import evolve

from registry.model.configs import License

_NO_DUTIES = License()
_CREDITED = License(credit=True, link=True)
_CHANGES_NOTED = evolve(_CREDITED, changes=True)
_COPYLEFT = evolve(_CHANGES_NOTED, share_alike=True)

_CC_VERSIONS = ("2.0", "2.5", "3.0", "4.0")
# A bare `GPL-3.0` does not say "only" or "or later". It grants no more than "only" does.
_GPL2, _GPL3 = ("GPL-2.0", "GPL-2.0-only"), ("GPL-3.0", "GPL-3.0-only")
_LGPL2, _LGPL3 = ("LGPL-2.1", "LGPL-2.1-only"), ("LGPL-3.0", "LGPL-3.0-only")
_AGPL3 = ("AGPL-3.0", "AGPL-3.0-only")
_GPL3_UP = (*_GPL3, "GPL-3.0-or-later")
_GPL2_UP = (*_GPL2, "GPL-2.0-or-later", *_GPL3_UP)
_AGPL3_UP = (*_AGPL3, "AGPL-3.0-or-later")
_LGPL2_UP = (*_LGPL2, "LGPL-2.1-or-later", *_LGPL3, "LGPL-3.0-or-later")
# The appendix of each EUPL, as far as this table has its licences.
_EUPL1_1_APPENDIX = (*_GPL2, "OSL-3.0", "EPL-1.0")
_EUPL1_2_APPENDIX = (*_EUPL1_1_APPENDIX, *_GPL3, *_AGPL3, *_LGPL2, *_LGPL3, "MPL-2.0", "CC-BY-SA-3.0", "EUPL-1.1")

# Licences that waive every condition, and so cannot pass a source's conditions on.
DEDICATIONS = ("CC0-1.0", "PDDL-1.0", "Unlicense", "WTFPL", "0BSD", "MIT-0")


def _spdx(duties: License, *ids: str, **more: Any) -> dict[str, License]:
    return {id: evolve(duties, **{"url": f"https://spdx.org/licenses/{id}.html", **more}) for id in ids}


def _creative_commons(elements: str, version: str) -> License:
    later = tuple(f"CC-{elements}-{other}" for other in _CC_VERSIONS if other > version and "SA" in elements)
    return evolve(
        _CHANGES_NOTED,
        url=f"https://creativecommons.org/licenses/{elements.lower()}/{version}/",
        share_alike="SA" in elements,
        compatible=_GPL3 if (elements, version) == ("BY-SA", "4.0") else later,
        non_commercial="NC" in elements,
        no_derivatives="ND" in elements,
    )


def _model(name: str, url: str, outputs: str, *statements: str) -> License:
    """Terms whose restrictions on use must be passed on with the model and its derivatives."""
    passed_on = f"The restrictions on use in the {name} still apply."
    caveat = "it allows other terms only if they make its restrictions on use enforceable"
    named = evolve(_CHANGES_NOTED, name=f"the {name}", url=url, caveat=caveat)
    return evolve(named, statements=(*statements, passed_on), outputs=outputs)


def _llama(version: str, outputs: str, *statements: str, no_training: bool = False) -> License:
    """Unlike Gemma's terms and the RAIL licences, these grant no right to offer a derivative under other terms."""
    url = f"https://github.com/meta-llama/llama-models/blob/main/models/llama{version.replace('.', '_')}/LICENSE"
    terms = _model(f"Llama {version} Community License", url, outputs, *statements)
    return evolve(terms, share_alike=True, caveat=None, no_training=no_training)


_COMPUTATIONAL_USE = "Data under the C-UDA may be used only for computational use."
_ONLY_FOR_LLAMA = "its outputs may not be used to improve any other large language model"
_NAMED_LLAMA = "a distributed model that is trained on its outputs must have a name that starts with Llama"
_RAIL = {
    "bigscience-bloom-rail-1.0": ("BigScience BLOOM RAIL 1.0", "https://huggingface.co/spaces/bigscience/license"),
    "bigscience-openrail-m": ("BigScience OpenRAIL-M", "https://www.licenses.ai/ai-licenses"),
    "bigcode-openrail-m": (
        "BigCode OpenRAIL-M",
        "https://huggingface.co/spaces/bigcode/bigcode-model-license-agreement",
    ),
    "creativeml-openrail-m": (
        "CreativeML OpenRAIL-M",
        "https://huggingface.co/spaces/CompVis/stable-diffusion-license",
    ),
    "openrail++": ("CreativeML OpenRAIL++-M", "https://www.licenses.ai/ai-licenses"),
}

LICENSES: dict[str, License] = {
    **_spdx(_NO_DUTIES, *DEDICATIONS),
    **_spdx(_CREDITED, "MIT", "ISC", "BSD-2-Clause", "BSD-3-Clause", "BSD-3-Clause-Clear", "BSL-1.0"),
    **_spdx(_CREDITED, "NCSA", "PostgreSQL", "etalab-2.0", "OpenMDW-1.0"),
    **_spdx(_CHANGES_NOTED, "Apache-2.0", url="https://www.apache.org/licenses/LICENSE-2.0"),
    **_spdx(_CHANGES_NOTED, "AFL-3.0", "ECL-2.0", "Zlib", "CDLA-Permissive-1.0"),
    **_spdx(_CHANGES_NOTED, "Artistic-2.0", "LPPL-1.3c", caveat="it sets its own conditions for modified versions"),
    **{
        f"CC-{elements}-{version}": _creative_commons(elements, version)
        for elements in ("BY", "BY-SA", "BY-NC", "BY-NC-SA", "BY-ND", "BY-NC-ND")
        for version in _CC_VERSIONS
    },
    "CDLA-Permissive-2.0": License(url="https://cdla.dev/permissive-2-0", link=True),
    "CDLA-Sharing-1.0": evolve(_COPYLEFT, url="https://cdla.io/sharing-1-0"),
    "ODbL-1.0": evolve(_COPYLEFT, url="https://opendatacommons.org/licenses/odbl/1-0/"),
    "ODC-By-1.0": evolve(
        _CREDITED,
        url="https://opendatacommons.org/licenses/by/1.0/",
        caveat="its section 4.2(a) asks that a derivative database go out under ODC-By",
    ),
    **_spdx(_CREDITED, "C-UDA-1.0", share_alike=True, statements=(_COMPUTATIONAL_USE,)),
    **_spdx(_COPYLEFT, "EPL-2.0", "OSL-3.0", "LGPLLR"),
    **_spdx(_COPYLEFT, "EPL-1.0", compatible=("EPL-2.0",)),  # Its section 7.
    **_spdx(_COPYLEFT, "EUPL-1.1", compatible=("EUPL-1.2", *_EUPL1_1_APPENDIX)),
    **_spdx(_COPYLEFT, "EUPL-1.2", compatible=_EUPL1_2_APPENDIX),
    # Its sections 1.12 and 3.3.
    **_spdx(_CREDITED, "MPL-2.0", share_alike=True, compatible=(*_GPL2_UP, *_LGPL2_UP, *_AGPL3_UP)),
    **_spdx(_CREDITED, "MS-PL", "OFL-1.1", share_alike=True),
    **_spdx(_COPYLEFT, *_GPL2, compatible=_GPL2),
    **_spdx(_COPYLEFT, "GPL-2.0-or-later", compatible=_GPL2_UP),
    **_spdx(_COPYLEFT, *_GPL3, "GPL-3.0-or-later", compatible=_GPL3),
    **_spdx(_COPYLEFT, *_AGPL3_UP, compatible=_AGPL3),
    **_spdx(_COPYLEFT, *_LGPL2, compatible=(*_LGPL2, *_GPL2_UP)),
    **_spdx(_COPYLEFT, "LGPL-2.1-or-later", compatible=(*_LGPL2_UP, *_GPL2_UP)),
    **_spdx(_COPYLEFT, *_LGPL3, compatible=(*_LGPL3, *_GPL3)),
    **_spdx(_COPYLEFT, "LGPL-3.0-or-later", compatible=(*_LGPL3, *_GPL3_UP)),
    "llama2": _llama("2", _ONLY_FOR_LLAMA, no_training=True),
    "llama3": _llama("3", _ONLY_FOR_LLAMA, "Built with Meta Llama 3.", no_training=True),
    **{f"llama{version}": _llama(version, _NAMED_LLAMA, "Built with Llama.") for version in ("3.1", "3.2", "3.3", "4")},
    "gemma": _model(
        "Gemma Terms of Use",
        "https://ai.google.dev/gemma/terms",
        "a model that is trained on its outputs to behave like Gemma is a derivative, bound by the same terms",
    ),
    **{
        id: _model(f"{name} licence", url, "its restrictions on use cover its outputs, and models distilled from them")
        for id, (name, url) in _RAIL.items()
    },
    "openai": License(
        name="OpenAI's terms",
        url="https://openai.com/policies/services-agreement/",
        statements=("OpenAI's terms restrict the use of its models' outputs to develop competing models.",),
        caveat="it bars its customers from building competing models, and whom else it binds is unsettled",
        outputs="its outputs may not be used to develop competing models",
        no_training=True,
    ),
    "common-crawl": License(
        name="the Common Crawl terms of use",
        url="https://commoncrawl.org/terms-of-use",
        statements=("The Common Crawl terms of use and the rights of the crawled sites' owners still apply.",),
        caveat="it holds no clear grant to redistribute",
    ),
}

# Pairs that conflict over clauses that the duties do not describe: a source's licence, then the release's.
CONFLICTS = set(product(("Apache-2.0", "ECL-2.0"), (*_GPL2, *_LGPL2)))

# Pairs that the two texts alone do not settle, each with the reason.
UNSETTLED = {
    pair: reason
    for sources, releases, reason in [
        (("EPL-2.0",), _GPL2_UP, "that is allowed only if the work carries the notice of its Exhibit A"),
        (
            (*_GPL3_UP, "GPL-2.0-or-later", *_LGPL2_UP),
            _AGPL3_UP,
            "section 13 of GPL 3.0 lets the two be combined, but each part keeps its own licence",
        ),
        (
            ("Apache-2.0", "ECL-2.0"),
            ("GPL-2.0-or-later", "LGPL-2.1-or-later"),
            "its conditions suit version 3 of that licence, and not the earlier one that is offered too",
        ),
        (
            ("AFL-3.0",),
            (*_GPL2_UP, *_LGPL2_UP, *_AGPL3_UP),
            "it allows only licences that do not contradict its terms, and the GNU licences allow no further terms",
        ),
    ]
    for pair in product(sources, releases)
}

# The Hub's label, where it is not the id in lower case.
HUB_SPELLINGS = {
    "ODC-By-1.0": "odc-by",
    "ODbL-1.0": "odbl",
    "PDDL-1.0": "pddl",
    "C-UDA-1.0": "c-uda",
    "LGPLLR": "lgpl-lr",
}

# The Hub's labels that name no single licence.
AMBIGUOUS = frozenset({"bsd", "cc", "gfdl", "gpl", "lgpl", "openrail", "unknown", "other"})

_HUB_LABELS = """
    apache-2.0 mit afl-3.0 artistic-2.0 bsl-1.0 bsd-2-clause bsd-3-clause bsd-3-clause-clear cc0-1.0 cc-by-2.0 cc-by-2.5
    cc-by-3.0 cc-by-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nd-4.0 cc-by-nc-nd-3.0
    cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cdla-sharing-1.0 cdla-permissive-1.0
    cdla-permissive-2.0 wtfpl ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2 isc lppl-1.3c ms-pl mpl-2.0 osl-3.0
    postgresql ofl-1.1 ncsa unlicense zlib agpl-3.0 gpl-2.0 gpl-3.0 lgpl-2.1 lgpl-3.0 openmdw-1.0 openmdw-1.1
    h-research intel-research apple-ascl apple-amlr deepfloyd-if-license fair-noncommercial-research-license
    llama2 llama3 llama3.1 llama3.2 llama3.3 llama4 grok2-community gemma
"""
HUB_LABELS = frozenset({*_HUB_LABELS.split(), *HUB_SPELLINGS.values(), *_RAIL, *AMBIGUOUS})
