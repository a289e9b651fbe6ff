"""What the documents say under the headings that a form asks for."""

import re
from collections.abc import Iterable, Iterator, Sequence

from attrs import frozen

from registry.forms.placeholders import LEFT_OVER, is_placeholder
from registry.forms.table import FormSection
from registry.text.sentences import Document, Sentence
from registry.text.visible import HIDDEN, STYLED

LEAST_WORDS = 3
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_]+")
# A questionnaire's own text, left in above or in place of the answers.
_PROMPT = re.compile(r"\?\W*$|^(please|if (so|not)\b.*\bplease)\b", re.IGNORECASE)


@frozen
class SectionText:
    """What stands in a section: its first `heading`, and the `sentences` under any of its headings."""

    heading: Sentence
    sentences: tuple[Sentence, ...]

    @property
    def words(self) -> int:
        prose = [one for one in self.sentences if not one.passage.level and one.passage.plain]
        said = [one.text for one in prose if not _PROMPT.search(one.text) and not is_placeholder(one.text)]
        return sum(len(_WORD.findall(text)) for text in said)

    @property
    def placeholders(self) -> list[Sentence]:
        return [one for one in self.sentences if _WORD.search(one.text) and is_placeholder(one.text)]


def shown(document: Document) -> list[Sentence]:
    """The sentences that a reader of the rendered document sees."""
    return [one for one in document.sentences if not one.veils & {HIDDEN, STYLED}]


def written(sections: Sequence[FormSection], documents: Iterable[Document]) -> dict[FormSection, SectionText]:
    found: dict[FormSection, list[Sentence]] = {}
    for document in documents:
        for section, sentence in _sentences_by_section(sections, document):
            found.setdefault(section, []).append(sentence)
    return {section: SectionText(first, tuple(rest)) for section, (first, *rest) in found.items()}


def left_over(documents: Iterable[Document]) -> list[Sentence]:
    """The sentences that still hold a template's marks."""
    return [one for document in documents for one in shown(document) if LEFT_OVER.search(one.text)]


def outline(sections: Iterable[FormSection]) -> str:
    return "".join(f"\n## {one.title}\n\nTODO: {one.topics}.\n" for one in sections)


def _sentences_by_section(
    sections: Sequence[FormSection], document: Document
) -> Iterator[tuple[FormSection, Sentence]]:
    """Each sentence belongs to the nearest section that holds it. A marked block is not the author's writing."""
    above: dict[int, FormSection | None] = {}
    for sentence in shown(document):
        if level := sentence.passage.level:
            above = {outer: one for outer, one in above.items() if outer < level}
            above[level] = None if sentence.place.block else _section_titled(sections, sentence.passage.text)
        if not sentence.place.block and (section := next(filter(None, reversed(above.values())), None)):
            yield section, sentence


def _section_titled(sections: Sequence[FormSection], heading: str) -> FormSection | None:
    """`3. Collection process and verification` is the section, and `Distribution of lengths` is not."""
    title = " ".join(heading.lower().split())
    pattern = r"(?:[\W\d]|\b(?:[a-z]|[ivx]+)[.)] )*(?:data(?: ?set)? )?(?:{})(?:\W*$| ?[,/&:(]| and | [-–—] )"
    return next((one for one in sections if re.match(pattern.format(one.headings), title)), None)
