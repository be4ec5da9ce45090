"""The features of one sentence from which the asking models predict: its words, and its structure.

The structure is the sequence of the word classes in `asking.toml`. It lets "could you fax" teach the model
about "can u send", and English about Chinese.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from itertools import pairwise

from lore_pipelines.matters.model.cues import fold

MAX_CHARACTERS = 600
"""Of a longer sentence, the start and the end are read."""

_TOKEN = re.compile(
    r"[\u3400-\u9fff]|n't|'[a-z]{1,2}\b|[a-z]+?(?=n't)|[^\W\d_\u3400-\u9fff]+|\d+|[?!,:;$@(]| -+ |--"
)


def extract_asking_features(sentence: str) -> dict[str, float]:
    if len(sentence) > MAX_CHARACTERS:
        sentence = f"{sentence[: MAX_CHARACTERS // 2]} {sentence[-MAX_CHARACTERS // 2 :]}"
    words = _split_words(sentence)
    classes = _classify(words)
    edged, shape = ["^", *words, "$"], ["^", *classes, "$"]
    return {
        **_weigh("w", [*words, *map(" ".join, pairwise(edged))]),
        **_weigh(
            "c",
            [
                *classes,
                *map(" ".join, pairwise(shape)),
                *map(" ".join, zip(shape, shape[1:], shape[2:], strict=False)),
            ],
        ),
    }


def _weigh(prefix: str, names: list[str]) -> dict[str, float]:
    distinct = dict.fromkeys(names)
    value = len(distinct) ** -0.5
    return {f"{prefix}:{name}": value for name in distinct}


def _split_words(text: str) -> list[str]:
    return ["0" if word.isdigit() else word for word in _TOKEN.findall(fold(text))]


def _classify(words: list[str]) -> list[str]:
    table, classes, position = _load_classes(), [], 0
    while position < len(words):
        word = words[position]
        name, length = "_" if word.isalpha() else word, 1
        for phrase, phrase_class in table.get(word, ()):
            if words[position : position + len(phrase)] == phrase:
                name, length = phrase_class, len(phrase)
                break
        if name != "_" or classes[-1:] != ["_"]:
            classes.append(name)
        position += length
    return classes


@cache
def _load_classes() -> dict[str, list[tuple[list[str], str]]]:
    """Returns the phrases that start with each word, longest first, each with its class."""
    lists = tomllib.loads(files(__package__).joinpath("asking.toml").read_text(encoding="utf-8"))
    phrases = [(_split_words(phrase), name) for name, text in lists.items() for phrase in text.split(",")]
    table: dict[str, list[tuple[list[str], str]]] = {}
    for phrase, name in sorted(phrases, key=lambda each: -len(each[0])):
        table.setdefault(phrase[0], []).append((phrase, name))
    return table
