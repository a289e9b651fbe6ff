"""Commands that mends print."""

import shlex

from registry.model.lineage.built import can_be_dropped
from registry.model.subject import Subject


def stamp_command(subject: Subject) -> str:
    """A version with a recipe gets its stamp from the build."""
    return f"registry {'stamp' if getattr(subject.config, 'build', None) is None else 'build'} {subject.ref}"


def drop_command(corpus: str, key: str, *values: str) -> str:
    """Builds a version NEW from the corpus, without the rows that the selector key picks with any of these values."""
    options = " ".join(f"--drop {shlex.quote(f'{key}={value}')}" for value in values)
    return f"registry build NEW --parent {shlex.quote(corpus)} {options}"


def without_source(corpus: Subject, name: str) -> str:
    """The mend that makes a version without a source's rows. It has a command only where those rows are known."""
    if name not in corpus.sources or (len(corpus.sources) > 1 and can_be_dropped(corpus, name)):
        return f"make a version without its rows: {drop_command(corpus.name, 'source', name)}"
    return f"make a version without its rows, and without {name} in `sources`"


def without_taken_down(corpus: str) -> str:
    return drop_command(corpus, "flagged", "taken_down")
