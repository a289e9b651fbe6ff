"""Whether a sentence speaks of the released corpus itself, or of a source, a part or an earlier version."""

import re
from collections.abc import Collection, Iterable

from registry.text.sentences import Document, Sentence
from registry.text.wording import split

SPLIT_SPELLINGS = (("train", "training"), ("validation", "val", "valid", "dev", "development"), ("test", "testing"))
SPLIT_WORDS = frozenset(word for spellings in SPLIT_SPELLINGS for word in spellings)

_WHOLE = r"(?:(?:full|whole|entire|final|complete|released?|current|resulting|present|new|combined) ){0,2}"
_CORPUS = r"(?:data ?set|corpus|release|version|mix|mixture|collection|data)"
_MODEL = r"(?:model|weights|checkpoint|adapter|release|version)"
# Words for a whole of which the card may speak, in a heading, a label or a lead-in.
_GENERAL = re.compile(
    r"(?:\W|\d|(?:the|this|our|a|an|of|for|and|at|in|by|is|are|as|has|it|its|here|below|some|key|quick|basic|general"
    r"|additional|data|data ?set|corpus|model|card|release|version|summary|description|overview|introduction|about"
    r"|abstract|tl;dr|details?|information|facts|figures|numbers|glance|stat(?:istic)?s|sizes?|counts?|structure"
    r"|composition|contents?|splits?|instances|files|format|follows|following|total|licen[cs](?:es?|ing)|terms|use"
    r"|usage|legal|copyright|citation|attribution|property|value|field|metadata|what|s|inside|included"
    r"|highlights|features|scale|volume|notes?)\b)*+",
    re.IGNORECASE,
)
_OF_OTHERS = re.compile(
    r"\b(?:sources?|upstream|related|original|seed|raw|parent|previous(?:ly)?|earlier|older|former(?:ly)?|predecessor"
    r"|history|change ?log|benchmarks?|evaluat\w+|contamination|subsets?|filter\w*|before|based on|derived|built on"
    r"|start(?:ed|s)? (?:from|with)|(?:taken|drawn|sampled) from|third.party|v\d[\d.]*)\b",
    re.IGNORECASE,
)
# What only compares the subject with another, as in "Changes since v1" and "As with v1,", is about the subject.
_COMPARISON = re.compile(
    r"\b(?:since|compared (?:to|with)|relative to|vs\.?|versus|(?:un)?like|as (?:with|in|for|was|did)"
    r"|(?:chang|differ|new|improv|updat)\w* (?:from|over|to|against))(?: the| version)? [\w./-]+",
    re.IGNORECASE,
)
_LICENSING = re.compile("licen[cs]", re.IGNORECASE)
_CONTEXT = 400


class Topic:
    """Reads one document. `names` are the subject's name and title, and `others` those of every other thing."""

    def __init__(self, document: Document, names: Collection[str], others: Iterable[str], is_run: bool) -> None:
        self.document, self._noun = document, _MODEL if is_run else _CORPUS
        self.title = next((one.title for one in document.headings[:1] if one.level <= 2), "")
        self._generated = {one.text for one in document.sentences if one.passage.level and one.place.block}
        short = re.sub(r"(?i)^(?:data ?set|model) card for |[:(].*", "", self.title).strip()
        # A source that is called `data` or `test` is not named each time that the word is used.
        telling = (name for name in others if not is_general(name) and name.lower() not in SPLIT_WORDS)
        self._others = frozenset(map(words_of, telling)) - set(map(words_of, names))
        self._longest = max(map(len, self._others), default=0)
        # A title that was copied from the last card names the last version.
        own = [*names, *([] if self.names_another(short) else [short])]
        named = "|".join(re.escape(name) for name in own if name)
        # Patterns for the words that surely mean the subject, and for those that do unless another thing came up.
        self.itself = (
            rf"(?:(?:this|our|the (?:final|released|resulting)) {_WHOLE}{self._noun}"
            rf"|this (?:file|benchmark|work|project|repo(?:sitory)?)"
            rf"|(?:the )?(?:{named})(?: v?[\d.]+)?(?: {self._noun})?)"
        )
        self.probably_itself = rf"the {_WHOLE}{self._noun}"
        self._itself = re.compile(rf"(?<!\w)(?:{self.itself})(?![-.]?\w)", re.IGNORECASE)

    def names_another(self, text: str) -> bool:
        words = words_of(text)
        spans = ((start, size) for start in range(len(words)) for size in range(1, self._longest + 1))
        return any(words[start : start + size] in self._others for start, size in spans)

    def is_about_another(self, text: str) -> bool:
        return self.names_another(_COMPARISON.sub("", text)) and not self.names_itself(text)

    def names_itself(self, text: str) -> bool:
        return bool(self._itself.search(text))

    def frames(self, sentence: Sentence) -> list[str]:
        """The headings below the title, and the lead-ins, under which the sentence stands."""
        return [one for one in (*self.headings(sentence), *sentence.place.lead_ins) if one != self.title]

    def headings(self, sentence: Sentence) -> list[str]:
        """Those above it. A heading in a marked block ends with the block."""
        return [one for one in sentence.place.headings if sentence.place.block or one not in self._generated]

    def is_under_another(self, sentence: Sentence) -> bool:
        """Whether a heading above the sentence names a source or another version."""
        return any(map(self.is_about_another, self.frames(sentence)))

    def narrowing(self, sentence: Sentence) -> list[str]:
        """Its frames that name a narrower topic than the whole. A full sentence before a list or a table names none."""
        return [
            one for one in self.frames(sentence) if not (is_general(one) or self.names_itself(one) or one.endswith("."))
        ]

    def may_be_of_others(self, sentence: Sentence) -> bool:
        """Whether its frames, or its paragraph so far, bring up something else that "the dataset" could mean."""
        frames, earlier = (self._itself.sub("", one) for one in (" | ".join(self.frames(sentence)), _earlier(sentence)))
        # A section on the licence often speaks of the sources in general, and then of the release.
        on_licence = any(map(_LICENSING.search, sentence.place.headings[-1:]))
        return bool(_OF_OTHERS.search(frames if on_licence else f"{frames} | {earlier}")) or self.names_another(
            f"{frames} | {earlier}"
        )

    def follows_itself(self, sentence: Sentence) -> bool:
        """Whether "it" would mean the subject: the paragraph has spoken of nothing yet, or last spoke of that."""
        last = [one for _, one in split(_earlier(sentence))][-1:]
        opening = rf"(?:{self.itself}|{self.probably_itself}|it|this is|copyright|an? [\w ,-]*{self._noun})(?!\w)"
        return not last or bool(re.match(opening, last[0], re.IGNORECASE)) or self.names_itself(last[0])

    def is_of_the_whole(self, sentence: Sentence) -> bool:
        """Whether nothing above it narrows the topic, so that a bare "It has" or "Rows:" means the subject."""
        return not self.narrowing(sentence) and not self.may_be_of_others(sentence)


def _earlier(sentence: Sentence) -> str:
    return sentence.passage.text[max(sentence.offset - _CONTEXT, 0) : sentence.offset]


def is_general(text: str) -> bool:
    """Whether a heading or a label names no narrower topic than the whole, as "Dataset summary" does not."""
    return bool(_GENERAL.fullmatch(text))


def words_of(text: str) -> tuple[str, ...]:
    """`v1.1` and `sft-v1` are one word each, so neither names `v1`."""
    return tuple(re.findall(r"\w+(?:[-./]\w+)*", text.casefold()))
