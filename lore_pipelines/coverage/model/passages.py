"""Cuts an answer into the spans that are scored, so that one clause can inform a category by itself."""

import re
from dataclasses import dataclass

from lore_pipelines.text.sentences import split_sentences, squash

_SENTENCES_IN_A_PASSAGE = 4
_SHORTEST_CLAUSE = 14
_LONGEST_SPAN = 400
_CLAUSE_BREAK = re.compile(r"(?<=[,;:])\s+|(?<=[，、：；])|\s+(?=[-–—]\s|(?:and|but|so|because|und|et|y)\s)")
_WIDE = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")
_FIELD = re.compile(r"\n(?=[^\n:：]{1,30}[:：])")


@dataclass(frozen=True)
class Passage:
    """A few sentences. Every span is found in the answer, but for its white space."""

    whole: str
    sentences: tuple[str, ...]
    clauses: tuple[str, ...]

    @property
    def spans(self) -> tuple[str, ...]:
        return (self.whole, *self.sentences, *self.clauses)


def split_passages(answer: str) -> list[Passage]:
    """A line of a form, such as `Plating: tin`, starts one. An answer without letter or digit has none."""
    return [passage for block in _FIELD.split(answer) for passage in _split_block(block)]


def _split_block(block: str) -> list[Passage]:
    sentences = [
        part for sentence in split_sentences(block) for part in _cut(sentence) if any(map(str.isalnum, part))
    ]
    text, end, passages = squash(block), 0, []
    for first in range(0, len(sentences), _SENTENCES_IN_A_PASSAGE):
        own = tuple(sentences[first : first + _SENTENCES_IN_A_PASSAGE])
        start = end = text.index(own[0], end)
        for sentence in own:
            end = text.index(sentence, end) + len(sentence)
        clauses = tuple(clause for sentence in own for clause in _split_clauses(sentence))
        passages.append(Passage(text[start:end], own, clauses))
    return passages


def _cut(sentence: str) -> list[str]:
    """A transcript may have no full stops, and the encoder reads only the start of a text."""
    return [
        part.strip() for part in re.findall(rf".{{1,{_LONGEST_SPAN}}}(?:\s|$)|.{{{_LONGEST_SPAN}}}", sentence)
    ]


def _split_clauses(sentence: str) -> list[str]:
    cuts = [0]
    for found in _CLAUSE_BREAK.finditer(sentence):
        if (
            min(_measure(sentence[cuts[-1] : found.end()]), _measure(sentence[found.end() :]))
            >= _SHORTEST_CLAUSE
        ):
            cuts.append(found.end())
    return [sentence[start:end].strip() for start, end in zip(cuts, [*cuts[1:], None], strict=True)]


def _measure(text: str) -> int:
    """A Chinese character says about as much as three letters."""
    return len(text) + 2 * len(_WIDE.findall(text))
