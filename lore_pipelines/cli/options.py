"""The options that commands share: `--home` and `--json`, common types and options, and their values."""

import math
from collections import Counter
from collections.abc import Callable
from datetime import date
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Any

import click

from lore_pipelines.errors import UsageError

Command = Callable[..., None]


class _Day(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "date"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> date:
        try:
            return date.fromisoformat(str(value))
        except ValueError:
            self.fail(f'"{value}" is not a date such as 2026-03-31', param, ctx)


class _Provider(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "name"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> str:
        from lore_pipelines.config.enrichment import BUILT_IN_PROVIDERS
        from lore_pipelines.llm.backends.added import list_providers

        if value not in BUILT_IN_PROVIDERS and value not in (names := list_providers()):
            self.fail(f'"{value}" is not one of the installed backends: {", ".join(names)}', param, ctx)
        return str(value)


DAY = _Day()
NUMBER = click.IntRange(1, 2**31 - 1)
FOLDER = click.Path(file_okay=False, path_type=Path)
NONE = "none"
"""The value with which an option clears its field."""
provider_option = click.option(
    "--provider",
    type=_Provider(),
    help="Use this model backend: local, anthropic, bedrock, openai or a plugin's.",
)


class StrictCommand(click.Command):
    """Refuses an option that takes one value and is given twice. Click would silently keep the last."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, click.Option) and not ctx.resilient_parsing:
                is_switch = option.is_flag and not option.secondary_opts
                if option.expose_value and not (option.multiple or is_switch):
                    names = " or ".join([option.opts[-1], *option.secondary_opts])
                    raise click.UsageError(f"{names} is given {count} times, but takes one value", ctx)
        return super().parse_args(ctx, args)


class StrictGroup(click.Group):
    command_class = StrictCommand


def split_projects(options: dict[str, Any]) -> Any:
    """Turns a repeated `--project` into the fields `project` and `other_projects`."""
    first, *others = options["project"] or [None]
    return {**options, "project": first, "other_projects": tuple(others)}


def make_choice(enum: type[StrEnum]) -> click.Choice[StrEnum]:
    return click.Choice(list(enum), case_sensitive=False)


def combine(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Returns one decorator that adds all the options to a command, in the given order."""

    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def window_options(command: Command) -> Command:
    """Adds `--limit` and `--offset`, which the command receives as one `window`."""
    from lore_pipelines.matters.queries.pagination import Window  # It loads SQLAlchemy.

    @click.option("--limit", type=NUMBER, help="Show at most this many rows.")
    @click.option("--offset", type=click.IntRange(0, 2**31 - 1), default=0, help="Skip this many rows first.")
    @wraps(command)
    def run(limit: int | None, offset: int, **options: object) -> None:
        command(window=Window(limit, offset), **options)

    return run


def drop_unset(options: dict[str, Any], *days: str) -> Any:
    """Returns the options that were given, as keyword arguments. Those in `days` hold a date or `none`."""
    given = {name: value for name, value in options.items() if value is not None}
    return {name: _parse_day(value) if name in days else value for name, value in given.items()}


def require_changes(options: dict[str, Any], *days: str) -> Any:
    """Does what `drop_unset` does, but refuses a call that gives no option."""
    if not (given := drop_unset(options, *days)):
        command = click.get_current_context().command_path
        raise UsageError("Nothing to change is given", f"See `{command} --help`.")
    return given


def check_max_cost(dollars: float | None) -> None:
    if not math.isfinite(dollars or 0):
        raise UsageError(f"--max-cost {dollars} is not an amount", "Give US dollars, such as 2.50.")


def _parse_day(text: str) -> date | None:
    return None if text.lower() == NONE else DAY.convert(text, None, click.get_current_context())


interviewer_option = click.option(
    "--interviewer",
    "interviewers",
    multiple=True,
    metavar="NAME",
    help="In an interview's transcript: a speaker whose words do not count. By default, the one who asks.",
)
plain_text_option = click.option(
    "--plain-text", is_flag=True, help="Read an interview as a document, even if it seems to have speakers."
)
