import unicodedata
from random import Random

import pytest
from naive_scan import naive_tokens, runs

from registry.analysis.overlap import folding
from registry.analysis.overlap.tokens import CHUNK_CHARS, CharacterStream, chunks, tokenize

EVERY = [chr(code) for code in range(0x110000) if unicodedata.category(chr(code)) not in ("Cn", "Co")]


def words_by_text(texts):
    found = tokenize(texts)
    words = found.words()
    return [words[begin:end] for begin, end in zip(found.bounds, found.bounds[1:], strict=False)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't  x_1+=2.5", "don ' t x_1 + = 2 . 5"),
        ("ＡＢＣ ﬁn ½", "abc fin 1 ⁄ 2"),
        ("Cafe\u0301 CAFÉ", "café café"),
        ("GPT4是模型です。", "gpt4 是 模 型 で す 。"),
        ("ภาษา 한국어 말", "ภ า ษ า 한국어 말"),
        ("हिन्दी भाषा ❤\ufe0flove", "हिन्दी भाषा ❤ \ufe0f love"),
        ("ΟΔΟΣ οδος", "οδοσ οδοσ"),
        ("a\x1eb\x1fc\ud83d", "a b c \ud83d"),
        ("“It´s” ‘a–b’ «c» 5″ −1", '" it \' s " \' a - b \' " c " 5 " - 1'),
        ("a\0 \0", "a \0 \0"),
        (" \n", ""),
    ],
)
def test_tokens(text, expected):
    assert words_by_text([text]) == [expected.split()]


def test_every_character_gives_the_reference_tokens():
    texts = ["a".join(EVERY[at : at + 50]) for at in range(0, len(EVERY), 50)]
    assert words_by_text(texts) == list(map(naive_tokens, texts))


def test_characters_that_act_on_each_other_give_the_reference_tokens():
    random = Random(1)
    marks = [char for char in EVERY if unicodedata.combining(char)]
    composed = [char for char in EVERY if unicodedata.decomposition(char)]
    pools = [marks, composed, sorted(folding._second_halves()), "aeΣ<İ \x1e\x1f", "\u1100\u1161\u11a8가ｶﾞㅏ"]
    texts = ["".join(random.choice(random.choice(pools)) for _ in range(random.randrange(7))) for _ in range(20_000)]
    texts += [unicodedata.normalize("NFKD", char) for char in composed]
    assert words_by_text(texts) == list(map(naive_tokens, texts))


def test_characters_have_one_space_for_each_gap():
    stream = CharacterStream(tokenize(["", "  A,\n\tb ", " ", "c"]))
    assert (folding.to_text(stream.prints), stream.bounds.tolist()) == ("a, bc", [0, 0, 4, 4, 5])


def test_a_long_text_is_cut_without_losing_or_inventing_a_run():
    random = Random(2)
    pieces = ["ab", "c_", " ", "中", "か", "\u3099", "<", "\u0338", ",", "e\u0301", "กำ", *map(str, range(9))]
    text = "".join(random.choices(pieces, k=2 * CHUNK_CHARS))
    parts = [chunk.tokens.words() for chunk in chunks([text], 5)]
    assert len(parts) == 3
    assert set().union(*(runs(part, 5) for part in parts)) == runs(naive_tokens(text), 5)
