"""The argument types that the tools share, and functions that keep their answers short."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Annotated, TypeVar

from pydantic import Field

from lore_pipelines.search.section import HASHED_KINDS, KINDS, expand_kinds
from lore_pipelines.text.names import match_name
from lore_pipelines.text.sentences import shorten

T = TypeVar("T")

Answer = Mapping[str, object]
"""A tool's result, which the agent receives as JSON."""
Limit = Annotated[int, Field(ge=1, le=50, description="The most entries to return in a list.")]
Offset = Annotated[int, Field(ge=0, le=10**9, description="How much to skip, to get the next page.")]
Project = Annotated[str | None, Field(description="A Project's code, or a tracker's or repository's name.")]
Matter = Annotated[str | None, Field(description="Only this Matter and what is linked to it.")]
Since = Annotated[date | None, Field(description="The first day to include.")]
Until = Annotated[date | None, Field(description="The last day to include.")]

SHORT_ID = 12


def shorten_id(kind: str, id: str) -> str:
    return id[:SHORT_ID] if kind in HASHED_KINDS else id


def to_kinds(kind: str | None) -> Sequence[str]:
    """Returns the kinds that a tool's `kind` stands for, which are none if it was left out."""
    return expand_kinds([match_name(kind, [*KINDS, "all"], "kind")]) if kind else ()


def cut(text: str | None, limit: int = 300) -> str | None:
    return text and shorten(text, limit)


def pick(record: object, *names: str) -> dict[str, object]:
    return {name: getattr(record, name) for name in names}


def take(name: str, items: Sequence[T], limit: int) -> dict[str, object]:
    """Returns the first `limit` items under `name`, and the number of the others under `more_NAME`."""
    return {name: items[:limit], f"more_{name}": len(items[limit:]) or None}
