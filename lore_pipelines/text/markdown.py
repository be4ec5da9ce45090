"""Writes Markdown for reports, escaping other people's text so that it cannot act as markup."""

import re
from collections.abc import Iterable, Sequence

from lore_pipelines.text.sentences import squash

INLINE_CODE = r"(?P<code>(?<!`)`+[^`\n]+`+)"
"""For a pattern that removes comments: code is matched so that it can be kept, even with `<!--` in it."""

_SPECIAL = re.compile(r"`[^`|\\]+`|[\\`*\[\]<|]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|^[#>]")
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def escape(text: object) -> str:
    """Returns the text as one line with its Markdown syntax escaped. Code in backquotes is left as it is."""
    line = CONTROL.sub("", squash(str(text)))
    return _SPECIAL.sub(lambda found: found[0] if len(found[0]) > 1 else f"\\{found[0]}", line)


def make_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return join_rows(header, list(map(make_row, rows)))


def make_row(cells: Sequence[object]) -> str:
    return f"| {' | '.join('' if cell is None else escape(cell) for cell in cells)} |"


def join_rows(header: Sequence[str], rows: Sequence[str]) -> str:
    """Returns a table of rows that `make_row` wrote."""
    if not rows:
        return "None."
    return "\n".join([f"| {' | '.join(header)} |", f"| {' | '.join(['---'] * len(header))} |", *rows])


def make_list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def make_page(mark: str, blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, [mark, *blocks])) + "\n"
