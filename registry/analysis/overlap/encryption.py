"""AES-SIV, which gives the same bytes for the same content, so that a repeated command writes the same record."""

from hashlib import sha256

from cryptography.hazmat.primitives.ciphers.aead import AESSIV


def _cipher(secret: bytes) -> AESSIV:
    return AESSIV(sha256(b"aes-siv\0" + secret).digest())


def encrypt(secret: bytes, content: bytes) -> bytes:
    return _cipher(secret).encrypt(content, None)


def decrypt(secret: bytes, encrypted: bytes) -> bytes:
    """Raises `InvalidTag` if it was encrypted with another secret."""
    return _cipher(secret).decrypt(encrypted, None)
