"""What a run's trainer was told, where that may contradict what its config declares."""

import re

from registry.checks.evidence import Evidence
from registry.model.canonical import flat
from registry.model.subject import Subject


def trainer_values(run: Subject, evidence: Evidence, keys: re.Pattern[str]) -> dict[str, str]:
    """Under the dotted keys that match, in its `params` or the launch that made its weights, under any name.

    A value such as `${other.key}` is looked up.
    """
    launch = next((one.trainer for one in evidence.history.stamps_of_weights(run) if one.trainer), {})
    values = dict(flat({"params": run.run.params} | launch))
    found = {key: values.get(str(one).strip("${}"), one) for key, one in values.items() if keys.search(key)}
    return {key: str(one) for key, one in found.items() if one}
