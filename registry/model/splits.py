"""Which splits are trained on, and which are held out."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from registry.model.configs import NO_SPLIT, Layout
from registry.model.words import shared_length

TRAIN = "train"
DEFAULT_TRAINING = ("train*",)
# By how many rows, and what share of them, a task's standing instruction is told from a prompt that names an item.
STANDING_ROWS, STANDING_SHARE = 20, 0.2
# The names that the Hugging Face Hub knows for each split, and those that people also use.
SPLIT_WORDS = {
    TRAIN: ("train", "training", "trainset"),
    "validation": ("validation", "valid", "dev", "val", "validationset", "validset", "devset", "valset"),
    "test": ("test", "testing", "eval", "evaluation", "testset", "evalset"),
    "holdout": ("holdout", "hold-out", "hold_out"),
    "heldout": ("heldout", "held-out", "held_out"),
}
_SPLIT_PATTERNS = {name: re.compile(rf"(?<![a-z])({'|'.join(words)})(?![a-z])") for name, words in SPLIT_WORDS.items()}
HELD_OUT_WORDS = [word for name, words in SPLIT_WORDS.items() if name != TRAIN for word in words]
_FOR_EVALUATION = re.compile(rf"(split=|train[-_](?=h))?({'|'.join(HELD_OUT_WORDS)})(data)?([-_]?\d.*|\..*)?")


def is_training(split: str, layout: Layout) -> bool:
    return any(fnmatchcase(split.lower(), pattern.lower()) for pattern in layout.train or DEFAULT_TRAINING)


def is_held_out(split: str, layout: Layout) -> bool:
    return split != NO_SPLIT and not is_training(split, layout)


def is_named_for_evaluation(split: str) -> bool:
    return any(name != TRAIN for name in splits_named_in(split))


def is_for_evaluation(split: str, layout: Layout) -> bool:
    return is_held_out(split, layout) and is_named_for_evaluation(split)


def swaps_purpose(split: str, renamed: str) -> bool:
    """Whether one of two names says training, and the other only evaluation."""
    said = [splits_named_in(one) for one in (split, renamed)]
    return all(said) and (TRAIN in said[0]) != (TRAIN in said[1])


def splits_named_in(text: str) -> list[str]:
    """Those of `SPLIT_WORDS` that a name such as `test_sft` mentions."""
    return [name for name, pattern in _SPLIT_PATTERNS.items() if pattern.search(text.lower())]


def held_out_by_name(paths: Sequence[str]) -> list[str]:
    """Those of some files that are called like `test.jsonl`, `val-00001.parquet` or `test/0.jsonl`, unless all are."""
    steps = [path.lower().split("/") for path in paths]
    shared = shared_length([one[:-1] for one in steps])
    named = [path for path, one in zip(paths, steps, strict=True) if any(map(_FOR_EVALUATION.fullmatch, one[shared:]))]
    return named if len(named) < len(paths) else []


def spelt_among(split: str, names: Iterable[str]) -> str:
    """One of `SPLIT_WORDS` as these names have it, such as `val` for `validation`, or else as it is."""
    return next((name for name in names if split in splits_named_in(name)), split)


def training_splits(names: Iterable[str], layout: Layout) -> list[str]:
    return [name for name in dict.fromkeys(names) if is_training(name, layout)]


def held_out_splits(names: Iterable[str], layout: Layout) -> list[str]:
    """All the others. A lone split is held out from nothing."""
    splits = [name for name in dict.fromkeys(names) if name != NO_SPLIT]
    return [name for name in splits if len(splits) > 1 and is_held_out(name, layout)]
