"""Sorts an ADR's text into roles, such as context, decision and status, however it is laid out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from lore_pipelines.decisions.parsers.blocks import Block, Section, flatten_blocks, join_cells
from lore_pipelines.decisions.parsers.keywords import classify_start, compile_group
from lore_pipelines.decisions.parsers.markdown import to_plain

_FIELD = re.compile(r"\s*[*_]{0,2}([^\W\d][\w /&-]{0,30}?)[*_]{0,2}\s*[:：][*_]{0,2}\s*+(.*)")
_BOLD_LINE = re.compile(
    r"\s*(?:\*\*|__)([^*_]{2,40}?)(?:\.(?:\*\*|__)|(?:\*\*|__)(?:\.|\s*$|\s+[—–-]))\s*+(.*)"
)
_BOX = re.compile(r"(\\?\[ ?\\?\]|\( \)|[☐⬜□])|\\?\[[xX✓✔√*]\\?\](?!\()|\([xX]\)|[☑☒■]")
_ONE_LINE_ROLES = ("status", "date", "author", "people", "tags", "title")


@dataclass
class OutlinePart:
    role: str | None
    """The part's purpose, such as `status`: a list under `headings` in keywords.toml. It may be inherited."""
    heading: str
    is_inherited: bool = False
    """Whether the role comes from an enclosing section."""
    within: str | None = None
    """The role of the outermost enclosing section."""
    blocks: list[Block] = field(default_factory=list)

    @property
    def is_about_options(self) -> bool:
        return not {self.role, self.within}.isdisjoint(("options", "weighing"))

    @property
    def texts(self) -> list[str]:
        return flatten_blocks(self.blocks)


@dataclass(frozen=True)
class Outline:
    title: str
    parts: Sequence[OutlinePart]

    def select(self, *roles: str | None) -> list[OutlinePart]:
        return [part for part in self.parts if part.role in roles]

    def has(self, role: str) -> bool:
        return any(part.role == role for part in self.parts)

    def read(self, *roles: str | None) -> list[str]:
        """Returns the plain text of each block in the parts that have any of the roles."""
        return [text for part in self.select(*roles) for block in part.texts if (text := to_plain(block))]


def find_role(label: str) -> str | None:
    words = re.sub(r"^[\W\d_]+|^[一二三四五六七八九十]、|[\W_]+$", "", to_plain(label))
    return classify_start("headings", words)


def make_outline(sections: Sequence[Section]) -> Outline:
    headed = [section for section in sections if section.heading]
    first = headed[0] if headed else None
    is_title = first and _is_title(first, headed[1:], sections[0])
    parts: list[OutlinePart] = []
    enclosing: list[tuple[int, str]] = []
    for section in sections:
        enclosing = [each for each in enclosing if each[0] < section.level]
        is_top = section is first and is_title
        role = None if is_top else find_role(section.heading)
        within = enclosing[0][1] if enclosing else None
        # An option's own "Status" or "Decision" is not that of the ADR.
        if within in ("options", "weighing") and role not in ("gains", "costs"):
            role = None
        inherited = enclosing[-1][1] if enclosing and enclosing[-1][1] not in _ONE_LINE_ROLES else None
        part = OutlinePart(role or inherited, "" if is_top else to_plain(section.heading), not role, within)
        if role:
            enclosing.append((section.level, role))
        value = re.split(r"[:：]", section.heading, maxsplit=1)[1:] if role else []
        may_have_fields = part.role in (None, *_ONE_LINE_ROLES)
        blocks = map(_unfold_table, section.blocks) if may_have_fields else section.blocks
        parts += _split_fields(part, [*map(Block, value), *blocks])
    for part in parts:
        if part.role == "status":
            part.blocks = list(map(_keep_ticked, part.blocks))
    stated = [text for part in parts if part.role == "title" for text in part.texts]
    title = first.heading if first and is_title else next(iter(stated), "")
    return Outline(to_plain(title), parts)


def _keep_ticked(block: Block) -> Block:
    """Returns a block of a status without the choices whose box is empty, and without the boxes."""

    def keep(line: str) -> list[str]:
        lead, *rest = _BOX.split(line)
        choices = list(zip(rest[::2], rest[1::2], strict=True))
        # A box may also follow its word, as in a table.
        if choices and not re.search(r"\w", "".join(text for _, text in choices)):
            return [] if choices[0][0] else [lead.strip(" |:：")]
        return [text.strip(" |") for text in (lead, *(text for is_empty, text in choices if not is_empty))]

    if not _BOX.search(block.text + "".join(map(join_cells, block.rows))):
        return block
    lines = [*block.text.split("\n"), *map(join_cells, block.rows)]
    return replace(block, text="\n".join(filter(None, (t for line in lines for t in keep(line)))), rows=())


def _is_title(first: Section, others: Sequence[Section], top: Section) -> bool:
    """Tells whether the first heading is the document's title, rather than a heading such as "Context"."""
    is_above_all = all(other.level > first.level for other in others)
    lines = (line for block in top.blocks for line in block.text.split("\n"))
    if any(find_role(line.partition(":")[0]) == "title" for line in lines):
        return first.level == 1 and is_above_all and not find_role(first.heading)
    return not find_role(first.heading) or (len(first.heading) > 12 and is_above_all)


def _split_fields(part: OutlinePart, blocks: Sequence[Block]) -> Iterator[OutlinePart]:
    """Splits a part at each line such as `Status: accepted` or `**Context**`, which acts as a heading."""
    yield part
    current = part
    for block in blocks:
        for number, line in enumerate(block.text.split("\n")):
            bullet = "" if number else block.bullet
            found = None if bullet == "1." else _FIELD.fullmatch(line)
            found = found or (None if bullet else _BOLD_LINE.fullmatch(line))
            if found and (role := _find_field_role(found[1], part)):
                current = OutlinePart(
                    role, found[1], within=part.within or part.role, blocks=[Block(found[2])]
                )
                yield current
                continue
            is_field = current.role in _ONE_LINE_ROLES and current is not part
            is_choice = current.role == "status" and _BOX.search(line)
            if (
                is_field
                and not is_choice
                and (found or not number)
                and any(each.text for each in current.blocks)
            ):
                current = OutlinePart(part.role, "", part.is_inherited, part.within)
                yield current
            # Fields often follow each other with no blank line between them.
            if not number or not current.blocks or (found and part.role in (None, "status")):
                current.blocks.append(replace(block, text=line, bullet=bullet))
            else:
                current.blocks[-1] = replace(current.blocks[-1], text=f"{current.blocks[-1].text}\n{line}")


def _find_field_role(label: str, part: OutlinePart) -> str | None:
    if part.is_about_options:
        return None
    role = find_role(label)
    # Under "Status", "Rejected: too slow" is the status and not a list of rejected options.
    if part.role == "status" and role == "options" and classify_start("statuses", label):
        return None
    is_exact = role and (compile_group("headings")[role].fullmatch(label.strip()) or part.role is None)
    if not is_exact or label.lower().startswith("chosen") or len(label.split()) > 4:
        return None
    return role if part.role in (None, *_ONE_LINE_ROLES) or role in ("gains", "costs") else None


def _unfold_table(block: Block) -> Block:
    """Turns a table of facts into fields, whether its names run down the side or along the top."""
    rows = block.rows
    if len(rows) == 2 and sum(find_role(name) in _ONE_LINE_ROLES for name in rows[0]) > 1:
        rows = tuple(zip(*rows, strict=False))
    if not rows or any(len(row) != 2 for row in rows):
        return block
    return Block("\n".join(f"{to_plain(name).rstrip(':：')}: {value}" for name, value in rows if name))
