"""The kept documents are the shortest prefix of a seeded shuffle of the candidates that reaches a token budget.

params:
  token_budget: {candidates: CORPUS, budget: 5000000000, seed: 42, where: {source: strategy}}

It is for files that a script made: the `sample` step of a build follows the same rule with `order: numpy`.
The shuffle is `numpy.random.default_rng(seed).permutation` over the candidates' sorted ids, and their lengths are
counted as their own `rows.tokens` says. Candidates that fall short of the budget are all kept. `where` is optional,
and picks the rows of this corpus that the rule is about.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from attrs import Factory, field, frozen
from attrs.validators import ge

from registry.analysis.chance import numpy_order, rows_to_reach
from registry.checks.evidence import Evidence
from registry.checks.validators import configured
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.rows import Row
from registry.model.subject import Subject
from registry.model.words import count, short

KINDS = ("corpus",)
Id = int | str


@frozen
class BudgetSettings:
    candidates: str
    budget: int = field(validator=ge(1))
    seed: int = field(validator=ge(0))
    where: dict[str, Any] = Factory(dict)


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    rule = configured(subject, "token_budget", BudgetSettings)
    pool = evidence.subject(Ref("corpus", rule.candidates))
    if pool.ref == subject.ref:
        raise Unavailable("`params.token_budget.candidates` names this corpus itself")
    lengths = _lengths(pool, evidence)
    wanted = _prefix(lengths, rule)
    rows = (row for row in evidence.rows(subject) if all(row.get(key) == value for key, value in rule.where.items()))
    kept = Counter(_id(row, subject) for row in rows)
    faults = {
        "missing": len(wanted - kept.keys()),
        "outside it": len(kept.keys() - wanted),
        "repeated": kept.total() - len(kept),
    }
    tokens = sum(lengths[id] for id in wanted)
    prefix = f"the {count(len(wanted), 'document')} and {count(tokens, 'token')} that seed {rule.seed} selects"
    prefix += f" for a budget of {rule.budget:,}"
    examined = f"{count(kept.total(), 'row')} against {len(lengths):,} in {pool.name} ({short(pool.sha256)})"
    if wrong := ", ".join(f"{number:,} {fault}" for fault, number in faults.items() if number):
        yield Finding("fail", f"the kept rows are not {prefix}: {wrong}", "prefix", examined)
    else:
        yield Finding("pass", f"the kept rows are {prefix}", "prefix", examined)


def _id(row: Row, corpus: Subject) -> Id:
    id = row.get(corpus.layout.id) if corpus.layout.id else None
    if isinstance(id, bool) or not isinstance(id, Id):
        raise Unavailable(f"row {row.line} has no whole number or text as its id", row.path, hint="Give `rows.id`.")
    return id


def _lengths(pool: Subject, evidence: Evidence) -> dict[Id, int]:
    lengths: dict[Id, int] = {}
    for row, tokens in evidence.lengths(pool):
        if tokens is None or lengths.setdefault(_id(row, pool), tokens) != tokens:
            raise Unavailable(f"row {row.line} has no token count, or another than its id had before", row.path)
    if not lengths:
        raise Unavailable(f"{pool.name} has no rows")
    return lengths


def _prefix(lengths: dict[Id, int], rule: BudgetSettings) -> set[Id]:
    if len(set(map(type, lengths))) > 1:
        raise Unavailable("the candidates' ids mix numbers and text, so they have no order")
    ids, tokens = np.array(list(lengths), object), np.array(list(lengths.values()))
    order = numpy_order(ids, rule.seed)
    return set(ids[order[: rows_to_reach(tokens[order], rule.budget)]])
