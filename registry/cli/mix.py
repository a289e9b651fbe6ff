"""What `add run=NAME --from MIX` shows."""

from registry.cli import screen
from registry.cli.screen import bold, dim, tinted
from registry.model.words import count, figure, some, weight_in_words
from registry.ops.add.from_mix import AddedMix


def render(found: AddedMix) -> None:
    made = f"{count(len(found.corpora), 'corpus', 'corpora')} from {count(len(found.sources), 'source')}"
    screen.say(bold(f"run {found.name}"), "  ", tinted("declared"), f"  {made}")
    schedule = [("tokens", found.tokens and figure(found.tokens)), ("epochs", found.epochs and f"{found.epochs:g}")]
    screen.facts([("base", found.base), *((label, value or None) for label, value in schedule)])
    screen.say()
    rows = ([name, weight_in_words(one.weight, one.unit, one.share)] for name, one in found.corpora.items())
    screen.table([[dim("corpus"), dim("weight")], *rows])
    screen.note(f"Wrote {found.written[-1]} and {count(len(found.written) - 1, 'other config')}.")
    if found.reused:
        screen.note(f"Already here, and used as they are: {some(found.reused)}.")
    if found.unlicensed:
        screen.note(f"A release will need the `license` and `creator` of {some(found.unlicensed, 3)}.")
