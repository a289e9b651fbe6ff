"""Pairs as an acceptance stores them: of use to someone with the benchmark's items, and noise to anyone else."""

import hashlib
import hmac
import struct
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from registry.model.records.overlap import Pair

_NAME_BYTES = 12
_NO_ID = bytes(_NAME_BYTES)
# A pair by its row's text, the same by its row's id, and its score.
_CONTENT = struct.Struct(f">{_NAME_BYTES}s{_NAME_BYTES}sd")
Opened = tuple[bytes, bytes, float]


class Excess(NamedTuple):
    """How many pairs go beyond those that were accepted."""

    new: int
    grown: int


def masked(secret: bytes, purpose: str, content: bytes) -> bytes:
    """Its own inverse. One purpose must never mask two contents."""
    pad = hashlib.shake_256(secret + purpose.encode()).digest(len(content))
    return (int.from_bytes(content) ^ int.from_bytes(pad)).to_bytes(len(content))


def seal(pairs: Sequence[Pair], secret: bytes, salt: str) -> tuple[str, ...]:
    """Each is a random-looking name, then the pair's row and score, masked under that name."""
    sealed = []
    for number, pair in enumerate(pairs):
        content = _CONTENT.pack(*_names(pair), pair.score)
        name = hmac.digest(secret, f"{salt} {number}".encode() + content, "sha256")[:_NAME_BYTES].hex()
        sealed.append(name + masked(secret, name, content).hex())
    return tuple(sorted(sealed))


def excess(pairs: Sequence[Pair], sealed: Sequence[str], secret: bytes) -> Excess:
    """Pairs are matched one for one: by the row's text and id, then by its text, then by its id. A copy is new."""
    accepted = [_opened(one, secret) for one in sealed]
    left, grown = [(*_names(pair), pair.score) for pair in pairs], 0
    for key in (slice(0, 2), slice(0, 1), slice(1, 2)):
        waiting: dict[object, list[Opened]] = defaultdict(list)
        for one in accepted:
            waiting[one[key]].append(one)
        found, left = left, []
        for one in found:
            if waiting[one[key]] and (key.start == 0 or one[1] != _NO_ID):
                grown += one[2] > waiting[one[key]].pop()[2]
            else:
                left.append(one)
        accepted = [one for unmatched in waiting.values() for one in unmatched]
    return Excess(len(left), grown)


def _opened(sealed: str, secret: bytes) -> Opened:
    name, content = sealed[: 2 * _NAME_BYTES], bytes.fromhex(sealed[2 * _NAME_BYTES :])
    return _CONTENT.unpack(masked(secret, name, content))


def _names(pair: Pair) -> tuple[bytes, bytes]:
    def name(row: str) -> bytes:
        return hashlib.sha256(f"{pair.method} {pair.text} {row}".encode()).digest()[:_NAME_BYTES]

    return name(pair.row_text), name(pair.row_id) if pair.row_id else _NO_ID
