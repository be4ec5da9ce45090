"""Finds comments that are marked `Decision:`, `Why:` or `Rationale:`, in any language's comment syntax."""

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
_POINTER = re.compile(r"(?i)(?:\b(?:see|cf|ref|per)\b(?: also)?\W{0,3})?(?:https?://\S+|[\w/.-]{0,80}#\d+)")
"""A link says where the reason is, and not what it is."""
_LONGEST = 15


@dataclass(frozen=True)
class MarkedComment:
    line: int
    choice: str
    reason: str
    author: str | None = None
    date: datetime.date | None = None


def parse_marked_comments(path: str, text: str) -> Iterator[MarkedComment]:
    if not _LABEL.search(text):
        return
    lines, done = text.split("\n"), -1
    is_prose = path.lower().endswith(SUFFIXES) and not path.endswith("CMakeLists.txt")
    for number, line in enumerate(lines):
        label = _LABEL.search(line) if number > done and len(line) < 1000 else None
        marker = label and _find_marker(line[: label.start()], lines[:number])
        if label and marker and (marker == "<!--" or not is_prose):
            following = lines[number + 1 : number + _LONGEST]
            words = [line[label.start() :], *_list_continuation(marker, line, following)]
            done = number + len(words) - 1
            _, *pieces = _LABEL.split(_CLOSER.split(" ".join(words))[0])
            choice, reason = "", ""
            for name, piece in zip(pieces[::2], pieces[1::2], strict=True):
                if name.lower() in ("decision", "决策", "决定"):
                    choice += piece
                else:
                    reason += piece
            if len(_POINTER.sub("", choice + reason).strip(" .,:;()<>")) > 8:
                yield MarkedComment(number + 1, shorten(choice, 600), shorten(reason, 600))


def _find_marker(before: str, earlier: Sequence[str]) -> str | None:
    """Returns the marker, such as `//`, that puts a label in a comment, or None if it is code or a string."""
    if found := _MARKER.search(before):
        code = before[: found.start()]
        return None if code.count('"') % 2 or code.count("'") % 2 else found[1] or found[2]
    if before.strip():
        return None
    above = "\n".join(earlier)
    is_in_string = above.count('"""') % 2
    if is_in_string and re.search(r'(?:\A|:|^#(?:.*\S)?)\s*+r?"""\Z', above[: above.rindex('"""') + 3], re.M):
        return '"""'
    opened = (o for o in ("/*", "<!--", "(*", "{-") if above.rfind(f"\n{o}") > above.rfind(_BLOCKS[o]))
    return next(opened, None)


def _list_continuation(marker: str, first: str, following: Sequence[str]) -> Iterator[str]:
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
