"""Splits a text into statements: the sentences of prose, and the lines of a table, a form or a scan."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from lore_pipelines.matters.model.cues import fold, has_cue, trim_letter
from lore_pipelines.text.sentences import split_sentences, squash

_BULLET = re.compile(
    r"(?:\(?\d{1,2}[.)] |[(（]?\d{1,2}[、）]|\d{1,2}\.(?=[\u3400-\u9fff])|[a-z]\) |[-*•·] )(?=.)"
)
_LABEL = re.compile(r"[A-Z][\w/.-]*(?: [\w/.-]+){0,3}: |[\u3400-\u9fff]{2,8}[:：]")
_CELL_BREAK = re.compile(r"\t| \| ")
_RULE = re.compile(r"[-=_*~#]{3}")
_WRAPPED_WIDTH = 58
_LONGEST_LABEL = 30


@dataclass(frozen=True)
class Statement:
    text: str
    start: int = 0
    """Where the text starts in the source, once the source's white space is squashed."""
    opens_paragraph: bool = True
    is_item: bool = False
    """Whether it opens an item of a list. The bullet is not part of the text."""
    columns: tuple[tuple[int, str], ...] = ()
    """For a row of a table, where each cell starts in the text, and the heading of its column."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def measure_width(text: str) -> int:
    """Returns about how many columns the text fills. A Chinese character fills two."""
    return (len(text) + len(text.encode(errors="replace"))) // 2


def list_statements(source: str) -> list[Statement]:
    """Returns all that the text says, without its salutation and sign-off."""
    squashed, letter = squash(source), trim_letter(source)
    position = max(0, squashed.find(squash(letter)))
    statements, headings = [], list[str]()
    for paragraph in re.split(r"\n\s*\n", letter):
        is_first = True
        for line in _unwrap(paragraph):
            cells = [squash(cell) for cell in _CELL_BREAK.split(line)]
            is_row = sum(map(bool, cells)) > 1
            if is_row and len(cells) > 2 and not any(character.isdigit() for character in line):
                headings = cells
            text = squash(line)
            bullet = _BULLET.match(text)
            text = text[bullet.end() :] if bullet else text
            columns = _place_columns(cells, headings, line) if is_row and not bullet else ()
            for index, sentence in enumerate([text] if columns else split_sentences(text)):
                start = squashed.find(sentence, position)
                position = start + len(sentence)
                if sentence and not _is_greeting(sentence):
                    statements.append(
                        Statement(sentence, start, is_first, bool(bullet) and not index, columns)
                    )
                    is_first = False
    return statements


def _is_greeting(sentence: str) -> bool:
    folded = fold(sentence)
    return len(folded) < 60 and has_cue("greeting", folded) and not has_cue("request", folded)


def _place_columns(cells: list[str], headings: list[str], line: str) -> tuple[tuple[int, str], ...]:
    if cells is headings or not 2 < len(cells) <= len(headings):
        return ()
    gap = 1 if "\t" in line else 3
    starts = accumulate((len(cell) + gap if cell else gap - 1 for cell in cells), initial=0)
    return tuple(zip(starts, headings[: len(cells)], strict=False))


def _unwrap(paragraph: str) -> Iterator[str]:
    """Yields the paragraph's lines, with those joined that were only broken to fit the page."""
    lines: list[str] = []
    for line in filter(str.strip, paragraph.splitlines()):
        if lines and not _continues(lines[-1], line):
            yield " ".join(lines)
            lines = []
        lines.append(line)
    if lines:
        yield " ".join(lines)


def _continues(previous: str, line: str) -> bool:
    if _CELL_BREAK.search(previous.strip()) or _CELL_BREAK.search(line.strip()):
        return False
    previous, line = previous.strip(), line.strip()
    if _BULLET.match(line) or _RULE.match(line) or _RULE.fullmatch(previous[-3:]):
        return False
    if previous.endswith((":", "：")):
        return len(previous) < _LONGEST_LABEL and has_cue("due_before", fold(previous))
    if line[0].islower() or has_cue("unfinished", fold(previous[-12:])):
        return True
    return measure_width(previous) >= _WRAPPED_WIDTH and not _LABEL.match(line)
