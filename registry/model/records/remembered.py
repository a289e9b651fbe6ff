"""Facts that the records hold about a subject's bytes, or about rows that it may carry from other bytes."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from registry.model.canonical import canonical, plain
from registry.model.entity import Place, Ref
from registry.model.records.provenance import Origin
from registry.model.records.scans import Acceptance, Scan, hits_in_words
from registry.model.subject import Obligation
from registry.model.words import count, sentence, some


class RememberedOrigin(NamedTuple):
    """`subject` is the name under which it was recorded. With `whole`, all the files of that stamp are here.

    `copied` counts the rows with its texts, where nothing else ties the two. With `replaced`, only a name does:
    the origin is of bytes that were since stamped over.
    """

    origin: Origin
    subject: Ref
    whole: bool
    copied: int = 0
    replaced: bool = False

    @property
    def about(self) -> Ref:
        return Ref("source", self.origin.name)

    @property
    def said(self) -> Hashable:
        """Equal wherever the same thing was recorded."""
        origin = self.origin
        return origin.name, origin.role, origin.license, origin.terms, origin.own, origin.defined

    def __str__(self) -> str:
        origin = self.origin
        role = {"source": "a source", "base": "its base", "generator": "a generator"}[origin.role]
        terms = some(filter(None, [None if origin.own else origin.license, *origin.terms]))
        return f"{self.subject.name} was recorded with {origin.name} as {role}" + (f" ({terms})" if terms else "")


class RememberedHit(NamedTuple):
    """A scan of `subject` with hits. `unscanned` is a version on the way down that may well have dropped them."""

    scan: Scan
    subject: Ref
    whole: bool
    acceptance: Acceptance | None
    unscanned: Ref | None

    @property
    def about(self) -> Ref:
        return Ref("benchmark", self.scan.benchmark)

    @property
    def said(self) -> Hashable:
        return canonical(plain([self.scan.benchmark, self.scan.basis, self.scan.counts]))

    def __str__(self) -> str:
        scan = self.scan
        found = [hits_in_words(scan.counts)] if scan.counts.blocking else []
        found += [f"{count(len(scan.own_files), 'file')} of the benchmark itself"] if scan.own_files else []
        return f"a scan of {self.subject.name} against {scan.benchmark} found {', and '.join(found)}"


class RememberedTraining(NamedTuple):
    """A stamp of `subject` says that its weights were trained on `about`, which then had this `sha256`."""

    about: Ref
    sha256: str
    subject: Ref

    @property
    def said(self) -> Hashable:
        return self.sha256

    def __str__(self) -> str:
        way = "on" if self.about.kind == "corpus" else "from"
        return f"{self.subject.name} was stamped as trained {way} {self.about.name}"


class RememberedWithdrawal(NamedTuple):
    """It `stands` until `subject` is released again."""

    subject: Ref
    id: str
    reason: str
    stands: bool


Retractable = RememberedOrigin | RememberedHit | RememberedTraining


def names_fact(key: str, fact: Retractable) -> bool:
    """Whether a key under `corrected` means this fact: by `NAME`, by `KIND=NAME`, or by the id of its finding."""
    kind, name = fact.about
    of_hits = (f"contamination:{name}", f"contamination:{name}:earlier")
    ids = of_hits if kind == "benchmark" else (f"provenance:{name if kind == 'source' else fact.about}",)
    return key in (name, str(fact.about), *ids)


def hit_statements(subject: Ref, place: Place, hits: Sequence[RememberedHit]) -> dict[str, Obligation]:
    """What a card owes the hits that no current scan of its subject stands for."""
    owed: dict[str, list[str]] = {}
    for hit in hits:
        said = f"{hit}{whereabouts(hit, subject)}" + (f"; accepted: {hit.acceptance.reason}" if hit.acceptance else "")
        owed.setdefault(hit.scan.benchmark, []).append(sentence(f"A{said[1:]}"))
    return {
        f"earlier-{name}": Obligation(f"benchmark={name}", place, " ".join(sorted(set(said))), section="contamination")
        for name, said in owed.items()
    }


def whereabouts(fact: RememberedOrigin | RememberedHit, subject: Ref) -> str:
    """How a fact bears on the subject, as the end of a sentence."""
    if fact.whole:
        return "" if fact.subject == subject else f", and {subject.name} has the same bytes"
    if isinstance(fact, RememberedOrigin) and fact.copied:
        verb = "was trained on" if subject.kind == "run" else "holds"
        return f", and {subject.name} {verb} {count(fact.copied, 'row')} with its text"
    if fact.subject == subject:
        return ", before its files changed, and it may still hold those rows"
    return f", and {subject.name} {'was trained on what ' if subject.kind == 'run' else ''}may hold those rows"
