"""What a maintainer's labels say about an item."""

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
_SUFFIX = re.compile(r" (?:priority|severity)$")
_EMOJI_CODE = re.compile(r"(?<!\w):\w+:")


@dataclass(frozen=True)
class Labelled(Generic[E]):
    value: E
    label: str


@dataclass(frozen=True)
class LabelReading:
    item_type: Labelled[ItemType] | None
    severity: Labelled[Severity] | None
    actionability: Labelled[Actionability] | None
    security: str | None
    declined: str | None
    """A label such as `wontfix`."""


class LabelReader:
    def __init__(self, own: Mapping[str, str | None]) -> None:
        shipped = tomllib.loads(Path(__file__).with_name("labels.toml").read_text(encoding="utf-8"))
        self._shipped: dict[str, str] = {
            _fold(label): meaning for meaning, labels in shipped.items() for label in labels
        }
        self._own = {label.casefold(): meaning for label, meaning in own.items()}
        self._read: dict[Sequence[str], LabelReading] = {}

    def read(self, labels: tuple[str, ...]) -> LabelReading:
        """Of several values, the first in its enumeration counts, so `bug` outranks `question`."""
        if labels not in self._read:
            found = {meaning: label for label in labels if (meaning := self._interpret(label))}
            self._read[labels] = LabelReading(
                _choose(ItemType, found),
                _choose(Severity, found),
                _choose(Actionability, found),
                found.get("security"),
                found.get("declined"),
            )
        return self._read[labels]

    def _interpret(self, label: str) -> str | None:
        if label.casefold() in self._own:
            return self._own[label.casefold()]
        words = _SUFFIX.sub("", _fold(label))
        if words in self._shipped:
            return self._shipped[words]
        first, _, rest = words.partition(" ")
        if _PREFIX.fullmatch(first):
            return self._shipped.get(rest)
        # Such as `P1-high`.
        return self._shipped.get(first) if re.fullmatch(r"p\d", first) else None


def _fold(label: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", _EMOJI_CODE.sub(" ", label).casefold()))


def _choose(values: Iterable[E], found: Mapping[str, str]) -> Labelled[E] | None:
    return next((Labelled(value, found[value]) for value in values if value in found), None)
