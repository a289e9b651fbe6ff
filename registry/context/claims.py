"""Claims with their selectors: proved from the rows, or found among the stamp's proofs."""

from typing import TYPE_CHECKING, Any

from registry.context.command import Context
from registry.context.selector_inputs import SelectorInputs, changed_inputs
from registry.model.canonical import plain
from registry.model.configs import Claim
from registry.model.entity import Ref
from registry.model.records.manifest import ClaimProof
from registry.model.subject import Subject, recorded_proof

if TYPE_CHECKING:
    from registry.rows.consumer import Consumer
    from registry.rows.file_set import FileSet


def other_side(context: Context, claim: Claim) -> Subject:
    return context.resolver.bare(Ref("corpus", claim.other))


class ClaimProver:
    """One claim of a subject. `files` has the rows here and the rows there."""

    def __init__(self, context: Context, subject: Subject, claim: Claim, files: tuple["FileSet", "FileSet"]) -> None:
        from registry.context.row_pool import RowPool
        from registry.context.selectors import Picker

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

        picker = self.pickers[side]
        return [
            *claim_consumers(self.claim, self.files[side], self.files[1 - side]),
            *picker.consumers(picker.pools[0]),
        ]

    def prove(self) -> ClaimProof:
        from registry.analysis.claims import prove
        from registry.rows.sweep import Request, sweep

        if not self.claim.starts_with:
            sweep(*(Request(files, self.consumers(side)) for side, files in enumerate(self.files)))
        result = prove(self.claim, *self.files, *(one.picked() if one.selectors else None for one in self.pickers))
        other = self.other
        return ClaimProof(plain(self.claim), other.sha256 or "", result, other.layout, other.splits, self.inputs.pins)


def standing_proof(context: Context, subject: Subject, claim: Claim, read_data: bool) -> ClaimProof | None:
    """The stamp's proof, unless something that it rests on is known to have changed."""
    proof = recorded_proof(subject, claim, other_side(context, claim))
    return None if proof is None or any(changed_inputs(context, proof.inputs, read_data)) else proof
