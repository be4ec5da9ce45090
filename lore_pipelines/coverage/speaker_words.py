"""Loads the words by which a transcript is read."""

import tomllib
from functools import cache
from pathlib import Path


@cache
def load_words(name: str) -> frozenset[str]:
    return frozenset(tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))[name])
