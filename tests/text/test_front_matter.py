import pytest

from registry.model.errors import RegistryError
from registry.text.front_matter import add_front_matter, read_front_matter

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def test_values_and_lines():
    front = read_front_matter("\ufeff---\r\n# note\r\nbase: &b {license: mit}\r\n<<: *b\r\ntags: [a]\r\n---\r\nx", "f")
    assert front.values == {"base": {"license": "mit"}, "license": "mit", "tags": ["a"]}
    assert front.lines == {"base": 3, "license": 3, "tags": 5}


@pytest.mark.parametrize("text", ["", "# T\n---\na: 1\n---\n", "---\nno end\n"])
def test_absent(text):
    assert read_front_matter(text, "f") is None


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("a: 1\na: 2\n", 3),
        ("a:\n- b: 1\n  b: 2\n", 4),
        ("a: 1\nb: c: d\n", 3),
        ("a: !!python/name:os.system x\n", 2),
        ("a: 2026-13-45\n", 1),
        ("a: \x01\n", 1),
        ("- a\n", 1),
        ("a: &a [*a]\n", 2),
        (f"a: {'[' * 5000}\n", 2),
        (BOMB, 18),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_line(source, line):
    with pytest.raises(RegistryError) as caught:
        read_front_matter(f"---\n{source}---\n", "card.md")
    assert (caught.value.file, caught.value.line) == ("card.md", line)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeff# T\r\n", "\ufeff---\r\nlicense: mit\r\nname: 'no'\r\n---\r\n\r\n# T\r\n"),
        ("---\nlicense:   'x' # mine\n---\nT", "---\nlicense:   'x' # mine\nname: 'no'\n---\nT"),
        ("---\n  name: a\n---", "---\n  name: a\n  license: mit\n---"),
        ("---\n---\n", "---\nlicense: mit\nname: 'no'\n---\n"),
    ],
)
def test_only_absent_keys_are_added(text, expected):
    values = {"license": "mit", "name": "no"}
    assert add_front_matter(text, values) == expected == add_front_matter(expected, values)


@pytest.mark.parametrize("source", ["{a: 1}", "a: 1\n..."])
def test_front_matter_that_cannot_grow_is_refused(source):
    with pytest.raises(RegistryError):
        add_front_matter(f"---\n{source}\n---\n", {"b": 2})
