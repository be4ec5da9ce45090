"""What a file's name and type say about it."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

UNSAFE_IN_NAME = re.compile(r"[\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class WordLists:
    machine_suffixes: tuple[str, ...]
    machine_types: tuple[str, ...]
    usual_characters: frozenset[str]


@cache
def load_word_lists() -> WordLists:
    lists = tomllib.loads(files(__package__).joinpath("file_names.toml").read_text(encoding="utf-8"))
    return WordLists(
        tuple(f".{suffix}" for suffix in lists["machine_suffixes"].split()),
        tuple(mark + end for end in lists["machine_types"].split() for mark in ("/", "/x-", "+", ".")),
        frozenset(lists["usual_characters"]),
    )


def is_machine_file(filename: str, content_type: str = "") -> bool:
    """Tells whether a file is data, code, a calendar, a business card or a signature, and so not prose."""
    lists = load_word_lists()
    # A message is often named after its subject, which may end like anything.
    has_suffix = filename.lower().endswith(lists.machine_suffixes) and content_type != "message/rfc822"
    return has_suffix or content_type.endswith(lists.machine_types)
