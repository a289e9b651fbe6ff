"""Reading what a person answered. Whatever is asked for and not supplied is noted as a blank."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import reduce
from typing import Any, Literal, Protocol

from attrs import frozen

from registry.forms.placeholders import is_placeholder
from registry.forms.table import Question, questions
from registry.model.entity import Place, Ref
from registry.model.errors import did_you_mean
from registry.model.subject import Subject
from registry.model.words import some

UNKNOWN = "unknown"
Answer = str | list[str]
_WORDS = {"true": "yes", "false": "no", "not known": UNKNOWN}
_SHAPES = {"text": "TEXT", "date": "YYYY-MM-DD", "month": "YYYY-MM", "uri": "URI", "yes-no": "yes | no | unknown"}


class Named(Protocol):
    @property
    def name(self) -> str: ...


@frozen
class Blank:
    """A question that a config leaves open, or answers wrongly.

    `shape` stands for the value in YAML, as in `YYYY-MM-DD`. `fault` says what is wrong with the answer given.
    """

    owner: Ref
    keys: tuple[str, ...]
    place: Place
    ask: str
    shape: str
    state: Literal["missing", "wrong", "unknown"] = "missing"
    fault: str | None = None

    @property
    def key(self) -> str:
        return ".".join(self.keys)


class Sheet:
    """Looks up answers about one subject, and notes each blank. `owner` is whose config answers, if not its own."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._blanks: dict[tuple[Ref, str, str], Blank] = {}

    @property
    def blanks(self) -> list[Blank]:
        return list(self._blanks.values())

    def note(self, owner: Subject, keys: Sequence[str], ask: str, shape: str = "TEXT", **more: Any) -> None:
        blank = Blank(owner.ref, tuple(keys), owner.entity.at(*keys), ask, shape, **more)
        self._blanks[blank.owner, blank.key, ask] = blank

    def stated(self, ask: str, owner: Subject, key: str) -> Any:
        """The value of a dotted config key. If it has none, a blank is noted with the question `ask`."""
        value = reduce(getattr, key.split("."), owner.config)
        if not value or (isinstance(value, str) and is_placeholder(value)):
            self.note(owner, key.split("."), ask, _SHAPES["date"] if key.endswith("date") else "TEXT")
            return None
        return value

    def given(self, key: str, owner: Subject | None = None) -> bool:
        return _answers(owner or self.subject).get(key) is not None

    def answer(
        self, key: str, owner: Subject | None = None, default: Answer | None = None, shown_by: Sequence[Named] = ()
    ) -> Answer | None:
        """The answer given, or else `default`. If parts of the lineage are in `shown_by`, it is always yes."""
        owner, question = owner or self.subject, questions()[key]
        given, found = self.given(key, owner), answer_of(owner, key)

        def note(**more: Any) -> None:
            self.note(owner, [*_keys(owner), key], question.ask or question.label, _shape(question), **more)

        if given and found is None:
            note(state="wrong", fault=f"{str(_answers(owner)[key])[:80]!r} is no answer")
        elif shown_by and found == "no":
            note(state="wrong", fault=f"it says no, and the lineage has {some(one.name for one in shown_by)}")
        elif not shown_by and found == UNKNOWN:
            note(state="unknown")
        elif not (shown_by or given or default):
            note()
        return "yes" if shown_by else found if given else default


def answer_of(owner: Subject, key: str) -> Answer | None:
    """The answer in a config, tidied, or None if there is none that fits the question."""
    question, value = questions()[key], _answers(owner).get(key)
    values = value if isinstance(value, list) else [value]
    if not values or not all(isinstance(one, str | int | float) for one in values):
        return None
    texts = [" ".join(str(one).split()) for one in values]
    words = [_WORDS.get(text.lower(), text.lower()) for text in texts]
    if words == [UNKNOWN]:
        return UNKNOWN
    if question.type == "choices":
        return list(dict.fromkeys(words)) if set(words) <= set(question.choices) else None
    if question.type == "text":
        # A bare yes describes nothing, though a bare no may say that there is nothing to describe.
        empty = any(map(is_placeholder, texts)) or "yes" in words or any(isinstance(one, bool) for one in values)
        return None if empty else "; ".join(texts)
    if question.type in ("yes-no", "choice"):
        return words[0] if len(words) == 1 and words[0] in (question.choices or ("yes", "no")) else None
    return texts[0] if len(texts) == 1 and _is_a(question.type, texts[0]) else None


def _is_a(type: str, text: str) -> bool:
    if type == "uri":
        return re.fullmatch(r"(?!file:)[a-z][a-z0-9+.-]+:\S+", text) is not None
    day = f"{text}-01" if type == "month" else text
    try:
        return date.fromisoformat(day).isoformat() == day
    except ValueError:
        return False


def strays(owners: Iterable[Subject]) -> Iterator[tuple[Subject, tuple[str, ...], str]]:
    """The keys under `answers` that answer no question, each with a hint."""
    for owner in {one.ref: one for one in owners}.values():
        other = "release" if owner.kind == "source" else "source"
        known = [key for key, question in questions().items() if question.of != other]
        for key in _answers(owner):
            if key not in known:
                home = "`publish.answers`" if owner.kind == "source" else "each source's `answers`"
                hint = f"It belongs in {home}." if key in questions() else did_you_mean(key, known)
                yield owner, (*_keys(owner), key), hint or "Free-form facts belong in `params`."


def as_yaml(blanks: Iterable[Blank]) -> str:
    """The YAML lines that would fill these blanks of one config."""
    lines: dict[tuple[str, ...], str] = {}
    for blank in sorted(blanks, key=lambda one: (one.keys[:1], len(one.keys))):
        for depth, key in enumerate(blank.keys):
            value = f" {blank.shape}" if depth == len(blank.keys) - 1 else ""
            lines.setdefault(blank.keys[: depth + 1], f"{'  ' * depth}{key}:{value}")
    return "\n".join(lines.values())


def _shape(question: Question) -> str:
    choices = " | ".join(question.choices)
    return _SHAPES.get(question.type) or (f"[{choices}]" if question.type == "choices" else choices)


def _keys(owner: Subject) -> tuple[str, ...]:
    return ("answers",) if owner.kind == "source" else ("publish", "answers")


def _answers(owner: Subject) -> dict[str, Any]:
    return owner.source.answers if owner.kind == "source" else owner.releasable.publish.answers
