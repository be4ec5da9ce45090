"""Sorts the text of a decision record by what it is for, however its authors laid it out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lore_pipelines.decisions.parsers.keywords import classify_start, compile_group
from lore_pipelines.decisions.parsers.markup import BULLET, Section, split_blocks, to_plain

_FIELD = re.compile(
    r"\s*(?:>\s*)?(?:[-*+]\s+)?[*_]{0,2}([^\W\d][\w /&-]{0,30}?)[*_]{0,2}\s*[:：][*_]{0,2}\s*(.*)"
)
_BOLD_LINE = re.compile(
    r"\s*(?:\*\*|__)([^*_]{2,40}?)(?:\.(?:\*\*|__)|(?:\*\*|__)(?:\.|\s*$|\s+[—–-]))\s*(.*)"
)
_ONE_LINE_ROLES = ("status", "date", "author", "people", "tags", "title")


@dataclass
class Part:
    role: str | None
    """A list of `headings` in the vocabulary: its own, else that of the section that holds it."""
    heading: str
    is_inner: bool = False
    """Whether its role comes from the section that holds it."""
    within: str | None = None
    """The role of the outermost section that holds it."""
    lines: list[str] = field(default_factory=list)

    @property
    def blocks(self) -> list[str]:
        return split_blocks("\n".join(self.lines))


@dataclass(frozen=True)
class Outline:
    title: str
    parts: Sequence[Part]

    def select(self, *roles: str | None) -> list[Part]:
        return [part for part in self.parts if part.role in roles]

    def has(self, role: str) -> bool:
        return any(part.role == role for part in self.parts)

    def read(self, *roles: str | None) -> list[str]:
        """The blocks of plain text that have any of the roles."""
        return [text for part in self.select(*roles) for block in part.blocks if (text := to_plain(block))]


def find_role(label: str) -> str | None:
    return classify_start(
        "headings", re.sub(r"^[\W\d_]+|^[一二三四五六七八九十]、|[\W_]+$", "", to_plain(label))
    )


def make_outline(sections: Sequence[Section]) -> Outline:
    headed = [section for section in sections if section.heading]
    first = headed[0] if headed else None
    is_title = first and _is_title(first, headed[1:], sections[0])
    parts: list[Part] = []
    holders: list[tuple[int, str]] = []
    for section in sections:
        holders = [holder for holder in holders if holder[0] < section.level]
        is_top = section is first and is_title
        role = None if is_top else find_role(section.heading)
        within = holders[0][1] if holders else None
        # An option's own "Status" or "Decision" is not the record's.
        if within in ("options", "weighing") and role not in ("gains", "costs"):
            role = None
        inherited = holders[-1][1] if holders and holders[-1][1] not in _ONE_LINE_ROLES else None
        part = Part(role or inherited, "" if is_top else to_plain(section.heading), not role, within)
        if role:
            holders.append((section.level, role))
        value = re.split(r"[:：]", section.heading, maxsplit=1)[1:] if role else []
        parts += _split_fields(part, [*value, "", *_unfold_tables(section.lines, part)])
    stated = [text for part in parts if part.role == "title" for text in part.blocks]
    title = first.heading if first and is_title else next(iter(stated), "")
    return Outline(to_plain(title), parts)


def _is_title(first: Section, others: Sequence[Section], top: Section) -> bool:
    is_above_all = all(other.level > first.level for other in others)
    if any(find_role(line.partition(":")[0]) == "title" for line in top.lines):
        return first.level == 1 and is_above_all and not find_role(first.heading)
    return not find_role(first.heading) or (len(first.heading) > 12 and is_above_all)


def _split_fields(part: Part, lines: Sequence[str]) -> Iterator[Part]:
    """`Status: accepted` and `**Context**` start a part just as a heading does."""
    yield part
    current = part
    for line in lines:
        found = _FIELD.fullmatch(line) or _BOLD_LINE.fullmatch(line)
        role = found and _find_field_role(found[1], part)
        if found and role:
            current = Part(role, found[1], within=part.within or part.role, lines=[found[2]])
            yield current
            continue
        is_filled = current.role in _ONE_LINE_ROLES and current is not part and any(current.lines)
        if is_filled and (found or not line.strip() or BULLET.match(line)):
            current = Part(part.role, "", part.is_inner, part.within)
            yield current
        # Fields often follow each other with no blank line between them.
        current.lines += ["", line] if found and part.role in (None, "status") else [line]


def _find_field_role(label: str, part: Part) -> str | None:
    if part.role in ("options", "weighing") or part.within in ("options", "weighing"):
        return None
    role = find_role(label)
    is_exact = role and (compile_group("headings")[role].fullmatch(label.strip()) or part.role is None)
    if not is_exact or label.lower().startswith("chosen") or len(label.split()) > 4:
        return None
    return role if part.role in (None, *_ONE_LINE_ROLES) or role in ("gains", "costs") else None


def _unfold_tables(lines: Sequence[str], part: Part) -> list[str]:
    """Turns a table of facts into fields, whether its names run down the side or along the top."""
    rows = {
        n: [cell.strip() for cell in line.strip().strip("|").split("|")]
        for n, line in enumerate(lines)
        if line.lstrip().startswith("|")
    }
    if part.role not in (None, *_ONE_LINE_ROLES):
        return list(lines)
    unfolded = list(lines)
    for number, cells in rows.items():
        values = rows.get(number + 2, [])
        is_header = len(values) == len(cells) and sum(find_role(c) in _ONE_LINE_ROLES for c in cells) > 1
        if is_header and number + 3 not in rows and number - 1 not in rows:
            unfolded[number] = "\n".join(
                f"{name}: {value}" for name, value in zip(cells, values, strict=True)
            )
            unfolded[number + 2] = ""
        elif len(cells) == 2 and unfolded[number] and re.search(r"\w", cells[0]):
            unfolded[number] = f"{to_plain(cells[0]).rstrip(':：')}: {cells[1]}"
    return "\n".join(unfolded).split("\n")
