"""A corpus, run or source with all that flows into it. Checks, cards and exports read this."""

from typing import Literal

from attrs import frozen

from registry.model.configs import Change, Claim, Corpus, Layout, Run, Size, Source, Supply
from registry.model.decoding import Decoding
from registry.model.entity import Entity, Place, Ref
from registry.model.records.builds import BuildRecord, StepCount
from registry.model.records.events import Status
from registry.model.records.manifest import ClaimProof, Link, Manifest
from registry.model.records.measures import Census, RowCounts, TracedSources, identity
from registry.model.splits import held_out_splits


@frozen
class Holding:
    """A source whose duties are in force.

    It is `listed` in the config; or no longer listed, and `carried` in rows that pair with a parent's; or no longer
    listed and `unproven`, because no rows have shown that it is gone. `changes` gathers every notice of changes.
    """

    source: Source
    state: Literal["listed", "carried", "unproven"] = "listed"
    supply: Supply = Supply()
    changes: tuple[str, ...] = ()
    via: str | None = None


@frozen
class Obligation:
    """A disclosure that is in force. `section` is where a generated card states it."""

    origin: str
    place: Place
    state: str | None = None
    never: str | None = None
    accept: tuple[str, ...] = ()
    section: Literal["credits", "limitations", "contamination", "statements"] = "statements"

    @property
    def wordings(self) -> tuple[str, ...]:
        return (self.state, *self.accept) if self.state else ()


@frozen
class Subject:
    """`sha256` and `size` are measured if there is a manifest, and otherwise declared; `basis` says which.

    `links` are the parents, or a run's corpora and base. `corpora` are those whose rows it holds or was trained on,
    through base runs too. `bases` and `generators` are the models whose terms apply. `writers` are the sources and
    runs that it or an ancestor names under `generated_by`. `traced` is the stamp's trace of sources, while it holds.
    `source_census` is the stamp's census, if its rows were counted by source: by their field, or by that trace.
    `build` is the stamp's record of a build, while the config and the parents are those that it followed.
    `mislabelled` has the sources whose rows name another, each with the version whose build wrote that name.
    """

    entity: Entity[Corpus | Run | Source]
    manifest: Manifest | None
    status: Status
    sha256: str | None
    size: Size
    layout: Layout
    links: tuple[Ref, ...]
    change: RowCounts | Change | None
    corpora: tuple[Ref, ...]
    sources: dict[str, Holding]
    bases: dict[str, Source]
    generators: dict[str, Source]
    writers: tuple[Ref, ...]
    disclosures: dict[str, Obligation]
    dropped: dict[str, str]
    traced: TracedSources | None
    source_census: Census | None
    build: BuildRecord | None
    mislabelled: dict[str, Ref]

    @property
    def ref(self) -> Ref:
        return self.entity.ref

    @property
    def name(self) -> str:
        return self.entity.ref.name

    @property
    def kind(self) -> str:
        return self.entity.ref.kind

    @property
    def config(self) -> Corpus | Run | Source:
        return self.entity.config

    @property
    def releasable(self) -> Corpus | Run:
        """The config, for code that is only ever given a corpus or a run."""
        assert not isinstance(self.config, Source), self.ref
        return self.config

    @property
    def builds_with_inherited_layout(self) -> bool:
        return self.kind == "corpus" and self.corpus.build is not None and not self.corpus.rows

    @property
    def corpus(self) -> Corpus:
        """The config, for code that is only ever given a corpus."""
        assert isinstance(self.config, Corpus), self.ref
        return self.config

    @property
    def run(self) -> Run:
        """The config, for code that is only ever given a run."""
        assert isinstance(self.config, Run), self.ref
        return self.config

    @property
    def source(self) -> Source:
        """The config, for code that is only ever given a source."""
        assert isinstance(self.config, Source), self.ref
        return self.config

    @property
    def basis(self) -> Literal["measured", "declared"]:
        return "measured" if self.manifest else "declared"

    @property
    def splits(self) -> dict[str, Size]:
        if isinstance(self.config, Source):
            return {}
        return self.manifest.splits if self.manifest else self.config.expect.splits

    @property
    def source_grouping(self) -> dict[str, tuple[str, ...]] | None:
        """The spellings under which the stamp grouped the source field's values, if there were too many to record."""
        return self.manifest.census.grouped_by if self.manifest and self.manifest.census else None

    def decoding(self, tokenizer: str) -> Decoding:
        """How its files are read if they are token shards, given the sha256 of its tokenizer."""
        return Decoding.of(tokenizer, self.layout.tokens.end if self.layout.tokens else None, self.config.params)

    def is_decoded_as(self, recorded: str) -> bool:
        """Whether a record with this digest of a `Decoding`, or with none, read the files as they are read now."""
        pin = self.manifest.tokenizer if self.manifest and self.layout.tokenizer else None
        return not recorded or (pin is not None and self.decoding(pin.sha256 or "").digest == recorded)

    @property
    def funnel(self) -> tuple[StepCount, ...]:
        return self.build.explained(self.corpus.build or ()) if self.build else ()

    @property
    def held_out_by_column(self) -> list[str]:
        """The splits that only a `split` column holds out."""
        profile = self.manifest.profile if self.manifest else None
        return list(profile.held_out) if profile and not held_out_splits(self.splits, self.layout) else []

    @property
    def trained_on(self) -> dict[str, int | None]:
        """See `Provenance.trained_on`."""
        return self.manifest.provenance.trained_on if self.manifest and self.manifest.provenance else {}

    def link(self, above: Ref) -> Link | None:
        """What the stamp recorded of a parent, or of a run's corpus or base."""
        return self.manifest.links.get(str(above)) if self.manifest else None


def recorded_change(manifest: Manifest | None, parent: Subject) -> RowCounts | None:
    """The change that a stamp measured, while the parent is still what it was measured against."""
    link = manifest.links.get(str(parent.ref)) if manifest else None
    return link.change if link and (link.sha256, link.layout) == (parent.sha256, parent.layout) else None


def recorded_proof(subject: Subject, claim: Claim, other: Subject) -> ClaimProof | None:
    """The stamp's proof of a claim, while both sides are still read as they were."""
    manifest, link = subject.manifest, subject.link(other.ref)
    for proof in manifest.claims if manifest and manifest.layout == subject.layout else ():
        if proof.is_of(claim) and proof.sha256 == other.sha256 and _same_documents(proof, subject, other):
            if proof.layout is not None:
                return proof if (proof.layout, proof.splits) == (other.layout, other.splits) else None
            # Version 0.1.0 always compared whole rows, and knew the other's layout only if that was a parent.
            stands = not claim.compares_text and (link is None or link.layout == other.layout)
            return proof if stands or subject.status == "released" else None
    return None


def _same_documents(proof: ClaimProof, subject: Subject, other: Subject) -> bool:
    return all(map(Subject.is_decoded_as, (subject, other), proof.decodings))


def bytes_id(subject: Subject) -> str:
    """What an attestation is bound to: the subject's bytes and, for a run, those that it was trained on."""
    links = subject.manifest.links if subject.manifest and subject.kind == "run" else {}
    return identity([subject.sha256 or "", *(link.sha256 or "" for _, link in sorted(links.items()))])
