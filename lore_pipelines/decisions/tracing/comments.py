"""Finds the comment that stands beside some code."""

import re
from collections.abc import Iterator, Sequence

from lore_pipelines.decisions.tracing.versions import Version, measure_indent
from lore_pipelines.text.sentences import shorten

_REACH = 6
"""How many lines of code may stand between a comment and the line."""
_MOST_LINES = 60
_LONGEST = 1000
_MARKS = re.compile(
    r"""^\s*(?:[rRu]?(?:\"\"\"|''')|/\*+!?|//[/!]?|#+:?|<!--|--|;+|\*+(?!/))"""
    r"""|(?:\"\"\"|'''|\*+/|-->)\s*$"""
)
_DIRECTIVE = re.compile(
    r"(?i)!/|-\*-|noqa|nosec|nolint|(?:type|pragma|fmt|pylint|mypy|pyright|ruff|isort|go|spdx-[\w-]+):"
    r"|eslint-|@ts-|prettier-ignore|clang-format"
)
_LICENCE = re.compile(r"(?i)copyright|licen[cs]e")
_DECORATOR = re.compile(r"\s*(?:@|#\[)")


def find_comment(path: str, lines: Sequence[str], first: int, last: int) -> str | None:
    """Returns the first line's own comment, its docstring, the comment above it, or one among them."""
    version = Version(path, "\n".join(lines) + "\n", is_prose=False)
    for numbers in _list_candidates(version, first, last):
        parts = (_read_comment(version, number) for number in numbers)
        text = " ".join(part for part in parts if part and not _DIRECTIVE.match(part))
        if re.search(r"\w\w", text) and not (numbers[0] <= 3 and _LICENCE.search(text)):
            return shorten(text, _LONGEST)
    return None


def _list_candidates(version: Version, first: int, last: int) -> Iterator[range]:
    yield _find_block(version, first) if _is_comment(version, first) else range(first, first + 1)
    # A docstring follows the end of a signature, which may take several lines.
    for number in range(first, min(last + 1, first + _MOST_LINES, len(version.lines))):
        if version.code[number - 1].rstrip().endswith(":"):
            if version.lines[number].lstrip().lstrip("rRu").startswith(('"""', "'''")):
                yield _find_block(version, number + 1)
            break
    if above := _find_above(version, first):
        yield _find_block(version, above)
    for number in range(first + 1, min(last, first + _REACH) + 1):
        yield _find_block(version, number) if _is_comment(version, number) else range(number, number + 1)


def _find_above(version: Version, first: int) -> int | None:
    """Returns the last line of a comment that heads the line's paragraph, or the statement that it is in."""
    depth, passed = measure_indent(version.lines[first - 1]), 0
    for number in range(first - 1, max(first - _MOST_LINES, 0), -1):
        line = version.lines[number - 1]
        indent = measure_indent(line)
        if not line.strip() or passed > _REACH:
            return None
        if _is_comment(version, number):
            # Past other code, a docstring or the comment of a neighbouring field is about something else.
            is_documentation = re.search(r'^\s*(?:///|#:)|"""\s*$', line)
            return number if indent <= depth + 1 and not (passed and is_documentation) else None
        if indent <= depth and line.strip() in ("}", "};", "},", "end"):
            return None
        depth, passed = min(depth, indent), passed + (not _DECORATOR.match(line))
    return None


def _find_block(version: Version, number: int) -> range:
    def reach(step: int) -> int:
        end = number
        while abs(end - number) < _MOST_LINES and _is_comment(version, end + step):
            end += step
        return end

    return range(reach(-1), reach(1) + 1)


def _is_comment(version: Version, number: int) -> bool:
    is_line = 1 <= number <= len(version.lines)
    return is_line and bool(version.lines[number - 1].strip()) and not version.code[number - 1].strip()


def _read_comment(version: Version, number: int) -> str:
    line, code = version.lines[number - 1][: 2 * _LONGEST], version.code[number - 1]
    start = next(
        (place for place, pair in enumerate(zip(line, code, strict=False)) if pair[0] != pair[1]), len(code)
    )
    return _MARKS.sub("", line[start:].removesuffix(code[start:])).strip()
