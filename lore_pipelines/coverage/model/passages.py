"""Splits an answer into passages, sentences and clauses, so that each can be scored by itself."""

import re
from dataclasses import dataclass

from lore_pipelines.text.sentences import split_sentences, squash

_SENTENCES_PER_PASSAGE = 4
_SHORTEST_CLAUSE = 14
_SPAN = re.compile(r".{1,400}(?:\s|$)|.{400}")
"""Cuts up a very long sentence: a transcript may have no full stops, and the encoder truncates its input."""
_CLAUSE_BREAK = re.compile(
    r"(?<=[,;:])\s+|(?<=[，、：；])|(?<!\s)\s++(?=[-–—]\s|(?:and|but|so|because|und|et|y)\s)"
)
_CJK = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")
_FORM_FIELD = re.compile(r"\n(?=[^\n:：]{1,30}[:：])")


@dataclass(frozen=True)
class Passage:
    """A few consecutive sentences. Each of its spans occurs in the answer, apart from white space."""

    whole: str
    sentences: tuple[str, ...]
    clauses: tuple[str, ...]

    @property
    def spans(self) -> tuple[str, ...]:
        return (self.whole, *self.sentences, *self.clauses)


def split_passages(answer: str) -> list[Passage]:
    """Splits an answer into passages. A line of a form, such as `Plating: tin`, starts a new one.

    An answer without any letter or digit has no passages.
    """
    return [passage for block in _FORM_FIELD.split(answer) for passage in _split_block(block)]


def _split_block(block: str) -> list[Passage]:
    sentences = [
        part
        for sentence in split_sentences(block)
        for part in map(str.strip, _SPAN.findall(sentence))
        if any(map(str.isalnum, part))
    ]
    text, end, passages = squash(block), 0, []
    for first in range(0, len(sentences), _SENTENCES_PER_PASSAGE):
        group = tuple(sentences[first : first + _SENTENCES_PER_PASSAGE])
        start = end = text.index(group[0], end)
        for sentence in group:
            end = text.index(sentence, end) + len(sentence)
        clauses = tuple(clause for sentence in group for clause in _split_clauses(sentence))
        passages.append(Passage(text[start:end], group, clauses))
    return passages


def _split_clauses(sentence: str) -> list[str]:
    cuts = [0]
    for match in _CLAUSE_BREAK.finditer(sentence):
        before, after = sentence[cuts[-1] : match.end()], sentence[match.end() :]
        if min(_measure_length(before), _measure_length(after)) >= _SHORTEST_CLAUSE:
            cuts.append(match.end())
    return [sentence[start:end].strip() for start, end in zip(cuts, [*cuts[1:], None], strict=True)]


def _measure_length(text: str) -> int:
    """Returns the text's length, counting a Chinese, Japanese or Korean character as three letters."""
    return len(text) + 2 * len(_CJK.findall(text))
