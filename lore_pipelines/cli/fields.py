"""Prints labelled fields that wrap at the terminal's width."""

import re
from collections.abc import Iterator
from unicodedata import east_asian_width

import click

from lore_pipelines.cli.output import get_terminal_width, strip_controls

_LABEL_WIDTH = 12


def echo_field(label: str, text: str) -> None:
    for place, line in enumerate(wrap(text, _LABEL_WIDTH + 2)):
        echo_styled((f"  {'' if place else label:{_LABEL_WIDTH}}", "dim"), (line, ""))


def echo_styled(*pieces: tuple[str, str]) -> None:
    """Prints one line from pairs of a text and its style, which is a colour, "dim" or empty."""
    for text, style in pieces:
        is_dim = style == "dim"
        click.secho(strip_controls(text), nl=False, dim=is_dim or None, fg=None if is_dim else style or None)
    click.echo()


def wrap(text: str, margin: int) -> Iterator[str]:
    """Wraps text as `textwrap` cannot: a Chinese character takes two columns, and a line may end after it."""
    width = max(get_terminal_width() - margin, 20)
    # NUL stands for a wide character's second column, and a vertical tab for the possible break after it.
    padded = "".join(f"{c}\0\v" if east_asian_width(c) in "WF" else c for c in strip_controls(text))
    line = ""
    for word in re.findall(r"[^\s\v]+[ \v]*", padded):
        word = word.replace("\v", "")
        if line and len(line + word.rstrip()) > width:
            yield line.replace("\0", "").rstrip()
            line = ""
        line += word
    if line:
        yield line.replace("\0", "").rstrip()
