"""All the turns of a batch as columns, for the common case that its chats are alike."""

from collections.abc import Sequence, Sized
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from registry.model.configs import Layout
from registry.rows.batch import Batch
from registry.rows.chat import ROLES, chat_fields
from registry.rows.text import columns_of, not_plain_text
from registry.rows.values import ABSENT

_CODES = {name: ord(role[0]) for name, role in ROLES.items()}
USER, ASSISTANT, TOOL = (_CODES[name] for name in ("user", "assistant", "tool"))
_FORMS = ({"role", "content"}, {"from", "value"})


class TurnTable(NamedTuple):
    """An item for each turn. `roles` has codes such as `USER`, and zero for any other name.

    `owners` has each turn's row, and `starts` each row's first turn.
    `names` has each turn's own name for who speaks. `odd` has the turns whose content is not plain text,
    and `others` the columns beside the role and the content.
    """

    field: str
    owners: NDArray[np.intp]
    starts: NDArray[np.intp]
    roles: NDArray[np.uint8]
    contents: list[Any]
    odd: list[int]
    others: dict[str, list[Any]]
    names: list[Any]

    def rows_with(self, turns: NDArray[np.bool_]) -> NDArray[np.bool_]:
        found = np.zeros(self.owners[-1] + 1, bool)
        found[self.owners[turns]] = True
        return found

    def has_only_text(self) -> bool:
        """Whether every turn is a known role and its content, and nothing else."""
        return bool(self.roles.all()) and not self.others and all(self.contents[at] is not None for at in self.odd)

    def prompt_turns(self) -> NDArray[np.bool_]:
        """The user's turns before the first answer of their row. A greeting before any of them is no answer."""
        users = self.roles == USER
        answers = (self.roles == ASSISTANT) & self._comes_after(users)
        return np.asarray(users & ~self._comes_after(answers))

    def _comes_after(self, turns: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """For each turn, whether one of these is before it in its row."""
        earlier = turns.cumsum() - turns
        return np.asarray(earlier != earlier[self.starts][self.owners])


def owners_of(lists: Sequence[Sized]) -> NDArray[np.intp]:
    """For the items of all these lists in turn, the list that each is in."""
    return np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.intp, len(lists)))


def chat_column(batch: Batch, layout: Layout) -> tuple[str, list[Any]] | None:
    """The first of the fields that may hold a chat which some row has, with each row's value of it."""
    columns = ((name, batch.column(name)) for name in chat_fields(layout))
    return next((one for one in columns if one[1][0] is not ABSENT or one[1].count(ABSENT) < len(batch)), None)


def turn_table(batch: Batch, layout: Layout) -> TurnTable | None:
    """None unless every row has turns, in the same field and the same form."""
    key = TurnTable, layout.chat
    if key not in batch.memo:
        column = chat_column(batch, layout) if len(batch) else None
        batch.memo[key] = column and _table(*column)
    found: TurnTable | None = batch.memo[key]
    return found


def _table(field: str, chats: list[Any]) -> TurnTable | None:
    try:
        sizes = np.fromiter(map(len, chats), np.intp, len(chats))
        columns = columns_of(list(chain.from_iterable(chats))) or {}
        if not sizes.all() or set.union(*_FORMS).intersection(columns) not in _FORMS:
            return None
        names, contents = (columns.pop(name) for name in ("role", "from", "content", "value") if name in columns)
        roles = np.frombuffer(bytes(map(_CODES.get, names, repeat(0))), np.uint8)
    except TypeError:
        return None
    owners = np.repeat(np.arange(len(chats)), sizes)
    return TurnTable(field, owners, sizes.cumsum() - sizes, roles, contents, not_plain_text(contents), columns, names)
