"""Reads the status that an ADR states."""

import posixpath
import re
from collections.abc import Iterator

from lore_pipelines.decisions.parsers.blocks import join_cells
from lore_pipelines.decisions.parsers.documents import DATE, Adr, is_status_menu
from lore_pipelines.decisions.parsers.keywords import classify_start, compile_group
from lore_pipelines.decisions.parsers.markdown import to_plain

_ENDINGS = ("superseded", "deprecated", "reverted", "rejected")
# What a template's field holds while it does not apply: "Superseded by: TBD", "Deprecated: no".
_BLANK = re.compile(
    r"\W*+(?:(?:by|on|date|in)\b\W*+)?(?:n/?a|no|none|nil|null|false|never|nothing|not|tb[acd]|todo|unknown"
    r"|to be|if (?:any|applicable)|link to|(?:adr\W*)?(?:x{2,}|n{3,}|yyyy)|无|否|暂无|待定)"
    r"(?![a-z]|\W*longer)"
    r"|\W*by\W*$|\s*[:：|]\W*$",
    re.I,
)
_NOT_YET = re.compile(r"(?i)(?:\b(?:not|never|be|being|until|if|once|when)(?: yet| been)*|[未将])\W*$")
_ARROW = re.compile(r"(?:(?<!\s)\s++)?(?:(?<![-=])[-=]++>|[→⇒➜])\s*")
_CLAUSE = re.compile(r"[,;(，；（]|\. |\s[–—/-]\s|\b(?:and|but|then)\b")
_LEAD = re.compile(
    r"(?i)(?:[\W\d_]|\b(?:this|it|the|decision|adr|was|is|has|been|later|then|now|since|subsequently|update)\b"
    r"|后来?|随后|现?已)*"
)
# An ending that takes no object, unlike "Accepted, reverted ADR 3".
_TAIL = re.compile(
    r"(?i)[\W\d]*$|\W*\d|\s*[(:–—,.-]|\W+(?:on|in|by|as|after|because|due|since|for|with|later)\b"
)


def parse_status(record: Adr) -> str | None:
    """Returns the last stated status, since some teams list every status that an ADR has had."""
    blocks = [block for part in record.outline.select("status") for block in part.blocks]
    lines = [line for block in blocks for line in (*block.text.split("\n"), *map(join_cells, block.rows))]
    plain = filter(None, (to_plain(re.sub("~~.*?~~", "", line)) for line in lines))
    found = [status for number, line in enumerate(plain) for status in _parse_line(line, is_first=not number)]
    # A notice on top often says that it has ended while the old status stays below it.
    if notice := next((status for status in ("superseded", "reverted") if status in found), None):
        is_reinstated = notice == "reverted" and found[0] == found[-1] == "accepted"
        return "accepted" if is_reinstated else notice
    if found[-1:] == ["rejected"] and "accepted" in found:
        return "reverted"
    folder = posixpath.basename(posixpath.dirname(record.path))
    return found[-1] if found else classify_start("statuses", re.sub("[-_]", " ", folder))


def _parse_line(line: str, *, is_first: bool) -> Iterator[str]:
    """Yields the statuses of a line in their order, as in "Accepted in May, reverted in June"."""
    if is_status_menu(line):
        return
    for number, step in enumerate(_ARROW.split(re.sub(r"(?<=[a-z])[-_](?=[a-z])", " ", line, flags=re.I))):
        step = re.sub(r"^[\W\d_]+", "", DATE.sub("", step))
        first, *later = _CLAUSE.split(step)
        is_short = len(step) < 6
        if status := _read_word(step, anywhere=is_first or bool(number) or is_short):
            yield status
        for clause in later if status else [first, *later]:
            words = _LEAD.sub("", clause, count=1)
            ending = _read_word(words, anywhere=False)
            word = compile_group("statuses")[ending].match(words) if ending in _ENDINGS[1:] else None
            if ending and word and _TAIL.match(words, word.end()):
                yield ending


def _read_word(text: str, *, anywhere: bool) -> str | None:
    """Returns the status that the text starts with, or with `anywhere` the first one in it."""
    patterns = compile_group("statuses").items()
    matches = [(found, name) for name, pattern in patterns if (found := pattern.search(text))]
    if not matches:
        return None
    found, status = min(matches, key=lambda match: match[0].start())
    before, after = text[: found.start()], text[found.end() :]
    in_part = compile_group("cues")["partial"]
    if before and not anywhere and not in_part.fullmatch(before.strip()):
        return None
    if _NOT_YET.search(before):
        return "proposed" if status == "accepted" else None
    # "Rejected: not needed here" gives a reason, where "Rejected: no" answers a template's question.
    is_reason = status != "superseded" and len(after.split()) > 3 and not re.search("(?i)not appl", after)
    if (status in _ENDINGS or after.startswith(":")) and _BLANK.match(after) and not is_reason:
        return None
    if status == "rejected" and re.match(r"(?i) (?:alternative|option)", after):
        return None
    if status == "superseded" and in_part.search(text):
        return "partly superseded"
    is_partly_ended = status in ("deprecated", "reverted") and in_part.search(before + after[:9])
    return "accepted" if is_partly_ended else status
