"""Separates what a sender wrote from quoted history, signatures and footers."""

import re

from lore_pipelines.mail.parsers import markers
from lore_pipelines.mail.parsers.phrases import compile_phrases, join_phrases

_FOOTER_OR_DEVICE = compile_phrases("devices", "(?P<device>{})|" + join_phrases("footers"))
_CLOSING = compile_phrases("closings", r"{}[\s,，.。!！~]*+")
_CONTACT = compile_phrases("contact_details")
# Most lines in mail are quoted, so a run of quoted lines is handled as one line for speed.
_LINE_OR_QUOTATION = re.compile(r"(>.*+(?:\n>.*+)*+|.*+)\n?")
_AFTERTHOUGHT = compile_phrases("afterthoughts")
_RULE = re.compile(r"[-_=—*]{5,}+")
_DATED = re.compile(r"\d:\d\d|\d{4}|\d/\d|@")
_LONGEST_SIGNATURE = 15
_LONGEST_SIGNATURE_LINE = 160


def split_quotes(text: str) -> tuple[str, str]:
    """Returns the sender's new text and the remaining text. Every line goes into one of the two."""
    lines = _LINE_OR_QUOTATION.findall(text)
    bare = [line.strip() for line in lines]
    is_new = [line[:1] != ">" for line in bare]
    end = _mark_history(bare, is_new)
    is_new[end:] = [False] * (len(lines) - end)
    _mark_signature(bare, is_new)
    new = "\n".join([line for line, kept in zip(lines, is_new, strict=True) if kept])
    rest = "\n".join([line for line, kept in zip(lines, is_new, strict=True) if not kept])
    return re.sub(r"\n\s*\n", "\n\n", new.strip()), rest.strip()


def _mark_history(lines: list[str], is_new: list[bool]) -> int:
    """Marks lines that introduce `>` quotations as not new, and returns where history without `>` starts."""
    first_own = 0
    for at, line in enumerate(lines):
        if not (line and is_new[at] and _may_be_marker(line)):
            continue
        if (start := markers.find_header_block(lines, at)) is not None:
            return _include_rule(lines, start)
        if block := markers.find_notes_block(lines, at):
            return _include_rule(lines, block[0])
        divides = markers.find_divider_end(lines, at) is not None
        start = at if divides else markers.find_attribution(lines, at)
        if start is None:
            continue
        following = next((later for later in lines[at + 1 : at + 8] if later), "")
        if following.startswith("|") and not markers.FROM_FIELD.match(following):
            _mark_bars(lines, is_new, at)
        elif not following.startswith(">"):
            if not (divides or _DATED.search(" ".join(lines[start : at + 1]))):
                continue
            # If the sender wrote nothing above the attribution, the reply must be in the text below it.
            first_own = next((i for i in range(first_own, start) if lines[i] and is_new[i]), start)
            if divides or first_own < start:
                return _include_rule(lines, start)
        is_new[start : at + 1] = [False] * (at + 1 - start)
        lines[start : at + 1] = [">"] * (at + 1 - start)
    return len(lines)


def _may_be_marker(line: str) -> bool:
    """Cheaply rules out most lines of prose, so that the regular expressions need not run on them."""
    return len(line) <= markers.LONGEST_MARKER and (
        ":" in line or not (line.isascii() and line[0].isalpha()) or line.endswith(("wrote", "essage"))
    )


def _mark_bars(lines: list[str], is_new: list[bool], start: int) -> None:
    """Marks lines that start with `|` as quoted. Call it only after an attribution: tables use `|` too."""
    for at in range(start, len(lines)):
        if lines[at].startswith("|"):
            lines[at], is_new[at] = ">", False


def _include_rule(lines: list[str], at: int) -> int:
    """Returns the index of a horizontal rule just above line `at`, or `at` if there is none."""
    above = next((line for line in range(at - 1, max(-1, at - 4), -1) if lines[line]), at)
    return above if _RULE.fullmatch(lines[above]) else at


def _mark_signature(lines: list[str], is_new: list[bool]) -> None:
    own = [at for at, line in enumerate(lines) if line and is_new[at]]
    kept = _drop_footers(lines, own)
    kept = kept[: _find_sign_off([lines[at] for at in kept])]
    body_lines = set(kept[: _find_contact_card(lines, kept)])
    for at in own:
        is_new[at] = at in body_lines


def _drop_footers(lines: list[str], own: list[int]) -> list[int]:
    """Returns the line numbers in `own` that are not in a footer or a `-- ` signature.

    A footer runs to the next quotation or the end of the text. A block too long to be a footer is kept.
    """
    kept: list[int] = []
    skip_to = 0
    for position, at in enumerate(own):
        line = lines[at]
        added = at >= skip_to and _FOOTER_OR_DEVICE.match(line, 0, markers.LONGEST_MARKER)
        if at < skip_to or (added and added["device"]):
            continue
        if added or line == "--":
            reach = own[position : position + 2 * _LONGEST_SIGNATURE + 1]
            stop = next((i for i in range(at, min(reach[-1], at + 200)) if lines[i].startswith(">")), None)
            if stop or len(reach) <= 2 * _LONGEST_SIGNATURE:
                skip_to = stop or len(lines)
                if kept and _RULE.fullmatch(lines[kept[-1]]):
                    kept.pop()
                continue
        kept.append(at)
    return kept


def _find_sign_off(lines: list[str]) -> int:
    """Returns where "Best regards" or a rule starts a final block of names and contact details."""
    found = len(lines)
    has_contact = False
    for at in range(len(lines) - 1, max(0, len(lines) - _LONGEST_SIGNATURE - 1), -1):
        line = lines[at]
        if len(line) > _LONGEST_SIGNATURE_LINE:
            break
        if _CLOSING.fullmatch(line):
            if has_contact or 1 < found - at <= 5 or found < len(lines):
                found = at
        elif _RULE.fullmatch(line):
            if has_contact or found - at <= 2:
                found = at
        elif _CONTACT.search(line):
            has_contact = True
        elif _is_prose(line):
            break
    return found


def _find_contact_card(lines: list[str], own: list[int]) -> int:
    """Returns where a final paragraph of contact details starts, unless the line above introduces it."""
    start = len(own) - 1
    while start > 0 and own[start - 1] == own[start] - 1 and len(own) - start <= _LONGEST_SIGNATURE:
        start -= 1
    card = [lines[at] for at in own[start:]]
    if start <= 0 or len(card) > _LONGEST_SIGNATURE or lines[own[start - 1]][-1] in ":：":
        return len(own)
    if any(len(line) > _LONGEST_SIGNATURE_LINE or _is_prose(line) for line in card):
        return len(own)
    details = sum(1 for line in card if _CONTACT.search(line))
    # Foxmail signs with a bare address, alone or below a name and a title. NetEase's client draws a table.
    has_address = any("@" in line and _CONTACT.search(line) for line in card)
    is_drawn = card[0][0] == "|" or (len(card) != 2 and "@" in card[-1])
    return start if details >= 2 or (has_address and is_drawn) else len(own)


def _is_prose(line: str) -> bool:
    if _AFTERTHOUGHT.match(line) or line[-1] in "?？。！!:：;":
        return True
    if not line.isascii() and (len(line) > 30 or "，" in line) and " " not in line:
        return True
    return sum(word.islower() for word in line.split()) > 3
