"""Finds what an edit really changes, and refuses one that would undo a change its author has not seen."""

from collections.abc import Mapping
from datetime import date
from enum import StrEnum
from typing import Any

from lore_pipelines.errors import ConflictError
from lore_pipelines.text.field_labels import LABELS
from lore_pipelines.text.reasons import SENTENCES, Parameter, Reason, Term, join, phrase

Seen = Mapping[str, object] | None
"""The values that the person was looking at when they made the edit, by field."""


class StaleEditError(ConflictError):
    """An edit of fields that have changed since the person saw them. `newer` has their present values."""

    def __init__(self, newer: Mapping[str, object]) -> None:
        changes = (
            phrase(
                "{field} was changed meanwhile, and is now: {value}.",
                field=LABELS[name],
                value=_show(name, now),
            )
            for name, now in newer.items()
        )
        super().__init__(join(changes, SENTENCES), phrase("Nothing was saved."))
        self.newer = newer


def tidy_text(text: str) -> str:
    """Drops outer spaces, and writes line ends in one way. A browser sends every line end as CR LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def select_changes(current: Mapping[str, Any], given: Mapping[str, Any], seen: Seen = None) -> dict[str, Any]:
    """Returns the given values that differ from the current ones, and from those that were `seen`."""
    seen = seen or {}
    changes = {
        name: value
        for name, value in given.items()
        if not _is_same(value, current[name]) and not (name in seen and _is_same(value, seen[name]))
    }
    if newer := {
        name: current[name] for name in changes if name in seen and not _is_same(seen[name], current[name])
    }:
        raise StaleEditError(newer)
    return changes


def _is_same(one: object, other: object) -> bool:
    first, second = (tidy_text(each) or None if isinstance(each, str) else each for each in (one, other))
    return first == second


def _show(name: str, value: object) -> Parameter:
    if isinstance(value, bool):
        return phrase("yes") if value else phrase("no")
    if not value:
        return phrase("(empty)")
    if isinstance(value, StrEnum) or name == "matter_type":
        return Term(str(value), str(value).replace("_", " "))
    return value if isinstance(value, date) else Reason(value)
