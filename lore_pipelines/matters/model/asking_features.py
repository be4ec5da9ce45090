"""The features of one sentence from which the asking models predict: its words, and its structure.

The structure is the sequence of the word classes in `asking.toml`. It lets "could you fax" teach the model
about "can u send", and English about Chinese.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import pairwise

from lore_pipelines.matters.model.cues import fold

FeatureGroups = list[tuple[set[str], float]]
"""Sets of feature names, each with the value that all of its features have."""

MAX_CHARACTERS = 600
"""Of a longer sentence, only the start and the end are read."""

FORMULA = "<formula>"
"""The word that replaces a phrase such as "please find" or "请查收", so that its "please" does not count."""

_CHINESE = re.compile(r"[\u3400-\u9fff]")
_TOKEN = re.compile(r"[\u3400-\u9fff]|n't|'[a-z]{1,2}\b|[^\W\d_\u3400-\u9fff]+|\d+|[?!,:;$@(]| -|- |--|\.\.")
_OTHER = "_"
_CLAUSE_BREAKS = {",", ":", ";", " -", "- ", "--", "..", "(", "joiner"}
_MINOR = {_OTHER, "article", "preposition", ",", "0"}
_VERBS = {"let_know", "tell", "send", "act", "meet", "look_into"}
_OBJECTS = {"article", "it", "me", "your", "any", "by"}
_PAIR_DISTANCE = 4

_Phrase = tuple[list[str], str]
"""One or more words, and their class."""


def extract_asking_features(sentence: str) -> FeatureGroups:
    words, classes = split_classified(sentence)
    shape = ["^", *classes, "$"]
    major = [name for name in shape if name not in _MINOR]
    word_terms = {*words, *map(" ".join, pairwise(["^", *words, "$"]))}
    class_terms = {f"c:{name}" for name in classes} | {f"c:{a} {b}" for a, b in pairwise(shape)}
    class_terms |= {f"c:{a} {b} {c}" for (a, b), c in zip(pairwise(shape), shape[2:], strict=False)}
    pairs = {f"p:{a} {b}" for at, a in enumerate(major, 1) for b in major[at : at + _PAIR_DISTANCE]}
    outline = {*_describe_sentence(words, classes), *_describe_clauses(classes)}
    groups = [(word_terms, 1.0), (class_terms, 0.6), (pairs, 0.7), (outline, 0.6)]
    if is_chinese(sentence):
        # Chinese shares the structure's weights with English, and has its own for where the two differ.
        groups.append(({f"zh:{name}" for name in (*pairs, *outline)}, 0.8))
    return [(names, norm * len(names) ** -0.5) for names, norm in groups]


def is_chinese(sentence: str) -> bool:
    return _CHINESE.search(sentence) is not None


def split_classified(sentence: str) -> tuple[list[str], list[str]]:
    """Returns the sentence's words, and its word classes. A run of words that have no class counts as one."""
    if len(sentence) > MAX_CHARACTERS:
        sentence = f"{sentence[: MAX_CHARACTERS // 2]} {sentence[-MAX_CHARACTERS // 2 :]}"
    phrases = _resolve_formula(_classify(_split_words(sentence)))
    names = pairwise(["", *(name for _, name in phrases)])
    classes = [name for previous, name in names if not previous == name == _OTHER]
    return [word for words, _ in phrases for word in words], classes


def _classify(words: list[str]) -> list[_Phrase]:
    table, position = _load_classes(), 0
    phrases: list[_Phrase] = []
    while position < len(words):
        word = words[position]
        found = [word], _OTHER if word.isalpha() else word
        for listed in table.get(word, ()):
            if words[position : position + len(listed[0])] == listed[0]:
                found = listed
                break
        position += len(found[0])
        if found[1] == "pointer" and phrases and phrases[-1][1] == "please":
            phrases[-1] = [FORMULA], FORMULA
        else:
            phrases.append(found)
    return phrases


def _resolve_formula(phrases: list[_Phrase]) -> list[_Phrase]:
    """Reads "Please see the drawing and confirm" as "Please confirm"."""
    names = [name for _, name in phrases]
    if FORMULA in names:
        for at in range(names.index(FORMULA) + 1, len(names)):
            if names[at] == "please":
                return phrases[at:]
            if names[at] in _VERBS and _continues_formula(phrases, at):
                return [(["请" if is_chinese(phrases[at][0][0]) else "please"], "please"), *phrases[at:]]
    return phrases


def _continues_formula(phrases: list[_Phrase], at: int) -> bool:
    """Returns whether the word is a second verb, unlike the noun in "the drawing and quote"."""
    before = next(name for _, name in reversed(phrases[:at]) if name not in ("soon", "filler"))
    is_clear = phrases[at][1] in ("let_know", "tell") or is_chinese(phrases[at][0][0])
    after = phrases[at + 1][1] if at + 1 < len(phrases) else ""
    return before in _CLAUSE_BREAKS and (is_clear or after in _OBJECTS)


def _describe_sentence(words: list[str], classes: list[str]) -> list[str]:
    mark = "?" if "?" in words else "."
    openings = [" ".join(classes[:length]) for length in (1, 2, 3)]
    return [
        f"length:{len(words).bit_length()}",
        f"you:{'you' in classes}{mark}",
        *(f"opens:{opening}" for opening in openings),
        *(f"opens:{opening}{mark}" for opening in openings[:2]),
    ]


def _describe_clauses(classes: list[str]) -> Iterator[str]:
    """Yields how each clause starts and ends, which shows an imperative after a name or a condition."""
    clause: list[str] = []
    is_first = True
    for name in (*classes, ","):
        if name not in _CLAUSE_BREAKS:
            if name not in ("filler", "0"):
                clause.append(name)
        elif clause:
            yield from (f"clause:{' '.join(clause[:length])}" for length in (1, 2, 3))
            yield f"clause:{clause[0]}..{clause[-1]}"
            if clause[0] in _VERBS:
                yield "imperative:first" if is_first else "imperative:later"
                yield f"imperative:{clause[1:2]}"
            clause, is_first = [], False


def _split_words(text: str) -> list[str]:
    folded = fold(text).replace("can't", "cannot").replace("n't", " n't")
    return ["0" if word.isdigit() else word for word in _TOKEN.findall(folded)]


@cache
def _load_classes() -> dict[str, list[_Phrase]]:
    """Returns the phrases that start with each word, longest first, each with its class."""
    lists = tomllib.loads(files(__package__).joinpath("asking.toml").read_text(encoding="utf-8"))
    phrases = {name: [_split_words(phrase) for phrase in text.split(",")] for name, text in lists.items()}
    table: dict[str, list[_Phrase]] = {}
    listed = [(phrase, name) for name, members in phrases.items() for phrase in members]
    for phrase, name in sorted(listed, key=lambda each: -len(each[0])):
        table.setdefault(phrase[0], []).append((phrase, name))
    return table
