"""Hash functions for identifying content and for fingerprinting inputs."""

import hashlib


def hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def hash_values(*values: object) -> str:
    """Returns a fingerprint of strings, numbers, dates, and sequences and dataclasses of them.

    The result depends on `repr`, so use it only for data that can be recomputed, never for a permanent ID.
    """
    return hash_bytes(ascii(values).encode())[:32]
