"""What every step of a build is given, and what it must provide."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from registry.analysis.row_tests import Mask
from registry.context.recipe.assembly import Assembly, ParentRows
from registry.context.selectors import Picker
from registry.model.configs import Selectors
from registry.model.errors import RegistryError
from registry.rows.consumer import Consumer

StepSettings = TypeVar("StepSettings")


class BuildStep(ABC, Generic[StepSettings]):
    """The step with this `number`, from 1. It is made before the rows are read, so that steps can share one pass."""

    def __init__(self, assembly: Assembly, number: int) -> None:
        config = (assembly.subject.corpus.build or ())[number - 1]
        self.assembly, self.number, self.kind = assembly, number, config.kind
        self.settings: StepSettings = getattr(config, config.kind)
        self.place = assembly.subject.entity.at("build", number - 1)
        self.picker = Picker(assembly.inputs, assembly.pools, self.selectors, self.place)

    def __str__(self) -> str:
        return f"step {self.number} ({self.kind})"

    @property
    def selectors(self) -> Selectors:
        return ()

    def consumers(self, pool: ParentRows) -> Sequence[Consumer[Any]]:
        """What `apply` will ask of this pool's files, beside their index and what the selectors need."""
        return ()

    @abstractmethod
    def apply(self) -> None:
        """Changes the assembly."""

    def picked(self) -> Mask:
        """For each of the assembly's rows, whether the selectors pick it."""
        picked = self.picker.picked()[self.assembly.rows]
        if not picked.any():
            self.assembly.notes.append(f"{self} matches no row")
        return picked

    def keep(self, kept: Mask) -> None:
        """Removes the other rows."""
        assembly = self.assembly
        assembly.fate[assembly.in_parents(assembly.rows[~kept])] = self.number
        assembly.rows = assembly.rows[kept]
        if not len(assembly.rows):
            raise self.error("leaves no row")

    def salt(self, seed: int) -> str:
        """Two steps with one seed draw independently."""
        return f"{seed} {self.kind} {self.number}"

    def error(self, predicate: str, hint: str | None = None) -> RegistryError:
        return RegistryError(f"{self} {predicate}", *self.place, hint)
