"""Every subject of a workspace, for the verbs that look at all of them."""

import re

from registry.context.command import RELEASABLE, Context
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.subject import Subject


def readable(context: Context) -> tuple[dict[Ref, Subject], dict[Ref, str]]:
    """Every corpus and run that resolves, each after what it rests on, and why each of the others does not."""
    subjects: dict[Ref, Subject] = {}
    problems = {}
    for ref in sorted(context.catalog.refs(*RELEASABLE), key=_naturally):
        try:
            subjects |= {one: context.resolver.bare(one) for one in context.graph.order(ref, subjects)}
        except RegistryError as error:
            problems[ref] = str(error)
    return subjects, problems


def _naturally(ref: Ref) -> list[str]:
    return [ref.kind, re.sub("[0-9]+", lambda digits: digits[0].zfill(20), ref.name)]


def distinct(problems: dict[Ref, str]) -> tuple[str, ...]:
    """One broken fragment is the same problem for every config that uses it."""
    return tuple(dict.fromkeys(problems.values()))
