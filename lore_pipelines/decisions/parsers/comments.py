"""`Decision:`, `Why:` and `Rationale:` comments, in any language's way of writing a comment."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lore_pipelines.decisions.parsers.markup import SUFFIXES
from lore_pipelines.text.sentences import shorten

_LABEL = re.compile(
    r"\b(?:design |architecture )?(decision|why|rationale|决策|决定|理由|为什么)[ \t]*[:：](?!:)", re.I
)
_MARKER = re.compile(
    r"""(?:^|\s|(?<=[;,{]))(//[/!]?|#+'?|/\*+|--(?:\[\[| ?\|)?|;+|%+|<!--|\(\*+|\{-|\{#|<#"""
    r"""|<%#|\{/\*|\"\"\"|''')[ \t]*$|^\s*(\*|'|"|!|(?i:rem)|::|dnl)[ \t]+$"""
)
_CLOSER = re.compile(r"""\*/|-->|\*\)|-\}|#\}|#>|%>|\]\]|\"\"\"|'''""")
_BLOCKS = {"/*": "*/", "<!--": "-->", "(*": "*)", "{-": "-}", "{#": "#}", "<#": "#>", "--[[": "]]"}
_LONGEST = 15


@dataclass(frozen=True)
class Remark:
    line: int
    choice: str
    reason: str
    author: str | None = None
    date: datetime.date | None = None


def read_remarks(path: str, text: str) -> Iterator[Remark]:
    if not _LABEL.search(text):
        return
    lines, done = text.split("\n"), -1
    is_prose = path.lower().endswith(SUFFIXES) and not path.endswith("CMakeLists.txt")
    for number, line in enumerate(lines):
        label = _LABEL.search(line) if number > done and len(line) < 1000 else None
        marker = label and _find_marker(line[: label.start()], lines[:number])
        if label and marker and (marker == "<!--" or not is_prose):
            words = [line[label.start() :], *_continue(marker, line, lines[number + 1 : number + _LONGEST])]
            done = number + len(words) - 1
            _, *pieces = _LABEL.split(_CLOSER.split(" ".join(words))[0])
            said = {True: "", False: ""}
            for name, piece in zip(pieces[::2], pieces[1::2], strict=True):
                said[name.lower() in ("decision", "决策", "决定")] += piece
            if len((said[True] + said[False]).strip()) > 8:
                yield Remark(number + 1, shorten(said[True], 600), shorten(said[False], 600))


def _find_marker(before: str, earlier: Sequence[str]) -> str | None:
    """What makes the label a comment; None if it is code, such as a field named `decision`, or a string."""
    if found := _MARKER.search(before):
        code = before[: found.start()]
        return None if code.count('"') % 2 or code.count("'") % 2 else found[1] or found[2]
    if before.strip():
        return None
    above = "\n".join(earlier)
    if above.count('"""') % 2 and re.search(
        r'(?:\A|:|^#.*)\s*r?"""\Z', above[: above.rindex('"""') + 3], re.M
    ):
        return '"""'
    opened = (o for o in ("/*", "<!--", "(*", "{-") if above.rfind(f"\n{o}") > above.rfind(_BLOCKS[o]))
    return next(opened, None)


def _continue(marker: str, first: str, following: Sequence[str]) -> Iterator[str]:
    is_block = marker.startswith((*_BLOCKS, '"""', "'''", "{/*"))
    is_trailing = not is_block and not first.lstrip().startswith(marker)
    if is_trailing or _CLOSER.search(first.partition(marker)[2] or first):
        return
    for line, after in zip(following, [*following[1:], ""], strict=False):
        if not is_block and not line.lstrip().startswith(marker):
            return
        words = line.strip().removeprefix(marker if not is_block else "").strip()
        words = re.sub(r"^\*(?!/)", "", words).strip() if is_block else words
        if (not words and not _LABEL.search(after)) or re.match(r"TODO|FIXME|NOTE|@\w|/$", words):
            return
        yield words
        if _CLOSER.search(line):
            return
