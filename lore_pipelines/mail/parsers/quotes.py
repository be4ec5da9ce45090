"""Separates what a sender wrote from quoted history, signatures and footers."""

import re
from itertools import compress
from operator import not_

from lore_pipelines.mail.parsers import markers
from lore_pipelines.mail.parsers.signatures import is_ask, mark_signature

# Most lines in mail are quoted, so a run of quoted lines is handled as one line for speed.
_LINE_OR_QUOTATION = re.compile(r"(>.*+(?:\n>.*+)*+|.*+)\n?")
_DATED = re.compile(r"\d:\d\d|\d{4}|\d/\d|@")
_REPORTED = re.compile(r"\b(?:our|the|my|your) [a-z]++ wrote:$")
_COMPARISON = re.compile(
    r">(?:= ?|[$€£¥]|(?! ))\d|> ?[$€£¥]?\d[\d.,]*+ ?(?:%|°|[µμmk]?[mgAVWN]\b|pcs\b|MPa\b)"
)
_NUMBERED = re.compile(r">\d\d?[.)、](?!\d)")
_OPEN_ADDRESS = re.compile(r"<[^\s<>@]++@[^\s<>]++$")
# How a divider or an attribution can end. Testing for these spares most lines the regular expressions.
_ENDINGS = (*":：-_=*—─;>]件道写", "wrote", "essage")
_LONGEST_OWN_QUOTATION = 1_000


def split_quotes(text: str) -> tuple[str, str]:
    """Returns the sender's new text and the remaining text. Every line goes into one of the two."""
    lines = _LINE_OR_QUOTATION.findall(text)
    bare = list(map(str.strip, lines))
    is_new = [line[:1] != ">" for line in bare]
    end = _mark_history(bare, is_new)
    is_new[end:] = [False] * (len(lines) - end)
    mark_signature(bare, is_new)
    new = "\n".join(compress(lines, is_new))
    rest = "\n".join(compress(lines, map(not_, is_new)))
    return re.sub(r"\n\s*\n", "\n\n", new.strip()), rest.strip()


def _mark_history(lines: list[str], is_new: list[bool]) -> int:
    """Decides which `>` lines, and lines that introduce them, are new. Returns where other history starts."""
    first_own = 0
    has_quoted = False
    for at, line in enumerate(lines):
        if not line:
            continue
        if not is_new[at]:
            if line.startswith(">>>") and markers.GROUPWISE.match(line):
                return at
            is_new[at] = len(line) > 1 and _is_own_quotation(lines, at, has_quoted=has_quoted)
            has_quoted = has_quoted or not is_new[at]
            _mark_broken_attribution(lines, is_new, at)
        elif (":" in line or "：" in line or line[0] == "|" or line == "To") and (
            start := _find_headers(lines, at)
        ) is not None:
            return _include_rule(lines, start)
        elif (line.endswith(_ENDINGS) or line[:3] == "---") and len(line) <= markers.LONGEST_MARKER:
            if not (introduction := _find_introduction(lines, is_new, at)):
                continue
            start, last, is_unmarked = introduction
            # If the sender wrote nothing above an attribution, the reply must be in the text below it.
            first_own = next((i for i in range(first_own, start) if lines[i] and is_new[i]), start)
            if is_unmarked and (first_own < start or markers.find_divider_end(lines, at) is not None):
                return _include_rule(lines, start)
            _mark_quoted(lines, is_new, start, last)
            has_quoted = True
    return len(lines)


def _find_headers(lines: list[str], at: int) -> int | None:
    if ("To" in lines[at] or "cc:" in lines[at]) and (block := markers.find_notes_block(lines, at)):
        start = block[0]
        # The line above the time is the sender's name, unless the reply runs straight into the header.
        return start + 1 if start < at and is_ask(lines[start]) else start
    return markers.find_header_block(lines, at)


def _find_introduction(lines: list[str], is_new: list[bool], at: int) -> tuple[int, int, bool] | None:
    """Returns the first and last line of a divider or an attribution, and whether its history lacks marks."""
    if markers.RULE.fullmatch(lines[at]):
        return None
    last = markers.find_divider_end(lines, at)
    start = markers.find_attribution(lines, at) if last is None else at
    if start is None:
        return None
    if last is None:
        start = at if start < at and is_ask(lines[start]) else start
        if _REPORTED.search(lines[at][-40:]):
            return None
        if not lines[at].startswith("On ") and is_ask(lines[at]):
            # The sender's own words share the line.
            return None
    end = at if last is None else last
    following = next((later for later in lines[end + 1 : end + 8] if later), "")
    if following.startswith("|") and not markers.FROM_FIELD.match(following):
        _mark_bars(lines, is_new, end)
        return start, end, False
    if following.startswith(">"):
        return start, end, False
    return (start, end, True) if last is not None or _DATED.search(" ".join(lines[start : at + 1])) else None


def _is_own_quotation(lines: list[str], at: int, *, has_quoted: bool) -> bool:
    """Returns whether lines that start with `>` are the sender's, such as ">98% copper" or a list."""
    if len(lines[at]) > _LONGEST_OWN_QUOTATION:
        return False
    run = lines[at].split("\n")
    above = next((line for line in lines[max(0, at - 2) : at][::-1] if line), "")[-markers.LONGEST_MARKER :]
    is_introduced = above.endswith((":", "：")) and not above.startswith(">")
    if has_quoted and not is_introduced:
        return False
    if len(run) == 1 and run[0].startswith(">From "):
        # A mail server escapes this word at the start of a line.
        return True
    if all(_COMPARISON.match(line) and not _NUMBERED.match(line) and line[-1] not in "?？" for line in run):
        return True
    return is_introduced and not has_quoted and is_ask(above) and not markers.DATE_FIELD.search(lines[at])


def _mark_broken_attribution(lines: list[str], is_new: list[bool], at: int) -> None:
    """Marks an attribution that is wrapped just before the `>` that closes its address."""
    if not (at and is_new[at - 1] and "<" in lines[at - 1] and _OPEN_ADDRESS.search(lines[at - 1][-200:])):
        return
    above = lines[max(0, at - 3) : at]
    above[-1] += lines[at].partition("\n")[0]
    if (start := markers.find_attribution(above, len(above) - 1)) is not None:
        _mark_quoted(lines, is_new, at - len(above) + start, at)


def _mark_quoted(lines: list[str], is_new: list[bool], first: int, last: int) -> None:
    is_new[first : last + 1] = [False] * (last + 1 - first)
    lines[first : last + 1] = [">"] * (last + 1 - first)


def _mark_bars(lines: list[str], is_new: list[bool], start: int) -> None:
    """Marks lines that start with `|` as quoted. Call it only after an attribution: tables use `|` too."""
    for at in range(start, len(lines)):
        if lines[at].startswith("|"):
            lines[at], is_new[at] = ">", False


def _include_rule(lines: list[str], at: int) -> int:
    """Returns the index of a horizontal rule just above line `at`, or `at` if there is none."""
    above = next((line for line in range(at - 1, max(-1, at - 4), -1) if lines[line]), at)
    return above if markers.RULE.fullmatch(lines[above]) else at
