"""Any order of edits and commands: only what was checked is released, and a release is always within reach.

REGISTRY_TEST_HISTORIES sets how many histories are tried.
"""

import json
import os
from contextlib import suppress
from hashlib import sha256
from itertools import count

from builder import Builder, rows
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from registry import Blocked, Refused

NAMES = ("v1", "v2")
NEVER = "Every row was checked by hand."
names = st.sampled_from(NAMES)


class History(RuleBasedStateMachine):
    """A parent and its child, beside a model that knows only what the user did and was told."""

    def __init__(self, root):
        super().__init__()
        self.ws, self.edits = Builder(root), count()
        self.ws.write("build.py", "")
        self.ws.corpus("v1", rows(range(3)), False, code="build.py", disclosures={"hand": {"never": NEVER}})
        self.ws.corpus("v2", rows(range(4)), False, parent="v1")
        self.stamped, self.released, self.withdrawals = {}, {}, dict.fromkeys(NAMES, 0)
        self.signed, self.records = set(), {}
        self.commit()

    def data(self, name):
        return self.ws.read(f"data/{name}.jsonl")

    def text(self, name):
        return self.ws.read(f"cards/{name}.md") if (self.ws.root / f"cards/{name}.md").exists() else ""

    def seen(self, name):
        """All that a sign-off must be bound to."""
        config = self.ws.read(f"conf/corpus/{name}.yaml")
        return name, self.stamped.get(name), self.text(name), config, self.withdrawals[name]

    @initialize(steps=st.sampled_from(range(6, -1, -1)))
    def start(self, steps):
        """Somewhere along the documented way, which chance alone would seldom follow far."""
        way = [(step, name) for name in NAMES for step in (self.prepare, self.release)]
        for step, name in [*way, (self.withdraw, "v1"), (self.withdraw, "v2")][:steps]:
            step(name)

    @rule(name=names, size=st.integers(3, 5))
    def edit_rows(self, name, size):
        self.ws.jsonl(f"data/{name}.jsonl", rows(range(size)))

    @rule(name=names)
    def edit_a_byte(self, name):
        self.ws.tamper(
            f"data/{name}.jsonl", *(("row n", "Row n") if "row n" in self.data(name) else ("Row n", "row n"))
        )

    @rule(name=names, line=st.sampled_from(["Write to the maintainers.", NEVER]))
    def edit_card(self, name, line):
        self.ws.write(f"cards/{name}.md", f"{self.text(name)}\n## More\n\n{line}\n")

    @rule(name=names)
    def edit_config(self, name):
        self.ws.config("corpus", name, params={"seed": next(self.edits)})

    @rule()
    def edit_code(self):
        self.ws.write("build.py", f"seed = {next(self.edits)}\n")

    @rule()
    def commit(self):
        self.ws.commit()

    @rule(name=names, replace=st.booleans())
    def stamp(self, name, replace):
        with suppress(Refused):
            self.ws.api.stamp(name, replace=replace)
            assert self.stamped.get(name) in (None, self.data(name)) or (replace and not self.ever_released(name))
            self.stamped[name] = self.data(name)
            return
        assert name in self.stamped

    def ever_released(self, name):
        return name in self.released or self.withdrawals[name]

    @rule(name=names)
    def card(self, name):
        self.ws.api.card(name)

    @rule(name=names)
    def signoff(self, name):
        with suppress(Blocked):
            self.ws.api.signoff(name)
            self.signed.add(self.seen(name))

    @rule(name=names)
    def release(self, name):
        report, before = self.ws.api.check(name), self.ws.files()
        try:
            made = self.ws.api.release(name)
        except Blocked as error:
            assert (report.ok, error.report, self.ws.files()) == (False, report, before)
            return
        assert (report.ok, report.digest, report.findings) == (True, made.digest, made.findings)
        assert self.seen(name) in self.signed
        assert (self.data(name), NEVER in self.text(name)) == (self.stamped[name], False)
        assert self.ws.git("status", "--porcelain", f"cards/{name}.md", f"conf/corpus/{name}.yaml") == ""
        self.released[name] = self.data(name), self.text(name), made.record

    @rule(name=names)
    def withdraw(self, name):
        assert self.ws.cli("withdraw", name, "--reason", "A mistake.").code == (0 if name in self.released else 1)
        self.withdrawals[name] += bool(self.released.pop(name, None))

    @rule(name=names)
    def prepare(self, name):
        """The documented order. What a release rests on is final, so there the user restores what was stamped."""
        for one in NAMES[: NAMES.index(name) + 1]:
            self.commit()
            try:
                self.ws.api.stamp(one, replace=True)
            except Refused:
                assert any(map(self.ever_released, NAMES[NAMES.index(one) :]))
                self.restore(one)
                self.ws.api.stamp(one, replace=True)
            self.stamped[one] = self.data(one)
        self.ws.write(f"cards/{name}.md", self.text(name).replace(NEVER, "Nobody read the rows."))
        self.ws.ready(name)
        self.signoff(name)
        assert self.ws.blocking(name) == {}

    def restore(self, name):
        self.ws.write(f"data/{name}.jsonl", self.stamped[name])
        for pin in json.loads(self.ws.read(f"manifests/corpus/{name}.json")).get("code", ()):
            self.ws.git("restore", "--source", pin["commit"], pin["path"]) if not pin.get("dirty") else None
        self.commit()

    @rule(name=names)
    def reach_a_release(self, name):
        self.prepare(name)
        self.release(name)
        assert self.released[name][:2] == (self.data(name), self.text(name))

    @invariant()
    def what_is_released_is_what_was_checked(self):
        for name in NAMES:
            found = self.ws.api.resolve(name)
            lesser = "withdrawn" if self.withdrawals[name] else "stamped" if name in self.stamped else "declared"
            assert found.status == ("released" if name in self.released else lesser)
            if name in self.stamped:
                assert self.ws.api.verify(name).ok == (self.data(name) == self.stamped[name])
            if name in self.released:
                data, text, record = self.released[name]
                content = json.loads(self.ws.read(record))["content"]
                assert found.sha256 == content["manifest"]["sha256"] == sha256(data.encode()).hexdigest()
                assert content["documents"] == {f"cards/{name}.md": text}

    @invariant()
    def no_event_is_lost_or_rewritten(self):
        now = {path: path.read_bytes() for path in self.ws.root.glob("manifests/events/**/*.json")}
        assert self.records.items() <= now.items()
        self.records = now

    def teardown(self):
        self.reach_a_release("v2")
        self.reach_a_release("v1")


def test_any_history(tmp_path_factory):
    chosen = settings(
        max_examples=int(os.environ.get("REGISTRY_TEST_HISTORIES", "10")),
        stateful_step_count=20,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: History(tmp_path_factory.mktemp("history")), settings=chosen)
