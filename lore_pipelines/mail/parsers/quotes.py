"""Separates what a sender wrote from quoted history, signatures and footers."""

import re
from importlib.resources import files
from tomllib import loads

_PHRASES = loads(files(__package__).joinpath("quotes.toml").read_text(encoding="utf-8"))


def _compile(name: str, template: str = "{}") -> re.Pattern[str]:
    return re.compile(template.replace("{}", f"(?:{'|'.join(_PHRASES[name])})"), re.IGNORECASE)


_DIVIDER = _compile("dividers", r"(?:&nbsp;|[\W_])*+{}(?:&nbsp;|[\W_])*+")
_FROM_FIELD = _compile("from_fields", r"[-_*|\s]*+{}[*\s]*+[:：|]")
_FIELD = _compile("other_fields", r"[*|\s]*+{}[*\s]*+[:：|]")
_MAIL_FIELD = _compile("mail_fields", r"[*|\s]*+{}")
_ATTRIBUTION = _compile("attributions")
_OPENS_ATTRIBUTION = _compile("attribution_openings")
_FOOTER_OR_DEVICE = _compile("devices", "(?P<device>{})|" + "|".join(_PHRASES["footers"]))
_CLOSING = _compile("closings", r"{}[\s,，.。!！~]*+")
_CONTACT = _compile("contact_details")
# Most lines in mail are quoted, so a run of quoted lines is handled as one line for speed.
_LINE_OR_QUOTATION = re.compile(r"(>.*+(?:\n>.*+)*+|.*+)\n?")
_AFTERTHOUGHT = _compile("afterthoughts")
_RULE = re.compile(r"[-_=—*]{5,}+")
_DATED = re.compile(r"\d:\d\d|\d{4}|\d/\d|@")
_LONGEST_MARKER = 400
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
        if (start := _find_header_block(lines, at)) is not None:
            return _include_rule(lines, start)
        divides = _DIVIDER.fullmatch(line)
        start = at if divides else _find_attribution(lines, at)
        if start is None:
            continue
        following = next((later for later in lines[at + 1 : at + 8] if later), "")
        if following.startswith("|") and not _FROM_FIELD.match(following):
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
    return len(line) <= _LONGEST_MARKER and (
        ":" in line or not (line.isascii() and line[0].isalpha()) or line.endswith(("wrote", "essage"))
    )


def _mark_bars(lines: list[str], is_new: list[bool], start: int) -> None:
    """Marks lines that start with `|` as quoted. Call it only after an attribution: tables use `|` too."""
    for at in range(start, len(lines)):
        if lines[at].startswith("|"):
            lines[at], is_new[at] = ">", False


def _find_header_block(lines: list[str], at: int) -> int | None:
    """Returns where a block of headers copied into the body starts, if line `at` is its From line."""
    if not _FROM_FIELD.match(lines[at]):
        return None
    start = at
    while start > max(0, at - 3) and _FIELD.match(lines[start - 1]):
        start -= 1
    nearby = [line[:_LONGEST_MARKER] for line in lines[start : at + 12] if line][: at - start + 7]
    fields = [line for line in nearby if _FIELD.match(line)]
    # A shipping notice has From, To and Date lines too, and a pasted patch is the sender's own text.
    is_mail = "@" in lines[at] or any(map(_MAIL_FIELD.match, fields))
    is_patch = any(line.startswith("Subject: [PATCH") for line in nearby[:3])
    return start if len(fields) >= 2 and is_mail and not is_patch else None


def _find_attribution(lines: list[str], at: int) -> int | None:
    """Returns the line where an attribution ("On Monday, Ann wrote:") starts, if one ends on line `at`."""
    line = lines[at]
    if not line.endswith((":", "：", "wrote", "写道", "---", "编写")):
        return None
    for start in range(at, max(-1, at - 3), -1):
        if not lines[start] or lines[start].startswith(">") or len(lines[start]) > _LONGEST_MARKER:
            break
        if _OPENS_ATTRIBUTION.match(lines[start]) and _is_attribution(" ".join(lines[start : at + 1])):
            return start
    return at if _is_attribution(line) else None


def _is_attribution(text: str) -> bool:
    """Tests for the commonest ending first, which saves most of the regular-expression searches."""
    return text.endswith(" wrote:") or bool(_ATTRIBUTION.search(text))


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
        added = at >= skip_to and _FOOTER_OR_DEVICE.match(line, 0, _LONGEST_MARKER)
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
