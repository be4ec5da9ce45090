"""Writes the generated parts of commands.md and views.md. `make format` runs it, and a test checks them."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from lore_pipelines.catalog.sql import query_arrow, read_views
from lore_pipelines.catalog.view_descriptions import describe_view
from lore_pipelines.cli.main import lore
from lore_pipelines.home import Home

DOCS = Path(__file__).parent
MARK = "<!-- The rest is written by docs/generate.py. -->\n"


def walk_commands(context: click.Context | None = None) -> Iterator[click.Context]:
    """Yields a context for `lore` and for every command under it."""
    context = context or click.Context(lore, info_name="lore", terminal_width=110)
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            if (command := group.get_command(context, name)) and not command.hidden:
                yield from walk_commands(click.Context(command, context, name))


def list_columns(home: Home, view: str) -> list[str]:
    return list(query_arrow(home, f"FROM {view} LIMIT 0").column_names)


def _describe_commands() -> Iterator[str]:
    for context in list(walk_commands())[1:]:
        command = context.command
        yield f"{'#' * (context.command_path.count(' ') + 1)} {context.command_path}\n"
        formatter = context.make_formatter()
        formatter.write_usage(context.command_path, " ".join(command.collect_usage_pieces(context)), "")
        command.format_help_text(context, formatter)
        records = (each.get_help_record(context) for each in command.params if isinstance(each, click.Option))
        if options := list(filter(None, records)):
            formatter.write_paragraph()
            with formatter.indentation():
                formatter.write_dl(options)
        command.format_epilog(context, formatter)
        yield f"```text\n{formatter.getvalue().strip()}\n```\n"


def _describe_views(home: Home) -> Iterator[str]:
    yield "| View | Holds | Columns |\n|---|---|---|"
    for name in read_views():
        yield f"| `{name}` | {describe_view(name)} | {', '.join(list_columns(home, name))} |"


def render_pages(home: Home) -> dict[Path, str]:
    """Returns each page's full text: the introduction that it already has, then the generated part."""
    parts = {DOCS / "commands.md": _describe_commands(), DOCS / "views.md": _describe_views(home)}
    return {
        page: "\n".join([page.read_text(encoding="utf-8").partition(MARK)[0] + MARK, *lines]).rstrip() + "\n"
        for page, lines in parts.items()
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for page, text in render_pages(Home.open(folder)).items():
            page.write_text(text, encoding="utf-8", newline="\n")
