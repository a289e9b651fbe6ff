"""`shard: N`"""

from registry.context.recipe.step import BuildStep


class ShardStep(BuildStep[int]):
    def apply(self) -> None:
        self.assembly.shards = self.settings


STEP = ShardStep
