"""Splits a text into statements: the sentences of prose, and the lines of a table, a form or a scan."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from lore_pipelines.matters.model.cues import find_cue, fold, has_cue, is_request, trim_letter
from lore_pipelines.text.sentences import split_sentences, squash

_BULLET = re.compile(
    r"(?:\(?\d{1,2}[.)] |[(（]?\d{1,2}[、）]|\d{1,2}\.(?=[\u3400-\u9fff])|[a-z]\) |[-*•·] )(?=.)"
)
_LABEL = re.compile(r"[A-Z][\w/.-]*(?: [\w/.-]+){0,3}: |[\u3400-\u9fff]{2,8}[:：]")
_CELL_BREAK = re.compile(r"\t| \| ")
_NUMBER = re.compile(r"\d+")
_PUNCTUATION = re.compile(r"[,:?，。：？]|\.$")
_RULE = re.compile(r"[-=_*~#]{3}")
_WRAPPED_WIDTH = 58
"""A line as wide as this may have been broken by the mail program."""
_LONGEST_LABEL, _LONGEST_GREETING = 30, 60

Columns = tuple[tuple[int, str], ...]


@dataclass(frozen=True)
class Statement:
    text: str
    start: int = 0
    """Where the text starts in the source, once the source's white space is squashed."""
    opens_paragraph: bool = True
    is_item: bool = False
    """Whether it opens an item of a list. The bullet is not part of the text."""
    columns: Columns = ()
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
    statements: list[Statement] = []
    for paragraph in re.split(r"\n\s*\n", letter):
        opening = len(statements)
        for line, columns in _read_lines(paragraph):
            bullet = None if columns else _BULLET.match(line)
            text = line[bullet.end() :] if bullet else line
            for index, sentence in enumerate([text] if columns else _split_line(text)):
                start = squashed.find(sentence, position)
                position = start + len(sentence)
                if any(map(str.isalnum, sentence)) and not _is_greeting(sentence):
                    is_first, is_item = len(statements) == opening, bool(bullet) and not index
                    statements.append(Statement(sentence, start, is_first, is_item, columns))
    return statements


def _read_lines(paragraph: str) -> Iterator[tuple[str, Columns]]:
    """Yields each squashed line, with its columns if it is a row of a table that has headings."""
    headings, date_heading = list[str](), ""
    for line in _unwrap(paragraph):
        text, cells = squash(line), [squash(cell) for cell in _CELL_BREAK.split(line)]
        if sum(map(bool, cells)) < 2:
            is_row = date_heading and len(_NUMBER.findall(text)) > 2 and not is_request(fold(text))
            yield text, ((0, date_heading),) if is_row else ()
            date_heading = date_heading if is_row else _find_date_heading(text)
        elif not has_cue("day_word", fold(text)) and any(map(_is_due_heading, cells)):
            headings = cells
        else:
            yield text, _place_columns(cells, headings, line)


def _is_due_heading(cell: str) -> bool:
    return len(cell) < _LONGEST_LABEL and has_cue("due_before", f"{fold(cell)}: ")


def _find_date_heading(line: str) -> str:
    """Returns "delivery date" or the like if the line heads a table that has no tabs, as in a PDF."""
    is_heading = line.count(" ") > 1 and not _NUMBER.search(line) and not _PUNCTUATION.search(line)
    return find_cue("date_heading", fold(line)) if is_heading else ""


def _split_line(text: str) -> list[str]:
    """Splits a line into sentences, but not at the full stop of "DUE JAN. 23" or "Ida R. Berg"."""
    sentences: list[list[str]] = []
    for sentence in split_sentences(text):
        if sentences and _is_abbreviated(f"{' '.join(sentences[-1][-2:])[-20:]}\n{sentence[:10]}"):
            sentences[-1].append(sentence)
        else:
            sentences.append([sentence])
    return list(map(" ".join, sentences))


def _is_abbreviated(gap: str) -> bool:
    return has_cue("abbreviation", gap) or (has_cue("initial", gap) and not has_cue("no_initial", gap))


def _is_greeting(sentence: str) -> bool:
    if len(sentence) > _LONGEST_GREETING:
        return False
    folded = fold(sentence)
    return has_cue("greeting", folded) and not any(has_cue(name, folded) for name in ("request", "day_word"))


def _place_columns(cells: list[str], headings: list[str], line: str) -> Columns:
    # A row may lack its last cells, but two cells under a wider table are a label and its value.
    if not min(3, len(headings)) <= len(cells) <= len(headings):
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
    if _find_date_heading(previous) and line[0].isdigit() and not is_request(fold(previous)):
        return False
    if previous.endswith((":", "：")):
        return len(previous) < _LONGEST_LABEL and has_cue("due_before", fold(previous))
    if line[0].islower() or has_cue("unfinished", fold(previous[-12:])):
        return True
    return measure_width(previous) >= _WRAPPED_WIDTH and not _LABEL.match(line)
