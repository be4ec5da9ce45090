"""Finds signatures, footers and banners among a sender's lines. None of them takes a request with it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, compress, islice, pairwise

from lore_pipelines.mail.parsers.markers import LONGEST_MARKER, RULE
from lore_pipelines.mail.parsers.phrases import compile_lower, join_phrases

_ADDED = re.compile(
    rf"(?P<device>{join_phrases('devices')})|(?P<list>{join_phrases('list_footers')})"
    rf"|[\W_]*+(?P<notice>{join_phrases('notices')})"
)
_OPENS_NOTICE = ("this e", "this m", "this c", "the info", "the cont", "este ")
_FORMULA = compile_lower("formulas")
_LEGAL = compile_lower("legal_words")
_ASK = compile_lower("asks")
_PARTICULAR = compile_lower("particulars")
_CLOSING = compile_lower("closings", r"{}[\s,，.。!！~]*+")
_CONTACT = compile_lower("contact_details")
_AFTERTHOUGHT = compile_lower("afterthoughts")
_SENTENCE_GAP = re.compile(r"(?<=[.!?])\s++(?=[^a-z])|(?<=[。！？])")
_LONGEST_SIGNATURE = 15
_LONGEST_SIGNATURE_LINE = 160
_LONGEST_FOOTER = 30
_BANNER_LINES = 10
_LONGEST_PASSAGE = 3_000
_WRAPPED = range(45, 100)


def mark_signature(lines: list[str], is_new: list[bool]) -> None:
    """Marks the lines of signatures, footers and banners as not new. The lines have no outer spaces."""
    own = [at for at in compress(range(len(lines)), is_new) if lines[at]]
    kept = _drop_footers(lines, own)
    kept = kept[: _find_sign_off([lines[at] for at in kept])]
    for at in set(own).difference(kept[: _find_contact_card(lines, kept)]):
        is_new[at] = False


def is_ask(text: str) -> bool:
    """Returns whether a line or a sentence may ask for something, other than in a notice's set phrases."""
    text = text[:_LONGEST_PASSAGE].lower()
    return bool(
        (text.endswith(("?", "？")) and text[-3:] != "???") or _ASK.search(text)
    ) and not _FORMULA.search(text)


# The same signatures and footers come again and again.
@lru_cache(maxsize=512)
def _is_request(text: str) -> bool:
    """Returns whether any sentence may ask for something, or gives a day or a quantity."""
    return bool(_PARTICULAR.search(text.lower())) or any(map(is_ask, _SENTENCE_GAP.split(text)))


def _drop_footers(lines: list[str], own: list[int]) -> list[int]:
    """Returns the line numbers in `own` that are not in a footer, a banner or a `-- ` signature."""
    dropped: set[int] = set()
    # Nothing is added to the middle of a long text.
    top = min(_BANNER_LINES, len(own))
    for position in chain(range(top), range(max(top, len(own) - 2 * _LONGEST_FOOTER), len(own))):
        if (at := own[position]) in dropped:
            continue
        start = lines[at][:LONGEST_MARKER].lower()
        if start[0] in "te" and start.startswith(_OPENS_NOTICE) and start[-1] != ".":
            start = " ".join([start, *lines[at + 1 : at + 3]])[:LONGEST_MARKER].lower()
        if (added := _ADDED.match(start)) or start == "--":
            block = _cut_at_quotation(lines, own[position : position + _LONGEST_FOOTER + 1])
            earlier = (own[i] for i in range(position - 1, -1, -1) if own[i] not in dropped)
            kept = list(islice(earlier, 2))[::-1]
            found = _find_added(lines, block, kept, added.lastgroup if added else None)
            dropped.update(found)
            if found and kept and RULE.fullmatch(lines[kept[-1]]):
                dropped.add(kept[-1])
    return [at for at in own if at not in dropped] if dropped else own


def _find_added(lines: list[str], block: list[int], kept: list[int], kind: str | None) -> list[int]:
    """Returns the lines to drop from `block`, whose first line looks added. `kept` is two lines above it."""
    at = block[0]
    above = lines[kept[-1]] if kept and not any(lines[max(kept[-1] + 1, at - 20) : at]) else ""
    if kind == "list":
        return _find_list_footer(lines, block, above)
    if kind == "device":
        return [] if len(lines[at]) > LONGEST_MARKER or _is_request(lines[at]) else [at]
    # At most a greeting stands above.
    is_first = len(kept) <= 1 and all(len(lines[one]) < 20 for one in kept)
    if kind == "notice":
        return _find_notice(lines, block, is_first=is_first)
    return [] if above.endswith((":", "：")) else _find_dashed_signature(lines, block, is_first=is_first)


def _cut_at_quotation(lines: list[str], block: list[int]) -> list[int]:
    for position, (above, at) in enumerate(pairwise(block), 1):
        if at > above + 1 and any(lines[above + 1 : min(at, above + 20)]):
            return block[:position]
    return block


def _find_dashed_signature(lines: list[str], block: list[int], *, is_first: bool) -> list[int]:
    """Returns the lines from `--` on, without those that are the sender's message.

    People also use `--` as a rule, and type their whole message into the client's signature.
    """
    if len(block) > _LONGEST_FOOTER:
        return []
    is_signed = False
    for position, (passage, text) in enumerate(_list_passages(lines, block[1:])):
        if text == "--" or _ADDED.match(text[:LONGEST_MARKER].lower()):
            return block[: block.index(passage[0])]
        if _is_own(text) or ((is_first or not position) and not is_signed and _is_statement(text)):
            return block[: block.index(passage[0]) if is_signed else 1]
        is_signed = is_signed or any(_is_contact(lines[at]) for at in passage)
    return block


def _find_notice(lines: list[str], block: list[int], *, is_first: bool) -> list[int]:
    """Returns the lines of a disclaimer or a warning, which ends where its kind of wording ends."""
    found: list[int] = []
    is_formal = False
    passages = list(_list_passages(lines, block))
    for position, (passage, text) in enumerate(passages):
        lower = text[:_LONGEST_PASSAGE].lower()
        formulas = len(_FORMULA.findall(lower))
        # One legal word is enough within the notice's paragraph, but not for a paragraph of its own.
        needed = 1 if found and passage[0] == found[-1] + 1 and not is_first else 2
        belongs = (
            not found
            or _ADDED.match(lower[:LONGEST_MARKER])
            or 2 * formulas + len(_LEGAL.findall(lower)) >= needed
            or not any(map(str.isalnum, lower))
        )
        if belongs and not _is_own(text):
            found += passage
            is_formal |= formulas > 0
        elif not is_formal or any(_is_own(later) or _is_statement(later) for _, later in passages[position:]):
            # "This mail is confidential" in the middle of a message is the sender's own remark.
            is_remark = not is_formal and any(lines[max(0, block[0] - 20) : block[0]])
            return [] if is_remark else found
        else:
            # Only an address or the like is left, unless the notice is a banner above a very short mail.
            return found if is_first or len(block) > _LONGEST_FOOTER else block
    return found


def _find_list_footer(lines: list[str], block: list[int], above: str) -> list[int]:
    """Returns the lines of a list's footer, without any text that the sender wrote below it."""
    if lines[block[0]].endswith("list") and not RULE.fullmatch(above):
        below = " ".join(lines[at] for at in block[1:3])
        if not ("@" in below or "://" in below) or _is_own(below):
            return []
    for position, (last, at) in enumerate(pairwise(block), 1):
        line = lines[at]
        if ("://" in line or "@" in line) and line.count(" ") < 2:
            continue
        if _is_own(line) or (at > last + 1 and _is_statement(line)):
            return block[:position]
    return block


def _list_passages(lines: list[str], block: list[int]) -> Iterator[tuple[list[int], str]]:
    """Yields runs of lines that a sentence is wrapped over, with their text."""
    passage: list[int] = []
    for position, at in enumerate(block):
        passage.append(at)
        line = lines[at]
        below = lines[at + 1] if block[position + 1 : position + 2] == [at + 1] else ""
        width = len(line) if line.isascii() else len(line.encode(errors="replace")) * 2 // 3
        is_open = width in _WRAPPED and line[-1] not in ".!?。！？*=_-"
        if not (below and (is_open or (below[0].islower() and " " in line and " " in below))):
            yield passage, " ".join([lines[one] for one in passage])
            passage = []


def _is_own(text: str) -> bool:
    """Returns whether text must stay: it may hold a request, or is too long to tell."""
    return len(text) > _LONGEST_PASSAGE or _is_request(text)


def _is_statement(text: str) -> bool:
    """Returns whether a passage is a sentence, and not one of a notice."""
    words = sum(word.islower() and word.isalpha() for word in text.split())
    if not (words > 5 or (words > 1 and text[-1] in ".!") or text[-1] in "。！"):
        return False
    lower = text[:_LONGEST_PASSAGE].lower()
    return not ("://" in text or _FORMULA.search(lower) or len(_LEGAL.findall(lower)) > 1)


def _find_sign_off(lines: list[str]) -> int:
    """Returns where "Best regards" or a rule starts a final block of names and contact details."""
    found = len(lines)
    has_contact = False
    for at in range(len(lines) - 1, max(0, len(lines) - _LONGEST_SIGNATURE - 1), -1):
        line = lines[at]
        if len(line) > _LONGEST_SIGNATURE_LINE:
            break
        if _CLOSING.fullmatch(line.lower()):
            starts_block = has_contact or 1 < found - at <= 5 or found < len(lines)
        elif RULE.fullmatch(line):
            starts_block = has_contact or found - at <= 2
        elif _is_contact(line):
            has_contact, starts_block = True, False
        elif _is_prose(line):
            break
        else:
            starts_block = False
        if starts_block:
            # With only a greeting above it and no contact details, the block is the message.
            is_message = at == 1 and lines[0][-1] in ",，:：" and not has_contact and len(lines) > 3
            if is_message or any(map(_is_request, lines[at + 1 : found])):
                break
            found = at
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
    details = sum(1 for line in card if _is_contact(line))
    # Foxmail signs with a bare address, alone or below a name and a title. NetEase's client draws a table.
    has_address = any("@" in line and _is_contact(line) for line in card)
    is_drawn = card[0][0] == "|" or (len(card) != 2 and "@" in card[-1])
    is_card = details >= 2 or (has_address and is_drawn)
    return start if is_card and not any(map(_is_request, card)) else len(own)


def _is_contact(line: str) -> bool:
    return bool(_CONTACT.match(line[:LONGEST_MARKER].lower()))


def _is_prose(line: str) -> bool:
    if _AFTERTHOUGHT.match(line[:8].lower()) or line[-1] in "?？。！!:：;":
        return True
    if not line.isascii() and (len(line) > 30 or "，" in line) and " " not in line:
        return True
    return sum(map(str.islower, line.split())) > 3
