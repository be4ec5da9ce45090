"""Splits a document in Markdown, reStructuredText or AsciiDoc into sections."""

import re
from collections.abc import Iterable
from contextlib import suppress

from lore_pipelines.decisions.parsers.blocks import Block, Section, join_cells
from lore_pipelines.decisions.parsers.markdown import parse_markdown, write_link

SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc", ".asc", ".txt")

_LONGEST_RST = 100_000
_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.S)


def parse_sections(path: str, text: str) -> list[Section]:
    """Returns the sections without code and comments. The first has no heading, and holds front matter."""
    # A word of 500 characters is an embedded picture, which would be slow to parse.
    text = re.sub(r"[!-~]{500,}", "", text.replace("\r\n", "\n").replace("\r", "\n"))
    sections = [Section(0, "")]
    if front := _FRONT_MATTER.match(text):
        sections[0].blocks += _parse_front_matter(front[2])
        text = text[front.end() :]
    for element in _parse_by_suffix(path.lower(), text):
        if isinstance(element, Section):
            sections.append(element)
        else:
            sections[-1].blocks.append(element)
    return sections


def _parse_by_suffix(path: str, text: str) -> Iterable[Section | Block]:
    # docutils can take minutes on a very long document, and raises assorted errors on a malformed or deeply
    # nested one. The Markdown parser accepts any text, and finds headings underlined with `=` or `-`.
    if path.endswith(".rst") and len(text) <= _LONGEST_RST:
        from lore_pipelines.decisions.parsers.rst import parse_rst

        with suppress(Exception):
            return list(parse_rst(text))
    return parse_markdown(_convert_asciidoc(text) if path.endswith((".adoc", ".asciidoc", ".asc")) else text)


def _parse_front_matter(block: str) -> list[Block]:
    """Reads fields line by line, since invalid YAML such as `title: a: b` is common in front matter."""
    block = re.sub(r"(?m)^[^\S\n]*#.*$", "", block)
    block = re.sub(r": *[|>]-?\n +", ": ", block)
    block = re.sub(r"\n\s*+(- +)?", lambda gap: ", " if gap[1] else gap[0], block)
    pairs = re.findall(r"(?m)^[^\S\n]*+([\w-](?:[\w -]*[\w-])?)\s*+[:=][ \t,]*(.*)$", block)
    values = ((key, re.sub(r"^\[([^\[\]]*)\]$", r"\1", value.strip())) for key, value in pairs)
    return [Block(f"{key}: " + value.replace('"', "").strip("'")) for key, value in values]


def _convert_asciidoc(text: str) -> str:
    """Rewrites as Markdown the parts of AsciiDoc that decision records use."""
    text = re.sub(r"(?ms)^(-{4}|\.{4}|/{4})$.*?^\1$", "", text)
    text = re.sub(r"(?m)^(?://.*|\[[^\n]*\]|={4}|\+|(?:image|include|ifn?def|endif)::.*)$", "", text)
    text = re.sub(r"(?m)^(=+) ", lambda found: "#" * len(found[1]) + " ", text)
    text = re.sub(r"(?m)^(\*+|\.+) ", lambda found: "  " * (len(found[1]) - 1) + "- ", text)
    text = re.sub(r"(?m)^:([\w -]+):(?= |$)", r"\1:", text)
    for name, value in re.findall(r"(?m)^(status|date|revdate): (.+)$", text):
        text = text.replace(f"{{{name}}}", value)
    macro = r"(?:xref:|link:|(?=https?://))([^\s\[]+)\[([^\]]*)\]"
    for link in (macro, r"<<([^,<>\n]+)(?:, ?([^<>\n]*))?>>"):
        text = re.sub(link, lambda found: write_link(found[2], found[1]), text)
    text = re.sub(r"(?ms)^\|===+$(.*?)^\|===+$", lambda table: _convert_table(table[1].strip()), text)
    return re.sub(r"(?m)^([^\n:]{1,30})::(?= |$)", r"\1:", text)


def _convert_table(table: str) -> str:
    """Rewrites an AsciiDoc table, in which a row may span lines and the first line gives the width."""
    width = table.partition("\n")[0].count("|") or 1
    cells = [cell.replace("\n", " ") for cell in table.split("|")[1:]]
    rows = [cells[start : start + width] for start in range(0, len(cells), width)]
    return "\n".join(["", *map(join_cells, [*rows[:1], "-" * width, *rows[1:]]), ""])
