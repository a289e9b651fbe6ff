"""Which splits are trained on, and which are held out."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from registry.model.configs import NO_SPLIT, Layout


def training_splits(names: Iterable[str], layout: Layout) -> list[str]:
    patterns = [pattern.lower() for pattern in layout.train or ["train*"]]
    return [name for name in dict.fromkeys(names) if any(fnmatchcase(name.lower(), one) for one in patterns)]


def held_out_splits(names: Iterable[str], layout: Layout) -> list[str]:
    """All the others. A lone split is held out from nothing."""
    splits = [name for name in dict.fromkeys(names) if name != NO_SPLIT]
    return [name for name in splits if len(splits) > 1 and name not in training_splits(splits, layout)]
