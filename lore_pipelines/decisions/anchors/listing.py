"""A file as tokens, in which a line can be found again however the file is laid out."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Annotated

from lore_pipelines.decisions.tokens import join_tokens, strip_comments
from lore_pipelines.decisions.tracing.lexer import strip_types
from lore_pipelines.decisions.tracing.versions import is_prose_file

LARGEST_FILE = 2_000_000
_LONGEST_LINE = 2000
_CONTEXT_TOKENS = 4
_MOST_MATCHES = 200
WORD = re.compile(r"\w")


@dataclass(frozen=True)
class Excerpt:
    """The tokens of one line, with the nearest tokens of its neighbours."""

    text: Annotated[str, "The line's tokens, with a space between each two."]
    before: str
    after: str


@dataclass(frozen=True)
class Match:
    first: int
    """The position of its first line among the listing's lines."""
    last: int
    context: int
    """On how many of its two sides it still has the same neighbours."""


def _strip_types(path: str, lines: Iterable[str]) -> Iterator[str]:
    suffix, depth = path.rpartition(".")[2], 0
    for line in lines:
        yield strip_types(suffix, line, is_in_braces=depth > 0) if ":" in line else line
        depth = max(depth + line.count("{") - line.count("}"), 0)


class Listing:
    """The lines of a file that have code, without optional types. A binary or very large file has none."""

    def __init__(self, path: str, content: bytes) -> None:
        self.is_text = len(content) <= LARGEST_FILE and b"\0" not in content[:8000]
        # Every version of a file is decoded alike, which is all that comparing them needs.
        code = strip_comments(path, content.decode(errors="replace")) if self.is_text else []
        lines = [
            (number, join_tokens(line[:_LONGEST_LINE]))
            for number, line in enumerate(_strip_types(path, code), 1)
        ]
        self.path, self.is_prose = path, is_prose_file(path)
        self.numbers = [number for number, text in lines if text]
        self.lines = [text for _, text in lines if text]
        self.text = f" {' '.join(self.lines)} "
        self._starts = list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    def select(self, numbers: range) -> range:
        """Returns the positions of the lines that have these numbers in the file."""
        first, last = (bisect_right(self.numbers, end - 1) for end in (numbers.start, numbers.stop))
        return range(first, last)

    def quote(self, position: int) -> Excerpt:
        before = self.lines[position - 1].split()[-_CONTEXT_TOKENS:] if position else []
        after = "".join(self.lines[position + 1 : position + 2]).split()[:_CONTEXT_TOKENS]
        return Excerpt(self.lines[position], " ".join(before), " ".join(after))

    def find(self, excerpt: Excerpt) -> Iterator[Match]:
        """Yields each place with the excerpt's tokens, unless something was added to the line there.

        Each end must be the end of a line, or have its old neighbour beside it because lines were joined.
        """
        wanted, start = f" {excerpt.text} ", -1
        for _ in range(_MOST_MATCHES):
            if (start := self.text.find(wanted, start + 1)) < 0:
                return
            end = start + len(wanted) - 1
            first, last = (bisect_right(self._starts, place) - 1 for place in (start, end - 1))
            follows = self.text.endswith(f" {excerpt.before}", 0, start) if excerpt.before else not start
            precedes = (
                self.text.startswith(f" {excerpt.after} ", end)
                if excerpt.after
                else end + 1 == len(self.text)
            )
            if (follows or start == self._starts[first]) and (precedes or end == self._starts[last + 1]):
                yield Match(first, last, follows + precedes)

    @cached_property
    def words(self) -> set[str]:
        return set(self.text.lower().replace("_", " ").split()) | set(self.text.lower().split())

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        """The positions of the lines that have each word."""
        found = defaultdict(list)
        for position, line in enumerate(self.lines):
            for word in filter(WORD.match, set(line.split())):
                found[word].append(position)
        return dict(found)
