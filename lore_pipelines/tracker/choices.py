"""Tells whether a quotation says, by itself, what is to be done or not done."""

import re
import tomllib
from pathlib import Path

from lore_pipelines.text.sentences import split_sentences
from lore_pipelines.tracker.prose import strip_links

_PATTERNS = {
    name: re.compile(pattern)
    for name, pattern in tomllib.loads(
        Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    ).items()
}
_MIN_WORDS = {"unchanged": 0, "picked": 1, "announced": 2, "committed": 2, "refused": 2, "dropped": 4}
"""For each way to state a choice, how many words it takes to say what was chosen."""
_EXCLUDING = ("unsettled", "pointer", "conduct")
_MIN_PROPOSAL_WORDS = 3
_PLACEHOLDERS = [
    (re.compile(r"https?://\S+"), "url"),
    (re.compile(r"`[^`]*`"), "code"),
    (re.compile(r"[#!]\d+"), "ref"),
    (re.compile(r"^(?:@[\w-]+[,:]? )+|[*_]"), ""),
    (re.compile("’"), "'"),
]


def states_choice(quote: str) -> bool:
    """Tells whether a sentence of the quotation firmly chooses or refuses something, and says what."""
    return _states(quote, *_MIN_WORDS)


def announces_choice(quote: str) -> bool:
    """Tells whether the quotation reports a choice as made, as the minutes of a meeting do."""
    return _states(quote, "announced")


def _states(quote: str, *ways: str) -> bool:
    return any(
        _matches(plain, way) and not _matches(plain, *_EXCLUDING) and _count_words(plain) >= _MIN_WORDS[way]
        for plain in map(_to_plain, split_sentences(quote))
        for way in ways
    )


def states_proposal(quote: str, *, is_review: bool = False) -> bool:
    """Tells whether the quotation puts forward a course that a bare "Agreed" could accept."""
    ways = ("proposed", "requested") if is_review else ("proposed",)
    return any(
        _matches(plain, *ways) and _count_words(plain) >= _MIN_PROPOSAL_WORDS
        for plain in map(_to_plain, split_sentences(quote))
        if not (_matches(plain, "pointer", "conduct") or (plain.startswith("if ") and not is_review))
    )


def is_unsettled(sentence: str) -> bool:
    return _matches(_to_plain(sentence), "unsettled")


def is_pointer(sentence: str) -> bool:
    return _matches(_to_plain(sentence), "pointer")


def is_about_conduct(sentence: str) -> bool:
    return _matches(_to_plain(sentence), "conduct")


def _matches(plain: str, *names: str) -> bool:
    return any(_PATTERNS[name].search(plain) for name in names)


def _to_plain(sentence: str) -> str:
    plain = strip_links(sentence).lower()
    for pattern, placeholder in _PLACEHOLDERS:
        plain = pattern.sub(placeholder, plain)
    return plain


def _count_words(plain: str) -> int:
    """Counts the words beyond the formula. Two Chinese characters count as one."""
    return len(re.findall(r"[a-z0-9]+|[^\W\d_a-z]{1,2}", _PATTERNS["formula"].sub(" ", plain)))
