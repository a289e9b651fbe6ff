"""Chat rows are well formed, few rows are duplicates, and the policy's `limits` hold."""

from collections.abc import Iterator, Sequence
from functools import partial

from registry.checks.evidence import Evidence
from registry.checks.profiled import by_kind, dropping, on_profile, rebuilt
from registry.model.configs import Layout
from registry.model.findings import Finding
from registry.model.records.profiles import NEAR_SIMILARITY, RowProfile
from registry.model.release.commands import build_command
from registry.model.subject import Subject
from registry.model.words import compared_fields, count, share, some

# With no limit in the policy, a larger share of exact duplicates is `review`.
REVIEWED_DUPLICATES = 0.01
_BESIDE_A_TURN = {"name", "tool_calls", "tool_call_id", "function_call", "weight"}


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    yield from on_profile(partial(_judge, subject, evidence.rules.limits), subject, evidence)
    seen, manifest = evidence.profiles.seen(subject), subject.manifest
    # A released stamp is final, though a newer detector may count otherwise.
    stamped = manifest.profile if manifest and manifest.layout == subject.layout else None
    if seen and stamped not in (None, seen.fact.as_stamped()) and subject.status == "stamped":
        mend = f"registry stamp {subject.ref}, then: registry card {subject.ref}"
        yield Finding("fail", "the stamp's profile is not what the rows show", "record", mend=mend)


def _judge(subject: Subject, limits: dict[str, float], profile: RowProfile) -> Iterator[Finding]:
    if rows := profile.flagged.get("invalid"):
        message = f"{count(rows, 'chat is', 'chats are')} not well formed: {by_kind(profile.invalid)}"
        yield Finding("fail", message, "invalid", mend=dropping(subject, "invalid"), excusable=True)
    elif profile.chats:
        yield Finding("pass", f"{count(profile.chats, 'chat is', 'chats are')} well formed", "invalid")
    census = subject.manifest.census if subject.manifest else None
    if census and {*census.fields} - _BESIDE_A_TURN in ({"role", "content"}, {"from", "value"}):
        message = "each row is a single turn, so no conversation was checked, and none was compared with another"
        mend = f"Save each conversation as one line of JSON Lines, then: registry stamp {subject.ref} --replace"
        yield Finding("unknown", message, "turns", mend=mend)
    if profile.text_outside:
        message = (
            f"there is text outside the rows of {count(profile.text_outside, 'file')}, "
            "which is not searched for benchmarks, takedowns or personal data"
        )
        ways = "In JSON, name its fields in `rows.within`. In Parquet or Arrow, remove unused categories"
        mend = f"{ways}. Then: registry stamp {subject.ref} --replace"
        yield Finding("unknown", message, "outside", mend=mend)
    if profile.text_elsewhere:
        message = (
            f"the text of {count(profile.text_elsewhere, 'row')} is not in {some(subject.layout.text)}, "
            "so they are not searched for duplicates or overlap of splits"
        )
        mend = f"Name every field that holds text in `rows.text`, then: registry stamp {subject.ref} --replace"
        yield Finding("unknown", message, "text", mend=mend)
    elif profile.all_blank and census and not _is_a_list_of_ids(subject.layout, census.fields):
        mend = f"Export the rows again, or name their text in `rows.text`, then: registry stamp {subject.ref} --replace"
        yield Finding("unknown", "no row has any training text", "text", mend=mend)
    yield from of_limits(subject, limits, profile)


def _is_a_list_of_ids(layout: Layout, fields: Sequence[str]) -> bool:
    """It has no field that could have lost its text."""
    return {*fields} <= {"id", "source", "split", layout.id, *layout.source, *layout.facets}


def of_limits(subject: Subject, limits: dict[str, float], profile: RowProfile | None) -> Iterator[Finding]:
    if profile is None:
        yield from (_unmeasured(subject, name) for name in limits)
        return
    for name, (rows, what, mend) in _measures(subject, profile).items():
        limit = limits.get(name)
        if rows is None:
            yield from [_unmeasured(subject, name)] if limit is not None else ()
            continue
        message = f"{count(rows, 'row')} ({share(rows, profile.rows)}) with {what}"
        if limit is not None:
            over = rows / max(profile.rows, 1) > limit
            message += f", and the policy allows {100 * limit:g}%"
            yield Finding("fail" if over else "pass", message, name, mend=mend, excusable=over)
        elif name == "duplicates":
            yield Finding("review" if rows > REVIEWED_DUPLICATES * profile.rows else "pass", message, name, mend=mend)


def _measures(subject: Subject, profile: RowProfile) -> dict[str, tuple[int | None, str, str]]:
    """For each limit: the rows that count against it, what they have, and the mend."""
    length, kinds = profile.length, f": {by_kind(profile.personal)}" if profile.personal else ""
    return {
        "duplicates": (
            profile.duplicates.exact,
            f"an earlier row's values in {compared_fields(subject.layout.text)}",
            rebuilt(subject, build_command(subject, "--dedupe", "text")),
        ),
        "near_duplicates": (
            profile.duplicates.near,
            "nearly an earlier row's text",
            rebuilt(subject, build_command(subject, "--near", str(NEAR_SIMILARITY))),
        ),
        "personal": (profile.flagged.get("personal", 0), f"personal data{kinds}", dropping(subject, "personal")),
        "too_long": (
            length.over if length else None if profile.rows else 0,
            f"more than {subject.layout.max_length or 0:,} {length.unit if length else 'tokens'}",
            dropping(subject, "too_long"),
        ),
    }


def _unmeasured(subject: Subject, name: str) -> Finding:
    if name == "too_long" and subject.layout.max_length is None:
        message = "the policy limits `too_long`, and the layout gives no maximum"
        mend = f"Write `rows: {{max_length: LENGTH}}`, then: registry stamp {subject.ref} --replace"
        return Finding("unknown", message, name, mend=mend)
    message = f"the policy limits `{name}`, and those rows were not counted"
    return Finding("unknown", message, name, mend=f"registry profile {subject.ref}")
