"""Validators, bundled or a workspace's own. This is the only place where the registry runs a workspace's Python."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import Any, TypeVar, get_args

import msgspec
from attrs import fields_dict

from registry.checks.evidence import Evidence, on_corpora
from registry.checks.runner import Check
from registry.model.canonical import plain
from registry.model.errors import RegistryError, Unavailable
from registry.model.findings import Finding, FindingStatus
from registry.model.subject import Subject

Settings = TypeVar("Settings")


def bundled() -> dict[str, str]:
    """The code of each bundled validator, by name. It only imports the real one, so no upgrade changes a digest."""
    package = import_module(f"{__package__}.bundled")
    names = (module.name for module in iter_modules(package.__path__))
    return {name: f"from {package.__name__}.{name} import KINDS, check\n" for name in names}


def load(name: str, code: str, kind: str, around: Callable[[Check], Check]) -> Check | None:
    """Runs the very text that the release digests. A validator for corpora judges a run by its corpora.

    `around` wraps the check of the subject, and that of each of a run's corpora.
    """
    file = f"validators/{name}.py"
    module = sys.modules[f"_registry_validator_{name}"] = ModuleType(f"_registry_validator_{name}")
    module.__file__ = file
    with _guarded(file):
        exec(compile(code, file, "exec"), vars(module))
    kinds = getattr(module, "KINDS", ("corpus", "run"))
    if not callable(getattr(module, "check", None)):
        raise RegistryError("a validator must define `check(subject, evidence)`", file, 1)
    if not isinstance(kinds, tuple | list | set) or not kinds or not set(kinds) <= {"corpus", "run"}:
        raise RegistryError('`KINDS` must be a tuple that holds "corpus", "run" or both', file, 1)

    def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
        with _guarded(file):
            for finding in _yielded_and_returned(module.check(subject, evidence)):
                if not isinstance(finding, Finding) or finding.status not in get_args(FindingStatus):
                    raise TypeError(f"it must yield findings that pass, fail, are unknown or need review: {finding!r}")
                # A record that held a value of another type could never be read again.
                yield msgspec.convert(plain(finding), Finding)

    if kind in kinds:
        return around(check)
    return around(partial(on_corpora, around(check))) if kind == "run" else None


def _yielded_and_returned(findings: Any) -> Iterator[Any]:
    """Python drops what a generator returns, and that may be its failure."""
    returned = findings if isinstance(findings, Finding) else (yield from findings or ())
    yield from [returned] if isinstance(returned, Finding) else returned or ()


def configured(subject: Subject, name: str, cls: type[Settings]) -> Settings:
    """`params.NAME` as an attrs record. A key that is missing, unknown or of the wrong type makes the check unknown."""
    given, keys = subject.config.params.get(name, {}), fields_dict(cls)  # type: ignore[arg-type]
    try:
        if isinstance(given, dict) and (strays := [key for key in given if key not in keys]):
            raise ValueError(f"it has no key `{strays[0]}`")
        return msgspec.convert(given, cls)
    except (msgspec.ValidationError, ValueError) as error:
        hint = f"Under `params.{name}`, the keys are {', '.join(keys)}."
        raise Unavailable(f"`params.{name}` cannot be used: {error}", hint=hint) from error


@contextmanager
def _guarded(file: str) -> Iterator[None]:
    """A crash, even `sys.exit(0)`, is "could not look". What a validator prints is a message, not a result."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except RegistryError:
        raise
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise RegistryError(f"the validator crashed: {type(error).__name__}: {error}", file, line) from error
