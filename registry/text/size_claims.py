"""What a number in prose is said to count: the whole corpus, one split, or some part of either."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache, partial
from typing import Literal

from attrs import frozen

from registry.text.mentions import Mention, names_a_size
from registry.text.quantities import without_hedge
from registry.text.topic import SPLIT_SPELLINGS, Topic
from registry.text.visible import PassageGroup

WHOLE = ""
Extent = Literal["all", "likely", "some"]

_words = partial(re.compile, flags=re.IGNORECASE)
_CLAUSE_START = r"(?:^\W*|[,;:] |\b(?:and|but|while|so|that) )(?:(?:in total|in all|overall|altogether|now),? )?"
_A_CORPUS_OF = (
    r"an? (?:(?!of |from )[\w-]+,? ){0,4}(?:data ?set|corpus|collection|set|mix|benchmark)"
    r" (?:of|with|containing|comprising|consisting of)"
)
_IS_ALL = (
    r"consists of|comprises|totals|amounts to|comes to|(?:is|are) (?:made up|composed|comprised) of|has grown to"
    rf"|(?:is |(?<=, )){_A_CORPUS_OF}|is(?: an?)?|(?:brings|takes) the total to"
)
_HAS = r"has|holds|contains|includes|provides|offers|features|ships|comes with|with|of|containing"
_VERB = (
    r"(?:,[^,]*,|,| \([^()]*\))?(?: (?:now|currently|still|therefore|thus|only))?"
    rf" (?:(?P<all>{_IS_ALL})|{_HAS})(?P<total> a total of| in total)? $"
)
_TRAINED = r"(?:(?:was|is|has been) )?(?:(?:pre-?)?trained|fine-?tuned) (?:it )?(?:on|for|with)(?: a total of)? $"
_TRAINING_LABEL = _words(
    r"\W*(?:(?:total|number of) )?train(?:ing|ed on)(?: (?:tokens|examples|samples|rows|data))?\W*"
)
# Ways to give a size without naming whose it is.
_PRESENTS = _words(
    rf"{_CLAUSE_START}(?P<words>there are |we (?:release|publish|provide|present|share) "
    r"|contains |consists of |(?:this is |^)an? "
    rf"|(?:this is |we (?:release|publish|present|introduce) |^){_A_CORPUS_OF} )?"
    r"(?P<total>a total of )?$"
)
_IN_TOTAL = r",? (?:in total|in all|total|overall|altogether)\b"
_TOTAL_LABEL = _words(r"\W*(?:total|all|overall|sum|all splits)\W*")
_NEUTRAL_COLUMN = _words(r"(?:value|details?|description|statistics?)?")
_NAME_COLUMN = _words(r"name|config(?:uration)?|data ?set(?: name)?")
_DIVISION = _words(r"\W*(?:data(?: ?set)? )?(?:splits?|sources?|subsets?|files?|languages?|domains?)\W*")
# Words that make a number the count of some rows only: those beside it, and those that follow its unit.
_SOME = _words(
    r"\b(?:new|more|additional|extra|further|fewer|other|duplicated?|near-duplicate|empty|invalid|malformed|flagged|long"
    r"|short|held-out|removed?|added|edited|changed|corrected|dropped|seed|few-shot|special|distinct|sample|bad|noisy)\b"
)
_NARROWED = _words(
    r",? (?:from|that|which|with|without|whose|where|in which|more|fewer|less|longer|shorter|over|under|by|were|was)\b"
    r"|,? (?:\w+ed|taken|drawn|written) (?:from|as|in|since|by)\b"
)
_NOT_A_SIZE = _words(
    r" (?:long|below|above|each|apiece|(?:\w+ )?(?:per|on average|at most|(?:in|for) (?:each|every)))\b|/"
)
_ENDS = _words(r"\s*(?:$|[.,;:!()—–|]|-+ |(?:and|across|split|divided|spread|stored|as)\b)")
_PLAIN_ADJECTIVES = _words(r"(?:(?:total|unique|high-quality|curated|cleaned|deduplicated|labell?ed),? )*")
_JOINED = _words(r"(?:\s+[\w-]+){0,3}?(?:,|,? and|,? or|,? total+ing|,? with a total of|\s+\(|\s+/)\s*")
_PROPORTION = _words(r"ratio|percent|%|share|proportion|weight|score|accuracy|loss")
_OPENING_HEADING = _words("summary|description|overview|about|intro|^size|glance")


@frozen
class SizeClaim:
    """A number given as the size of a split, or of the `WHOLE`, in the unit of its mention.

    `extent` is `all` where the number must be the full count, `some` where it may count only a part, and `likely`
    where it could be a part's but a reader would take it for the full count.
    """

    split: str
    extent: Extent


class SizeClaims:
    """Reads the claims of one document. `splits` are the names of the subject's splits."""

    def __init__(self, topic: Topic, splits: Collection[str]) -> None:
        self.topic = topic
        self._splits: dict[str, str] = {}
        for spellings in SPLIT_SPELLINGS:
            own = next((name for name in splits if name.lower() in spellings), spellings[0])
            self._splits |= dict.fromkeys(spellings, own)
        self._splits |= {name.lower(): name for name in splits}
        names = "|".join(map(re.escape, sorted(self._splits, key=len, reverse=True)))
        split = rf"(?P<split>(?a:{names}))(?: (?:split|set|data|partition|portion|file))?"
        either = f"(?:{topic.itself}|{topic.probably_itself})"
        self._itself_has = _words(rf"(?:{_CLAUSE_START}|\bwe (?:present|introduce|release) ){topic.itself}{_VERB}")
        self._the_data_has = _words(rf"{_CLAUSE_START}{topic.probably_itself}{_VERB}")
        self._it_has = _words(rf"(?:{_CLAUSE_START}it|{either} [^,;:]* and){_VERB}")
        self._trained_on = _words(rf"(?:{_CLAUSE_START}(?:{either}|we|it) |^\W*){_TRAINED}")
        self._in_total = _words(rf"{_IN_TOTAL}| (?:in|make up) {either}(?![-.]?\w)")
        self._then_itself = _words(rf", {either} ")
        self._split_label = _words(rf"\W*(?:the )?{split}(?: size)?\W*")
        self._split_has = _words(rf"(?:{_CLAUSE_START}(?:the |its |our )?|\b(?:an?|one|single) ){split}{_VERB}")
        self._split_before = _words(rf"(?:^\W*|[(,;:] ?|\b(?:and|into|an?|the) ){split}(?::| =| \()? ?$")
        self._split_after = _words(rf" \(?(?:(?:are |is )?(?:for|in) (?:the |its )?)?{split}(?![\w-])")
        self._tables = list(dict.fromkeys(group for one in topic.document.passages for group in one.groups))
        self._repeated_cells = cache(_repeated_cells)

    def read(self, numbers: Sequence[Mention], of_a_run: bool) -> dict[Mention, SizeClaim]:
        """In `It has 12 rows and 300 tokens`, the second number is said of the same thing as the first."""
        found: dict[Mention, SizeClaim] = {}
        for last, mention in zip((None, *numbers), numbers, strict=False):
            claim = self._of_a_run(mention) if of_a_run else self._of_a_corpus(mention)
            if not claim and last in found and _continues(last, mention) and found[last].extent != "some":
                claim = _qualified(mention, found[last].split, "likely")
            if claim:
                found[mention] = claim
        return found

    def _of_a_run(self, mention: Mention) -> SizeClaim | None:
        """A run's card gives the size of its data as what it was trained on."""
        row = mention.sentence.passage.row
        # A wider table compares models or stages.
        labelled = (not row or len(row) == 2) and _TRAINING_LABEL.fullmatch(mention.label)
        said = mention.unit and (labelled or self._trained_on.search(mention.before))
        return (
            _qualified(mention, WHOLE, "likely") if said and not self.topic.may_be_of_others(mention.sentence) else None
        )

    def _of_a_corpus(self, mention: Mention) -> SizeClaim | None:
        counts = mention.unit or (mention.may_be_a_count and not _PROPORTION.search(mention.before))
        if not counts or self.topic.is_under_another(mention.sentence):
            return None
        if mention.sentence.passage.row and not mention.before.strip():
            return self._in_table(mention)
        return self._after_label(mention) or self._in_sentence(mention)

    def _split_named(self, text: str) -> str | None:
        return self._splits.get(found["split"].lower()) if (found := self._split_label.fullmatch(text)) else None

    def _scope(self, mention: Mention) -> str | None:
        """The split, or the whole, that the headings and lead-ins are about. None if they are about another thing."""
        if self.topic.is_of_the_whole(mention.sentence):
            return WHOLE
        # A section called "Training" is about the activity.
        narrower = {
            None if one.lower().endswith(("ing", "ment")) else self._split_named(one)
            for one in self.topic.narrowing(mention.sentence)
        }
        return narrower.pop() if len(narrower) == 1 else None

    def _in_table(self, mention: Mention) -> SizeClaim | None:
        sentence, label, column = mention.sentence, mention.label, mention.column
        table = next(group for group in reversed(sentence.passage.groups) if group.rows)
        scope, cells = self._scope(mention), sentence.place.cells
        column_split = self._split_named(column) or self._split_named(mention.adjectives)
        if not (column_split or names_a_size(column) or _NEUTRAL_COLUMN.fullmatch(column)) or not _ENDS.match(
            mention.rest
        ):
            return None
        if re.fullmatch(self.topic.itself, label, re.IGNORECASE):
            return SizeClaim(column_split or WHOLE, "all") if mention.unit or column_split else None
        if any(map(self.topic.names_another, (*cells, column))) or self.topic.may_be_of_others(sentence):
            return None
        # A split that is in several cells, one for each language say, is counted in parts.
        repeated = self._repeated_cells(table) if scope is not None else self._repeated_cells(*self._tables)
        if split := next(filter(None, (self._split_named(cell) for cell in cells if cell not in repeated)), None):
            return SizeClaim(split, "all")
        corner = next((cell.text for cell in table.rows[0]), "")
        whole: object
        if _TOTAL_LABEL.fullmatch(label):
            whole = column_split or _DIVISION.fullmatch(corner)
        elif len(table.rows) == 2 and (_NAME_COLUMN.fullmatch(corner) or not any(map(str.isalpha, label))):
            whole = column_split or (mention.unit and not any(map(str.isalpha, label)))
        else:
            whole = names_a_size(label) or (label.lower() == "default" and (column_split or mention.unit))
        return SizeClaim(column_split or scope, "all") if whole and scope is not None else None

    def _after_label(self, mention: Mention) -> SizeClaim | None:
        """As in `Rows: 12`, `Size: 12 rows`, `train: 12` and `The number of rows is 12`."""
        label = mention.label
        if not re.search(r"(?:[:=—–-]| is) ?$", label) or not (self._split_named(label) or names_a_size(label)):
            return None
        if (scope := self._scope(mention)) is None:
            return None
        split = self._split_named(label) or self._split_named(mention.adjectives)
        return _qualified(mention, split or scope, "all")

    def _in_sentence(self, mention: Mention) -> SizeClaim | None:
        before, sentence, scope = mention.before, mention.sentence, self._scope(mention)
        if not (verb := self._itself_has.search(before)):
            if self.topic.may_be_of_others(sentence):
                return None
            may_be_it = scope == WHOLE and self.topic.follows_itself(sentence)
            verb = self._the_data_has.search(before) or (self._it_has.search(before) if may_be_it else None)
        if split := self._of_a_split(
            mention, of_itself=bool(verb) or scope == WHOLE or self.topic.names_itself(before)
        ):
            return split
        if not mention.unit:
            return None
        total = self._in_total.match(mention.rest)
        if verb:
            return _qualified(mention, WHOLE, "all" if verb["all"] or verb["total"] or total else "likely")
        if re.fullmatch(r"(?i)\W*(?:with|at) ", before) and self._then_itself.match(mention.rest):
            return _qualified(mention, WHOLE, "likely")
        if scope is None or not (presents := _PRESENTS.search(before)):
            return None
        if total or presents["total"]:
            ends = _ENDS.match(mention.rest[total.end() if total else 0 :])
            return _qualified(mention, scope, "all") if ends and not _SOME.search(before) else None
        plain = _ENDS.match(mention.rest) and _PLAIN_ADJECTIVES.fullmatch(mention.adjectives)
        if words := presents["words"]:
            return _qualified(mention, scope, "some" if words.lower() == "there are " and not plain else "likely")
        # A number with no words before it is the size in a card's first line or as a bare item, and else a part's.
        if not _opens(mention) or before.strip() or sentence.offset:
            return None
        listed = any(group.tag != "blockquote" for group in sentence.passage.groups)
        has_no_verb = _ENDS.match(mention.rest) or re.match(" (?:of|for|in|on|about) ", mention.rest)
        is_size = not mention.rest.strip(" .") and plain if listed or mention.previous else has_no_verb
        return _qualified(mention, scope, "likely") if is_size else None

    def _of_a_split(self, mention: Mention, of_itself: bool) -> SizeClaim | None:
        """As in `The test set has 12 rows`, `(test: 12)`, `12 test rows` and `12 rows for testing`."""
        before = mention.before
        if self.topic.names_another(before) or _SOME.search(before):
            return None
        if has := self._split_has.search(before):
            return _qualified(mention, self._splits[has["split"].lower()], "all" if has["all"] else "likely")
        if not of_itself or re.search(r"(?i)\b(?:each|every|per|we(?! (?:split|release|provide)))\b", before):
            return None
        if (label := self._split_before.search(before)) and _ENDS.match(mention.rest):
            return SizeClaim(self._splits[label["split"].lower()], "all")
        listed = re.search(r"(?i)(?:^|[(:,/] ?|\b(?:and|into|with|has|are|contains|holds|includes|of|is) )$", before)
        if split := self._split_named(mention.adjectives):
            rest = mention.rest
        elif after := self._split_after.match(mention.rest):
            split, rest = self._splits[after["split"].lower()], mention.rest[after.end() :]
        return SizeClaim(split, "all") if split and listed and _ENDS.match(rest) else None


def _qualified(mention: Mention, split: str, extent: Extent) -> SizeClaim | None:
    """The claim, made weaker or stronger by the words that follow its number."""
    rest = re.sub(_IN_TOTAL, "", mention.rest)
    # A size in MB that only describes a noun, as in "a 40 GB crawl", is often that of the raw text.
    if _NOT_A_SIZE.match(rest) or (
        mention.found["bytes"] and not (_ENDS.match(rest) or re.match(" of | in size", rest))
    ):
        return None
    # `512-token passages` gives the size of something else, and `a 10B-token corpus` that of the whole.
    if mention.after.startswith("-"):
        return SizeClaim(split, "all") if re.match(r" (?:[\w-]+ ){0,2}(?:data ?set|corpus|mix)\b", rest) else None
    if (
        extent == "some"
        or _SOME.search(mention.adjectives)
        or mention.is_one_of_several
        or (extent != "all" and _NARROWED.match(rest))
    ):
        return SizeClaim(split, "some")
    if extent == "all" or (_ENDS.match(rest) and _PLAIN_ADJECTIVES.fullmatch(mention.adjectives)):
        return SizeClaim(split, "all")
    return SizeClaim(split, "likely" if _opens(mention) else "some")


def _continues(last: Mention, mention: Mention) -> bool:
    between = without_hedge(mention.sentence.raw[last.found.end() : mention.found.start()])
    another_unit = last.sentence is mention.sentence and mention.unit not in (None, last.unit)
    return another_unit and bool(_JOINED.fullmatch(between))


def _opens(mention: Mention) -> bool:
    """Whether it stands in the card's opening, its summary or a section on its size."""
    place = mention.sentence.place
    return place.section <= 1 or any(map(_OPENING_HEADING.search, place.headings[-1:]))


def _repeated_cells(*tables: PassageGroup) -> set[str]:
    counts = Counter(" ".join(cell.text.split()) for table in tables for row in table.rows for cell in row)
    return {text for text, number in counts.items() if number > 1}
