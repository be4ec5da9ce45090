"""Loads the phrase lists in keywords.toml and matches text against them."""

import re
import tomllib
from functools import cache
from pathlib import Path


@cache
def _load() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def compile_group(group: str) -> dict[str, re.Pattern[str]]:
    """Returns a pattern for each list of a group, in the file's order, matching whole words in any case."""
    return {
        name: re.compile(f"(?<![a-z])(?:{'|'.join(phrases)})(?:(?<![a-z])|(?![a-z]))", re.IGNORECASE)
        for name, phrases in _load()[group].items()
    }


def classify(group: str, text: str) -> str | None:
    """Returns the name of the group's first list that has a phrase found in the text."""
    return next((name for name, pattern in compile_group(group).items() if pattern.search(text)), None)


def classify_start(group: str, text: str) -> str | None:
    return next((name for name, pattern in compile_group(group).items() if pattern.match(text)), None)
