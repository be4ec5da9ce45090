"""The terms by which two reports are compared."""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path

from lore_pipelines.triage.tokenizer import CJK, stem

_TERM = re.compile(rf"\d+(?:\.\d+)+|[{CJK}]+|[^\W\d_{CJK}][^\W{CJK}]*|\d{{3,}}")
_HOST = re.compile(r"https?://[\w.:-]+", re.ASCII)
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_IS_CJK = re.compile(f"[{CJK}]").match
_STOP_WORDS = frozenset(Path(__file__).with_name("stop_words.txt").read_text(encoding="utf-8").split())


def list_terms(text: str) -> list[str]:
    """Stems, versions, the parts of identifiers as well as the whole, and pairs of Chinese characters."""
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
