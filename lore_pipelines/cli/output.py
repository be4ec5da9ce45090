"""Showing a result: as JSON for programs, or as text for people."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TypeVar

import click

from lore_pipelines.cli.invocation import get_invocation
from lore_pipelines.progress import watch_progress
from lore_pipelines.serialization import to_json

T = TypeVar("T")

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def respond(data: T, show: Callable[[T], None]) -> None:
    """Every command ends here, once."""
    invocation = get_invocation()
    if invocation.json:
        elapsed_ms = round((time.monotonic() - invocation.started) * 1000)
        click.echo(to_json({"ok": True, "data": data, "meta": {"elapsed_ms": elapsed_ms}}))
    else:
        show(data)


def disarm(text: str) -> str:
    """Removes the characters by which a mail or a comment could control the terminal."""
    return _CONTROL.sub("", text)


def say(
    text: str = "", *, bold: bool = False, dim: bool = False, color: str | None = None, err: bool = False
) -> None:
    click.secho(disarm(text), bold=bold or None, dim=dim or None, fg=color, err=err)


def say_wrapped(text: str, indent: int = 0, *, dim: bool = False) -> None:
    """A paragraph, indented, and wrapped to the terminal."""
    import shutil
    import textwrap

    width = max(min(shutil.get_terminal_size((110, 24)).columns, 110), indent + 20)
    margin = " " * indent
    say(
        textwrap.fill(
            text,
            width,
            initial_indent=margin,
            subsequent_indent=margin,
            break_long_words=False,
            break_on_hyphens=False,
        ),
        dim=dim,
    )


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="bold")
    for title in header:
        table.add_column(Text(disarm(title)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(disarm(_format_cell(value))) for value in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as capture:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))


def _format_cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    return "" if value is None else str(value)


@contextmanager
def show_progress() -> Iterator[None]:
    """Draws a bar on stderr for each `track` in the block, if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield
        return

    from rich import progress
    from rich.console import Console

    label = progress.TextColumn("{task.description}", markup=False)
    columns = (progress.SpinnerColumn(), label, progress.BarColumn(), progress.MofNCompleteColumn())
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def draw(label: str, done: int, total: int | None) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(disarm(label))
            bars.update(tasks[label], completed=done, total=total, visible=done != total)

        with watch_progress(draw):
            yield
