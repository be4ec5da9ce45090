"""The argument types that the tools share, and functions that keep their answers short."""

from collections.abc import Mapping, Sequence
from typing import Annotated, TypeVar

from pydantic import Field

from lore_pipelines.text.sentences import shorten

T = TypeVar("T")

Answer = Mapping[str, object]
"""A tool's result, which the agent receives as JSON."""
Limit = Annotated[int, Field(ge=1, le=50, description="The most entries to return in a list.")]
Offset = Annotated[int, Field(ge=0, le=10**9, description="How much to skip, to get the next page.")]

SHORT_ID = 12


def cut(text: str | None, limit: int = 300) -> str | None:
    return text and shorten(text, limit)


def pick(record: object, *names: str) -> dict[str, object]:
    return {name: getattr(record, name) for name in names}


def take(name: str, items: Sequence[T], limit: int) -> dict[str, object]:
    """Returns the first `limit` items under `name`, and the number of the others under `more_NAME`."""
    return {name: items[:limit], f"more_{name}": len(items[limit:]) or None}
