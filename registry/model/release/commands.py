"""Commands that mends print."""

import shlex

from registry.model.lineage.built import can_be_dropped
from registry.model.lineage.source_values import rules_out
from registry.model.subject import Subject


def stamp_command(subject: Subject) -> str:
    """A version with a recipe gets its stamp from the build."""
    return f"registry {'stamp' if getattr(subject.config, 'build', None) is None else 'build'} {subject.ref}"


def build_command(corpus: Subject, *options: str) -> str:
    """Builds a version NEW from the corpus or, since nothing is built from token shards, from their text."""

    def built_from(parent: str) -> str:
        return shlex.join(["registry", "build", "NEW", "--parent", parent, *options])

    if corpus.manifest is None or corpus.manifest.census or corpus.size.tokens is None:
        return built_from(corpus.name)
    texts = [claim.other for claim in corpus.corpus.claims if claim.tokenized_from]
    return f"{built_from(texts[0] if texts else 'TEXT')}, then tokenise NEW in place of {corpus.name}"


def drop_command(corpus: Subject, key: str, *values: str) -> str:
    """Without the rows that the selector key picks with any of these values."""
    return build_command(corpus, *(word for value in values for word in ("--drop", f"{key}={value}")))


def without_part_of(corpus: Subject | None, other: str, part: str, within: str = "") -> str:
    """Without the rows that a selector picks in another corpus. `within` limits that to one split."""
    picked = shlex.join(["registry", "build", "PART", "--parent", other, "--keep", part])
    drop = f"{{overlaps: PART, split: {within}}}" if within else "overlaps=PART"
    dropped = build_command(corpus, "--drop", drop) if corpus else f"registry build NEW --parent OTHER --drop {drop}"
    return f"{picked}, then: {dropped}"


def without_source(corpus: Subject, name: str) -> str:
    """The mend that makes a version without a source's rows. It has a command only where those rows are known."""
    holding = corpus.sources.get(name)
    known = holding and can_be_dropped(corpus, name) and not rules_out(corpus.source_census, name, holding.source)
    if corpus.build and corpus.source_census is None:
        known = known and any(one.kept.get(name) for one in corpus.build.parents)
    if not holding or (len(corpus.sources) > 1 and known):
        return f"make a version without its rows: {drop_command(corpus, 'source', name)}"
    return f"make a version without its rows, and without {name} in `sources`"


def without_taken_down(corpus: Subject) -> str:
    return drop_command(corpus, "flagged", "taken_down")
