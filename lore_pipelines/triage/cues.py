"""Finds cues in a text: the phrases in `cues.toml` and in the user's settings that signal a finding."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from lore_pipelines.triage.tokenizer import split_words

IGNORE = "ignore"

_CHOICE = re.compile(r"\(([^()]*)\)")
_GAP = "*"
_MAX_GAP_WORDS = 3
_STOPS = frozenset(",;:.。?!")
_NEGATIONS = frozenset(split_words("not no never without nor neither"))
_ENDS_NEGATION = _STOPS.union(split_words("but and if when because why sure only just"))
_NEGATION_REACH = 3
_CHINESE_NEGATION = re.compile(
    "(?:不会|不是|没有|并未|并不|不存在|不算|不涉及|[不没未无])(?:发现|出现|造成|导致|任何)?$"
)


@dataclass
class _Node:
    children: dict[str, "_Node"] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)


class Cues:
    """Named lists of phrases, stored as a trie of words so that one pass over a text finds them all."""

    def __init__(self, *lists: Mapping[Any, Sequence[str]]) -> None:
        self._root = _Node()
        for name, phrases in (entry for each in lists for entry in each.items()):
            for phrase in (expanded for each in phrases for expanded in _expand_choices(each)):
                self._add(phrase, name)

    def __bool__(self) -> bool:
        return bool(self._root.children)

    def find(self, text: str) -> frozenset[str]:
        """Returns the name of each list that has a phrase in the text, unless the phrase is negated."""
        words = split_words(text)
        found: set[str] = set()
        skipped_until = 0
        for start, word in enumerate(words):
            if start < skipped_until or not (node := self._root.children.get(word)):
                continue
            matches = list(_walk(node, words, start + 1))
            if not matches:
                continue
            end = max(end for end, _ in matches)
            if any(IGNORE in names for each, names in matches if each == end):
                skipped_until = end
            elif not _is_negated(words, start):
                found.update(name for _, names in matches for name in names)
        return frozenset(found - {IGNORE})

    def find_at_start(self, text: str) -> frozenset[str]:
        """Returns the name of each list that has a phrase with which the text begins."""
        return frozenset(name for _, names in _walk(self._root, split_words(text), 0) for name in names)

    def _add(self, phrase: str, name: str) -> None:
        node = self._root
        for word in [each for part in phrase.split(_GAP) for each in (_GAP, *split_words(part))][1:]:
            node = node.children.setdefault(word, _Node())
        node.names.add(name)


def _expand_choices(phrase: str) -> Iterator[str]:
    if choice := _CHOICE.search(phrase):
        for each in choice[1].split("|"):
            yield from _expand_choices(phrase[: choice.start()] + each + phrase[choice.end() :])
    else:
        yield phrase.strip("* ")


def _walk(node: _Node, words: Sequence[str], position: int) -> Iterator[tuple[int, set[str]]]:
    """Yields the end position and the list names of each phrase that continues from `node`."""
    if node.names:
        yield position, node.names
    if position < len(words) and (child := node.children.get(words[position])):
        yield from _walk(child, words, position + 1)
    if gap := node.children.get(_GAP):
        for end in range(position, min(position + _MAX_GAP_WORDS + 1, len(words))):
            if child := gap.children.get(words[end]):
                yield from _walk(child, words, end + 1)
            if words[end] in _STOPS or words[end] in _NEGATIONS or words[end] in "不没未":
                break


def _is_negated(words: Sequence[str], start: int) -> bool:
    if not words[start].isascii():
        return bool(_CHINESE_NEGATION.search("".join(words[max(start - 5, 0) : start])))
    for word in reversed(words[max(start - _NEGATION_REACH, 0) : start]):
        if word in _NEGATIONS or word in _ENDS_NEGATION:
            return word in _NEGATIONS
    return False


@cache
def read_shipped_cues() -> Mapping[str, Sequence[str]]:
    return tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))


def load_cues(user_cues: Mapping[Any, Sequence[str]]) -> Cues:
    return _load(tuple((name, tuple(phrases)) for name, phrases in user_cues.items()))


@cache
def _load(user_cues: tuple[tuple[str, tuple[str, ...]], ...]) -> Cues:
    return Cues(read_shipped_cues(), dict(user_cues))
