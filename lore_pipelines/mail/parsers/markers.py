"""Recognises the lines that a client writes above an earlier message. Lines come without outer spaces."""

import re
from itertools import takewhile

from lore_pipelines.mail.parsers.phrases import compile_lower, compile_phrases

LONGEST_MARKER = 400
_LABEL = r"(?:(?<![*|\s])[*|\s]++)?+{}[*\s]*+[:：|]"
_ALONE = r"(?:&nbsp;|[\W_])*+{}(?:&nbsp;|[\W_])*+"

RULE = re.compile(r"[-_=—*]{5,}+")
FORWARD_DIVIDER = compile_phrases("forward_dividers", _ALONE)
FROM_FIELD = compile_phrases("from_fields", r"(?:(?<![-_*|\s])[-_*|\s]++)?+{}[*\s]*+[:：|]")
DATE_FIELD = compile_phrases("sent_fields date_fields", _LABEL)
SUBJECT_FIELD = compile_phrases("subject_fields", _LABEL)
FIELD = compile_phrases("sent_fields date_fields recipient_fields subject_fields", _LABEL)
OTHER_FIELD = compile_phrases("other_fields", _LABEL)
# Lotus Notes and GroupWise write a day and a time in figures.
STAMP = re.compile(
    r"(?<!\d)\d{1,4}[/.-]\d\d?[/.-]\d{2,4} ++\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?(?: [A-Z]{2,4}\b)?"
)
NOTES_FIELD = re.compile(r"(?:^|(?<=\s))(To|b?cc|Subject)(?: ?:|$)")
GROUPWISE = re.compile(rf">>> ?[^>\s].{{0,160}}?{STAMP.pattern} ?>>>")

_DIVIDER = compile_lower("dividers forward_dividers", _ALONE)
_LOWER_FROM_FIELD = re.compile(FROM_FIELD.pattern)
_MAIL_FIELD = compile_phrases("sent_fields subject_fields", _LABEL)
_ATTRIBUTION_END = compile_lower("attribution_endings")
_ATTRIBUTION = compile_lower("attributions")
_OPENS_ATTRIBUTION = compile_lower("attribution_openings")
_OPENS_DIVIDER = re.compile(r"-{3,}+ ?Forwarded by ")
_NOTES_TO = re.compile(r"(?:^|\s\s|\t)To:|^To$|^cc:")
_DAY = re.compile(r"(?<![\d/])\d\d?/\d\d?/\d{2,4}\b|^[A-Z][a-z]++,? [A-Z][a-z]++ \d\d?, \d{4}")
_REPLY_SUBJECT = re.compile(r"Subject:\s*+(?:re|fwd?):", re.IGNORECASE)
_TIME = re.compile(r"\b\d\d?:\d\d\b")
LONGEST_BLOCK = 80


def find_divider_end(lines: list[str], at: int) -> int | None:
    """Returns the last line of a divider such as "--- Original Message ---", if one starts on line `at`."""
    if _OPENS_DIVIDER.match(lines[at]):
        ends = (end for end in range(at, min(at + 3, len(lines))) if lines[end].endswith("--"))
        end = next(ends, at)
        return end + 1 if lines[end + 1 : end + 2] and set(lines[end + 1]) == {"-"} else end
    return at if _DIVIDER.fullmatch(lines[at].lower()) else None


def find_header_block(lines: list[str], at: int) -> int | None:
    """Returns where a block of headers copied into the body starts, if line `at` is its From line."""
    if not _LOWER_FROM_FIELD.match(lines[at][:100].lower()):
        return None
    start = at
    while start > max(0, at - 3) and FIELD.match(lines[start - 1]):
        start -= 1
    nearby = [line[:LONGEST_MARKER] for line in lines[start : at + 12] if line][: at - start + 7]
    fields = [line for line in nearby if FIELD.match(line)]
    # A shipping notice has From, To and Date lines too, and a pasted patch is the sender's own text.
    if len(fields) == 1 and "@" in lines[at]:
        # A long list of recipients may be wrapped over many lines.
        fields += filter(_MAIL_FIELD.match, takewhile(bool, lines[at + 7 : at + LONGEST_BLOCK]))
    is_mail = "@" in lines[at] or any(map(_is_mail_field, fields))
    is_patch = any(line.startswith("Subject: [PATCH") for line in nearby[:3])
    return start if len(fields) >= 2 and is_mail and not is_patch else None


def _is_mail_field(line: str) -> bool:
    return bool(SUBJECT_FIELD.match(line) or (_MAIL_FIELD.match(line) and any(map(str.isdigit, line))))


def find_notes_block(lines: list[str], at: int) -> tuple[int, int] | None:
    """Returns the first line and the Subject line of a Lotus Notes header, if line `at` has its first field.

    The sender and the time have no label. They stand above the fields, or in a column to their left.
    """
    if not _NOTES_TO.search(lines[at], 0, LONGEST_MARKER):
        return None
    if "Subject" not in "".join(lines[at : at + LONGEST_BLOCK]):
        return None
    below = [line[:LONGEST_MARKER] for line in lines[at : at + LONGEST_BLOCK]]
    subject = next((i for i, line in enumerate(below) if "Subject" in NOTES_FIELD.findall(line)), None)
    if subject is None:
        return None
    has_cc = any("cc" in NOTES_FIELD.findall(line) for line in below[: subject + 1])
    above = [i for i in range(at - 1, max(-1, at - 12), -1) if lines[i]][:5]
    start = _find_notes_sender(lines, above)
    if start is not None and (has_cc or subject <= 4):
        return start, at + subject
    if not has_cc or below[0].startswith("cc:"):
        return None
    if below[0].startswith("To") and not any(map(_DAY.match, below[: subject + 6])):
        # With no sender, the fields may head the sender's own memo, or say where to write.
        is_reply = above and not lines[above[0]].endswith(":") and _REPLY_SUBJECT.search(below[subject])
        return (at, at + subject) if is_reply else None
    start = at
    while start > max(0, at - 4) and 0 < len(lines[start - 1]) <= 30:
        start -= 1
    # Without an empty line above them, short lines are more likely the end of the reply.
    return at if start and lines[start - 1] else start, at + subject


def _find_notes_sender(lines: list[str], above: list[int]) -> int | None:
    """Returns the line where the sender's name starts, given the lines above a To field from the nearest."""
    for position, at in enumerate(above):
        line = lines[at][:LONGEST_MARKER]
        if not (day := _DAY.search(line) or STAMP.search(line)):
            continue
        joined = f"{line} {lines[at + 1][:20]}"
        if not _TIME.search(joined, day.start(), day.end() + 8) or len(line) - day.end() > 40:
            continue
        name = line[: day.start()].strip()
        if name not in ("", "on") and not (name[0] == "<" and at and lines[at - 1].endswith('"')):
            return at
        sender = above[position + 1 : position + 3]
        if not sender or at - sender[0] > 2 or len(lines[sender[0]]) > 100:
            return at
        is_wrapped = lines[sender[0]].startswith(("<", "Sent by")) and sender[1:] == [sender[0] - 1]
        return sender[is_wrapped]
    return None


def find_attribution(lines: list[str], at: int) -> int | None:
    """Returns the line where an attribution ("On Monday, Ann wrote:") starts, if one ends on line `at`."""
    line = lines[at]
    if not line.endswith((":", "：", "wrote", "写道", "---", "编写")):
        return None
    for start in range(at, max(-1, at - 3), -1):
        if not lines[start] or lines[start].startswith(">") or len(lines[start]) > LONGEST_MARKER:
            break
        if _OPENS_ATTRIBUTION.match(lines[start].lower()) and _is_attribution(
            " ".join(lines[start : at + 1])
        ):
            return start
    return at if _is_attribution(line) else None


def _is_attribution(text: str) -> bool:
    """Tests for the commonest ending first, which saves most of the regular-expression searches."""
    if text.endswith(" wrote:"):
        return True
    text = text.lower()
    return bool(_ATTRIBUTION_END.search(text, max(0, len(text) - 16)) or _ATTRIBUTION.match(text))
