"""What the checks of a corpus's content share: its profile, one `unknown` where there is none, and their mend."""

from collections.abc import Callable, Iterable, Iterator

from attrs import evolve

from registry.checks.evidence import Evidence
from registry.model.decoding import HOW_TO_DECODE, WRONG_TOKENIZER
from registry.model.findings import Finding, RowsUnread
from registry.model.records.profiles import RowProfile
from registry.model.release.commands import drop_command
from registry.model.subject import Subject
from registry.model.words import count


def on_profile(
    judge: Callable[[RowProfile], Iterable[Finding]], subject: Subject, evidence: Evidence
) -> Iterator[Finding]:
    """What `judge` makes of the rows that can be read, and `RowsUnread` for the files that cannot.

    A sign-off holds for a finding's very words, so `judge` must not say whether the profile was measured or recorded.
    """
    seen, manifest, place = evidence.profiles.seen(subject), subject.manifest, subject.entity.at("files")
    if seen and seen.fact.unread < (subject.size.files or seen.fact.unread + 1):
        examined = f"{count(seen.fact.rows, 'row')}, {'read now' if seen.now else 'as recorded'}"
        yield from (evolve(found, examined=examined).at(place) for found in judge(seen.fact))
    if seen and seen.fact.misfit:
        message = f"nothing shows what its documents hold: {seen.fact.misfit}"
        yield RowsUnread("unknown", message, "tokenizer", mend=WRONG_TOKENIZER, coverable=False, check="content").at(
            place
        )
        return
    if seen is None and (manifest is None or manifest.census):
        lack, mend = "its rows were not read, and no profile of them is recorded", f"registry profile {subject.ref}"
        mend = mend if manifest else f"registry stamp {subject.ref}"
    elif unread := seen.fact.unread if seen else subject.size.files:
        lack, mend = (
            f"no rows can be read in {count(unread, 'file')}",
            f"If they hold rows, set `rows.format`. {HOW_TO_DECODE}",
        )
    else:
        return
    message = f"{lack}, so nothing shows their secrets, personal data, duplicates, chats or overlap of splits"
    yield RowsUnread("unknown", message, "unread", mend=mend, check="content").at(place)


def by_kind(counts: dict[str, int]) -> str:
    return ", ".join(f"{kind} {rows:,}" for kind, rows in sorted(counts.items()))


def rebuilt(subject: Subject, command: str) -> str:
    """The mend that builds a new version without some rows, which no finding may point to."""
    return f"see the rows with `registry profile {subject.ref}`, and drop them: {command}"


def dropping(subject: Subject, mark: str) -> str:
    return rebuilt(subject, drop_command(subject, "flagged", mark))
