"""Splits text into normalised words for matching cues, and into the terms by which reports are compared."""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

_TOKEN = re.compile(rf"[{CJK}]|[^\W_{CJK}]+(?:'[a-z]+)?|[?!,;:.。]")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ures?|ing|ed|es|e|(?<!s)s|ly)$")
_DOUBLED = re.compile(r"(?<=\w\w([bdgmnprt]))\1$")
_CONTRACTED = {
    f"{short}{apostrophe}t": (long, "not")
    for apostrophe in ("", "'")
    for short, long in (
        {"can": "can", "won": "will", "don": "do"}
        | {f"{verb}n": verb for verb in ("does", "did", "is", "are", "was", "has", "have", "could", "would")}
        | {"shouldn": "should", "weren": "were"}
    ).items()
} | {
    "cannot": ("can", "not"),
    "i'm": ("i", "am"),
    "im": ("i", "am"),
    **{f"{who}'d": (who, "would") for who in ("i", "we", "it")},
    **{f"{who}'ve": (who, "have") for who in ("i", "we")},
    **{f"{who}'re": (who, "are") for who in ("you", "we", "they")},
    **{f"{who}'s": (who, "is") for who in ("it", "what", "that", "there", "how", "where")},
}


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    """Removes the English inflection from a lower-case word."""
    found = _DOUBLED.sub("", _ENDING.sub("", re.sub(r"(?<=\w\w)ie[sd]$", "y", word)))
    # The stem of "note" or "notes" would be "not", which is a negation.
    return "note" if found == "not" != word else found


def split_words(text: str) -> list[str]:
    """Returns a text's stems, its punctuation, and each Chinese character, with contractions expanded."""
    found = _TOKEN.findall(unicodedata.normalize("NFKC", text).lower().replace("’", "'"))
    return [stem(part) for word in found for part in _CONTRACTED.get(word, (word,))]


def measure_length(text: str) -> int:
    """Counts a text's words. Two Chinese characters count as one word."""
    return len(re.findall(rf"[{CJK}]{{1,2}}|[^\W{CJK}]+", text))


_ENGLISH = re.compile(r"\b(?:the|is|to|of|and|it|for|with|when|this|that|not|be|i)\b", re.IGNORECASE)
_WORDS_THAT_SHOW_A_LANGUAGE = 12


def reads_as_english(text: str) -> bool:
    """Tells whether a text has one of the commonest English words, or is too short to need one."""
    return len(text.split()) < _WORDS_THAT_SHOW_A_LANGUAGE or bool(_ENGLISH.search(text))


_TERM = re.compile(rf"\d+(?:\.\d+)+|[{CJK}]+|[^\W\d_{CJK}][^\W{CJK}]*|\d{{3,}}")
_HOST = re.compile(r"https?://[\w.:-]+", re.ASCII)
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_IS_CJK = re.compile(f"[{CJK}]").match
_STOP_WORDS = frozenset(Path(__file__).with_name("stop_words.txt").read_text(encoding="utf-8").split())


def list_terms(text: str) -> list[str]:
    """Returns a text's stems, versions, identifiers (whole and in parts) and pairs of Chinese characters."""
    words = _TERM.findall(_HOST.sub(" ", unicodedata.normalize("NFKC", text)))
    return [term for word in words for term in _expand(word)]


@lru_cache(maxsize=2**16)
def _expand(word: str) -> tuple[str, ...]:
    if _IS_CJK(word):
        pairs = (word[start : start + 2] for start in range(max(len(word) - 1, 1)))
        return tuple(pair for pair in pairs if pair not in _STOP_WORDS)
    parts = _PART.findall(word) if word.isascii() else []
    words = [word, *(part for part in parts if len(part) > 1)] if len(parts) > 1 else [word]
    return tuple(stem(each) for each in map(str.lower, words) if each not in _STOP_WORDS)
