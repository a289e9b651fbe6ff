"""Which splits are trained on, and which are held out."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from registry.model.configs import NO_SPLIT, Layout

TRAIN = "train"
DEFAULT_TRAINING = ("train*",)
HUB_WORDS = {
    TRAIN: ("train", "training"),
    "validation": ("validation", "valid", "dev", "val"),
    "test": ("test", "testing", "eval", "evaluation"),
}


def is_training(split: str, layout: Layout) -> bool:
    return any(fnmatchcase(split.lower(), pattern.lower()) for pattern in layout.train or DEFAULT_TRAINING)


def is_held_out(split: str, layout: Layout) -> bool:
    return split != NO_SPLIT and not is_training(split, layout)


def is_named_for_evaluation(split: str) -> bool:
    words = re.findall("[a-z]+", split.lower())
    return any(word in HUB_WORDS[name] for word in words for name in HUB_WORDS.keys() - {TRAIN})


def training_splits(names: Iterable[str], layout: Layout) -> list[str]:
    return [name for name in dict.fromkeys(names) if is_training(name, layout)]


def held_out_splits(names: Iterable[str], layout: Layout) -> list[str]:
    """All the others. A lone split is held out from nothing."""
    splits = [name for name in dict.fromkeys(names) if name != NO_SPLIT]
    return [name for name in splits if len(splits) > 1 and is_held_out(name, layout)]
