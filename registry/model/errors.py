"""An exception means "could not look" or "will not write". What a check saw is a finding."""

from collections.abc import Iterable


class RegistryError(Exception):
    """The registry could not look: bad usage, a bad config, an unreadable file. Exit 2."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None, hint: str | None = None):
        # Every argument goes to `args`, so the error survives the trip back from a worker process.
        super().__init__(message, file, line, hint)
        self.message, self.file, self.line, self.hint = message, file, line, hint

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return "\n".join(filter(None, [f"{place}: {self.message}" if place else self.message, self.hint]))


class Unavailable(RegistryError):
    """The evidence is not here. A check turns this into `unknown`."""


class Refused(RegistryError):
    """The registry looked, and the answer is no. Nothing was written. Exit 1."""


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    folded = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold(), folded, n=3, cutoff=0.5)
    return f"Did you mean {' or '.join(folded[name] for name in close)}?" if close else None
