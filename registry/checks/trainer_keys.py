"""What a run's trainer was told, where that may contradict what its config declares."""

import re

from registry.model.canonical import flat
from registry.model.subject import Subject


def trainer_values(run: Subject, keys: re.Pattern[str]) -> dict[str, str]:
    """Under the dotted keys that match, in its launch or its `params`. A value such as `${other.key}` is looked up."""
    values = dict(flat({"params": run.run.params} | ((run.manifest and run.manifest.trainer) or {})))
    found = {key: values.get(str(one).strip("${}"), one) for key, one in values.items() if keys.search(key)}
    return {key: str(one) for key, one in found.items() if one}
