"""Turns decision records into findings, with what they say about each other."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import partial

from dateutil import parser

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.findings import Claim, Factor, Finding
from lore_pipelines.decisions.graph import Alternative, DecisionType, Relation
from lore_pipelines.decisions.parsers.adr_index import Shelf
from lore_pipelines.decisions.parsers.blocks import LINK, Block, flatten_blocks, join_cells
from lore_pipelines.decisions.parsers.claims import read_claims
from lore_pipelines.decisions.parsers.documents import DATE, Record, get_stem, is_menu
from lore_pipelines.decisions.parsers.keywords import classify_start, compile_group
from lore_pipelines.decisions.parsers.markdown import to_plain
from lore_pipelines.decisions.parsers.markup import read_sections
from lore_pipelines.decisions.parsers.options import read_alternatives, read_trade_offs
from lore_pipelines.decisions.parsers.rationale import guess_type, match_y_statement, pair_trade_offs
from lore_pipelines.text.sentences import shorten

_EXCERPT = 600


def read_adrs(shelf: Shelf, indexes: Mapping[str, str]) -> Iterator[Finding]:
    """`indexes` has the text of each list of records, by its path."""
    listed = [claim for path, text in indexes.items() for claim in _read_index(path, text, shelf)]
    for record in shelf.records:
        adr = _read(record, shelf)
        yield replace(adr, claims=(*adr.claims, *(claim for claim in listed if claim.earlier == adr.key)))


def _read_index(path: str, text: str, shelf: Shelf) -> Iterator[Claim]:
    """A row or an item is about the record that it starts with. Only its status counts, not its summary."""
    find, passive = (
        partial(shelf.find_references, path, bare=True),
        compile_group("relations")["superseded_by"],
    )
    blocks = (block for section in read_sections(path, text) for block in section.blocks)
    for row in (row for block in blocks for row in _list_rows(block)):
        references = find(row)
        if len(references) > 1 and references[0].start < 16:
            rest = LINK.sub(lambda link: link[0].replace("(", "\0"), row[references[0].end :])
            for cell in re.split(r"[|(（]|\s[—–-]\s", rest):
                words = re.sub(r"^\W*(?:part\w+ |部分)?", "", to_plain(cell), flags=re.I)
                if passive.match(words) or words.startswith(("已被", "被")):
                    claims = read_claims(references[0].target, cell.replace("\0", "("), find)
                    yield from (claim for claim in claims if claim.relation is Relation.SUPERSEDES)


def _list_rows(block: Block) -> Iterator[str]:
    """Yields a paragraph, or a table's rows with "Superseded by" put before each cell of that column."""
    passive = compile_group("relations")["superseded_by"]
    yield from flatten_blocks([Block(block.text)])
    prefixes = [
        "Superseded by " if passive.fullmatch(to_plain(name)) else ""
        for row in block.rows[:1]
        for name in row
    ]
    for row in block.rows[1:]:
        yield join_cells(prefix + cell for prefix, cell in zip(prefixes, row, strict=False))


def _read(record: Record, shelf: Shelf) -> Finding:
    outline, life = record.outline, shelf.paths.lineage[record.path]
    prose = [
        block for block in outline.read(None) if not re.match(r"[\w -]{1,25}:(?: |$)|\||[^.]*<\S+@", block)
    ]
    choice = _excerpt(outline.read("decision") or outline.read("proposal") or prose) or record.title
    context = _excerpt(outline.read("context") or outline.read("drivers"))
    alternatives, trade_offs = read_alternatives(outline, choice), read_trade_offs(outline)
    if why := match_y_statement(" ".join(outline.read(None, "decision", "proposal", "context"))):
        choice, context = (
            why["choice"],
            context if context and why["choice"] not in context else why["context"],
        )
        options = re.split(r",\s*(?:and |or )?| and | or ", why["options"]) if why["options"] else []
        if not outline.has("options") or not alternatives:
            alternatives = tuple(Alternative(option) for option in options if option) or alternatives
        trade_offs = trade_offs or pair_trade_offs([why["gain"]], filter(None, [why["cost"]]))
    factors = [
        Factor(reasons.LOG_ENTRY() if record.anchor else reasons.RECORD(), 90),
        *([Factor(reasons.STATES_CONTEXT(), 2)] if context else []),
        *([Factor(reasons.NAMES_ALTERNATIVES(), 2)] if alternatives else []),
        *([Factor(reasons.STATES_CONSEQUENCES(), 1)] if trade_offs or outline.has("consequences") else []),
    ]
    own = [part for part in outline.parts if {part.role, part.within}.isdisjoint(("options", "weighing"))]
    named = shelf.paths.find_named("\n".join(text for part in own for text in part.texts))
    suffix = record.name.removeprefix(record.path)
    return Finding(
        key=shelf.make_key(record),
        source=f"doc:{record.name}",
        title=shorten(record.title, 200),
        type=guess_type(record.title, DecisionType.ARCHITECTURAL),
        choice=choice,
        context=context,
        factors=tuple(factors),
        date=_read_date(record) or life.born.authored_at.date(),
        author=shorten(", ".join(outline.read("author")), 120) or life.born.author,
        alternatives=alternatives,
        trade_offs=trade_offs,
        stated_status=_read_status(record),
        files=tuple(path for path in named if not shelf.holds(path)),
        commits=() if record.anchor else (life.born.sha,),
        names=tuple(f"doc:{path}{suffix}" for path in life.paths[1:]),
        claims=tuple(dict.fromkeys(_read_claims(record, shelf))),
        tags=("adr", *(tag for tag in re.split(r"[,，\s]+", " ".join(outline.read("tags")).lower()) if tag)),
        text="\n".join(to_plain(block) for part in outline.parts for block in part.texts),
    )


def _excerpt(blocks: Sequence[str]) -> str:
    """The first paragraph, and the next ones while it is short or announces a list."""
    text = ""
    for block in blocks:
        if len(text) > 160 and not re.search("[:：]", text[-160:]):
            break
        if not block.startswith("|"):
            text += f" {block}" if not text or text.endswith((*".:,!?。：；", "because")) else f"; {block}"
    return shorten(text, _EXCERPT)


def _read_status(record: Record) -> str | None:
    """The last that is stated, since some teams list the whole history under the heading."""
    statuses = compile_group("statuses")
    blocks = [block for part in record.outline.select("status") for block in part.blocks]
    lines = [line for block in blocks for line in (*block.text.split("\n"), *map(join_cells, block.rows))]
    found = []
    for place, line in enumerate(filter(None, (to_plain(re.sub("~~.*?~~", "", line)) for line in lines))):
        line = re.sub(r"^[\W\d_]+", "", DATE.sub("", line))
        words = [(m.start(), name) for name, pattern in statuses.items() if (m := pattern.search(line))]
        status = classify_start("statuses", line) or (
            min(words)[1] if words and (not place or len(line) < 6) else None
        )
        if status == "superseded" and compile_group("cues")["partial"].search(line):
            status = "partly superseded"
        if (
            status
            and not is_menu(line)
            and not re.fullmatch(r"(?i)super[sc]eded[ _-]by\W*(?:n/?a|none)?\W*", line)
        ):
            found.append(status)
    in_folder = classify_start("statuses", posixpath.basename(posixpath.dirname(record.path)))
    # A notice on top often says "superseded" while the old status stays below it.
    return "superseded" if "superseded" in found else found[-1] if found else in_folder


def _read_date(record: Record) -> date | None:
    stated = record.outline.read("date")[:1]
    for text in [*stated, *record.outline.read("status")[:1], get_stem(record.path)]:
        with suppress(ValueError, OverflowError):
            if found := DATE.search(text):
                return date(*map(int, found.groups()))
            if text in stated and re.search(r"\d{4}", text):
                return parser.parse(text, default=datetime(2000, 1, 1, tzinfo=UTC), ignoretz=True).date()
    return None


def _read_claims(record: Record, shelf: Shelf) -> Iterator[Claim]:
    key, relations = shelf.make_key(record), compile_group("relations").values()
    in_part = compile_group("cues")["partial"]
    for part in record.outline.parts:
        if {part.role, part.within} & {"options", "weighing"}:
            continue
        # "Supersedes" may be a heading, or a line of its own above a list.
        lead = f"{part.heading}: " if any(p.fullmatch(part.heading) for p in relations) else ""
        for block in _join_status(part.texts) if part.role == "status" else part.texts:
            label = re.sub(r"^[\W\d]+", "", to_plain(block))
            is_field = any(p.match(label) for p in relations)
            bare = bool(
                lead or is_field or (part.role == "status" and any(p.search(label[:40]) for p in relations))
            )
            find = partial(shelf.find_references, record.path, bare=bare)
            leads_in = (block[: reference.start] for reference in find(block))
            is_listed = lead and not is_field and any(len(s) < 6 or in_part.search(s) for s in leads_in)
            yield from read_claims(key, lead + block if is_listed else block, find)
            if is_field and any(p.fullmatch(label.rstrip(":： ")) for p in relations):
                lead = f"{label.rstrip(':： ')}: "
            elif not is_listed and not lead.startswith(part.heading or "\0"):
                lead = ""


def _join_status(blocks: Sequence[str]) -> list[str]:
    """The successor may stand in a paragraph of its own, after the one word "Superseded"."""
    return re.sub(r"(?im)^(\W*super[sc]e+ded\W*)\n(?=by |see )", r"\1 ", "\n".join(blocks)).split("\n")
