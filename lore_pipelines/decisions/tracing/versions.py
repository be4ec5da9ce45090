"""A file as one commit has it, read as tokens."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from lore_pipelines.decisions.tokens import strip_comments
from lore_pipelines.decisions.tracing.lexer import split_code, split_prose, strip_types

_PROSE_FILE = re.compile(
    r"(?i)(?<!cmakelists)\.(?:md|mdx|markdown|rst|txt|adoc|asciidoc|org|tex|xml|html?|[1-8])$"
    r"|(?:^|/)(?:readme|licen[cs]e|copying|changelog|changes|news)$"
)
_MOST_LINES_AROUND = 40


class Token(NamedTuple):
    line: int
    place: int
    """Its position among the tokens of its line, from 0."""
    text: str


def is_prose_file(path: str) -> bool:
    return bool(_PROSE_FILE.search(path))


class Version:
    """Lines count from 1. Read as code, a file has no comments or types. Read as prose, it has only words."""

    def __init__(self, path: str, text: str, *, is_prose: bool) -> None:
        self.path, self.is_prose = path, is_prose
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        self.lines = self.text.removesuffix("\n").split("\n") if text else []
        self._tokens: dict[int, list[Token]] = {}

    @cached_property
    def code(self) -> list[str]:
        """The lines without their comments."""
        return strip_comments(self.path, self.text)

    def split_line(self, number: int) -> list[Token]:
        if number not in self._tokens:
            texts = self._split(number) if 1 <= number <= len(self.lines) else []
            self._tokens[number] = [Token(number, place, text) for place, text in enumerate(texts)]
        return self._tokens[number]

    def _split(self, number: int) -> list[str]:
        if self.is_prose:
            return split_prose(self.lines[number - 1])
        line = self.code[number - 1]
        if ":" in line or "->" in line:
            is_in_braces = self.code[self.find_opener(number) - 1].rstrip().endswith("{")
            line = strip_types(self.path.rpartition(".")[2], line, is_in_braces)
        return split_code(line)

    def find_opener(self, number: int) -> int:
        """Returns the nearest line above that is indented less, or the line itself if none is near."""
        depth = measure_indent(self.lines[number - 1])
        above = range(number - 1, max(number - 200, 0), -1) if depth else ()
        return next(
            (n for n in above if self.code[n - 1].strip() and measure_indent(self.lines[n - 1]) < depth),
            number,
        )

    def split_lines(self, numbers: Iterable[int]) -> list[Token]:
        return [token for number in numbers for token in self.split_line(number)]

    def list_around(self, tokens: Sequence[Token], count: int) -> tuple[list[Token], list[Token]]:
        """Returns up to `count` tokens before some consecutive tokens, and as many after them."""
        first, last = tokens[0], tokens[-1]
        before = self.split_line(first.line)[: first.place]
        after = self.split_line(last.line)[last.place + 1 :]
        for distance in range(1, _MOST_LINES_AROUND):
            if len(before) < count:
                before = self.split_line(first.line - distance) + before
            if len(after) < count:
                after = after + self.split_line(last.line + distance)
        return before[-count:], after[:count]


def measure_indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def list_texts(tokens: Iterable[Token]) -> list[str]:
    return [token.text for token in tokens]
