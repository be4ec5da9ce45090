"""Turns the library's records into JSON."""

import dataclasses
import json
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any


def _to_json_type(value: Any) -> object:
    if dataclasses.is_dataclass(value):
        # A trailing underscore lets a field be named after a keyword, such as `from`.
        return {
            field.name.removesuffix("_"): getattr(value, field.name) for field in dataclasses.fields(value)
        }
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, bytes):
        return value.hex()
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    return str(value)


def to_json(value: object, *, indent: int | None = None) -> str:
    """Returns JSON in which dataclasses and pydantic models are objects, and dates are ISO 8601 strings.

    Stored model answers are keyed by this exact text, so any change to it makes them stale.
    """
    text = json.dumps(value, default=_to_json_type, ensure_ascii=False, indent=indent)
    # Lone surrogates, as in an undecodable file name, cannot be written as UTF-8.
    return text.encode(errors="replace").decode()
