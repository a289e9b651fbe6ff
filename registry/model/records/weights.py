"""Which of a run's files are its weights, going by their names and sizes."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from registry.model.records.measures import FileMeasure
from registry.model.words import some

# A smaller file may be a placeholder, which unrelated runs share.
LEAST_TELLING_BYTES = 1024
WEIGHT_ENDINGS = (
    ".safetensors",
    ".bin",
    ".pt",
    ".pth",
    ".ckpt",
    ".gguf",
    ".h5",
    ".msgpack",
    ".npz",
    ".onnx",
    ".distcp",
)
# What a trainer saves beside the weights. Copies leave it out, and unrelated runs share some of it.
# Megatron saves the weights in one file with the optimizer's state.
_BESIDE_WEIGHTS = re.compile(
    r"(?!model_optim_rng).*(optim|scheduler|rng_state|training_args|tokenizer|vocab|merges|spiece|tfevents).*"
    r"|.*\.(jsonl?|txt|md|log|ya?ml|toml|csv|py|sh|jinja)",
    re.IGNORECASE,
)
# Small models, such as XGBoost's, are saved as text.
_WEIGHTS_AS_TEXT = re.compile(r"[^.]*(model|weights)\.(json|txt)", re.IGNORECASE)
_CHECKPOINT = re.compile(r"checkpoint|ckpt|step|epoch|iter|best|last|final|^\d+$", re.IGNORECASE)
_SHARD_NUMBERS = (
    re.compile(r"(?P<number>\d+)-of-(?P<total>\d+)"),
    re.compile(r"world_size_(?P<total>\d+)_rank_(?P<number>\d+)"),
    re.compile(r"(?:mp_rank_|consolidated\.)(?P<number>\d{1,5})(?!\d)"),
)
# The files of PyTorch's distributed checkpoints and the chunks of Zarr's arrays cannot be loaded without these.
_HIDDEN_INDEXES = {".metadata": re.compile(r".*\.distcp"), ".zarray": re.compile(r"\d+(\.\d+)+")}


def may_be_weights(file: FileMeasure) -> bool:
    name = posixpath.basename(file.path)
    return file.bytes != 0 and bool(_WEIGHTS_AS_TEXT.fullmatch(name) or not _BESIDE_WEIGHTS.fullmatch(name))


def is_telling(file: FileMeasure) -> bool:
    """Whether it may be weights, and is too large for unrelated runs to share by chance."""
    return (file.bytes or 0) >= LEAST_TELLING_BYTES and may_be_weights(file)


def telling_weights(files: Sequence[FileMeasure]) -> list[FileMeasure]:
    """Of one format in one folder: safetensors, or else another of weights; the topmost; the largest."""
    groups: dict[tuple[str, str], list[FileMeasure]] = {}
    for file in files:
        folder, name = posixpath.split(file.path)
        if is_telling(file):
            groups.setdefault((folder, posixpath.splitext(name)[1]), []).append(file)

    def rank(key: tuple[str, str]) -> tuple[bool, bool, int, int]:
        folder, ending = key
        depth = folder.count("/") + bool(folder)
        return ending == ".safetensors", ending in WEIGHT_ENDINGS, -depth, sum(one.bytes or 0 for one in groups[key])

    return groups[max(groups, key=rank)] if groups else []


def is_checkpoint(folder: str) -> bool:
    return bool(_CHECKPOINT.search(posixpath.basename(folder)))


def checkpoints(files: Sequence[FileMeasure]) -> dict[str, frozenset[str]]:
    """By folder, the hashes of the weights that were saved during training. A frozen part is named otherwise."""
    folders: dict[str, list[FileMeasure]] = {}
    for file in files:
        folders.setdefault(posixpath.dirname(file.path), []).append(file)
    top = min(folders, key=len, default="")
    saved = (name for name in folders if name != top and is_checkpoint(name))
    return {
        name: frozenset(one.sha256 for one in weights) for name in saved if (weights := telling_weights(folders[name]))
    }


def gaps_in_weights(files: Sequence[FileMeasure]) -> Iterator[str]:
    """In words, the signs that a job died before it had saved its model, or that a copy was cut short."""
    weights = [file.path for file in files if may_be_weights(file)]
    # In a distributed checkpoint, a rank may have nothing of its own to save.
    needed = (one for one in files if one.path.endswith(WEIGHT_ENDINGS) and not one.path.endswith(".distcp"))
    if empty := [one.path for one in needed if one.bytes == 0]:
        yield f"nothing is in {some(empty, 3)}"
    elif not weights:
        yield f"there are none among {some((file.path for file in files), 3)}"
    yield from _lacking_hidden_files(weights, {file.path for file in files})
    yield from _lacking_shards(weights)


def _lacking_hidden_files(weights: Sequence[str], paths: set[str]) -> Iterator[str]:
    for name, needs in _HIDDEN_INDEXES.items():
        folders = sorted({folder for folder, file in map(posixpath.split, weights) if needs.fullmatch(file)})
        described = (one for one in folders if posixpath.join(one, "zarr.json") not in paths)
        if lacking := [index for one in described if (index := posixpath.join(one, name)) not in paths]:
            yield f"it lacks {lacking[0]}, which is hidden, and so must be named, as in `FOLDER/**/{name}`"


def _lacking_shards(weights: Sequence[str]) -> Iterator[str]:
    """A name may say how many there are. Where it does not, ranks are numbered from zero."""
    numbers: dict[tuple[str, int], set[int]] = defaultdict(set)
    for path, shard in product(weights, _SHARD_NUMBERS):
        if found := shard.search(path):
            name = f"{path[: found.start('number')]}*{path[found.end('number') :]}"
            numbers[name, int(found.groupdict().get("total") or 0)].add(int(found["number"]))
    for (name, stated), present in numbers.items():
        if len(present) < (total := stated or max(present) + 1):
            yield f"it has {len(present)} of the {total} shards of {name}"
