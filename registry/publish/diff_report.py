"""What a diff shows at a glance, as labelled lines that the terminal and a pull request both print."""

import sys
from collections.abc import Iterator
from itertools import islice

from attrs import asdict

from registry.model.lineage.differences import DESCRIPTIVE, PAPERWORK, Diff, Shift, SourceShift, Version
from registry.model.rows import ChangedRow
from registry.model.selector_words import step_in_words
from registry.model.words import clipped, count, figure, short, some
from registry.publish import mix_table
from registry.publish.word_diff import Piece, edited_fields, shared_length, shown
from registry.text.escape import markdown
from registry.text.tables import table

MOST_LINES = 8
MOST_FIELDS = 4
Line = tuple[str, str]


def caption(version: Version) -> str:
    rows = None if version.rows is None else count(version.rows, "row")
    return ", ".join(filter(None, [version.sha256 and short(version.sha256), rows, version.basis]))


def changed_settings(diff: Diff) -> dict[str, Shift]:
    """The keys of the config that no other section reports."""
    elsewhere = tuple(
        f"{key}."
        for key in (*DESCRIPTIVE, "parent", "sources", "code", "publish.documents", *(["build"] if diff.build else []))
    )
    config = {key: shift for key, shift in diff.config.items() if not f"{key}.".startswith(elsewhere)}
    # Values that changed come before those that only one side has, and the paperwork comes last.
    order = {key: (key.startswith(PAPERWORK), None in (shift.old, shift.new)) for key, shift in config.items()}
    return {key: config[key] for key in sorted(config, key=order.__getitem__)}


def sections(diff: Diff, most: int = MOST_LINES) -> dict[str, list[Line]]:
    config = changed_settings(diff)
    found = {
        "variables": [
            (key, f"{count(len(diff.mix), 'change')} to the mix" if key == "corpus" and diff.mix else _values(shift))
            for key, shift in (diff.variables or {}).items()
        ],
        "tokens": [("total", _counts(diff.tokens.old, diff.tokens.new))]
        if diff.tokens and diff.tokens.old != diff.tokens.new
        else [],
        "edits": [(name, _nonzero(asdict(one))) for name, one in diff.edits.items()],
        "build": [
            (f"{at} {step_in_words(one)}", _counts(one.rows_in, one.rows_out)) for at, one in enumerate(diff.build, 1)
        ],
        "sources": [(name, _source(shift)) for name, shift in diff.sources.items()],
        **{
            f"by {name}": [(value, _counts(one.old, one.new)) for value, one in sorted(values.items(), key=_largest)]
            for name, values in diff.facets.items()
        },
        "profile": [(name, _counts(one.old, one.new)) for name, one in diff.profile.items()],
        "config": [(key, _values(shift)) for key, shift in config.items()] if diff.variables is None else [],
        "code": [(path, _hashes(shift)) for path, shift in diff.code.items()] if diff.variables is None else [],
        "files": [] if _one_file_each(diff) else [(path, _hashes(shift)) for path, shift in diff.files.items()],
        "artifacts": [(name, _hashes(shift)) for name, shift in diff.artifacts.items()],
        "lineage": list(diff.steps.items()) if len(diff.steps) > 1 else [],
    }
    asked = {f"by {diff.by}": [(value or "(none)", _nonzero(one)) for value, one in diff.groups.items()]}
    return {name: _first(lines, most) for name, lines in found.items() if lines} | (asked if diff.groups else {})


def _nonzero(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)


def _first(lines: list[Line], most: int) -> list[Line]:
    return lines if len(lines) <= most else [*lines[:most], ("…", f"{len(lines) - most:,} more; --json has all")]


def remarks(diff: Diff) -> Iterator[str]:
    if diff.variables is not None:
        names = list(diff.variables)
        differ = f"Exactly one variable differs: {names[0]}." if len(names) == 1 else f"{len(names)} variables differ."
        yield differ if names else "No recorded variable differs."
        if diff.artifacts:
            yield f"Their artifacts differ in {some(diff.artifacts)}, and what those hold is not compared."
    if diff.fields:
        yield f"Only these fields are compared: {some(diff.fields, MOST_LINES)}."
    if diff.ancestor and diff.ancestor not in (diff.old.name, diff.new.name):
        yield f"Their common ancestor is {diff.ancestor}."
    if diff.private and not diff.examples and not diff.notes:
        yield "The change is private, so no rows are shown."
    yield from diff.notes


def example(row: ChangedRow) -> tuple[str, dict[str, list[Piece]]]:
    """A changed row's title, and the pieces of each field to show."""
    one = row.new or row.old
    id, place = None if row.id is None else shown(row.id, 60), f"({one.path}:{one.line})" if one else None
    step = f"by step {row.removed_by.number} ({row.removed_by.step})" if row.removed_by else None
    title = " ".join(filter(None, [row.kind, id, place, step]))
    if row.old and row.new:
        return title, dict(islice(edited_fields(row.old.value, row.new.value), MOST_FIELDS))
    return title, {"": [("same", shown(one.value, 110))]} if one else {}


def _largest(facet: tuple[str, Shift]) -> int:
    return -abs(int(facet[1].new - facet[1].old))


def _one_file_each(diff: Diff) -> bool:
    """Whether each side is one file. The captions then give the files' hashes already."""
    hashes = {one for shift in diff.files.values() for one in (shift.old, shift.new)}
    return hashes <= {None, diff.old.sha256, diff.new.sha256}


def _counts(old: int | None, new: int | None) -> str:
    both = " → ".join("unstated" if one is None else figure(one) for one in (old, new))
    return both if old is None or new is None else f"{both} ({new - old:+,})"


def _source(shift: SourceShift) -> str:
    rows = [_counts(shift.old, shift.new)] if shift.old != shift.new else []
    if shift.state != "kept":
        return ", ".join([shift.state, *rows, *filter(None, [shift.old_license, shift.new_license])])
    license = [f"licence {shift.old_license} → {shift.new_license}"] if shift.old_license != shift.new_license else []
    return ", ".join(rows + license)


def _values(shift: Shift) -> str:
    """`old → new`. Long values are shown from just before their first difference."""
    texts = ["unset" if one is None else shown(one, sys.maxsize) for one in (shift.old, shift.new)]
    shared = shared_length(texts[0], texts[1])
    if shared > 32 and max(map(len, texts)) > 48:
        texts = [f"…{text[shared - 16 :]}" for text in texts]
    return " → ".join(clipped(text, 48) for text in texts)


def _hashes(shift: Shift) -> str:
    if shift.old and shift.new:
        return f"{short(shift.old)} → {short(shift.new)}"
    return "added" if shift.new else "removed"


def as_markdown(diff: Diff) -> str:
    parts = [
        f"### {markdown(diff.old.name)} → {markdown(diff.new.name)}",
        markdown(f"{caption(diff.old)} → {caption(diff.new)}"),
    ]
    if diff.basis != "unknown":
        counts = ["unstated" if number is None else number for number in diff.rows.values()]
        parts.append(table([*diff.rows, "order", "basis"], [[*counts, diff.order, diff.basis]]))
    parts += map(markdown, remarks(diff))
    parts += filter(None, [table(mix_table.HEADER, mix_table.rows(diff))])
    parts += [table((name, "change"), lines) for name, lines in sections(diff).items()]
    marks = {"same": "{}", "removed": "<del>{}</del>", "added": "<ins>{}</ins>"}
    for title, fields in map(example, diff.examples):
        lines = [f"- {markdown(title)}"]
        for name, pieces in fields.items():
            words = " ".join(marks[kind].format(markdown(text)) for kind, text in pieces)
            lines.append(f"  - {markdown(name)}: {words}" if name else f"  - {words}")
        parts.append("\n".join(lines))
    return "\n\n".join(parts)
