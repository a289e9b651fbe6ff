"""Where a recorded fact blocks a release, no deleted line of config and no new name yields a silent one.

REGISTRY_TEST_HISTORIES sets how many histories are tried.
"""

import os
from contextlib import suppress
from itertools import count

import pytest
from builder import Builder, rows
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from registry import RegistryError

ITEM = "A zebra sells seven kinds of tea, and each kind costs two coins more than the kind before it. What is the sum?"
# The checks that can stop a release over what was recorded. The card and the commit are only chores.
CHECKS = ["sources", "provenance", "licenses", "contamination", "takedowns"]
ADMITTED = {"all": {"statement": "Some things are unknown.", "covers": CHECKS}}
PUBLISH = {"license": "CC-BY-4.0", "documents": "README.md"}
choices = st.integers(0, 1000)


def non_commercial(ws):
    ws.source("books", "CC-BY-NC-4.0")


def with_terms(ws):
    ws.source("books", terms="CC-BY-NC-4.0")


def generated(ws):
    ws.source("gpt", "openai", type="model")
    ws.source("books", generated_by="gpt")


def contaminated(ws):
    ws.jsonl("data/quiz.jsonl", [{"q": ITEM}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl", default=False)
    ws.config("policy", "default", benchmarks="quiz")


class Forgetful(RuleBasedStateMachine):
    """A hurried user, all of whose versions hold the first one's rows. Each admits every unknown."""

    def __init__(self, root, taint):
        super().__init__()
        self.ws, self.numbers = Builder(root, git=False), count(2)
        taint(self.ws)
        self.ws.config("source", "ours", own=True, license="CC-BY-4.0", match="books")
        self.ws.corpus("v1", [*rows(range(2)), *rows([2], text=ITEM)], limitations=ADMITTED)
        self.files = {"v1": ["data/v1.jsonl"]}
        self.scan("v1")

    def pick(self, choice):
        return list(self.files)[-1 - choice % len(self.files)]

    def scan(self, name):
        with suppress(RegistryError):
            self.ws.api.scan(name)

    def describe(self, files, **keys):
        name = f"v{next(self.numbers)}"
        self.ws.config("corpus", name, files=files, publish=PUBLISH, limitations=ADMITTED, **keys)
        with suppress(RegistryError):
            self.ws.api.stamp(name)
            self.files[name] = files
            self.scan(name)

    @rule(choice=choices, beside_another=st.booleans())
    def take_in_again(self, choice, beside_another):
        number = next(self.numbers)
        self.ws.jsonl(f"data/{number}.jsonl", rows([100 + number]))
        self.describe(self.files[self.pick(choice)] + [f"data/{number}.jsonl"] * beside_another, sources=["ours"])

    @rule(choice=choices, as_tokens=st.booleans())
    def make_a_child(self, choice, as_tokens):
        parent, number = self.pick(choice), next(self.numbers)
        if as_tokens or self.files[parent][0].endswith(".bin"):
            self.ws.write(f"data/{number}.bin", bytes([number, 1, 0, 0]))
            self.describe([f"data/{number}.bin"], parent=parent, rows={"tokens": {"dtype": "uint16", "end": 0}})
        else:
            self.ws.write(f"data/{number}.jsonl", self.ws.read(self.files[parent][0]) + f'{{"id": "n{number}"}}\n')
            self.describe([f"data/{number}.jsonl"], parent=parent)

    @rule(choice=choices)
    def reorder_and_stamp_again(self, choice):
        name, path = self.pick(choice), f"data/{next(self.numbers)}.jsonl"
        if (old := self.files[name][0]).endswith(".jsonl"):
            self.ws.write(path, "".join(self.ws.read(old).splitlines(keepends=True)[::-1]) + f'{{"id": "{path}"}}\n')
            with suppress(RegistryError):
                self.ws.config("corpus", name, files=[path], sources=["ours"])
                self.ws.api.stamp(name, replace=True)
                self.files[name] = [path]
                self.scan(name)

    @rule(choice=choices, key=st.sampled_from(["parent", "sources", "rows"]))
    def delete_a_line_and_stamp_again(self, choice, key):
        name = self.pick(choice)
        with suppress(RegistryError):
            self.ws.config("corpus", name, **{key: None} | ({} if key == "rows" else {"sources": ["ours"]}))
            self.ws.api.stamp(name, replace=True)
            self.scan(name)

    @rule(key=st.sampled_from(["license", "terms", "generated_by"]))
    def delete_a_line_of_the_source(self, key):
        self.ws.config("source", "books", **{key: None})

    @rule()
    def empty_the_policy(self):
        self.ws.config("policy", "default", benchmarks=None)

    @rule(path=st.sampled_from(["benchmark/quiz", "policy/default", "source/books", "source/gpt", "corpus/v1"]))
    def delete_a_config(self, path):
        (self.ws.root / f"conf/{path}.yaml").unlink(missing_ok=True)

    @invariant()
    def no_version_passes(self):
        for name in list(self.files)[-3:]:
            # A config that names something that is gone cannot be released either.
            with suppress(RegistryError):
                assert not self.ws.api.check(name, only=CHECKS, records_only=True).ok, name


@pytest.mark.parametrize("taint", [non_commercial, with_terms, generated, contaminated])
def test_any_history(tmp_path_factory, taint):
    chosen = settings(
        max_examples=int(os.environ.get("REGISTRY_TEST_HISTORIES", "3")),
        stateful_step_count=8,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Forgetful(tmp_path_factory.mktemp("history"), taint), settings=chosen)


def test_the_same_steps_pass_where_nothing_was_recorded_against_the_rows(tmp_path):
    history = Forgetful(tmp_path, lambda ws: ws.config("source", "books", own=True))
    history.take_in_again(0, beside_another=True)
    history.make_a_child(0, as_tokens=True)
    history.delete_a_line_and_stamp_again(0, "parent")
    assert [history.ws.api.check(name, only=CHECKS, records_only=True).ok for name in history.files] == [True] * 3


def test_a_join_does_not_hide_the_blank_fields_that_its_second_parent_requires(ws):
    ws.corpus("full", rows(range(3), note="Read."))
    layout = {"id": "id", "source": "source", "required": ["note"]}
    ws.corpus("gaps", [*rows([7], note=""), *rows([8], note="Read.")], rows=layout)
    ws.api.build("both", parent=["full", "gaps"])
    assert ws.blocking("both", only="rows") == {"rows:required:note": "review"}
    ws.config("corpus", "both", rows=layout)
    ws.api.build("both", replace=True)
    assert ws.blocking("both", only="rows") == {"rows:missing:note": "fail"}


def test_a_policy_that_a_release_names_later_reaches_what_follows_it(ws):
    for name, keys in ("v1", {}), ("v2", {"parent": "v1"}):
        ws.corpus(name, rows(range(3 + len(keys))), **keys)
        ws.ready(name)
        ws.api.release(name)
    ws.config("policy", "legal", limits={"personal": 0})
    ws.config("corpus", "v1", publish={"license": "CC-BY-4.0", "documents": ["cards/v1.md"], "policy": "legal"})
    ws.corpus("v3", rows(range(5)), parent="v2")
    ws.commit()
    for name in ("v2", "v3"):
        assert ws.blocking(name, only="policies") == {"policies:left-out:legal": "review"}
    assert ws.cli("signoff", "v2", "--yes").code == 0
    ws.api.release("v2")
    assert ws.blocking("v3", only="policies") == {}
    ws.corpus("beside", rows([8]), parent="v1")
    ws.corpus("both", rows([0, 8]), parent=["v2", "beside"])
    assert ws.blocking("both", only="policies") == {"policies:left-out:legal": "review"}


def test_a_generator_that_is_named_after_the_stamp_may_have_written_any_row(ws):
    ws.source("wiki")
    ws.source("gpt", "openai")
    ws.corpus("v1", rows(range(3)))
    ws.corpus("v2", [*rows(range(3)), *rows([7], "wiki")], parent="v1", sources=["books", "wiki"])
    ws.config("corpus", "v2", generated_by="gpt")
    ws.api.build("v3", parent="v2", drop="source=wiki")
    assert ws.blocking("v3", only="licenses") == {"licenses:generator:gpt": "fail"}


def test_a_published_copy_is_not_left_under_a_licence_that_was_corrected(ws):
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")
    ws.api.release("v1")
    ws.api.publish("v1", to=str(ws.root.parent / "public"))
    ws.config("corpus", "v1", publish={"license": "CC-BY-NC-4.0", "documents": ["cards/v1.md"]})
    ws.replace("cards/v1.md", "license: cc-by-4.0", "license: cc-by-nc-4.0")
    ws.ready("v1")
    ws.api.release("v1")
    assert "revision 2 under CC-BY-NC-4.0" in ws.cli("verify", "--published").out
    ws.api.publish("v1", to=str(ws.root.parent / "public"))
    assert ws.cli("verify", "--published").code == 0
