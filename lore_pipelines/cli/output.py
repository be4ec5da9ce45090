"""Prints a command's result, as JSON for programs or as text for people."""

import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

import click

from lore_pipelines.cli.invocation import get_invocation
from lore_pipelines.days import to_local_time
from lore_pipelines.progress import watch_progress
from lore_pipelines.search.section import HASHED_KINDS
from lore_pipelines.serialization import to_json
from lore_pipelines.text.characters import TERMINAL_CONTROL

if TYPE_CHECKING:
    from lore_pipelines.matters.queries.pagination import Page

T = TypeVar("T")

SHORT_ID = 10
"""How many characters of a mail's ID are shown."""
_HELD_CHARACTERS = 2**23


def respond(data: T, show: str | Callable[[T], None]) -> None:
    """Prints a command's result: `data` under --json, and otherwise `show`, a message or a function."""
    if get_invocation().json:
        click.echo(format_json({"ok": True, "data": data, "meta": _read_meta()}))
    elif isinstance(show, str):
        echo(show)
    else:
        show(data)


def respond_in_batches(data: Mapping[str, object], name: str, batches: Iterable[Sequence[object]]) -> None:
    """Prints the JSON of `respond`, with one more field of `data`: a list that is never whole in memory."""
    # The start is held back, so that a result of an ordinary size is printed whole or not at all.
    text, comma = format_json({"ok": True, "data": {**data, name: []}}).removesuffix("]}}"), ""
    for batch in filter(None, batches):
        text, comma = text + comma + format_json(batch)[1:-1], ", "
        if len(text) > _HELD_CHARACTERS:
            click.echo(text, nl=False)
            text = ""
    click.echo(f'{text}]}}, "meta": {format_json(_read_meta())}}}')


def _read_meta() -> dict[str, int]:
    return {"elapsed_ms": round((time.monotonic() - get_invocation().started) * 1000)}


def format_json(value: object) -> str:
    """Escapes the characters that could control a terminal. A program still reads the same text."""
    return TERMINAL_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", to_json(value))


def respond_page(page: "Page[T]", show_items: Callable[[Sequence[T]], None], if_empty: str) -> None:
    def show(_: object) -> None:
        if page.items:
            show_items(page.items)
        echo_total(page)

    respond(page, show if page.total else if_empty)


def echo_total(page: "Page[Any]") -> None:
    if len(page.items) < page.total:
        echo(f"{len(page.items):,} of {page.total:,}", dim=True)


def strip_controls(text: str) -> str:
    """Removes the characters with which a mail or a comment could control the terminal."""
    return TERMINAL_CONTROL.sub("", text)


def echo(
    text: str = "", *, bold: bool = False, dim: bool = False, color: str | None = None, err: bool = False
) -> None:
    click.secho(strip_controls(text), bold=bold or None, dim=dim or None, fg=color, err=err)


def echo_wrapped(text: str, indent: int = 0, *, dim: bool = False) -> None:
    """Prints a paragraph, indented and wrapped to the terminal."""
    width = max(get_terminal_width(), indent + 20)
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    wrapper.initial_indent = wrapper.subsequent_indent = " " * indent
    echo(wrapper.fill(text), dim=dim)


def get_terminal_width() -> int:
    return min(shutil.get_terminal_size((110, 24)).columns, 110)


def shorten_id(kind: str, id: str) -> str:
    return id[:SHORT_ID] if kind in HASHED_KINDS else id


def join_facts(*facts: object) -> str:
    return " · ".join(str(fact) for fact in facts if fact)


def echo_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="bold")
    for title in header:
        table.add_column(Text(strip_controls(title)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(strip_controls(_format_cell(value))) for value in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as capture:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))


def _format_cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{to_local_time(value):%Y-%m-%d %H:%M}"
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
    counts = (progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    with progress.Progress(
        *(progress.SpinnerColumn(), label, progress.BarColumn(), *counts),
        console=Console(stderr=True),
        # A bar may move only once in minutes, so the speed is taken over far more than Rich's 30 seconds.
        speed_estimate_period=3600,
        transient=True,
        redirect_stdout=False,
    ) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def draw(label: str, done: int, total: int | None) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(strip_controls(label))
            bars.update(tasks[label], completed=done, total=total, visible=done != total)

        with watch_progress(draw):
            yield
