"""TSV, which is read as CSV with a preference for tabs."""

from functools import partial

from registry.rows.formats.base import Format
from registry.rows.formats.csv import read_table

FORMAT = Format("text/tab-separated-values", ("tsv",), partial(read_table, "\t,;|"), cost=4)
