"""A reason is recorded for good, so it must not hold a secret or a personal value, or repeat what was taken down."""

import re
from collections.abc import Iterable

from registry.ledger import takedowns
from registry.ledger.store import Ledger
from registry.model.configs import Layout
from registry.model.errors import RegistryError
from registry.model.sensitive.detector import kinds_in
from registry.model.words import some

# This many tokens in a row are a quotation.
QUOTED_TOKENS = 5


def require_reason(ledger: Ledger, reason: str, noun: str, texts: Iterable[str] = (), shortest: int = 1) -> None:
    """It quotes no takedown on record, and none of the `texts` that have at least `shortest` tokens."""
    if not reason.strip():
        raise RegistryError(f"a {noun} needs a reason")
    refuse_sensitive(reason)
    if _is_banned(ledger, reason) or any(_quotes(reason, text, shortest) for text in texts):
        hint = "Say why in other words, such as a ticket's number."
        raise RegistryError("the reason quotes what is taken down, and the record would publish it", hint=hint)


def refuse_sensitive(reason: str) -> None:
    if kinds := kinds_in([reason]).get(0):
        message = f"the reason holds a credential or personal data ({some(sorted(kinds))}), and it would be recorded"
        raise RegistryError(message, hint="Say why without it, such as with a ticket's number.")


def _is_banned(ledger: Ledger, reason: str) -> bool:
    if not (bans := tuple(one.ban for one in takedowns.ever_made(ledger).values())):
        return False
    from registry.analysis.bans.search import BannedRows

    parts = [reason, *re.findall(r"[\w-]+(?:\.[\w-]+)+", reason), *re.split("[\"'“”‘’]|: ", reason)]
    return bool(len(BannedRows(bans, Layout()).among([{"text": part} for part in parts])))


def _quotes(reason: str, text: str, shortest: int) -> bool:
    """Punctuation is left out on both sides, since a quotation is as plain without it."""
    from registry.analysis.bans.hashes import tokens_of

    said, banned = ([word for word in tokens_of(one) if any(map(str.isalnum, word))] for one in (reason, text))
    width = min(QUOTED_TOKENS, len(banned))
    runs = {tuple(said[at : at + width]) for at in range(len(said) - width + 1)}
    return width >= shortest and any(tuple(banned[at : at + width]) in runs for at in range(len(banned) - width + 1))
