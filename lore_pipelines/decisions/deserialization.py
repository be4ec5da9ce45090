"""Turns JSON back into the graph's records. pydantic would take most of the time that a question has."""

import dataclasses
import types
import typing
from datetime import date
from enum import Enum
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

_get_hints = cache(typing.get_type_hints)


def revive(record: type[T], value: Any) -> T:
    revived: T = _revive(record, value)
    return revived


def _revive(hint: Any, value: Any) -> Any:
    if value is None or hint in (str, int, float, bool):
        return value
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is tuple:
        return tuple(_revive(arguments[0], each) for each in value)
    if origin in (types.UnionType, typing.Union):
        return _revive(arguments[0], value)
    if hint is date:
        return date.fromisoformat(value)
    if issubclass(hint, Enum):
        return hint(value)
    names = {field.name.removesuffix("_"): field.name for field in dataclasses.fields(hint)}
    hints = _get_hints(hint)
    return hint(**{name: _revive(hints[name], value[key]) for key, name in names.items() if key in value})
