import pytest

from registry.model.configs import Layout
from registry.model.limits import FACET_VALUES
from registry.model.lineage.differences import Shift, facet_shifts
from registry.model.records.facets import publishable_facets
from registry.model.records.measures import Census

LABELS, UNIQUE = {"a": 2, "b": 2}, dict.fromkeys("abcd", 1)
CENSUS = Census(4, facets={"meta": LABELS, "turns.text": LABELS, "kind": LABELS, "url": UNIQUE, "note": {"x" * 61: 4}})


def test_a_facet_on_the_id_or_the_text_of_any_layout_is_withheld():
    assert set(publishable_facets(CENSUS, Layout(id="meta.id"), Layout(text=("turns",)))) == {"kind"}


def test_with_no_text_named_only_labels_are_kept():
    assert publishable_facets(CENSUS, Layout(id="meta")) == {"turns.text": LABELS, "kind": LABELS}


@pytest.mark.parametrize(
    ("name", "value", "kept"),
    [
        *(("by", one, False) for one in ("Ann <ann@example.org>", "https://example.org/a", "example.org/people/ann")),
        *(("by", one, False) for one in ("192.0.2.7", "2001:db8::1", "+44 20 7946 0000", "(202) 555-0100")),
        *((name, "p17", False) for name in ("patient_id", "meta.userId")),
        *(("kind", one, True) for one in ("c++", "qwen3.6-27b", "1.2.3", "2024-01-31", "CC-MAIN-2024-10", "pass@1")),
        *(("kind", one, True) for one in ("org/Data-Set", "12:30:00", "Computer Science", "example.org", "std::add")),
    ],
)
def test_ids_and_addresses_are_withheld_though_rows_share_them(name, value, kept):
    census = Census(9, facets={name: {"plain": 6, value: 3}})
    assert bool(publishable_facets(census, Layout(text=("text",)))) == kept


def test_a_value_that_a_full_census_may_have_left_out_is_not_counted_as_gone():
    many = {f"topic {n}": 5 for n in range(FACET_VALUES - 1)}
    old, new = (Census(600, facets={"topic": many | last}) for last in ({"birds": 4}, {"fish": 4, "topic 0": 7}))
    assert facet_shifts(old, new) == {"topic": {"topic 0": Shift(5, 7)}}
