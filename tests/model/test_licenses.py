import subprocess
import sys

import pytest
from builder import rows
from hypothesis import given, settings
from hypothesis import strategies as st

from registry.model.configs import License
from registry.model.errors import RegistryError
from registry.model.licenses.judge import canonical, hub_label, judge, judge_outputs, lookup, refuse_redefinition
from registry.model.licenses.table import AMBIGUOUS, HUB_LABELS, LICENSES

EXTRA = {
    "Lab-1.0": License(credit=True, non_commercial=True),
    "LicenseRef-Pool": License(share_alike=True, compatible=("odbl",)),
    "Teacher": License(no_training=True),
}


@pytest.mark.parametrize(
    ("source", "release", "status"),
    [
        ("MIT", "cc-by-4.0", "pass"),
        ("Apache 2.0", "CC BY 4.0", "pass"),
        ("CC0-1.0", "CC0-1.0", "pass"),
        ("CC-BY-4.0", "CC-BY-NC-4.0", "pass"),
        ("CC-BY-4.0", "CC0-1.0", "fail"),
        ("MIT", "unlicense", "fail"),
        ("CDLA-Permissive-2.0", "pddl", "fail"),
        ("CC-BY-4.0", "CDLA-Permissive-2.0", "unknown"),
        ("CC-BY-NC-4.0", "CC-BY-4.0", "fail"),
        ("CC-BY-NC-4.0", "CC-BY-NC-SA-4.0", "pass"),
        ("CC-BY-SA-3.0", "CC-BY-SA-4.0", "pass"),
        ("CC-BY-SA-4.0", "CC-BY-SA-3.0", "fail"),
        ("CC-BY-SA-4.0", "CC-BY-NC-SA-4.0", "fail"),
        ("CC-BY-NC-SA-4.0", "CC-BY-NC-4.0", "fail"),
        ("CC-BY-SA-4.0", "GPL-3.0-only", "pass"),
        ("GPL-3.0-only", "CC-BY-SA-4.0", "fail"),
        ("GPL-2.0+", "gpl-3.0", "pass"),
        ("gpl-2.0", "gpl-3.0", "fail"),
        ("gpl-3.0", "GPL-3.0-or-later", "fail"),
        ("Apache-2.0", "GPL-2.0-only", "fail"),
        ("CC-BY-ND-4.0", "CC-BY-ND-4.0", "pass"),
        ("CC-BY-ND-4.0", "CC-BY-4.0", "unknown"),
        ("CC-BY-NC-ND-4.0", "CC-BY-4.0", "fail"),
        ("odc-by", "ODC-By-1.0", "pass"),
        ("odc-by", "Apache-2.0", "unknown"),
        ("llama3.1", "Apache-2.0", "fail"),
        ("LicenseRef-Gemma", "gemma", "pass"),
        ("common-crawl", "odc-by", "unknown"),
        ("MIT OR GPL-3.0-only", "CC-BY-4.0", "pass"),
        ("mit and gpl-3.0", "CC-BY-4.0", "fail"),
        ("MIT AND nonesuch", "CC-BY-4.0", "unknown"),
        ("CC-BY-NC-4.0 AND nonesuch", "CC-BY-4.0", "fail"),
        ("GPL-3.0-only AND (MIT OR ISC)", "MIT", "fail"),
        ("GPL-3.0-only AND MIT OR ISC", "MIT", "pass"),
        ("CC-BY-SA-4.0", "CC-BY-SA-4.0 OR MIT", "fail"),
        ("CC-BY-SA-4.0", "CC-BY-SA-4.0 AND MIT", "pass"),
        ("CC-BY-SA-4.0", "CC-BY-SA-4.0 AND CC-BY-NC-4.0", "unknown"),
        ("MIT", "MIT AND nonesuch", "unknown"),
        ("Apache-2.0 WITH LLVM-exception", "Apache-2.0", "unknown"),
        ("MIT", "Apache-2.0 WITH LLVM-exception", "unknown"),
        ("lab-1.0", "CC-BY-4.0", "fail"),
        ("lab-1.0 OR MIT", "CC-BY-4.0", "pass"),
        ("pool", "ODbL-1.0", "pass"),
        ("pool", "MIT", "fail"),
        ("MPL-2.0", "GPL-3.0-only", "pass"),
        ("MPL-2.0", "LGPL-2.1-or-later", "pass"),
        ("MPL-2.0", "agpl-3.0", "pass"),
        ("MPL-2.0", "MIT", "fail"),
        ("GPL-3.0-only", "MPL-2.0", "fail"),
        ("EUPL-1.2", "GPL-3.0-only", "pass"),
        ("EUPL-1.2", "CC-BY-SA-3.0", "pass"),
        ("EUPL-1.2", "Apache-2.0", "fail"),
        ("EUPL-1.1", "GPL-2.0-only", "pass"),
        ("EUPL-1.1", "MIT", "fail"),
        ("EPL-1.0", "EPL-2.0", "pass"),
        ("EPL-2.0", "EPL-1.0", "fail"),
        ("EPL-1.0", "GPL-3.0-only", "fail"),
        ("EPL-2.0", "GPL-3.0-only", "unknown"),
        ("GPL-3.0-only", "AGPL-3.0-only", "unknown"),
        ("AGPL-3.0-only", "GPL-3.0-only", "fail"),
        ("Apache-2.0", "GPL-2.0-or-later", "unknown"),
        ("AFL-3.0", "GPL-3.0-only", "unknown"),
        ("c-uda", "MIT", "fail"),
        ("gemma", "Apache-2.0", "unknown"),
        ("gemma", "CC0-1.0", "fail"),
        ("bigcode-openrail-m", "Apache-2.0", "unknown"),
        ("CC-BY-SA-4.0", "CC-BY-SA-4.0 AND gemma", "unknown"),
        ("Llama 3 Community License AND MIT", "MIT", "fail"),
    ],
)
def test_judgements(source, release, status):
    assert judge(source, release, EXTRA, changed=False).status == status


@pytest.mark.parametrize(
    "text", [None, "", " ", "gpl", "other", "MIT AND", "MIT OR ISC AND", "()", "(MIT", "MIT, ISC", "MIT ISC", "AND"]
)
def test_what_cannot_be_read_is_unknown_on_either_side(text):
    assert judge(text, "MIT", {}, changed=False).status == "unknown"
    assert judge("CC0-1.0", text, {}, changed=False).status == "unknown"
    assert judge(text, text, {}, changed=False).status == "unknown"
    assert judge_outputs(text, {}).status == "unknown"


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(["CC-BY-NC-4.0", "AND", "OR", "WITH", "(", ")", "x", "+", ","]), max_size=7))
def test_no_expression_of_non_commercial_and_unknown_parts_passes(words):
    assert judge(" ".join(words), "MIT", {}, changed=False).status != "pass"


def test_changed_material_fails_no_derivatives_even_under_its_own_licence():
    assert judge("CC-BY-ND-4.0", "CC-BY-ND-4.0", {}, changed=True).status == "fail"


@pytest.mark.parametrize(
    ("source", "release", "ids"),
    [
        ("GPL-3.0-only OR MIT", "Apache-2.0", ["MIT"]),
        ("MIT AND cc-by-nc-4.0 AND mit", "Apache-2.0", ["MIT", "CC-BY-NC-4.0"]),
        ("nonesuch OR MIT", None, ["MIT"]),
        ("GPL-3.0-only WITH x", "MIT", ["GPL-3.0-only"]),
    ],
)
def test_chosen_licences(source, release, ids):
    assert [id for id, _ in judge(source, release, {}, changed=False).chosen] == ids


@pytest.mark.parametrize(
    ("status", "licenses"),
    [
        ("pass", ["apache-2.0", "MIT", "gpl-3.0", "llama2 OR MIT"]),
        ("fail", ["llama2", "llama3", "OpenAI", "MIT AND llama3", "teacher"]),
        ("unknown", ["llama3.1", "llama4", "gemma", "bigcode-openrail-m", "cc-by-nc-4.0"]),
    ],
)
def test_outputs(status, licenses):
    assert {judge_outputs(one, EXTRA).status for one in licenses} == {status}


def test_spelling():
    assert canonical("(mit or odc-by) and gpl-3.0 with X", {}) == "(MIT OR ODC-By-1.0) AND GPL-3.0 WITH X"
    assert canonical("mit and", {}) == "mit and"
    labels = [
        hub_label(one, EXTRA) for one in ("ODbL-1.0", "GPL-3.0-or-later", "Other", "MIT OR ISC", "0BSD", "lab-1.0")
    ]
    assert labels == ["odbl", "gpl-3.0", "other", None, None, None]


@pytest.mark.parametrize(
    ("name", "id"),
    [
        ("Gemma Terms of Use", "gemma"),
        ("Gemma Terms of Use (https://ai.google.dev/gemma/terms)", "gemma"),
        ("Llama 3.1 Community License Agreement", "llama3.1"),
        ("Meta Llama 3 Community Licence.", "llama3"),
        ("OpenAI terms of use", "openai"),
        ("OpenAI's ToS", "openai"),
        ("Common Crawl Terms of Use", "common-crawl"),
        ("CC BY‑NC 4.0", "CC-BY-NC-4.0"),
        ("Creative Commons Attribution-NonCommercial 4.0 International (CC BY-NC 4.0)", "CC-BY-NC-4.0"),
        ("Apache License, Version 2.0", "Apache-2.0"),
        ("GNU Lesser General Public License v2.1 or later", "LGPL-2.1-or-later"),
        ("GPLv3", "GPL-3.0"),
        ("Computational Use of Data Agreement", "C-UDA-1.0"),
        ("CC0", "CC0-1.0"),
        ("lab research licence", "Lab-2"),
        *((name, None) for name in ("Llama Community License", "Gemma 4", "BSD License", "CC BY-NC", "CUDA License")),
        *((name, None) for name in ("MIT terms of use", "MIT (non-commercial)", "MIT with Commons Clause", "Llama 31")),
    ],
)
def test_a_licence_is_known_by_its_name_and_a_near_miss_is_not(name, id):
    known = lookup(name, {"Lab-2": License(name="the Lab Research Licence")})
    assert (known and known[0]) == id


@pytest.mark.parametrize(
    ("term", "status"),
    [
        ("Llama 3.1 Community License", "fail"),
        ("CC BY-NC 4.0", "fail"),
        ("Gemma Terms of Use", "unknown"),
        ("Qwen License Agreement", "unknown"),
        ("Anthropic terms of service", "unknown"),
        ("CC BY-NC", "unknown"),
        ("Its answers are subject to OpenAI's terms of use.", "unknown"),
        ("Some rows are under CC BY-NC 4.0, and the rest are free.", "unknown"),
        ("The code in it stays under the MIT License.", None),
        ("Users must follow its terms on the removal of data.", None),
        ("Do not remove this license.", None),
    ],
)
def test_terms_are_judged_however_they_are_written(ws, term, status):
    ws.source("books", terms=[term])
    ws.corpus("v1", rows(range(3)), stamp=False)
    assert ws.blocking("v1", only="licenses").get("licenses:books") == status


def test_the_card_of_c_uda_data_states_its_limit(ws):
    ws.source("books", "c-uda")
    ws.corpus("v1", rows(range(3)), publish={"license": "c-uda", "documents": "README.md"})
    ws.ready("v1")
    assert ws.blocking("v1") == {}
    assert "only for computational use" in ws.read("README.md")


def test_a_models_owner_can_permit_what_its_terms_forbid_under_the_licence_granted(ws):
    grant = {"license": "CC-BY-NC-4.0", "statement": "Its maker lets us publish what it wrote."}
    ws.source("gpt", "openai", type="model", permission=grant)
    ws.corpus("v1", rows(range(3)), generated_by="gpt")
    assert ws.blocking("v1", only="licenses") == {"licenses:generator:gpt": "fail"}
    ws.config("corpus", "v1", publish={"license": "CC-BY-NC-4.0", "documents": "README.md"})
    ws.ready("v1")
    assert ws.blocking("v1") == {}
    assert grant["statement"] in ws.read("README.md")


def test_the_table_is_closed():
    assert len(HUB_LABELS) == 83
    assert all(hub_label(label, {}) == label for label in HUB_LABELS)
    assert not any(lookup(label, {label: License()}) for label in AMBIGUOUS)
    assert all(other in LICENSES for terms in LICENSES.values() for other in terms.compatible)
    assert all(lookup(id.replace("-", " ") + " licence", {})[0] == id for id in LICENSES)
    assert all(terms.url for terms in LICENSES.values())


@pytest.mark.parametrize("ids", [["cc-by-nc-4.0"], ["LicenseRef-Gemma"], ["odbl"], ["gpl"], ["Lab", "lab"]])
def test_a_workspace_cannot_redefine_a_licence(ids):
    refuse_redefinition(EXTRA)
    with pytest.raises(RegistryError, match="would redefine"):
        refuse_redefinition(dict.fromkeys(ids, License()))


def test_plain_ids_do_not_load_the_expression_parser():
    code = (
        "import sys, registry.model.licenses.judge as l; l.judge('mit', 'odbl', {}, changed=False); print(*sys.modules)"
    )
    assert "license_expression" not in subprocess.check_output([sys.executable, "-c", code], text=True)
