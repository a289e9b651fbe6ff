"""Pairs as an acceptance stores them: of use to someone with the benchmark's items, and noise to anyone else."""

import hashlib
import struct
from collections import defaultdict
from collections.abc import Sequence
from operator import xor
from typing import NamedTuple

from cryptography.exceptions import InvalidTag

from registry.analysis.overlap.encryption import decrypt, encrypt
from registry.model.records.overlap import Pair

_NAME_BYTES = 12
_ENCRYPTED = "aes-siv:"
_NO_ID = bytes(_NAME_BYTES)
# A pair by its row's text, the same by its row's id, and its score.
_CONTENT = struct.Struct(f">{_NAME_BYTES}s{_NAME_BYTES}sd")
AcceptedPair = tuple[bytes, bytes, float]


class Excess(NamedTuple):
    """How many pairs go beyond those that were accepted."""

    new: int
    grown: int


def encrypted(pairs: Sequence[Pair], secret: bytes, salt: str) -> tuple[str, ...]:
    """The salt and each pair's number keep equal pairs from looking alike, here and in other records."""
    stored = []
    for number, pair in enumerate(pairs):
        unique = hashlib.sha256(f"{salt} {number}".encode()).digest()[:_NAME_BYTES]
        stored.append(_ENCRYPTED + encrypt(secret, unique + _CONTENT.pack(*_names(pair), pair.score)).hex())
    return tuple(sorted(stored))


def _decrypted(stored: str, secret: bytes) -> AcceptedPair:
    if stored.startswith(_ENCRYPTED):
        return _CONTENT.unpack(decrypt(secret, bytes.fromhex(stored.removeprefix(_ENCRYPTED)))[_NAME_BYTES:])
    # Version 0.1.0 stored a name, and then the content XORed with SHAKE-256 of the secret and that name.
    name, content = stored[: 2 * _NAME_BYTES], bytes.fromhex(stored[2 * _NAME_BYTES :])
    pad = hashlib.shake_256(secret + name.encode()).digest(len(content))
    return _CONTENT.unpack(bytes(map(xor, content, pad)))


def excess(pairs: Sequence[Pair], stored: Sequence[str], secret: bytes) -> Excess:
    """Pairs are matched one for one: by the row's text and id, then by its text, then by its id. A copy is new."""
    try:
        accepted = [_decrypted(one, secret) for one in stored]
    except InvalidTag:
        return Excess(len(pairs), 0)
    left, grown = [(*_names(pair), pair.score) for pair in pairs], 0
    for key in (slice(0, 2), slice(0, 1), slice(1, 2)):
        waiting: dict[object, list[AcceptedPair]] = defaultdict(list)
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


def _names(pair: Pair) -> tuple[bytes, bytes]:
    def name(row: str) -> bytes:
        return hashlib.sha256(f"{pair.method} {pair.text} {row}".encode()).digest()[:_NAME_BYTES]

    return name(pair.row_text), name(pair.row_id) if pair.row_id else _NO_ID
