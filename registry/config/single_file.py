"""Most configs are whole in one file. Composing would change nothing in them, and Hydra is slow to import."""

from typing import Any, NamedTuple

from registry.config import references, yaml_text
from registry.config.yaml_text import Keys, WrittenAt
from registry.system.snapshot import Snapshot


class Composed(NamedTuple):
    """A config's values, and where each was typed. `inputs` are all the files that were looked for, found or not."""

    values: dict[str, Any]
    origins: dict[Keys, WrittenAt]
    inputs: list[str]


def as_written(snapshot: Snapshot, file: str) -> Composed | None:
    """None if the config has a defaults list, or anything that OmegaConf may read as more than its text."""
    values, origins = yaml_text.parse(snapshot.text(file) or "", file)
    texts = (value for _, value in references.leaves(values) if isinstance(value, str))
    if "defaults" in values or any("${" in text or "???" in text for text in texts):
        return None
    references.refuse_expansion(values, origins)
    return Composed(values, origins, [file])
