"""What the rows hold, in counts. These are recorded and published, so none has a row's text or says where one is."""

from msgspec import Struct

from registry.model.configs import Layout
from registry.model.records.structs import amended

NEAR_SIMILARITY = 0.8
# What a row can be marked for, and the words for it.
MARKS = {
    "exact": "exact duplicates",
    "near": "near duplicates",
    "split_overlap": "held out, yet in training",
    "secrets": "secrets",
    "personal": "personal data",
    "invalid": "invalid chats",
    "too_long": "too long",
    "answer_cut": "answer cut off whole",
}


class Duplicates(Struct, frozen=True):
    """`exact` rows repeat an earlier row's training text. `near` are further rows, and None unless they were sought."""

    exact: int = 0
    near: int | None = None


class HeldOut(Struct, frozen=True):
    """One held-out split. Of its `rows`, `in_training` have their training text or prompt in a training split.

    `leaked` leaves out those that may be there by chance. `in_held_out` are also in another held-out split.
    """

    rows: int = 0
    in_training: int = 0
    leaked: int = 0
    in_held_out: int = 0


class Bar(Struct, frozen=True):
    """The rows whose length is at least `start`, and less than `end`."""

    start: int
    end: int
    rows: int


class LengthSummary(Struct, frozen=True):
    """`pins` has the sha256 of each of the tokenizer's files. `refused` rows did not fit its chat template."""

    unit: str
    p50: int
    p99: int
    max: int
    total: int
    histogram: tuple[Bar, ...] = ()
    max_length: int | None = None
    over: int | None = None
    answer_cut: int | None = None
    tokenizer: str | None = None
    pins: dict[str, str] = {}
    refused: int = 0


class Group(Struct, frozen=True):
    """`length` is the total of the group's rows, and `p50` their median."""

    rows: int
    length: int
    p50: int


class RowProfile(Struct, frozen=True):
    """`secrets`, `personal` and `invalid` count rows by kind. A row may be of several kinds, and is once in `flagged`.

    `unread` counts the files in which no rows can be read, and `misfit` says why where token shards have the wrong
    tokenizer. A stamp leaves out near duplicates, lengths and groups.

    `secrets_outside` counts by kind the files with a credential that is in no row, and `text_outside` those with text.
    `text_elsewhere` counts the rows that lack the fields of `rows.text`, and have prose in others.
    `marked_in_training` counts the rows of training files whose field `split` names another split, by that one.
    `all_blank` says that there are rows, and that none has any training text.
    """

    rows: int = 0
    unread: int = 0
    chats: int = 0
    duplicates: Duplicates = Duplicates()
    split_overlap: int = 0
    held_out: dict[str, HeldOut] = {}
    secrets: dict[str, int] = {}
    personal: dict[str, int] = {}
    invalid: dict[str, int] = {}
    flagged: dict[str, int] = {}
    length: LengthSummary | None = None
    groups: dict[str, Group] = {}
    misfit: str = ""
    secrets_outside: dict[str, int] = {}
    text_outside: int = 0
    text_elsewhere: int = 0
    marked_in_training: dict[str, int] = {}
    all_blank: bool = False

    def as_stamped(self) -> "RowProfile":
        """The part that a stamp measures."""
        return amended(self, duplicates=Duplicates(self.duplicates.exact), length=None, groups={})


class Profile(Struct, frozen=True):
    """One run of `profile`. `files` is a digest of each file's sha256 and split, and `sequence` orders the runs."""

    sequence: int
    time: str
    files: str
    layout: Layout
    found: RowProfile


def marked_rows(profile: RowProfile) -> dict[str, int]:
    """The rows that have each of `MARKS`, for those that were looked for."""
    counts = {
        "exact": profile.duplicates.exact,
        "near": profile.duplicates.near,
        "split_overlap": profile.split_overlap if profile.held_out else None,
        "secrets": profile.flagged.get("secrets", 0),
        "personal": profile.flagged.get("personal", 0),
        "invalid": profile.flagged.get("invalid", 0) if profile.chats or profile.invalid else None,
        "too_long": profile.length.over if profile.length else None,
        "answer_cut": profile.length.answer_cut if profile.length else None,
    }
    return {mark: rows for mark, rows in counts.items() if rows is not None}
