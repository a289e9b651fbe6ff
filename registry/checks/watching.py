"""Noting what a validator reads, so that its recorded result expires when any of that changes, and only then."""

from collections.abc import Callable, Iterator
from typing import Any

from registry.checks.evidence import Evidence
from registry.model.entity import Ref
from registry.model.errors import Refused
from registry.model.subject import Subject

WORKSPACE, TEXT = "workspace", "files/"
# The attributes that lead from a subject to its config, whose keys are noted one by one.
_TO_CONFIG = ("config", "corpus", "run", "source", "releasable")
_READS_DATA = ("rows", "lengths", "tokens", "census", "change")


class _Proxy:
    """Stands in for an object, also in `isinstance` and `==`, and hands each attribute that is read to a function."""

    def __init__(self, target: Any, read: Callable[[str, Any], Any]) -> None:
        self._parts = target, read

    def __getattribute__(self, name: str) -> Any:
        target, read = object.__getattribute__(self, "_parts")
        return getattr(target, name) if name.startswith("__") else read(name, getattr(target, name))

    def __repr__(self) -> str:
        target, read = object.__getattribute__(self, "_parts")
        return repr({one.name: read(one.name, getattr(target, one.name)) for one in target.__attrs_attrs__})


class Watch:
    """`read` has the names of what was read, by `KIND=NAME` or under `WORKSPACE`. A config's key is `config.KEY`."""

    def __init__(self) -> None:
        self.read: dict[str, set[str]] = {}

    def subject(self, subject: Subject) -> Any:
        # The stamp stands for the bytes.
        noted = self.read.setdefault(str(subject.ref), {"manifest"})

        def of_config(name: str, value: Any) -> Any:
            noted.add(f"config.{name}")
            return value

        def of_entity(name: str, value: Any) -> Any:
            if name == "composed":
                noted.add("config")
            return _Proxy(value, of_config) if name == "config" else value

        def of_subject(name: str, value: Any) -> Any:
            if name == "entity" or name in _TO_CONFIG:
                return _Proxy(value, of_entity if name == "entity" else of_config)
            if not callable(value):
                noted.add(name)
            return value

        return _Proxy(subject, of_subject)

    def evidence(self, evidence: Evidence) -> Any:
        noted = self.read.setdefault(WORKSPACE, set())

        def subject(ref: Ref) -> Any:
            return self.subject(evidence.subject(ref))

        def text(path: str) -> str | None:
            noted.add(f"{TEXT}{path}")
            return evidence.text(path)

        def on_stamped(method: Callable[..., Iterator[Any]]) -> Callable[..., Any]:
            def call(*subjects: Subject, **named: Subject) -> Any:
                for one in (*subjects, *named.values()):
                    if one.manifest is None:
                        message = f"the validator reads {one.name}, which is not stamped, so nothing was recorded"
                        raise Refused(message, hint=f"registry stamp {one.ref}")
                    self.read.setdefault(str(one.ref), {"manifest"}).add("layout")
                return method(*subjects, **named)

            return call

        def of_evidence(name: str, value: Any) -> Any:
            if name not in ("subject", "text", "records_only", *_READS_DATA):
                noted.add(name)
            return on_stamped(value) if name in _READS_DATA else {"subject": subject, "text": text}.get(name, value)

        return _Proxy(evidence, of_evidence)
