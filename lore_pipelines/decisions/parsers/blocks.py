"""The sections and blocks into which a document is parsed, whichever markup language it is written in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from lore_pipelines.text.sentences import squash

# Gives the position of a link in a block's text, which a Markdown parser does not report.
LINK = re.compile(r"!?\[((?:[^\[\]\n]|\[[^\[\]\n]*\])*)\]\(<?+((?:[^()\s>]|\([^()\s]*\))*+)[^()\n]*\)")


@dataclass(frozen=True)
class Block:
    """A paragraph or a table. Its text and cells are inline Markdown, with links as `[text](target)`."""

    text: str = ""
    rows: tuple[tuple[str, ...], ...] = ()
    """A table's rows, starting with its header."""
    depth: int = 0
    """The number of lists that the block lies in."""
    bullet: str = ""
    """`-` or `1.` if the block starts an item of a bulleted or a numbered list."""
    is_attached: bool = False
    """Whether the block follows the previous one without a blank line."""


@dataclass
class Section:
    """A heading, and the blocks between it and the next heading of any level."""

    level: int
    heading: str
    blocks: list[Block] = field(default_factory=list)


def flatten_blocks(blocks: Iterable[Block]) -> list[str]:
    """Returns each paragraph and table row that has words as one line. A row starts with `|`."""
    texts = (text for block in blocks for text in (block.text, *map(join_cells, block.rows)))
    return [squash(text) for text in texts if re.search(r"\w", text)]


def join_cells(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def group_items(blocks: Iterable[Block]) -> list[list[Block]]:
    """Returns each item of an outermost list, with the blocks that follow it up to the next such item."""
    items: list[list[Block]] = []
    for block in blocks:
        if block.bullet and block.depth == 1:
            items.append([block])
        elif items:
            items[-1].append(block)
    return items
