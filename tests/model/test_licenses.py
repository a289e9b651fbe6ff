import subprocess
import sys

import pytest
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


def test_the_table_is_closed():
    assert len(HUB_LABELS) == 83
    assert all(hub_label(label, {}) == label for label in HUB_LABELS)
    assert not any(lookup(label, {label: License()}) for label in AMBIGUOUS)
    assert all(other in LICENSES for terms in LICENSES.values() for other in terms.compatible)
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
