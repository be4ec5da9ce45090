"""The domains of mail addresses, and which of them belong to public mail providers."""

import tomllib
from functools import lru_cache
from pathlib import Path

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_PUBLIC, _PUBLIC_NAMES = frozenset(_LISTS["public"]), frozenset(_LISTS["public_names"])
_MAX_LABELS = 6


def to_domain(address: str) -> str:
    return address.partition("@")[2].rpartition("@")[2]


def list_parents(domain: str) -> list[str]:
    """Returns the domain and those above it, the shortest first, without the top-level domain."""
    labels = domain.split(".")[-_MAX_LABELS:]
    return [".".join(labels[start:]) for start in reversed(range(len(labels) - 1))] or [domain]


@lru_cache(maxsize=4096)
def is_public(domain: str) -> bool:
    for parent in list_parents(domain):
        name, *suffix = parent.split(".")
        if parent in _PUBLIC or (name in _PUBLIC_NAMES and all(len(label) <= 3 for label in suffix)):
            return True
    return False
