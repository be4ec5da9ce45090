"""Hashes that identify content or stand for the state of an input."""

import hashlib


def hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def hash_values(*values: object) -> str:
    """A fingerprint of strings, numbers, dates, and sequences and dataclasses of them.

    It rests on `repr`, so it suits what can be computed again, and not an ID that is stored for good.
    """
    return hash_bytes(ascii(values).encode())[:32]
