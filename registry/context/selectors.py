"""The selector language. Each key of `Selector` is one entry of `KEYS`, which gives the `Condition` that it sets."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial, reduce
from operator import and_, or_
from typing import Any, NamedTuple

import attrs
import numpy as np

from registry.analysis.field_counts import CountFields, no_such_field
from registry.analysis.overlap.marks import BlockingRows, HoldsWords, ShortTextRows
from registry.analysis.overlap.search import SearchRows
from registry.analysis.paraphrases.search import MeaningSearch
from registry.analysis.row_tests import FieldTest, HasId, HasValue, InRange, Mask, NearlyHasValue, OnDomain, domain_of
from registry.analysis.same_text import found_by_prompt, found_by_text, text_consumers
from registry.context.command import Context
from registry.context.row_pool import RowPool, rows_of
from registry.context.selector_inputs import SelectorInputs
from registry.model.canonical import key_of
from registry.model.configs import Bounds, Selector, Selectors
from registry.model.entity import Place
from registry.model.errors import RegistryError, Unavailable, did_you_mean
from registry.model.lineage.source_values import SourceValues
from registry.model.records.measures import UNSOURCED
from registry.model.sensitive.detector import without_sensitive
from registry.model.splits import is_held_out
from registry.model.words import some
from registry.rows.consumer import ArrayConsumer, Consumer
from registry.rows.content import InputPrints
from registry.rows.sweep import Request, result, sweep

MOST_NAMES = 40


class Condition(NamedTuple):
    """What one key asks of one pool. `picked` is called once the pool has been swept with the `consumers`.

    Each of the `fields` must be in some row.
    """

    picked: Callable[[], Mask]
    consumers: Sequence[Consumer[Any]] = ()
    fields: tuple[str, ...] = ()


class Picker:
    """Picks from the rows of some pools, which count as one list.

    Give `consumers` to the sweep that reads a pool anyway, and `picked` then needs no pass of its own. An error that
    has no place of its own gets `place`, where the selectors were written.
    """

    def __init__(self, inputs: SelectorInputs, pools: Sequence[RowPool], selectors: Selectors, place: Place | None):
        self.inputs, self.pools, self.selectors, self.place = inputs, pools, selectors, place
        self._conditions = cache(self._conditions_on)

    @property
    def context(self) -> Context:
        return self.inputs.context

    def consumers(self, pool: RowPool) -> list[Consumer[Any]]:
        counted = [CountFields(fields)] if (fields := self._fields(pool)) else []
        return [*(one for group in self._conditions(pool) for each in group for one in each.consumers), *counted]

    def picked(self) -> Mask:
        """One flag for each row of all the pools. `np.flatnonzero` makes a selection of it."""
        sweep(*(Request(pool.files, self.consumers(pool)) for pool in self.pools))
        with self.placed():
            for pool in self.pools:
                pool.files.require_rows()
            require_fields({pool: self._fields(pool) for pool in self.pools})
            return np.concatenate([self._picked(pool) for pool in self.pools])

    def _picked(self, pool: RowPool) -> Mask:
        return reduce(or_, (reduce(and_, (one.picked() for one in group)) for group in self._conditions(pool)))

    def _conditions_on(self, pool: RowPool) -> list[list[Condition]]:
        """For each selector, one for each of its keys."""
        with self.placed():
            return [[KEYS[key](self, pool, value) for key, value in keys_given(one)] for one in self.selectors]

    def _fields(self, pool: RowPool) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for group in self._conditions(pool) for one in group for name in one.fields))

    @contextmanager
    def placed(self) -> Iterator[None]:
        try:
            yield
        except RegistryError as error:
            if error.file or self.place is None:
                raise
            raise type(error)(error.message, *self.place, error.hint) from error


def keys_given(selector: Selector) -> list[tuple[str, Any]]:
    return [(key_of(name), value) for name, value in attrs.asdict(selector, recurse=False).items() if value]


def require_fields(asked: dict[RowPool, tuple[str, ...]]) -> None:
    """A field need be in only one of the pools."""
    counts = [
        result(pool.files, CountFields(fields)) for pool, fields in asked.items() if fields and pool.files.row_count
    ]
    for name in (name for fields in asked.values() for name in fields if counts):
        if not any(name in one.seen for one in counts):
            raise no_such_field(name, sorted({name for one in counts for name in one.names}), None)


def _require(noun: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            known = list(map(without_sensitive, known))
            real = f"The {noun}s are: {some(known, MOST_NAMES)}." if known else f"The rows have no {noun}s."
            raise RegistryError(
                f"there is no {noun} {name!r}", hint=f"{real} {did_you_mean(name, known) or ''}".strip()
            )


def _nothing(pool: RowPool) -> Mask:
    return np.zeros(pool.files.row_count, bool)


def _any_of(pool: RowPool, mask: Callable[[str], Mask], names: Iterable[str]) -> Callable[[], Mask]:
    return lambda: reduce(or_, map(mask, names), _nothing(pool))


def _marked_by(pool: RowPool, *tests: ArrayConsumer) -> Condition:
    """The rows that pass all the tests."""
    fields = tuple(test.field for test in tests if isinstance(test, FieldTest))
    return Condition(lambda: reduce(and_, (result(pool.files, test) for test in tests)), tests, fields)


def _source(picker: Picker, pool: RowPool, names: tuple[str, ...]) -> Condition:
    """A source is one that has a config, or else a value of the rows' source field."""
    described = [name for name in names if name in picker.context.catalog.names("source")]
    meant = SourceValues({name: picker.inputs.source(name).match if name in described else () for name in names})

    def picked() -> Mask:
        named = dict.fromkeys(value for one in picker.pools for value in one.sources.totals() if value != UNSOURCED)
        held = dict.fromkeys(name for one in picker.pools for name in one.corpus.sources)
        _require("source", (name for name in names if name not in described), held | named)
        if not named and not held.keys().isdisjoint(names):
            raise Unavailable(
                "no row is known to be from one source or another", hint="Name the field in `rows.source`."
            )
        return pool.sources.having([any(map(meant.meant_by, values)) for values in pool.sources.names])

    return Condition(picked, pool.source_consumers)


def _from(picker: Picker, pool: RowPool, names: tuple[str, ...]) -> Condition:
    _require("parent", names, dict.fromkeys(name for one in picker.pools for name in one.parent_names))
    return Condition(_any_of(pool, pool.from_parent, [name for name in names if name in pool.parent_names]))


def _split(picker: Picker, pool: RowPool, names: tuple[str, ...]) -> Condition:
    _require("split", names, dict.fromkeys(name for one in picker.pools for name in one.split_names))
    return Condition(_any_of(pool, pool.in_split, names))


def _ids(picker: Picker, pool: RowPool, ids: Iterable[str]) -> Condition:
    if not any(one.files.layout.id for one in picker.pools):
        raise RegistryError("the rows have no id field", hint="Name it under `rows.id`, or pick by `where`.")
    field = pool.files.layout.id
    return _marked_by(pool, HasId(field, frozenset(ids))) if field else Condition(partial(_nothing, pool))


def _ids_file(picker: Picker, pool: RowPool, path: str) -> Condition:
    return _ids(picker, pool, picker.inputs.ids(path))


def _where(picker: Picker, pool: RowPool, values: dict[str, Any]) -> Condition:
    condition = _marked_by(pool, *(HasValue(field, value) for field, value in values.items()))

    def in_any_pool(test: ArrayConsumer) -> bool:
        return any(result(one.files, test).any() for one in picker.pools)

    def is_passed_over(field: str) -> bool:
        """Whether no selector finds its value of the field in this parent, though none is limited to some parents."""
        if picker.inputs.built or any(one.from_ for one in picker.selectors):
            return False
        tests = (HasValue(field, one.where[field]) for one in picker.selectors if field in one.where)
        return not any(result(pool.files, test).any() for test in tests)

    def picked() -> Mask:
        """A step that picked nothing because of a type or a capital would keep the very rows that it was to drop."""
        for field, value in values.items():
            exact, near = HasValue(field, value), NearlyHasValue(field, value)
            if (not in_any_pool(exact) and in_any_pool(near)) or (
                is_passed_over(field) and result(pool.files, near).any()
            ):
                of = f" of {pool.corpus.name}" if in_any_pool(exact) else ""
                message = f"no row{of} has exactly that value in {field!r}, though some have it in another form"
                hint = (
                    "Write it as the rows do: 1 is not 1.0, and in CSV every value is text, as in \"'True'\". "
                    "For several values, give a list of selectors."
                )
                raise RegistryError(message, hint=hint)
        return condition.picked()

    return condition._replace(picked=picked)


def _range(picker: Picker, pool: RowPool, ranges: dict[str, Bounds]) -> Condition:
    return _marked_by(pool, *(InRange(field, bounds) for field, bounds in ranges.items()))


def _contains(picker: Picker, pool: RowPool, phrases: tuple[str, ...]) -> Condition:
    if any(phrase.isspace() for phrase in phrases):
        raise RegistryError("`contains` has no words")
    return _marked_by(pool, HoldsWords(phrases, pool.files.layout))


def _domains(picker: Picker, pool: RowPool, domains: dict[str, tuple[str, ...]]) -> Condition:
    return _marked_by(pool, *domain_tests(domains))


def domain_tests(domains: dict[str, tuple[str, ...]]) -> list[OnDomain]:
    def host(domain: str) -> str:
        if (found := domain_of(domain)) is None:
            raise RegistryError(
                "an entry of `domains` is not a domain", hint="Write it like example.org, with no path."
            )
        return found

    return [OnDomain(field, list(map(host, listed))) for field, listed in domains.items()]


def _hits(marker: type[BlockingRows], picker: Picker, pool: RowPool, names: tuple[str, ...] | bool) -> Condition:
    """A held-out split that is a benchmark's own file has no hits against that benchmark, as in a scan."""
    layout, stamped = pool.corpus.layout, picker.context.files.stamped(pool.corpus)
    held_out = {file.sha256: file.path for file in stamped if is_held_out(file.split, layout)}
    by_own_files: dict[frozenset[str], list[bytes]] = {}
    for items in picker.inputs.benchmarks(names).values():
        own = frozenset(held_out[file.sha256] for file in items.files if file.sha256 in held_out)
        by_own_files.setdefault(own, []).append(items.packed)
    searches = {own: marker(SearchRows(tuple(packed), pool.files.layout)) for own, packed in by_own_files.items()}

    def picked() -> Mask:
        found = _nothing(pool)
        for own, search in searches.items():
            scanned = pool.files.for_each_row([file.path not in own for file in pool.files.files])
            found = found | (result(pool.files, search) & scanned)
        return found

    return Condition(picked, list(searches.values()))


def _paraphrases(picker: Picker, pool: RowPool, names: tuple[str, ...] | bool) -> Condition:
    searches = {
        name: MeaningSearch(pool.files, items, picker.inputs.paraphrase_model(name))
        for name, items in picker.inputs.benchmarks(names).items()
    }
    picked = _any_of(pool, lambda name: searches[name].marked_rows(), searches)
    return Condition(picked, [one.consumer for one in searches.values()])


def _overlaps(picker: Picker, pool: RowPool, names: tuple[str, ...]) -> Condition:
    others = [rows_of(picker.context, picker.inputs.corpus(name)) for name in names]

    def picked() -> Mask:
        sweep(*(Request(other, [*text_consumers(other, pool.files), InputPrints(other.layout)]) for other in others))
        for other in others:
            other.require_rows()
        return reduce(or_, (found_by_text(pool.files, other) | found_by_prompt(pool.files, other) for other in others))

    texts = [keys for other in others for keys in text_consumers(pool.files, other)]
    return Condition(picked, [*texts, InputPrints(pool.files.layout)])


def _flagged(picker: Picker, pool: RowPool, marks: tuple[str, ...]) -> Condition:
    from registry.context.flags import flagged

    owner = picker.context.resolver.bare(picker.inputs.owner) if picker.inputs.owner else pool.corpus
    found = [flagged(mark, pool, picker.pools, owner, picker.inputs) for mark in marks]

    def picked() -> Mask:
        mask = _nothing(pool)
        for one in found:
            mask[one.rows()] = True
        return mask

    return Condition(picked, [consumer for one in found for consumer in one.consumers])


# A new key is a field of `Selector` and an entry here. What it reads from outside the config goes through `inputs`.
KEYS: dict[str, Callable[[Picker, RowPool, Any], Condition]] = {
    "source": _source,
    "from": _from,
    "split": _split,
    "ids": _ids,
    "ids_file": _ids_file,
    "where": _where,
    "range": _range,
    "contains": _contains,
    "domains": _domains,
    "hits": partial(_hits, BlockingRows),
    "short_hits": partial(_hits, ShortTextRows),
    "paraphrases": _paraphrases,
    "overlaps": _overlaps,
    "flagged": _flagged,
}
