"""Turns a question into the terms that are looked up, each in all the spellings that the index has."""

import math
import re
import sqlite3
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, product
from pathlib import Path

from lore_pipelines.search.shards import Shard
from lore_pipelines.search.terms import CJK, join_split_words, to_match
from lore_pipelines.text.chinese import to_simplified

MAX_TERMS = 48

_LETTER = rf"[^\W_{CJK}]"
_PIECE = re.compile(rf"([{CJK}]+)|({_LETTER}+(?:(?:[-_./\u2010-\u2015]|::)+{_LETTER}+)*)")
_WORD = re.compile(rf"{_LETTER}+")
_PART_NUMBER = re.compile(r"(?i)(?=.*-[0-9]{4})[a-z]{1,4}(?:-[0-9]+[a-z]?)+")
_LEAST_CODE = 5
_MAX_SPELLINGS = 8


@dataclass(frozen=True)
class Term:
    text: str
    match: str
    """An FTS5 expression for any of its spellings."""
    chunks: int
    """How many chunks of the index have it."""
    weight: float
    """Its inverse document frequency, as in BM25."""
    is_word: bool
    """False for a pair of Chinese characters, which may straddle two words, and for a joined name."""
    is_code: bool = False
    """Whether it is a part number or the like, which names one thing and has no meaning to encode."""


@dataclass(frozen=True)
class _Spellings:
    text: str
    matches: Sequence[str]
    is_word: bool = True
    is_code: bool = False


@cache
def _load_stop_words() -> tuple[frozenset[str], re.Pattern[str]]:
    words = Path(__file__).with_name("stop_words.txt").read_text(encoding="utf-8").split()
    return frozenset(words), re.compile("|".join(word for word in words if not word.isascii()))


def find_terms(connection: sqlite3.Connection, shards: Sequence[Shard], question: str) -> list[Term]:
    """Returns the question's terms, without words such as "why" and "was" unless it has no others."""
    text = unicodedata.normalize("NFKC", join_split_words(question))
    spelt = list(_spell_all(connection, text)) or [_Spellings(w, [to_match(w)]) for w in _WORD.findall(text)]
    (total,) = connection.execute("SELECT sum(chunks) FROM months").fetchone()
    if total is None:  # The index is of an older format, and waits for the next sync.
        (total,) = connection.execute("SELECT count(*) FROM chunks").fetchone()
    terms = []
    for each in list({each.text.lower(): each for each in spelt}.values())[:MAX_TERMS]:
        match = f"({' OR '.join(dict.fromkeys(each.matches))})"
        counts = (connection.execute(f"SELECT count(*) FROM {shard.table}(?)", [match]) for shard in shards)
        chunks = sum(count.fetchone()[0] for count in counts)
        weight = math.log(1 + (max(total - chunks, 0) + 0.5) / (chunks + 0.5))
        terms.append(Term(each.text, match, chunks, weight, each.is_word, each.is_code))
    return terms


def list_unknown_words(question: str, terms: Sequence[Term]) -> list[str]:
    """Returns the words that occur nowhere. In Chinese, those are runs of characters in no known pair."""
    known = {character for term in terms if term.chunks for character in term.text}
    unknown = {character for term in terms if not term.is_word for character in term.text} - known
    # A question to a record in English has only unknown pairs, which tells nothing.
    runs = re.findall(f"[{CJK}]{{2,}}", "".join(each if each in unknown else " " for each in question))
    has_chinese = any(re.match(f"[{CJK}]", each) for each in known)
    return [term.text for term in terms if term.is_word and not term.chunks] + (runs if has_chinese else [])


def _spell_all(connection: sqlite3.Connection, text: str) -> Iterator[_Spellings]:
    stop_words, chinese_stop_words = _load_stop_words()
    for run, name in _PIECE.findall(text):
        if run:
            # A stop word is blanked out, so that each character still lines up with the one that was typed.
            simplified = chinese_stop_words.sub(lambda found: " " * len(found[0]), to_simplified(run))
            for word in re.finditer(r"\S+", simplified):
                yield from _spell_chinese(connection, run[word.start() : word.end()], word[0])
            continue
        words = _WORD.findall(name)
        is_code = len(name) >= _LEAST_CODE and any(map(str.isdigit, name))
        if is_code:
            yield _spell_code(connection, name, words)
        elif len(words) > 1:
            yield _Spellings(name, [to_match(name), to_match("".join(words))], is_word=False)
        # The parts of a part number would find its siblings, such as BB-4471-03 for BB-4471-02.
        if not (is_code and (len(words) == 1 or _PART_NUMBER.fullmatch(name))):
            # An acronym such as WHO or IT is no stop word.
            kept = (w for w in words if w.lower() not in stop_words or (len(w) > 1 and w.isupper()))
            yield from (_Spellings(word, [to_match(word)]) for word in kept)


def _spell_chinese(connection: sqlite3.Connection, typed: str, simplified: str) -> Iterator[_Spellings]:
    query = "SELECT traditional FROM traditional_characters WHERE simplified = ?"
    forms = [
        dict.fromkeys([given, plain, *(each for (each,) in connection.execute(query, [plain]))])
        for given, plain in zip(typed, simplified, strict=True)
    ]
    for start in range(max(len(typed) - 1, 1)):
        spellings = islice(product(*forms[start : start + 2]), _MAX_SPELLINGS)
        yield _Spellings(typed[start : start + 2], [to_match("".join(each)) for each in spellings], False)


def _spell_code(connection: sqlite3.Connection, name: str, words: Sequence[str]) -> _Spellings:
    """Spells a code with any ending, with or without dashes, and behind the letters that the index has."""
    forms = [name, "".join(words), " ".join(re.findall(r"\d+|[^\W\d_]+", name))]
    if words[0].isdigit():
        query = "SELECT DISTINCT prefix FROM prefixed_numbers WHERE digits = ? LIMIT ?"
        forms += [f"{each}{name}" for (each,) in connection.execute(query, (words[0], _MAX_SPELLINGS))]
    # A version such as 1.2 is not the start of 1.23.
    ending = "" if re.fullmatch(r"v?\d{1,3}(?:\.\d+)+", name) else " *"
    return _Spellings(name, [to_match(form) + ending for form in forms], is_code=True)
