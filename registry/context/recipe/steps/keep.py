"""`keep: SELECTOR`"""

from registry.context.recipe.steps.drop import DropStep


class KeepStep(DropStep):
    def apply(self) -> None:
        self.keep(self.picked())


STEP = KeepStep
