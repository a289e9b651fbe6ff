"""The forms and the questions, as their data files describe them."""

from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from attrs import frozen

BUNDLED = Path(__file__).with_name("bundled")


@frozen
class FormSection:
    """A section that a form asks the documents to have. `headings` is a pattern for the titles that mean it."""

    title: str
    headings: str
    topics: str


@frozen
class BundledForm:
    title: str
    kinds: tuple[str, ...]
    template: str | None = None
    sections: tuple[FormSection, ...] = ()


@frozen
class Question:
    label: str
    ask: str | None = None
    type: Literal["text", "yes-no", "date", "month", "uri", "choice", "choices"] = "text"
    choices: tuple[str, ...] = ()
    of: Literal["release", "source", "model"] = "release"


@cache
def forms() -> dict[str, BundledForm]:
    return msgspec.yaml.decode((BUNDLED / "forms.yaml").read_bytes(), type=dict[str, BundledForm])


@cache
def questions() -> dict[str, Question]:
    return msgspec.yaml.decode((BUNDLED / "questions.yaml").read_bytes(), type=dict[str, Question])
