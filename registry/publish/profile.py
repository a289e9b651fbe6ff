"""A version's profile as a card states it, and as a diff compares it."""

from registry.model.lineage.differences import Shift, shifts
from registry.model.records.profiles import MARKS, NEAR_SIMILARITY, LengthSummary, RowProfile, marked_rows
from registry.model.records.structs import amended
from registry.model.subject import Subject
from registry.model.words import compared_fields, count, share
from registry.publish.sections import titled
from registry.text.escape import markdown
from registry.text.tables import table


def blocks(subject: Subject, profile: RowProfile | None) -> dict[str, str]:
    """What a stamp measures has a block of its own, so that a later run of `profile` does not outdate it."""
    has_near = profile is not None and profile.duplicates.near is not None
    sections = {
        "profile": ("Profile of", _counts(profile, subject.layout.text) if profile else ""),
        "lengths": (f"Lengths{' and near duplicates' * has_near} of", _lengths(profile) if profile else ""),
    }
    return titled(subject, sections)


def _counts(profile: RowProfile, text_fields: tuple[str, ...]) -> str:
    def line(what: str, rows: int) -> tuple[str, int, str]:
        return what, rows, share(rows, profile.rows)

    lines = [
        line("Exact duplicates", profile.duplicates.exact),
        line("Personal data", profile.flagged.get("personal", 0)),
        *(line(f"Personal data: {kind}", rows) for kind, rows in sorted(profile.personal.items())),
        *(line(f"Rows of {name} also in training", one.in_training) for name, one in sorted(profile.held_out.items())),
        *(line(f"Invalid chats: {kind.replace('_', ' ')}", rows) for kind, rows in sorted(profile.invalid.items())),
    ]
    method = (
        f"Measured over {count(profile.rows, 'row')}. Duplicates are compared by {compared_fields(text_fields)}. "
        "The search covers email addresses, phone numbers, IP addresses, card numbers and IBANs. "
        "Names and street addresses are outside it."
    )
    return f"{table(('Found', 'Rows', 'Share'), lines)}\n\n{markdown(method)}"


def _lengths(profile: RowProfile) -> str:
    facts: list[tuple[str, object]] = list(length_facts(profile.length).items()) if profile.length else []
    if profile.duplicates.near is not None:
        facts.append((f"near duplicates, at a similarity of {NEAR_SIMILARITY} or more", profile.duplicates.near))
    if profile.length and profile.length.tokenizer:
        facts.append(("tokenizer", profile.length.tokenizer))
        facts += [(f"sha256 of {name}", sha256) for name, sha256 in sorted(profile.length.pins.items())]
    return table(("Measured", "Value"), facts)


def length_facts(length: LengthSummary) -> dict[str, int]:
    facts = {
        f"median {length.unit}": length.p50,
        f"p99 {length.unit}": length.p99,
        f"most {length.unit}": length.max,
        f"total {length.unit}": length.total,
        f"rows over {length.max_length or 0:,} {length.unit}": length.over,
        "rows whose answer is cut off whole": length.answer_cut,
    }
    return {name: value for name, value in facts.items() if value is not None}


def compared(old: RowProfile | None, new: RowProfile | None) -> dict[str, Shift]:
    """The figures that differ, of those that both sides measured in the same way."""
    if old is None or new is None:
        return {}
    sides = [{MARKS[mark]: rows for mark, rows in marked_rows(amended(one, length=None)).items()} for one in (old, new)]
    if old.length and new.length and old.length.pins == new.length.pins:
        sides = [sides[0] | length_facts(old.length), sides[1] | length_facts(new.length)]
    return {name: shift for name, shift in shifts(*sides).items() if None not in (shift.old, shift.new)}
