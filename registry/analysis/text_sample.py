"""The few prints by which a stamp's rows are known again once its files are gone."""

import numpy as np

from registry.analysis.profile import MarkedRows, union
from registry.analysis.split_overlap import Prints, training_rows
from registry.model.records.provenance import TextSample
from registry.rows.content import TextPrints
from registry.rows.file_set import FileSet
from registry.rows.sweep import result

SAMPLED_TEXTS = 32


def sample_of(files: FileSet) -> TextSample | None:
    """The lowest prints are a fair sample, and the same in any order of the rows.

    A guess can be tried against a print, so no row with a credential or a personal value is sampled.
    """
    prints, marked = result(files, TextPrints(files.layout)), MarkedRows(files).by_kind
    every = distinct(prints)
    trained_on = training_rows(files)
    training = every if trained_on.all() else distinct(prints[trained_on])
    sensitive = prints[np.append(union(marked["secrets"]), union(marked["personal"]))]
    lowest = training[: SAMPLED_TEXTS + len(sensitive)]
    lowest = lowest[~np.isin(lowest, sensitive)][:SAMPLED_TEXTS]
    in_hex = lowest.astype(">u8").tobytes().hex()
    return TextSample(in_hex, len(every), checksum(every), checksum(training)) if in_hex else None


def prints_in(sample: TextSample) -> Prints:
    return np.frombuffer(bytes.fromhex(sample.prints), ">u8").astype(np.uint64)


def distinct(prints: Prints) -> Prints:
    """In order, and without the zero of rows that have no text."""
    ordered = np.sort(prints)
    ordered = ordered[ordered.searchsorted(np.uint64(1)) :]
    repeated = np.flatnonzero(ordered[1:] == ordered[:-1])
    return np.delete(ordered, repeated) if len(repeated) else ordered


def checksum(distinct_prints: Prints) -> str:
    return f"{int(distinct_prints.sum()):016x}"
