"""Turns ADRs into findings, with the claims that they make about each other."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.findings import Claim, Factor, Finding
from lore_pipelines.decisions.graph import Alternative, DecisionType, Relation
from lore_pipelines.decisions.parsers.adr_dates import StatedDate, parse_dates
from lore_pipelines.decisions.parsers.adr_index import AdrIndex
from lore_pipelines.decisions.parsers.adr_status import parse_status
from lore_pipelines.decisions.parsers.blocks import LINK, Block, flatten_blocks, join_cells
from lore_pipelines.decisions.parsers.claims import parse_claims
from lore_pipelines.decisions.parsers.documents import Adr
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.markdown import to_plain
from lore_pipelines.decisions.parsers.markup import parse_sections
from lore_pipelines.decisions.parsers.options import extract_alternatives, extract_trade_offs
from lore_pipelines.decisions.parsers.rationale import guess_type, match_y_statement, pair_trade_offs
from lore_pipelines.text.sentences import shorten

_EXCERPT_LENGTH = 600
_NOT_PROSE = re.compile(r"[\w -]{1,25}:(?: |$)|\||[^.]*<\S{1,320}@")


def make_adr_findings(adr_index: AdrIndex, indexes: Mapping[str, str]) -> Iterator[Finding]:
    """Yields a finding for each ADR. `indexes` has the text of each document that lists ADRs, by path."""
    listed = [claim for path, text in indexes.items() for claim in _parse_index(path, text, adr_index)]
    dates = parse_dates(adr_index)
    for record in adr_index.records:
        adr = _make_finding(record, adr_index, dates.get(record.name))
        yield replace(adr, claims=(*adr.claims, *(claim for claim in listed if claim.earlier == adr.key)))


def _parse_index(path: str, text: str, adr_index: AdrIndex) -> Iterator[Claim]:
    """Yields the supersessions that a list of ADRs states. Each row is about the ADR that it starts with."""
    find = partial(adr_index.find_references, path, bare=True)
    passive = compile_group("relations")["superseded_by"]
    blocks = (block for section in parse_sections(path, text) for block in section.blocks)
    for row in (row for block in blocks for row in _list_rows(block)):
        references = find(row)
        if len(references) > 1 and references[0].start < 16:
            rest = LINK.sub(lambda link: link[0].replace("(", "\0"), row[references[0].end :])
            for cell in re.split(r"[|(（]|\s[—–-]\s", rest):
                words = re.sub(r"^\W*(?:part\w+ |部分)?", "", to_plain(cell), flags=re.I)
                if passive.match(words) or words.startswith(("已被", "被")):
                    claims = parse_claims(references[0].target, cell.replace("\0", "("), find)
                    yield from (claim for claim in claims if claim.relation is Relation.SUPERSEDES)


def _list_rows(block: Block) -> Iterator[str]:
    """Yields a paragraph, or a table's rows with "Superseded by" put before each cell of that column."""
    passive = compile_group("relations")["superseded_by"]
    yield from flatten_blocks([Block(block.text)])
    header = block.rows[0] if block.rows else ()
    prefixes = ["Superseded by " if passive.fullmatch(to_plain(name)) else "" for name in header]
    for row in block.rows[1:]:
        yield join_cells(prefix + cell for prefix, cell in zip(prefixes, row, strict=False))


def _make_finding(record: Adr, adr_index: AdrIndex, stated: StatedDate | None) -> Finding:
    outline, file = record.outline, adr_index.paths.lineage[record.path]
    prose = [block for block in outline.read(None) if not _NOT_PROSE.match(block)]
    choice = _excerpt(outline.read("decision") or outline.read("proposal") or prose) or record.title
    context = _excerpt(outline.read("context") or outline.read("drivers"))
    alternatives, trade_offs = extract_alternatives(outline, choice), extract_trade_offs(outline)
    if statement := match_y_statement(" ".join(outline.read(None, "decision", "proposal", "context"))):
        choice = statement["choice"]
        context = context if context and choice not in context else statement["context"]
        options = re.split(r",\s*(?:and |or )?| and | or ", statement["options"] or "")
        if not outline.has("options") or not alternatives:
            alternatives = tuple(Alternative(option) for option in options if option) or alternatives
        trade_offs = trade_offs or pair_trade_offs([statement["gain"]], filter(None, [statement["cost"]]))
    factors = [
        Factor(reasons.LOG_ENTRY() if record.anchor else reasons.RECORD(), 90),
        *([Factor(reasons.STATES_CONTEXT(), 2)] if context else []),
        *([Factor(reasons.NAMES_ALTERNATIVES(), 2)] if alternatives else []),
        *([Factor(reasons.STATES_CONSEQUENCES(), 1)] if trade_offs or outline.has("consequences") else []),
    ]
    own = [part for part in outline.parts if not part.is_about_options]
    named = adr_index.paths.find_named("\n".join(text for part in own for text in part.texts))
    suffix = record.name.removeprefix(record.path)
    return Finding(
        key=adr_index.make_key(record),
        source=f"doc:{record.name}",
        title=shorten(record.title, 200),
        type=guess_type(record.title, DecisionType.ARCHITECTURAL),
        choice=choice,
        context=context,
        factors=tuple(factors),
        date=stated.day if stated else file.first_commit.authored_at.date(),
        author=shorten(", ".join(outline.read("author")), 120) or file.first_commit.author,
        alternatives=alternatives,
        trade_offs=trade_offs,
        stated_status=parse_status(record),
        files=tuple(path for path in named if not adr_index.is_adr_path(path)),
        commits=() if record.anchor else (file.first_commit.sha,),
        names=tuple(f"doc:{path}{suffix}" for path in file.paths[1:]),
        claims=tuple(dict.fromkeys(_list_claims(record, adr_index))),
        tags=("adr", *(tag for tag in re.split(r"[,，\s]+", " ".join(outline.read("tags")).lower()) if tag)),
        text="\n".join(to_plain(block) for part in outline.parts for block in part.texts),
    )


def _excerpt(blocks: Sequence[str]) -> str:
    """Returns the first paragraph, and the next ones while the text is short or announces a list."""
    text = ""
    for block in blocks:
        if len(text) > 160 and not re.search("[:：]", text[-160:]):
            break
        if not block.startswith("|"):
            text += f" {block}" if not text or text.endswith((*".:,!?。：；", "because")) else f"; {block}"
    return shorten(text, _EXCERPT_LENGTH)


def _list_claims(record: Adr, adr_index: AdrIndex) -> Iterator[Claim]:
    key, relations = adr_index.make_key(record), compile_group("relations").values()
    in_part = compile_group("cues")["partial"]
    for part in record.outline.parts:
        if part.is_about_options:
            continue
        # "Supersedes" may be a heading, or a line of its own above a list.
        lead = f"{part.heading}: " if any(p.fullmatch(part.heading) for p in relations) else ""
        for block in _join_status(part.texts) if part.role == "status" else part.texts:
            label = re.sub(r"^[\W\d]+", "", to_plain(block))
            is_field = any(p.match(label) for p in relations)
            in_status = part.role == "status" and any(p.search(label[:40]) for p in relations)
            find = partial(adr_index.find_references, record.path, bare=bool(lead or is_field or in_status))
            leads_in = (block[: reference.start] for reference in find(block))
            is_listed = lead and not is_field and any(len(s) < 6 or in_part.search(s) for s in leads_in)
            yield from parse_claims(key, lead + block if is_listed else block, find)
            if is_field and any(p.fullmatch(label.rstrip(":： ")) for p in relations):
                lead = f"{label.rstrip(':： ')}: "
            elif not is_listed and not lead.startswith(part.heading or "\0"):
                lead = ""


def _join_status(blocks: Sequence[str]) -> list[str]:
    """Joins a paragraph that only says "Superseded" to the next one, which names the successor."""
    return re.sub(r"(?im)^([^\w\n]*super[sc]e+ded\W*)\n(?=by |see )", r"\1 ", "\n".join(blocks)).split("\n")
