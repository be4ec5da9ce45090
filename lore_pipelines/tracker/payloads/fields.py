"""Pydantic field types that the JSON formats share. Each accepts every form that those formats use."""

import re
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    Field,
    model_validator,
)

T = TypeVar("T")
Json = dict[str, Any]

_BOT_NAME = re.compile(r"(?i:\[bot]$|^app/|(?:^|[-_. ])(?:ro)?bot$|_\d+_bot)|[a-z]Bot$")


@cache
def is_bot_name(name: str) -> bool:
    """Tells a bot by its name, since many exports do not flag bots and many bots have ordinary accounts."""
    return bool(_BOT_NAME.search(name)) or name.casefold() in _read_names("bots.txt")


@cache
def _read_names(filename: str) -> frozenset[str]:
    return frozenset(Path(__file__).with_name(filename).read_text(encoding="utf-8").splitlines())


def make_field(*paths: str, default: Any = None) -> Any:
    """Declares a field that is read from the first of these keys that exists. `a.b` is a nested key."""
    return Field(default, validation_alias=AliasChoices(*(AliasPath(*path.split(".")) for path in paths)))


def to_utc(moment: datetime | None) -> datetime | None:
    """Converts a time to UTC. An implausible year gives None, since `gh` writes year 1 for an unset time."""
    if moment is None or not 1970 <= moment.year < 9000:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _to_text(value: object) -> object:
    if isinstance(value, str):
        # JSON can hold half of a surrogate pair, which UTF-8 cannot.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, float) and value.is_integer():
        # pandas writes the ID 9001 as 9001.0 if its column has a gap.
        value = int(value)
    return "" if value is None else str(value) if isinstance(value, int | float) else value


def _to_name(value: object) -> object:
    if isinstance(value, dict):
        keys = ("name", "title", "filename", "new_path", "path", "oid")
        value = next((value[key] for key in keys if value.get(key)), None)
    return _to_text(value)


def _to_list(value: object) -> object:
    """Accepts a list, GraphQL's `nodes` wrapper or one object. A bare count gives an empty list."""
    if isinstance(value, dict):
        return value.get("nodes", [value])
    return [each for each in value if each is not None] if isinstance(value, list) else []


Text = Annotated[str, BeforeValidator(_to_text)]
Name = Annotated[str, BeforeValidator(_to_name)]
"""A label, a milestone, a commit or a file, given as a string or as an object."""
Time = Annotated[datetime | None, BeforeValidator(lambda value: value or None), AfterValidator(to_utc)]
Number = Annotated[int, Field(ge=0, lt=2**63)]
Many = Annotated[list[T], BeforeValidator(_to_list)]


class Person(BaseModel):
    """A user of the tracker. The name is empty if the account was deleted."""

    name: Text = make_field("login", "username", "name", default="")
    flagged_bot: bool | None = make_field("is_bot", "bot")
    type: str | None = make_field("type", "__typename")
    github_login: Text = make_field("login", default="")
    node_id: Text = make_field("node_id", "id", default="")

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_login(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"login": value}

    @property
    def login(self) -> str | None:
        return self.name or None

    @property
    def is_bot(self) -> bool:
        is_marked = bool(self.flagged_bot) or self.type == "Bot" or self.node_id.startswith("BOT_")
        return is_marked or is_bot_name(self.name)

    @property
    def may_be_app(self) -> bool:
        """Whether it has the name of a well-known GitHub App, and the payload does not say what it is.

        `gh` gives a comment's author as a bare login, without `[bot]`. A person may have the same name.
        """
        is_unmarked = self.flagged_bot is None and self.type is None
        return is_unmarked and self.github_login.casefold() in _read_names("apps.txt")
