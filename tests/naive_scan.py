"""The scan's definitions written in the plainest way, for the fast code to agree with."""

import html
import re
import unicodedata
from html.entities import html5

from registry.analysis.overlap import folding, margins
from registry.analysis.overlap.folding import INVISIBLE, UNSPACED, VARIATION_SELECTORS

MARKS = "".join(char for char in map(chr, range(0x20000)) if unicodedata.category(char) in ("Mn", "Mc"))
TOKEN = re.compile(rf"(?:(?![{UNSPACED}{VARIATION_SELECTORS}])[\w{MARKS}])+|\S")
MARGIN_MARKS = re.compile(rf"(?:[\s{re.escape(margins.MARKS)}]|\.{{3,}})*")


def ascii_marks(text):
    for odd, plain in ((folding.SINGLE_QUOTES, "'"), (folding.DOUBLE_QUOTES, '"'), (folding.DASHES, "-")):
        text = re.sub(f"[{odd}]", plain, text)
    return text


def folded(text):
    return ascii_marks(unicodedata.normalize("NFKC", ascii_marks(text))).lower().replace("ς", "σ")


def naive_tokens(text):
    return TOKEN.findall(folded(text))


def from_bytes(escapes):
    content = bytes.fromhex(re.sub(r"\\+x", "", escapes[0]))
    text = content.decode(errors="replace")
    return text if text.encode() == content else content.decode("latin-1")


def naive_unescaped(text):
    for _ in range(5):
        text = re.sub(f"[{INVISIBLE}]", "", text)
        text = re.sub(
            r"&#?\w+;", lambda one: html.unescape(one[0]) if "#" in one[0] else html5.get(one[0][1:], one[0]), text
        )
        text = re.sub(r"(?:\\+x[0-9a-fA-F]{2})+", from_bytes, text)
        text = re.sub(
            r"\\+(?:u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5}))", lambda code: chr(int(code[1] or code[2], 16)), text
        )
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    for letter, space in zip("nrtf", "\n\r\t\f", strict=True):
        text = re.sub(rf"\\+{letter}", space, text)
    return text.replace("\\", "")


def without_margins(text):
    def unmarked(line):
        return line[MARGIN_MARKS.match(line).end() :].rstrip()

    lines = list(map(unmarked, folded(text).split("\n")))
    due = range(len(lines))
    for _ in range(3):
        found = [(at, match) for at in due if (match := margins.LINE_NUMBER.match(lines[at]))]
        numbers = [None, *(int(match["number"]) for _, match in found), None]
        due = []
        for (at, match), before, number, after in zip(found, numbers, numbers[1:], numbers[2:], strict=False):
            if match["ruled"] is not None or before == number - 1 or after == number + 1:
                lines[at] = unmarked(lines[at][match.end() :])
                due.append(at)
    return "\n".join(lines)


def spellings(text):
    """Each spelling, as it stands and without its margins."""
    return [(one, without_margins(one)) for one in (text, naive_unescaped(text))]


def runs(items, width):
    return {tuple(items[at : at + width]) for at in range(len(items) - width + 1)}


def shingles(text):
    return runs(" ".join(folded(text).split()), 12)


def any_quote(run):
    return tuple("'" if token in ('"', "`") else token for token in run)


def share(words, width, row_readings):
    """Of a text's runs, in a row that holds the runs of both its readings."""
    own, held = runs(words, width), set().union(*(runs(one, width) for one in row_readings))
    held_in_any_quotes = set(map(any_quote, held))
    loosely = sum(any_quote(run) in held_in_any_quotes for run in own) / len(own)
    return loosely if loosely >= 0.5 else len(own & held) / len(own)


def naive_scores(rows, texts):
    """For rows that are lists of strings: (method, text, row) to every score that earns a grade."""
    scores = {}

    def note(key, score, least):
        if score >= least:
            scores[key] = max(score, scores.get(key, 0))

    readings = [{(both[0], tuple(naive_tokens(one))) for both in spellings(text) for one in both} for text in texts]
    for row, strings in enumerate(rows):
        joined = "\n".join(strings)
        held = {tuple(tuple(naive_tokens(one)) for one in both) for both in spellings(joined)}
        units = [shingles(one) for unit in [*strings, joined] for both in spellings(unit) for one in both]
        for number, text in enumerate(texts):
            for spelling, words in readings[number]:
                size = len("".join(unicodedata.normalize("NFKC", spelling).lower().split()).encode())
                if len(words) >= 13:
                    note(("grams", number, row), max(share(words, 13, both) for both in held), 0.2)
                marked = len(words) > 5 and words[-1] in tuple(".?!:。")
                if (4 <= len(words) < 13 and size >= 16) or (marked and len(words) == 13):
                    whole = words[:-1] if marked else words
                    note(("whole", number, row), max(share(whole, len(whole), both) for both in held), 1)
            if own := shingles(text):
                note(("shingles", number, row), max(len(own & unit) / len(own | unit) for unit in units), 0.5)
    return scores
