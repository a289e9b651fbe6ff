"""How two runs' mixes differ, as the table that the terminal and a pull request both print."""

from registry.model.lineage.differences import Diff
from registry.model.lineage.exposure import Exposure
from registry.model.words import short, weight_in_words

HEADER = ("corpus", "old weight", "new weight", "epochs", "sha256")


def rows(diff: Diff) -> list[tuple[str, ...]]:
    return [(name, *_cells(shift.old, shift.new)) for name, shift in diff.mix.items()]


def _cells(old: Exposure | None, new: Exposure | None) -> tuple[str, ...]:
    weights = [weight_in_words(one.weight, one.unit, one.share) if one else "absent" for one in (old, new)]
    epochs = [f"{one.epochs:.2f}" if one and one.epochs is not None else "–" for one in (old, new)]
    hashes = [short(one.sha256) for one in (old, new) if one]
    return *weights, "" if set(epochs) == {"–"} else " → ".join(epochs), " → ".join(hashes) * (len(set(hashes)) > 1)
