"""A unigram model, trained only on bytes that the registry has verified. See docs/trainer.md."""

import json
import math
from collections import Counter
from pathlib import Path

import hydra
from omegaconf import DictConfig

import registry


def words(paths: tuple[str, ...], most: int) -> list[str]:
    rows = [json.loads(line) for path in paths for line in Path(path).read_bytes().splitlines()]
    return [word for row in rows for word in row["text"].split()[:most]]


@hydra.main(version_base="1.3", config_path="conf", config_name="config")
def main(config: DictConfig) -> None:
    launched = registry.launch(config.run_name, config, corpus=config.dataset)
    # With Hugging Face: datasets.load_dataset("json", data_files=launched.data_files)
    counts = Counter(words(launched.files["train"], config.max_tokens))
    held_out = words(launched.files["validation"], config.max_tokens)
    total = counts.total() + config.smoothing * (len(counts) + 1)
    loss = -sum(math.log((counts[word] + config.smoothing) / total) for word in held_out) / len(held_out)
    print(f"{launched.run}: validation loss {loss:.3f}")


if __name__ == "__main__":
    main()
