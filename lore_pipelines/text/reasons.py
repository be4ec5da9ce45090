"""Reasons: what Lore says to explain itself, kept as a code with parameters and worded when shown.

A subject declares the reasons that it stores in its own `reasons.py`, with `define`. A message that is never
stored, such as an error, needs no code and is written where it is used, with `phrase`. Babel extracts both
for translation, so their English must be a string literal.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from importlib import import_module
from types import MappingProxyType
from typing import Any


@dataclass(frozen=True)
class Term:
    """A value of a fixed vocabulary, such as a status, with the words that an English sentence uses."""

    key: str
    words: str = ""

    def __str__(self) -> str:
        return self.words or self.key


Parameter = str | int | float | date | Term
"""A `Reason` is a `str`, so a parameter can be another reason."""


class Reason(str):
    """English text that remembers the wording and parameters it was made from, so that it can be translated.

    `Reason(text)` is what a person or a model wrote: it has no wording, and is always shown as it is. String
    operations and f-strings return plain text, so combine reasons with `join` or as parameters.
    """

    wording: "Wording | None" = None
    parameters: Mapping[str, Parameter] = MappingProxyType({})

    @classmethod
    def __get_pydantic_core_schema__(cls, _: object, handler: Any) -> Any:
        """Makes a reason a plain string in the HTTP API."""
        return handler(str)


@dataclass(frozen=True)
class Wording:
    """The English of one kind of reason, with `{placeholders}`. Calling it with parameters makes a reason."""

    code: str | None
    english: str
    plural: str | None = None
    """The English for when the parameter `count` is not 1."""

    def choose_english(self, parameters: Mapping[str, Parameter]) -> str:
        return self.plural if self.plural and parameters["count"] != 1 else self.english

    def __call__(self, **parameters: Parameter) -> Reason:
        reason = Reason(self.choose_english(parameters).format_map(parameters))
        reason.wording, reason.parameters = self, parameters
        return reason


NO_REASON = Reason()
WORDINGS: dict[str, Wording] = {}


def define(code: str, english: str) -> Wording:
    """Declares a reason. The English may change, but the code and the placeholders' names are stored.

    A code starts with the name of the package whose `reasons.py` declares it.
    """
    return define_plural(code, english, None)


def define_plural(code: str, english: str, plural: str | None) -> Wording:
    """Declares a reason whose English depends on its parameter `count`."""
    if code in WORDINGS:
        raise ValueError(f"Two reasons have the code {code}")
    WORDINGS[code] = Wording(code, english, plural)
    return WORDINGS[code]


def phrase(english: str, /, **parameters: Parameter) -> Reason:
    """Makes a message that a page can translate, and that is never stored."""
    return Wording(None, english)(**parameters)


SENTENCES = define("text.sentences", "{first} {second}")
CLAUSES = define("text.clauses", "{first}; {second}")
ITEMS = define("text.items", "{first}, {second}")
ALL_OF = define("text.all_of", "{first} and {second}")
ONE_OF = define("text.one_of", "{first} or {second}")


def join(parts: Iterable[str], pair: Wording) -> Reason:
    """Joins a list with one of the wordings above, since each language has its own separators."""
    listed = list(parts)
    if len(listed) < 2:
        return to_reason(listed[0] if listed else "")
    # Halving keeps the nesting shallow, however long the list is.
    middle = len(listed) // 2
    return pair(first=join(listed[:middle], pair), second=join(listed[middle:], pair))


def to_reason(text: str) -> Reason:
    return text if isinstance(text, Reason) else Reason(text)


def encode_reason(text: object) -> dict[str, Any] | None:
    """Returns a reason's code and parameters as JSON values, or None for text that has no code."""
    if not (isinstance(text, Reason) and text.wording and text.wording.code):
        return None
    parameters = {name: _encode_parameter(value) for name, value in text.parameters.items()}
    return {"code": text.wording.code, "parameters": parameters}


def _encode_parameter(value: Parameter) -> object:
    if isinstance(value, date):
        return {"day": value.isoformat()}
    if isinstance(value, Term):
        return {"term": str(value.key), "words": str(value)}
    return encode_reason(value) or (str(value) if isinstance(value, str) else value)


def decode_reason(text: str, coded: Mapping[str, Any] | None) -> Reason:
    """Words a stored reason in today's English. Without a known code, the stored text is all there is."""
    try:
        return _decode(coded) if coded else Reason(text)
    except (KeyError, ModuleNotFoundError):
        return Reason(text)


def _decode(coded: Mapping[str, Any]) -> Reason:
    code = coded["code"]
    if code not in WORDINGS:
        import_module(f"lore_pipelines.{code.partition('.')[0]}.reasons")
    return WORDINGS[code](**{name: _decode_parameter(value) for name, value in coded["parameters"].items()})


def _decode_parameter(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "day" in value:
        return date.fromisoformat(value["day"])
    return Term(value["term"], value["words"]) if "term" in value else _decode(value)
