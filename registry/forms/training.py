"""What the lineage says about the data that a run was trained on, or that a corpus holds."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from attrs import frozen

from registry.forms.answers import answer_of
from registry.forms.names import url
from registry.model.configs import Source
from registry.model.entity import Ref
from registry.model.lineage.composition import composition
from registry.model.lineage.graph import reachable
from registry.model.records.upstream import Upstream, address
from registry.model.subject import Subject

_REPOSITORY = re.compile(
    r"(?:huggingface\.co|hf\.co)/datasets/([^/]+(?:/(?!tree/|viewer/)[^/]+)?)|(git\w+\.com/[^/]+/[^/]+)"
)
_THIRD_PARTY = ("public", "licensed", "private")


@frozen
class Dataset:
    """One source, added up over the corpora. `runs` are the stages that trained on it."""

    source: Subject
    rows: int | None
    tokens: int | None
    changes: tuple[str, ...]
    runs: tuple[Subject, ...]
    stamp: Upstream | None

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def config(self) -> Source:
        return self.source.source

    @property
    def category(self) -> str | None:
        """As a person answered or, failing that, as far as the source's config shows."""
        config = self.config
        if answered := answer_of(self.source, "category"):
            return str(answered)
        if config.type == "model" or (config.own and config.generated_by):
            return "synthetic"
        closed = config.own or (self.stamp and self.stamp.private)
        return "public" if url(self.source) and not closed else None


@frozen
class Repository:
    """The sources cut from one repository. `share` is of all such data in its modality."""

    name: str
    modality: str | None
    datasets: tuple[Dataset, ...]
    share: float | None
    unit: str


class Training:
    """The lineage as forms ask about it. `stamp` gives what the Hub said of a source, if it was asked."""

    def __init__(
        self, subject: Subject, resolve: Callable[[Ref], Subject], stamp: Callable[[str], Upstream | None]
    ) -> None:
        self.subject, self.resolve, self.stamp = subject, resolve, stamp
        self.corpora = [resolve(ref) for ref in subject.corpora]
        self.bases = [resolve(Ref("source", name)) for name in subject.bases]
        self.lineage = [resolve(ref) for ref in reachable([subject.ref], lambda ref: resolve(ref).links)]
        self.stages = [one for one in self.lineage if one.kind == "run"]

    @property
    def steps(self) -> list[Subject]:
        """The corpus versions that were made from another, furthest first."""
        return [one for one in reversed(self.lineage) if one.kind == "corpus" and one.links]

    @property
    def unsourced(self) -> list[Subject]:
        """The stages that name no corpus, and the corpora that name no source."""
        idle = [run for run in self.stages if not run.run.corpus]
        return [*idle, *(corpus for corpus in self.corpora if not corpus.sources)]

    @property
    def languages(self) -> list[str]:
        return list(
            dict.fromkeys(code for one in [self.subject, *self.corpora] for code in one.releasable.publish.language)
        )

    def total(self, unit: str) -> int | None:
        return _sum(getattr(corpus.size, unit) for corpus in self.corpora)

    @cached_property
    def datasets(self) -> list[Dataset]:
        amounts = [_amounts(corpus) for corpus in self.corpora]
        return [
            Dataset(
                self.resolve(Ref("source", name)),
                _sum(one[name][0] for one in amounts if name in one),
                _sum(one[name][1] for one in amounts if name in one),
                holding.changes,
                tuple(run for run in self.stages if self._trained_on(run, name)),
                self.stamp(name),
            )
            for name, holding in self.subject.sources.items()
        ]

    def _trained_on(self, run: Subject, source: str) -> bool:
        return any(ref.kind == "corpus" and source in self.resolve(ref).sources for ref in run.links)

    def of(self, category: str) -> list[Dataset]:
        return [one for one in self.datasets if one.category == category]

    @property
    def generators(self) -> list[Subject]:
        return self._writers(self.datasets)

    @property
    def own_generators(self) -> list[Subject]:
        """The models that wrote data for the provider, and not for somebody else's synthetic data set."""
        return self._writers([one for one in self.datasets if one.category not in _THIRD_PARTY])

    @property
    def synthetic(self) -> list[Subject]:
        """The models, or else the sources, which show that some of the data is synthetic."""
        return self.generators or [one.source for one in self.of("synthetic")]

    def _writers(self, datasets: Sequence[Dataset]) -> list[Subject]:
        """The models that wrote these rows. What wrote a base model's training data is that model's to report."""
        foreign = {ref for base in self.bases for ref in base.writers}
        refs = [ref for ref in self.subject.writers if ref not in foreign]
        refs += [ref for one in [*self.corpora, *(one.source for one in datasets)] for ref in one.writers]
        refs += [one.source.ref for one in datasets if one.config.type == "model"]
        return [one for one in map(self.resolve, dict.fromkeys(refs)) if answer_of(one, "wrote_rows") != "no"]

    @property
    def owners(self) -> list[Subject]:
        """Each config whose answers may be read."""
        sources = [one.source for one in self.datasets]
        writers = [self.resolve(ref) for one in [self.subject, *sources] for ref in one.writers]
        return [self.subject, *sources, *self.bases, *writers]

    @staticmethod
    def upstreams(datasets: Sequence[Dataset], by_modality: bool) -> list[Repository]:
        """The sources by repository, largest first. A data set is judged whole, however it was split into sources."""
        modalities: dict[str | None, dict[str, list[Dataset]]] = {}
        for one in datasets:
            modality = str(answer_of(one.source, "modality") or "") if by_modality else None
            modalities.setdefault(modality, {}).setdefault(_repository(one.source).casefold(), []).append(one)
        found = []
        for modality, groups in modalities.items():
            every = [one for group in groups.values() for one in group]
            unit = "rows" if _sum(one.tokens for one in every) is None else "tokens"
            whole = _sum(getattr(one, unit) for one in every)
            for group in groups.values():
                share = sum(getattr(one, unit) for one in group) / whole if whole else None
                found.append(Repository(_repository(group[0].source), modality, tuple(group), share, unit))
        return sorted(found, key=lambda one: -(one.share or 0))


def _amounts(corpus: Subject) -> dict[str, tuple[int | None, int | None]]:
    """Each source's rows and tokens. Those of a source that is no longer listed cannot be counted."""
    if len(corpus.sources) == 1:
        return dict.fromkeys(corpus.sources, (corpus.size.rows, corpus.size.tokens))
    return {one.name: (one.rows, one.tokens) if one.state == "listed" else (None, None) for one in composition(corpus)}


def _repository(subject: Subject) -> str:
    place = re.sub(r"^\w+://(www\.)?|(\.git)?/*(#.*)?$", "", url(subject) or "")
    found = _REPOSITORY.match(place.partition("?")[0])
    hub = address(subject.source)
    return str((hub and hub.repo) or (found and (found[1] or found[2])) or place or subject.name)


def _sum(numbers: Iterable[int | None]) -> int | None:
    listed = list(numbers)
    return None if not listed or None in listed else sum(filter(None, listed))
