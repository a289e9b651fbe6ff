"""Finds the margin of each line: the line numbers and the diff, quote, comment and prompt marks before its text.

Nothing tells a mark that was put before a line from one that the line began with. So the margin takes them all, and
a line keeps the same tokens with a prefix as without one.
"""

import re
import sys

import numpy as np

from registry.analysis.overlap.arrays import Array, firsts, gather_ranges, look_up, range_of, spread
from registry.analysis.overlap.folding import to_codes, to_text
from registry.analysis.overlap.tokens import WrittenTokens

# Three dots are a mark too. One is not, or a grid drawn in `#` and `.` would be all margin.
MARKS = "><+-!#/*;%$|:→│┃•"
# A listing may quote a diff of a numbered list. The bound keeps a table of numbers from being all margin.
MOST_NUMBERS = 3
# It is matched against folded text. `_lines_to_try` must pass every line that it can match.
LINE_NUMBER = re.compile(
    r"""
    (?: l | line[ ] | (?:in[ ]|out)?\[ | (?![0-9])[\w./-]+?([:-])(?=[0-9]+\1) )?    # L12, Line 12, In [12], a.py:12:
    (?P<number> [0-9]{1,9} ) (?= [\s!-/:-@\[-^→│┃] | $ )
    (?: [)\]] | \.(?!\.) )?
    (?P<ruled> (?= (?:\t|[ ]*[:|→│┃]) (?![ \t]*[0-9]) ) )?                          # a rule, and then no other number
    """,
    re.VERBOSE,
)


def _one_of(characters: str) -> Array:
    table = np.zeros(sys.maxunicode + 1, bool)
    table[to_codes(characters)] = True
    return table


_IS_MARK, _OPENS_LINE_NUMBER, _FOLLOWS_FILE_NAME = map(_one_of, (MARKS, "0123456789l[", ":-"))


def in_margins(tokens: WrittenTokens) -> Array:
    """A mask of the tokens that stand in a margin."""
    line_bounds = tokens.line_bounds.compress(firsts(tokens.line_bounds))
    marks = _marks(tokens)
    after_marks = np.flatnonzero(marks[:-1] & ~marks[1:]) + 1
    margin_ends = line_bounds[:-1].copy()

    def skip_marks(lines: Array) -> None:
        lines = lines[marks[margin_ends[lines]]]
        skipped = after_marks[after_marks.searchsorted(margin_ends[lines], "right")]
        margin_ends[lines] = np.minimum(skipped, line_bounds[lines + 1])

    skip_marks(np.arange(len(margin_ends)))
    lines = _lines_to_try(tokens, line_bounds, margin_ends)
    for _ in range(MOST_NUMBERS):
        if not len(lines := lines[margin_ends[lines] < line_bounds[lines + 1]]):
            break
        numbered, ends = _line_numbers(tokens, margin_ends[lines], line_bounds[lines + 1])
        lines = lines[numbered]
        margin_ends[lines] = ends
        skip_marks(lines)
    lines = np.flatnonzero(margin_ends > line_bounds[:-1])
    mask = np.zeros(len(tokens.starts), bool)
    mask[spread(line_bounds[lines], margin_ends[lines] - line_bounds[lines])] = True
    return mask


def _marks(tokens: WrittenTokens) -> Array:
    """A mask of the tokens that are marks, with one more place at its end that is none."""
    marks = np.append(look_up(_IS_MARK, tokens.first_codes), False)
    dots = tokens.first_codes == ord(".")
    three = np.flatnonzero(dots[:-2] & dots[1:-1] & dots[2:])
    three = three[tokens.starts[three + 2] - tokens.starts[three] == 2]
    marks[three[:, None] + np.arange(3)] = True
    return marks


def _lines_to_try(tokens: WrittenTokens, line_bounds: Array, margin_ends: Array) -> Array:
    """The few lines that have a number where `LINE_NUMBER` could match it."""
    numbers = np.flatnonzero(tokens.last_codes - ord("0") < 10)
    before, own, after = (look_up(tokens.first_codes, numbers + step) for step in (-1, 0, 1))
    opens = np.zeros(len(tokens.starts) + 1, bool)
    opens[margin_ends] = True
    likely = (
        (opens[numbers] & _OPENS_LINE_NUMBER[own])
        | (opens[numbers - 1] & _OPENS_LINE_NUMBER[before])
        | (look_up(opens, numbers - 2) & (before == ord("[")))
        | (_FOLLOWS_FILE_NAME[before] & (before == after))
    )
    lines = range_of(line_bounds, numbers[likely])
    distinct: Array = lines[firsts(lines)]
    return distinct


def _line_numbers(tokens: WrittenTokens, begins: Array, ends: Array) -> tuple[Array, Array]:
    """Which of these runs of tokens open with a line number, and the token that follows each of those numbers.

    A number at the start of a line may be data. It counts if it is ruled off, or in sequence with a neighbour.
    """
    starts = tokens.starts[begins]
    lengths = tokens.lasts[ends - 1] + 2 - starts
    codes = gather_ranges(tokens.codes, starts, lengths)
    codes[lengths.cumsum() - 1] = ord("\n")
    matches = map(LINE_NUMBER.match, to_text(codes).split("\n"))
    found = [(at, int(one["number"]), one["ruled"] is not None, one.end()) for at, one in enumerate(matches) if one]
    which, numbers, counts, widths = np.array(found, int).reshape(-1, 4).T
    texts = range_of(tokens.bounds, begins[which])
    in_sequence = (numbers[1:] == numbers[:-1] + 1) & (texts[1:] == texts[:-1])
    counts[1:] |= in_sequence
    counts[:-1] |= in_sequence
    return which[counts > 0], tokens.starts.searchsorted((starts[which] + widths)[counts > 0])
