"""Which of a subject's files are text that no check of rows reads, going by their names and sizes."""

import re
from collections.abc import Sequence

from registry.model.limits import MIB
from registry.model.records.measures import FileMeasure

TEXT_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".toml", ".cfg", ".ini", ".md", ".txt", ".log", ".py", ".sh")
# Transformers pickles its arguments, `hub_token` among them, and their strings stand in the file as they are.
_AS_TEXT = (*TEXT_SUFFIXES, "training_args.bin")
_DESCRIPTION = re.compile(r"(.*/)?(readme|licen[cs]e|copying)(\.(md|txt))?|(.*/)?dataset_infos?\.json", re.IGNORECASE)
MOST_TEXT_BYTES = 64 * MIB


def beside_data(files: Sequence[FileMeasure], of_corpus: bool) -> list[FileMeasure]:
    texts = [one for one in files if one.path.lower().endswith(_AS_TEXT) or _DESCRIPTION.fullmatch(one.path)]
    plain = [one for one in texts if one.is_opaque]
    # A corpus may be nothing but plain text, which must not all be held in memory.
    too_much = of_corpus and sum(one.bytes or 0 for one in plain) > MOST_TEXT_BYTES
    return _small([*(one for one in texts if one.sidecar), *([] if too_much else plain)])


def descriptions(files: Sequence[FileMeasure], of_corpus: bool) -> list[FileMeasure]:
    """The files that describe a corpus or a model, such as a README."""
    return _small([one for one in files if (one.sidecar or not of_corpus) and _DESCRIPTION.fullmatch(one.path)])


def _small(files: Sequence[FileMeasure]) -> list[FileMeasure]:
    return [one for one in files if (one.bytes or 0) <= MOST_TEXT_BYTES]
