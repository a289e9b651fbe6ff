from registry.model.configs import Layout
from registry.model.records.facets import publishable_facets
from registry.model.records.measures import Census

LABELS, UNIQUE = {"a": 2, "b": 2}, dict.fromkeys("abcd", 1)
CENSUS = Census(4, facets={"meta": LABELS, "turns.text": LABELS, "kind": LABELS, "url": UNIQUE, "note": {"x" * 61: 4}})


def test_a_facet_on_the_id_or_the_text_of_any_layout_is_withheld():
    assert set(publishable_facets(CENSUS, Layout(id="meta.id"), Layout(text=("turns",)))) == {"kind", "url", "note"}


def test_with_no_text_named_only_labels_are_kept():
    assert publishable_facets(CENSUS, Layout(id="meta")) == {"turns.text": LABELS, "kind": LABELS}
