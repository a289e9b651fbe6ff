"""`drop: SELECTOR`"""

from registry.context.recipe.step import BuildStep
from registry.model.configs import Selectors


class DropStep(BuildStep[Selectors]):
    @property
    def selectors(self) -> Selectors:
        return self.settings

    def apply(self) -> None:
        self.keep(~self.picked())


STEP = DropStep
