"""What a validator found where the data was, for checks that have only the records."""

from msgspec import Struct

from registry.model.findings import Finding


class Validation(Struct, frozen=True):
    """One run of a validator. `sequence` orders the runs of one name without trusting a clock.

    `inputs` has a digest of each thing that the findings rest on: by `KIND=NAME` and then by the key of the config or
    the fact that was read, and under `workspace` by `files/PATH` or the part of the evidence that was used.
    """

    name: str
    sequence: int
    time: str
    code: str
    inputs: dict[str, dict[str, str]]
    findings: tuple[Finding, ...]
