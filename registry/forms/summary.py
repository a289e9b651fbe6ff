"""A form's block in a card. Rendering its template asks the questions, so `check` lists the blanks that it shows."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from attrs import frozen

from registry.forms import names
from registry.forms.answers import UNKNOWN, Blank, Sheet
from registry.forms.table import BUNDLED, forms, questions
from registry.forms.training import Training
from registry.model.subject import Subject
from registry.model.words import count, figure
from registry.text.escape import markdown

UNANSWERED = "not yet answered"


@frozen
class FormSummary:
    text: str
    blanks: tuple[Blank, ...]


def blocks(data: Training, chosen: Collection[str]) -> dict[str, str]:
    """Each form's block, by id. A form that is not chosen has an empty one, so that none goes stale in a card."""
    return {
        f"{name} {data.subject.ref}": summary(form.template, data).text
        if name in chosen and data.subject.kind in form.kinds
        else ""
        for name, form in forms().items()
        if form.template
    }


def summary(template: str, data: Training) -> FormSummary:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(BUNDLED),
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=lambda value: markdown(figure(value)),
    )
    values = _TemplateValues(Sheet(data.subject))
    text = environment.get_template(template).render(
        subject=data.subject,
        data=data,
        answer=values.sheet.answer,
        given=values.sheet.given,
        field=values.field,
        stated=values.stated,
        size=values.size,
        first_use=values.first_use,
        title=names.title,
        cited=names.cited,
        url=names.url,
        change=names.step,
    )
    return FormSummary(re.sub(r"\n{3,}", "\n\n", text).strip(), tuple(values.sheet.blanks))


@frozen
class _TemplateValues:
    """The functions by which a template gets answers and sizes, worded as a card prints them."""

    sheet: Sheet

    def field(self, key: str, owner: Subject | None = None, **known: Any) -> str:
        answer = self.sheet.answer(key, owner, **known)
        said = ", ".join(answer) if isinstance(answer, list) else "not known" if answer == UNKNOWN else answer
        return f"{questions()[key].label}: {said or UNANSWERED}"

    def stated(self, ask: str, owner: Subject, key: str) -> str:
        return str(self.sheet.stated(ask, owner, key) or UNANSWERED)

    def size(self, corpus: Subject, units: Sequence[str] = ("rows", "tokens", "bytes")) -> str:
        known = [count(number, unit[:-1]) for unit in units if (number := getattr(corpus.size, unit)) is not None]
        if not known:
            self.sheet.note(corpus, ("expect", "rows"), "How many rows it has; a stamp counts them", "NUMBER")
        return f"{', '.join(known)} ({corpus.basis})" if known else UNANSWERED

    def first_use(self, runs: Sequence[Subject]) -> str:
        dates = [self.sheet.stated("The day that its training began", run, "date") for run in runs]
        return str(min(dates)) if dates and all(dates) else UNANSWERED
