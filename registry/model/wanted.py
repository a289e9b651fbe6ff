"""The options that `impact` and `takedown` share."""

from attrs import frozen


@frozen
class SoughtRows:
    """`ids` is the path of a list of them. `corpus` names the only corpus whose ids are meant."""

    row: str | None = None
    ids: str | None = None
    text: str | None = None
    domain: str | None = None
    corpus: str | None = None

    @property
    def given(self) -> int:
        """How many ways to name rows were used. One is right."""
        return sum(one is not None for one in (self.row, self.ids, self.text, self.domain))
