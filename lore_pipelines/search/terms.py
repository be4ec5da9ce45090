"""Prepares text and queries for FTS5, whose tokenizers would treat a run of Chinese characters as one word.

A run is indexed as its overlapping pairs of characters plus its last character, so every character starts a
term. A query for a longer word becomes a phrase of pairs, and a query for one character becomes a prefix.

The index deletes a chunk by computing its terms again, so a change to `to_terms` needs a new index format.
"""

import re
import unicodedata

from lore_pipelines.errors import UsageError
from lore_pipelines.text import reasons
from lore_pipelines.text.limits import MAX_SEARCH_WORDS, check_length

CJK = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
# Chinese has no spaces, so mail clients and PDFs wrap it in the middle of a word, in quotations too.
_RUN = f"[{CJK}][{CJK}]*+(?: ?\n[> ]*+[{CJK}]++)*+"
"""Compiling this pattern takes 10 ms, so it is left until a search needs it."""
_WRAP = str.maketrans("", "", " \n>")
_PIECE = re.compile(f"([{CJK}]+)|([^\\W_{CJK}]+)")
_PHRASE_OR_WORD = re.compile(r'["“]([^"“”]*)["”]|([^\s"“”，、；。]+)')
_BELOW_CJK = bytes(range(0xE3))
"""The bytes of all characters before U+3000 in UTF-8."""
_LONGEST_COUNTED = 200_000
_INVISIBLE = "\xad\u200b\u200c\u200d\u2060\ufeff"


def _split_into_pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run))]


def _drop_invisible(text: str) -> str:
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return text


def join_split_words(text: str) -> str:
    """Joins words that a line wrap or an invisible character has split in two."""
    if text.isascii():
        return text
    return re.sub(_RUN, lambda run: run[0].translate(_WRAP), _drop_invisible(text))


def to_terms(text: str) -> str:
    if text.isascii():
        return text
    # Most text that is not ASCII has only a few such lines, and no Chinese. Both steps below are slow.
    lines = _drop_invisible(text).split("\n")
    text = "\n".join([line if line.isascii() else unicodedata.normalize("NFKC", line) for line in lines])
    if not text.encode(errors="replace").translate(None, _BELOW_CJK):
        return text
    return re.sub(_RUN, lambda run: f" {' '.join(_split_into_pairs(run[0].translate(_WRAP)))} ", text)


def split_query(query: str) -> list[str]:
    """Returns the words and quoted phrases of a query, except those that are only punctuation."""
    found = _PHRASE_OR_WORD.findall(join_split_words(query).replace("＂", '"'))
    phrases = (unicodedata.normalize("NFKC", phrase or word) for phrase, word in found)
    return list(dict.fromkeys(filter(_PIECE.search, phrases)))


def parse_query(query: str) -> list[str]:
    """Does what `split_query` does, for a query that a person or a program gives. It must not be too long."""
    if len(phrases := split_query(query[:_LONGEST_COUNTED])) > MAX_SEARCH_WORDS:
        message = reasons.phrase(
            "The search has {count} different words. The limit is {limit}",
            count=format(len(phrases), ","),
            limit=MAX_SEARCH_WORDS,
        )
        raise UsageError(message, reasons.phrase("Keep the few words that matter most."))
    check_length("query", query)
    return phrases


def to_match(phrase: str) -> str:
    """Returns an FTS5 phrase of only letters and digits, so that nothing the user types acts as syntax."""
    pieces = _PIECE.findall(phrase)
    terms = [term for run, word in pieces for term in (_split_into_pairs(run) if run else [word])]
    last_run = pieces[-1][0]
    # The run may continue in the indexed text, where its last character then starts a pair.
    if len(last_run) > 1:
        terms.pop()
    return f'"{" ".join(terms)}"{" *" if len(last_run) == 1 else ""}'


def to_pattern(phrase: str) -> str:
    """Returns a regular expression that finds the phrase in text, with any ending on its last word."""
    pieces = [run or word for run, word in _PIECE.findall(phrase)]
    if pieces[-1].isascii() and pieces[-1].isalpha():
        pieces[-1] = re.sub(r"(?<=.{4})(ing|ed|es|e|s|y)$", "", pieces[-1]) + "[a-z]*"
    return ("(?<![a-z0-9])" if pieces[0].isascii() else "") + r"[\W_]{0,20}".join(pieces)
