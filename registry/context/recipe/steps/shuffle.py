"""`shuffle: {seed, buckets}`"""

import numpy as np

from registry.analysis.chance import drawn_order
from registry.context.recipe.step import BuildStep
from registry.model.configs import Shuffle
from registry.rows.selection import Selection


class ShuffleStep(BuildStep[Shuffle]):
    def apply(self) -> None:
        assembly, seed, buckets = self.assembly, self.settings.seed, self.settings.buckets
        splits = assembly.by_split().values()
        if buckets:
            orders = [own[_bucketed(len(own), seed, buckets)] for own in splits]
        else:
            keys = assembly.row_keys()
            orders = [own[drawn_order(self.salt(seed), keys if len(splits) == 1 else keys[own])] for own in splits]
        assembly.rows = assembly.rows[np.concatenate(orders)]


def _bucketed(rows: int, seed: int, buckets: int) -> Selection:
    bucket_of = np.random.default_rng(seed).integers(0, buckets, rows)
    members = np.split(np.argsort(bucket_of, kind="stable"), np.cumsum(np.bincount(bucket_of))[:-1])
    return np.concatenate(
        [own[np.random.default_rng([seed, at]).permutation(len(own))] for at, own in enumerate(members)]
    )


STEP = ShuffleStep
