"""Options that the commands for Matters and review share."""

from collections.abc import Callable, Sequence
from datetime import date
from enum import StrEnum
from functools import wraps
from typing import Any, TypeVar

import click

from lore_pipelines.cli.options import DAY
from lore_pipelines.cli.output import respond, say
from lore_pipelines.errors import UsageError
from lore_pipelines.matters.queries.pagination import Page, Window

T = TypeVar("T")
Command = Callable[..., None]

NUMBER = click.IntRange(1, 2**31 - 1)
NONE = "none"
"""As an option's value, it clears the field."""


def choose_from(vocabulary: type[StrEnum]) -> click.Choice[StrEnum]:
    return click.Choice(list(vocabulary), case_sensitive=False)


def add_window(command: Command) -> Command:
    @click.option("--limit", type=NUMBER, help="Show at most this many.")
    @click.option("--offset", type=click.IntRange(0, 2**31 - 1), default=0, help="Skip this many first.")
    @wraps(command)
    def run(limit: int | None, offset: int, **options: object) -> None:
        command(window=Window(limit, offset), **options)

    return run


def say_total(page: Page[Any]) -> None:
    if len(page.items) < page.total:
        say(f"{len(page.items):,} of {page.total:,}", dim=True)


def respond_page(page: Page[T], show_items: Callable[[Sequence[T]], None], if_empty: str) -> None:
    def show(_: object) -> None:
        if page.items:
            show_items(page.items)
        elif not page.total:
            say(if_empty)
        say_total(page)

    respond(page, show)


def to_day(text: str) -> date | None:
    return None if text.lower() == NONE else DAY.convert(text, None, click.get_current_context())


def keep_given(options: dict[str, Any], *days: str) -> Any:
    """The options that were given, as keyword arguments. Those named in `days` are a date or `none`."""
    given = {name: value for name, value in options.items() if value is not None}
    return {name: to_day(value) if name in days else value for name, value in given.items()}


def require_changes(options: dict[str, Any], *days: str) -> Any:
    if not (given := keep_given(options, *days)):
        raise UsageError(
            "Nothing to change is given", f"See `{click.get_current_context().command_path} --help`."
        )
    return given
