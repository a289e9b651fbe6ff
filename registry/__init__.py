"""Lineage, stamps, diffs and a release gate for training corpora."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from registry.checks.evidence import Evidence
    from registry.model.errors import Refused, RegistryError, Unavailable
    from registry.model.findings import Blocked, Finding
    from registry.model.subject import Subject
    from registry.trainer import launch, load
    from registry.workspace import Workspace

__all__ = [
    "Blocked",
    "Evidence",
    "Finding",
    "Refused",
    "RegistryError",
    "Subject",
    "Unavailable",
    "Workspace",
    "launch",
    "load",
]

# Worker processes import this package too, and need none of these.
_HOMES = {
    "Blocked": "model.findings",
    "Evidence": "checks.evidence",
    "Finding": "model.findings",
    "Refused": "model.errors",
    "RegistryError": "model.errors",
    "Subject": "model.subject",
    "Unavailable": "model.errors",
    "Workspace": "workspace",
    "launch": "trainer",
    "load": "trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'registry' has no attribute {name!r}")
    return getattr(import_module(f"registry.{_HOMES[name]}"), name)
