"""Claims with their selectors: proved from the rows, or found among the stamp's proofs."""

from typing import TYPE_CHECKING, Any

from attrs import evolve

from registry.context.command import Context
from registry.context.selector_inputs import SelectorInputs, changed_inputs
from registry.model.canonical import plain
from registry.model.configs import Claim
from registry.model.decoding import HOW_TO_DECODE
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.records.manifest import ClaimProof
from registry.model.subject import Subject, recorded_proof

if TYPE_CHECKING:
    from registry.analysis.row_tests import Mask
    from registry.analysis.tokenized import Tokenized
    from registry.rows.consumer import Consumer
    from registry.rows.file_set import FileSet


def other_side(context: Context, claim: Claim) -> Subject:
    return context.resolver.bare(Ref("corpus", claim.other))


class ClaimProver:
    """One claim of a subject. `files` has the rows here and the rows there."""

    def __init__(self, context: Context, subject: Subject, claim: Claim, files: tuple["FileSet", "FileSet"]) -> None:
        from registry.context.row_pool import RowPool
        from registry.context.selectors import Picker

        decodings = tuple(side.decoding.digest if side.decoding else "" for side in files)
        self._decodings = decodings if any(decodings) else ()
        self._chunk_tokens = files[0].decoding.chunk_tokens if files[0].decoding else None
        if claim.tokenized_from and self._chunk_tokens:
            files = _chunk_by_chunk(files[0]), files[1]
        self.claim, self.other, self.files = claim, other_side(context, claim), files
        self.inputs, at = SelectorInputs(context, subject.ref), subject.corpus.claims.index(claim)
        self.pickers: list[Picker] = [
            Picker(
                self.inputs, [RowPool(context, corpus, rows)], getattr(claim, key), subject.entity.at("claims", at, key)
            )
            for corpus, rows, key in zip((subject, self.other), files, ("here", "there"), strict=True)
        ]

    def consumers(self, side: int) -> list["Consumer[Any]"]:
        """All that the proof needs of `files[side]`."""
        from registry.analysis.claims import claim_consumers
        from registry.analysis.tokenized import tokenized_consumers

        picker, files = self.pickers[side], self.files[side]
        if self.claim.tokenized_from:
            compared = tokenized_consumers(self.claim, files, of_shards=side == 0)
        else:
            compared = claim_consumers(self.claim, files, self.files[1 - side])
        return [*compared, *picker.consumers(picker.pools[0])]

    def _picked(self) -> tuple["Mask | None", "Mask | None"]:
        from registry.rows.sweep import Request, sweep

        if not self.claim.starts_with:
            sweep(*(Request(files, self.consumers(side)) for side, files in enumerate(self.files)))
        here, there = (one.picked() if one.selectors else None for one in self.pickers)
        return here, there

    def tokenized(self) -> "Tokenized":
        from registry.analysis.tokenized import Tokenized

        if self.files[0].decoding is None:
            raise Unavailable("its files cannot be decoded as token shards", hint=HOW_TO_DECODE)
        return Tokenized(self.claim, *self.files, self._picked(), self._chunk_tokens)

    def prove(self) -> ClaimProof:
        from registry.analysis.claims import prove

        claim, other = self.claim, self.other
        result = self.tokenized().result() if claim.tokenized_from else prove(claim, *self.files, *self._picked())
        pins = self.inputs.pins
        return ClaimProof(plain(claim), other.sha256 or "", result, other.layout, other.splits, pins, self._decodings)


def _chunk_by_chunk(shards: "FileSet") -> "FileSet":
    """Chunks are joined by their length, which also joins a document of just that length to the next. No proof may."""
    from registry.rows.decoding.joins import with_readings
    from registry.rows.file_set import FileSet

    assert shards.reading
    tokenizer, decoding = shards.reading.tokenizer, evolve(shards.reading.decoding, chunk_tokens=None)
    files = with_readings(shards.files, shards.layout, tokenizer, decoding)
    # While a pass is only being planned, nothing is hashed yet.
    return FileSet(files, shards.layout, shards.workers, shards.measures() if shards.hashes else None)


def standing_proof(context: Context, subject: Subject, claim: Claim, read_data: bool) -> ClaimProof | None:
    """The stamp's proof, unless something that it rests on is known to have changed."""
    proof = recorded_proof(subject, claim, other_side(context, claim))
    return None if proof is None or any(changed_inputs(context, proof.inputs, read_data)) else proof
