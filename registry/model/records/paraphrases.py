"""What a search for reworded benchmark texts finds, and what is recorded of it."""

from pathlib import PurePath

from msgspec import Struct

from registry.model.configs import Benchmark
from registry.model.records.structs import amended
from registry.model.words import count, short

# Raise it whenever the same bytes and model would give other results.
METHOD_VERSION = 2


def model_label(benchmark: Benchmark) -> str:
    """The model's name in records and cards, which hold no path of a machine."""
    path = PurePath(benchmark.paraphrase_model)
    return path.name if path.is_absolute() else benchmark.paraphrase_model


class ParaphraseSearch(Struct, frozen=True):
    """Of the `searched` texts, `paraphrased` have a likely paraphrase, in so many `rows`.

    `cut_off` of them had more passages than a search keeps, so further rows may reword those.
    """

    model: str
    model_sha256: str
    tokenizer_sha256: str
    threshold: float
    method: int
    searched: int
    paraphrased: int
    rows: int
    cut_off: int = 0

    def is_as_configured(self, benchmark: Benchmark) -> bool:
        asked = model_label(benchmark), benchmark.paraphrase_threshold, METHOD_VERSION
        return (self.model, self.threshold, self.method) == asked

    @property
    def found_in_words(self) -> str:
        found = f"likely paraphrases of {count(self.paraphrased, 'text')} in {count(self.rows, 'row')}"
        return found + (f", and there may be more of {count(self.cut_off, 'text')}" if self.cut_off else "")

    @property
    def method_in_words(self) -> str:
        return f"the model {self.model} (sha256 {short(self.model_sha256)}) at a threshold of {self.threshold:g}"


class Rewording(Struct, frozen=True):
    """A benchmark's text, and the passage of a row that is likely to reword it. A `private` one is not shown."""

    score: float
    item: str
    field: str
    text: str
    row: str
    passage: str
    private: bool = False


class Paraphrases(Struct, frozen=True):
    """One corpus against one benchmark. Only `search` is recorded. `texts` has the numbers of the paraphrased ones."""

    search: ParaphraseSearch
    texts: tuple[int, ...]
    best: tuple[Rewording, ...]

    def concealed(self) -> "Paraphrases":
        return amended(self, best=tuple(one for one in self.best if not one.private))
