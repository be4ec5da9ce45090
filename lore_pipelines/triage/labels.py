"""Interprets a tracker's labels as a type, a severity, an actionability and other signals."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Generic, TypeVar

from lore_pipelines.triage.enums import Actionability, ItemType, Severity

E = TypeVar("E", bound=StrEnum)

_PREFIX = re.compile(
    r"(?:type|kind|category|class|issue|is|status|state|triage|priority|prio|severity|sev|impact|[ctkisp]|类型|状态|优先级)"
)
_AREA = re.compile(r"area|a|component|topic|scope")
_SUFFIX = re.compile(r" (?:priority|severity)$")
_EMOJI_CODE = re.compile(r"(?<!\w):\w+:")


@dataclass(frozen=True)
class Labelled(Generic[E]):
    value: E
    label: str


@dataclass(frozen=True)
class LabelMeanings:
    item_type: Labelled[ItemType] | None
    severity: Labelled[Severity] | None
    actionability: Labelled[Actionability] | None
    security: str | None
    declined: str | None
    """A label such as `wontfix`."""
    upkeep: str | None


class LabelReader:
    def __init__(self, user_labels: Mapping[str, str | None]) -> None:
        shipped = tomllib.loads(Path(__file__).with_name("labels.toml").read_text(encoding="utf-8"))
        self._shipped: dict[str, str] = {
            _fold(label): meaning for meaning, labels in shipped.items() for label in labels
        }
        self._user_labels = {label.casefold(): meaning for label, meaning in user_labels.items()}
        self._cache: dict[Sequence[str], LabelMeanings] = {}

    def read(self, labels: tuple[str, ...]) -> LabelMeanings:
        """Interprets an item's labels. In a conflict the earlier enum member wins: `bug` over `question`."""
        if labels not in self._cache:
            found = {meaning: label for label in labels if (meaning := self._interpret(label))}
            self._cache[labels] = LabelMeanings(
                _choose(ItemType, found),
                _choose(Severity, found),
                _choose(Actionability, found),
                found.get("security"),
                found.get("declined"),
                found.get("upkeep"),
            )
        return self._cache[labels]

    def _interpret(self, label: str) -> str | None:
        if label.casefold() in self._user_labels:
            return self._user_labels[label.casefold()]
        words = _SUFFIX.sub("", _fold(label))
        if words in self._shipped:
            return self._shipped[words]
        first, _, rest = words.partition(" ")
        if _PREFIX.fullmatch(first):
            return self._shipped.get(rest)
        if _AREA.fullmatch(first) and self._shipped.get(rest) == "upkeep":
            return "upkeep"
        # A label such as `P1-high` is known by its first part.
        return self._shipped.get(first) if re.fullmatch(r"p\d", first) else None


def _fold(label: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", _EMOJI_CODE.sub(" ", label).casefold()))


def _choose(values: Iterable[E], found: Mapping[str, str]) -> Labelled[E] | None:
    return next((Labelled(value, found[value]) for value in values if value in found), None)
