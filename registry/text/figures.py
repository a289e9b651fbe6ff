"""Hashes, sizes, licences and claims of absence in prose that seem stale, mistyped or false."""

import re
from collections.abc import Iterator, Mapping, Sequence

from attrs import Factory, frozen

from registry.model.words import figure
from registry.text.absence_claims import absence_claims
from registry.text.license_claims import NamedLicense, license_claims, licenses_named, offers_of_commercial_use
from registry.text.mentions import Mention, mentions
from registry.text.sentences import Document
from registry.text.size_claims import SizeClaim, SizeClaims
from registry.text.topic import SPLIT_WORDS, Topic, words_of

Counts = Mapping[str, int]

_HASH_WORD = "(?:sha-?256|hash|checksum)"
_ITS_HASH = rf"(?:['’]s| has(?: the)?)? {_HASH_WORD}(?: is|:)? $"
_OF_THE_PAST = re.compile(
    r"\b(?:parent|previous(?:ly)?|earlier|predecessor|former(?:ly)?|upstream|originally"
    r"|(?:last|first|initial|old\w*) (?:version|release|size)"
    r"|(?:up|down|grew|grown|grows|rose|went|shrank|fell|\w+creased|extended|expanded) from|used to|version \d+)\b"
)
# Words with which a sentence speaks of some of the rows, such as those that a new version kept or gained.
_OF_A_PART = re.compile(
    r"\b(?:ke(?:pt|eps?)|first|origin\w+|unchanged|carrie[ds]|inherit\w+|retain\w+|existing|old|remain\w+|other|had|same"
    r"|of (?:which|these|them)|append\w+|add(?:s|ed)?|new|remov\w+|drop\w+|filter\w+|edit\w+|sampled|each|per|plus"
    r"|before|subset)\b"
)
_ALL_OF = re.compile(r"^\W*$|\b(?:all|the|these|its|full|(?:data ?set|corpus|there|it)\b.*) $", re.IGNORECASE)
# No compression that is used for text does better, so a corpus has at most so many tokens for each stored byte.
_MOST_COMPRESSION = 100


@frozen
class Figures:
    """What the records say of a corpus or a run.

    `hashes[0]` is its identity, or empty if that is unknown. `numbers` are other counts that are known to be right,
    such as a source's rows. `splits` and `trained_on` give each split's, and each of a run's corpora's, counts by
    measure. `sources` holds the names and titles of what it was made from. `compressed` says that its text may be
    larger than its `bytes`. `found` says in words what its rows were found to hold, by the things of `absence_claims`.
    """

    name: str
    hashes: tuple[str, ...]
    rows: int | None
    bytes: int | None
    tokens: int | None
    numbers: tuple[int, ...] = ()
    splits: Mapping[str, Counts] = Factory(dict)
    trained_on: tuple[Counts, ...] | None = None
    scheduled_tokens: int | None = None
    title: str | None = None
    license: str | None = None
    sources: tuple[str, ...] = ()
    compressed: bool = False
    found: Mapping[str, str] = Factory(dict)

    @property
    def totals(self) -> dict[str, int]:
        counts = {"rows": self.rows, "bytes": self.bytes, "tokens": self.tokens}
        return {measure: total for measure, total in counts.items() if total is not None}


@frozen
class Doubt:
    message: str
    line: int


def examined(document: Document) -> int:
    return sum(1 for _ in mentions(document))


def doubts(
    document: Document, subject: Figures, others: Sequence[Figures], sharing: Sequence[Figures] = ()
) -> list[Doubt]:
    """`others` are the rest of the workspace. `sharing` are those of them that the document describes too."""
    names = [*subject.sources, *(name for other in others for name in (other.name, other.title or ""))]
    topic = Topic(document, [subject.name, subject.title or ""], names, is_run=subject.trained_on is not None)
    found = list(mentions(document))
    sizes = _SizeJudge([one for one in found if one.found["number"]], topic, [subject, *sharing], others)
    judged = (
        (one, _hash_doubt(one, topic, subject, others) if one.found["hash"] else sizes.doubt(one)) for one in found
    )
    figures = (Doubt(message, one.line) for one, message in judged if message)
    absent = (
        Doubt(f"“{written}” seems false: {subject.found[thing]}", sentence.line)
        for sentence, written, thing in absence_claims(document, topic, list(subject.found))
    )
    return list(dict.fromkeys([*figures, *absent, *_license_doubts(document, topic, [subject, *sharing])]))


def said_to_be_trained_on(document: Document, run: Figures) -> Iterator[tuple[int, str, bool]]:
    """Where a sentence says what the model itself was trained on: its line, that word, and whether on that alone."""
    topic = Topic(document, [run.name, run.title or ""], run.sources, is_run=True)
    verb = r"(?:was|is|has been) (?:(?:pre-?)?trained|fine-?tuned) (?P<alone>only |solely )?on (?:the (?:corpus )?)?"
    said = re.compile(rf"^\W*(?:{topic.itself}) {verb}`?(?P<name>\w(?:[\w./-]*\w)?)", re.IGNORECASE)
    for sentence in (one for one in document.sentences if not one.place.block):
        if (found := said.search(sentence.text)) and not topic.is_under_another(sentence):
            yield sentence.line, found["name"], bool(found["alone"])


def licenses_claimed(document: Document, subject: Figures) -> list[NamedLicense]:
    topic = Topic(document, [subject.name, subject.title or ""], subject.sources, is_run=False)
    return [claimed for _, _, claimed in license_claims(document, topic)]


def _license_doubts(document: Document, topic: Topic, described: Sequence[Figures]) -> Iterator[Doubt]:
    subject = described[0]
    offered = [named for one in described for named in licenses_named(one.license or "")]
    for sentence, written, claimed in license_claims(document, topic) if subject.license else ():
        if not any(map(claimed.may_be, offered)):
            yield Doubt(
                f"{written} is given as the licence, and {subject.name} is under {subject.license}", sentence.line
            )
    if offered and all("nc" in one.family.split("-") for one in offered):
        for sentence in offers_of_commercial_use(document, topic):
            yield Doubt(f"commercial use is offered, and {subject.name} is under {subject.license}", sentence.line)


def _hash_doubt(mention: Mention, topic: Topic, subject: Figures, others: Sequence[Figures]) -> str | None:
    head, tail = mention.found["hash"].lower(), (mention.found["tail"] or "").lower()

    def fits(hashes: Sequence[str]) -> bool:
        return any(one.startswith(head) and one.endswith(tail) for one in hashes)

    its_hash = rf"(?:^|[,;:] )(?:{topic.itself}{_ITS_HASH}|the {_HASH_WORD} of {topic.itself}(?: is|:) $)"
    claimed = re.search(its_hash, mention.before, re.IGNORECASE)
    # Its records also hold its parents' hashes, which are not its own.
    if not any(subject.hashes[:1]) or fits(subject.hashes[:1]):
        return None
    if fits(subject.hashes) and not (claimed and any(fits(other.hashes[:1]) for other in others)):
        return None
    written, truth = mention.found[0], f"{subject.name} has {subject.hashes[0]}"
    if owners := [other for other in others if fits(other.hashes)]:
        stale = [owner for owner in owners if fits(owner.hashes[:1])]
        if claimed or (stale and not _is_attributed(mention, topic, owners, subject)):
            return f"{written} is a hash of {(stale or owners)[0].name}, and {truth}"
        return None
    for own in subject.hashes:
        lengths = (len(head) - 1, len(head), len(head) + 1)
        if head[:8] == own[: min(len(head), 8)] or any(_one_slip(head, own[:n]) for n in lengths if n > 6):
            return f"{written} seems mistyped: {subject.name} has {own}"
    labelled = len(head) == 64 and re.fullmatch(r"\W*(sha-?256|checksum)\W*", mention.label, re.IGNORECASE)
    return f"{written} is no known hash, and {truth}" if claimed or labelled else None


class _SizeJudge:
    """Judges the numbers of one document: first by what each is said to count, then by what it resembles."""

    def __init__(
        self,
        numbers: Sequence[Mention],
        topic: Topic,
        described: Sequence[Figures],
        others: Sequence[Figures],
    ) -> None:
        """`described` is the subject, and after it whatever else the document describes."""
        self.topic, self.described, self.subject = topic, described, described[0]
        self.known = frozenset(self.subject.numbers)
        self.splits = {name for one in described for name in one.splits}
        self.is_run = self.subject.trained_on is not None
        self.claims = SizeClaims(topic, self.splits).read(numbers, self.is_run) if numbers else {}
        self.owners: dict[int | None, list[Figures]] = {}
        for other in others:
            for number in {*other.totals.values(), *other.numbers}:
                self.owners.setdefault(number, []).append(other)
        # The words for a row with which the document gives the right total.
        rows = self.subject.rows or 0
        self.row_nouns = {one.noun for one in numbers if one.unit == "rows" and one.quantity.fits(rows)}
        full_counts = ((one, claim) for one, claim in self.claims.items() if claim.split and claim.extent != "some")
        self.split_counts = {(claim.split, one.unit or "rows"): one.quantity for one, claim in full_counts}

    def doubt(self, mention: Mention) -> str | None:
        claim, written, measure = self.claims.get(mention), mention.found[0], mention.unit or "rows"
        if claim and (truth := self._refutation(mention, claim, measure)):
            if stale := self._whose_total(mention, measure):
                return f"{written} is the number of {measure} in {stale}, and {truth}"
            slipped = any(_is_slip(mention, total) for total in self.subject.totals.values())
            return f"{written} seems {'mistyped' if slipped else 'false'}: {truth}"
        return None if claim and (claim.split or mention.is_one_of_several) else self._resemblance(mention)

    def _whose_total(self, mention: Mention, measure: str) -> str | None:
        number = mention.quantity.exact
        owners = () if number == self.subject.totals.get(measure) else self.owners.get(number, ())
        return next((owner.name for owner in owners if owner.totals.get(measure) == number), None)

    def _refutation(self, mention: Mention, claim: SizeClaim, measure: str) -> str | None:
        """What the records say instead, if they contradict the claim."""
        subject, said = self.subject, mention.quantity
        counts_other_things = measure == "rows" and self.row_nouns - {mention.noun} and not mention.surely_means_rows
        if counts_other_things or (mention.found["bytes"] and subject.compressed):
            return None
        if claim.split and subject.splits and claim.split not in self.splits:
            return f"{subject.name} has no {claim.split} split" if claim.extent == "all" else None
        # A card that is shared is also published with each corpus alone, and "this dataset" then means that one.
        of_this = self.topic.names_itself(mention.before)
        sharing = (
            one for one in self.described[1:] if not of_this or _is_attributed(mention, self.topic, [one], subject)
        )
        meant = [subject, *sharing]
        if not (true := self._true_counts(claim.split, measure, meant)):
            most = (subject.bytes or 0) * (_MOST_COMPRESSION if subject.compressed else 1)
            impossible = measure == "tokens" and not self.is_run and 0 < most < said.least
            return f"{subject.name} has only {figure(subject.bytes)} bytes" if impossible else None
        # A number with no unit, as under `Size`, may be of any measure.
        measures = [measure] if mention.unit else subject.totals
        if any(said.fits(count) for one in measures for count in self._true_counts(claim.split, one, meant)):
            return None
        if claim.split and not subject.splits:
            holds = self._splits_add_up(measure, true[0])
        else:
            may_be_part = claim.extent == "some" or (claim.extent == "likely" and any(map(said.fits, self.known)))
            holds = may_be_part and said.least <= max(true)
        where = f" in {claim.split}" if claim.split in subject.splits else ""
        return (
            None
            if holds
            else f"{subject.name} {'was trained on' if self.is_run else 'has'} {true[0]:,} {measure}{where}"
        )

    def _splits_add_up(self, measure: str, total: int) -> bool:
        """Where the files are not divided, a field may name each row's split. A test set alone is only a part."""
        parts = [said for (_, unit), said in self.split_counts.items() if unit == measure]
        complete = ("train", measure) in self.split_counts
        return sum(one.least for one in parts) <= total and (not complete or total <= sum(one.most for one in parts))

    def _true_counts(self, split: str, measure: str, meant: Sequence[Figures]) -> list[int]:
        """The likeliest first. A document about several corpora may give a `meant` one's count, or the sum."""

        def counts_of(some: Sequence[Figures]) -> list[int]:
            parts = [one.splits.get(split, {}) if split and one.splits else one.totals for one in some]
            return [one[measure] for one in self.subject.trained_on or parts if measure in one]

        scheduled = [tokens] if (tokens := self.subject.scheduled_tokens) and measure == "tokens" else []
        every = counts_of(self.described)
        return [*scheduled, *counts_of(meant), sum(every)] if every else scheduled

    def _resemblance(self, mention: Mention) -> str | None:
        """A number that is another version's total, or one slip away from this one's, wherever it stands."""
        subject, number, unit = self.subject, mention.quantity.exact, mention.unit
        if number is None or any(number in one.totals.values() for one in self.described):
            return None
        for measure, total in subject.totals.items():
            stale = self._whose_total(mention, measure)
            slipped = number not in self.known and _is_slip(mention, total)
            if unit not in (None, measure) or not (slipped or (stale and unit and total >= 10)):
                continue
            if number in self.owners and _is_attributed(mention, self.topic, self.owners[number], subject):
                continue
            # After an append, the parent's total is also the true count of the rows that were kept. And a small or a
            # round number is alike by chance.
            by_chance = number < 1000 or (number % 100 == 0 and not stale)
            if (number in self.known or by_chance) and self._is_of_a_part(mention):
                continue
            truth = f"{subject.name} has {total:,} {measure}"
            if stale:
                return f"{mention.found[0]} is the number of {measure} in {stale}, and {truth}"
            return f"{mention.found[0]} seems mistyped: {truth}"
        return None

    def _is_of_a_part(self, mention: Mention) -> bool:
        """Whether the words around a number tie it to a source, a split, or a step in making the corpus."""
        sentence = mention.sentence
        beside = " ".join([mention.before, mention.after, *sentence.place.cells, mention.column]).lower()
        split_words = {*map(str.casefold, self.splits), *(SPLIT_WORDS if self.splits else ())}
        named = self.topic.names_another(beside) or split_words.intersection(words_of(beside))
        # A cell, or an item such as `English: 12 rows`, is one of several parts.
        itemised = sentence.passage.row or mention.before.rstrip().endswith((":", "(")) or mention.is_one_of_several
        # "English accounts for 12 rows" has a subject of its own, unlike "Train on all 12 rows".
        all_of_it = mention in self.claims or self.topic.names_itself(beside) or _ALL_OF.search(mention.before)
        # "It has 12 rows from forums" says where all of it is from, unless another count follows.
        alone = mention in self.claims and not re.search(
            r"\d|\b(?:and|also|too)\b", beside.replace(self.subject.name.lower(), "")
        )
        of_a_part = _OF_A_PART.search(beside) or ("from" in words_of(beside) and not alone)
        return bool(named or itemised or not all_of_it or of_a_part) or self.topic.may_be_of_others(sentence)


def _is_attributed(mention: Mention, topic: Topic, owners: Sequence[Figures], subject: Figures) -> bool:
    """Whether the text says that the figure is another's: beside it, or in a heading that is about that one."""
    place = mention.sentence.place
    beside = " ".join([mention.before, mention.after, *place.cells, *place.header, *place.lead_ins[-1:]])
    if _OF_THE_PAST.search(beside.lower()) or any(_is_named(owner, beside) for owner in owners):
        return True
    # A figure that the last paragraph gave to another is still that one's.
    if mention.found[0] in mention.previous and any(_is_named(owner, mention.previous) for owner in owners):
        return True
    headings = topic.headings(mention.sentence)
    heading = next((one for one in reversed(headings) if any(_is_named(owner, one) for owner in owners)), None)
    # A title that was copied from the last card names the last version.
    return heading is not None and not _is_named(subject, heading) and heading != headings[0]


def _is_named(owner: Figures, text: str) -> bool:
    name = owner.name.casefold()
    return name in text.casefold() and bool(re.search(rf"(?<!\w){re.escape(name)}(?![-.]?\w)", text.casefold()))


def _is_slip(mention: Mention, total: int) -> bool:
    """Short numbers are one digit apart by chance, and so is a year, or a count of something else."""
    written, typed, right = mention.found["number"], str(mention.quantity.exact), str(total)
    telling = total >= 1000 and (mention.unit or (len(written) > 4 and mention.may_be_a_count))
    return bool(telling) and _one_slip(typed, right) and (len(typed) == len(right) or total > 9999)


def _one_slip(typed: str, right: str) -> bool:
    """One character changed, added or left out, or two neighbours swapped."""
    same = next((index for index, (a, b) in enumerate(zip(f"{typed}<", f"{right}>", strict=False)) if a != b), 0)
    one, other = typed[same:], right[same:]
    swapped = one[:2] == other[1::-1] and one[2:] == other[2:]
    return typed != right and (one[1:] in (other[1:], other) or one == other[1:] or swapped)
