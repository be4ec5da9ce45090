"""Parses reStructuredText with docutils, which is slow to import: import this module only when needed."""

import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states

from lore_pipelines.decisions.parsers.blocks import Block, Section
from lore_pipelines.decisions.parsers.markdown import write_code, write_link
from lore_pipelines.text.sentences import squash

# Unlike docutils' publisher, these defaults come from no `docutils.conf`. The document is someone else's, so
# it may not read a file or a URL, print a message or stop the parser.
_SETTINGS = frontend.get_default_settings(Parser)
vars(_SETTINGS).update(
    file_insertion_enabled=False,
    raw_enabled=False,
    report_level=5,
    halt_level=5,
    syntax_highlight="none",
    line_length_limit=sys.maxsize,
)
_LONGEST_PARAGRAPH = 5000
_HIDDEN = (nodes.Invisible, nodes.FixedTextElement, nodes.topic, nodes.figure, nodes.label)
# A list with no blank line above it is a common mistake, and docutils leaves its bullets in the paragraph.
_STRAY_BULLET = re.compile(r"(?m)^(?:-|\\\*|#\.|\d\d?\.) ")
_ROLE = re.compile(r":([\w:.+-]+):`([^`<]*)(?:<([^`>]+)>)?`")
_NOT_PROSE = re.compile(
    r"toctree|literalinclude|highlight|index|graphviz|digraph|mermaid|(?:plant)?uml|auto\w+"
)


def parse_rst(text: str) -> Iterator[Section | Block]:
    """Yields the headings and blocks in order, without code and comments."""
    document = utils.new_document("", _SETTINGS)
    # The time to parse a paragraph grows with the square of its length. `Inliner` cannot be subclassed.
    inliner = states.Inliner()
    parse_inline = inliner.parse
    vars(inliner)["parse"] = lambda paragraph, *rest: parse_inline(paragraph[:_LONGEST_PARAGRAPH], *rest)
    Parser(inliner=inliner).parse(text, document)
    return _convert_children(document, level=0, depth=0)


def _convert_children(parent: nodes.Element, level: int, depth: int) -> Iterator[Section | Block]:
    for node in parent.children:
        match node:
            case nodes.section():
                yield from _convert_children(node, level + 1, depth)
            case nodes.title() if isinstance(parent, nodes.section):
                yield Section(level, _write_inline(node))
            case nodes.list_item():
                first, *rest = [*_convert_children(node, level, depth + 1)] or [Block()]
                bullet = "-" if isinstance(parent, nodes.bullet_list) else "1."
                yield from (replace(first, bullet=bullet) if isinstance(first, Block) else first, *rest)
            case nodes.field() | nodes.definition_list_item():
                # The name and the start of the value are one paragraph, as `Status: accepted` is.
                name, *rest = _convert_children(node, level, depth)
                if isinstance(name, Block) and rest and isinstance(rest[0], Block) and not rest[0].bullet:
                    name, rest = replace(rest[0], text=f"{name.text}\n{rest[0].text}"), rest[1:]
                yield from (name, *rest)
            case nodes.field_name():
                yield Block(f"{_write_inline(node)}:", depth=depth)
            case nodes.tgroup():
                rows = (row for part in node.children for row in part.children)
                yield Block(rows=tuple(tuple(map(_write_cell, row.children)) for row in rows))
            case nodes.system_message():
                yield from _recover_text(node, level)
            case nodes.TextElement() if not isinstance(node, _HIDDEN):
                yield from (Block(text, depth=depth) for text in _STRAY_BULLET.split(_write_inline(node)))
            case nodes.Element() if not isinstance(node, _HIDDEN):
                yield from _convert_children(node, level, depth)


def _recover_text(error: nodes.system_message, level: int) -> Iterator[Section | Block]:
    """Yields the text that docutils left out of the document and quoted in an error."""
    if error["level"] < utils.Reporter.ERROR_LEVEL or not (quoted := error.next_node(nodes.literal_block)):
        return
    message, source = error[0].astext(), quoted.astext()
    if directive := re.match(r"\.\. +(\S+?) ?::(.*)", source):
        if message.startswith("Unknown directive") and not _NOT_PROSE.fullmatch(directive[1]):
            yield from parse_rst(f"{directive[2].strip()}\n{textwrap.dedent(source[directive.end() + 1 :])}")
    elif "title" in message.lower() and (title := re.search(r"(?m)^(?>.*?[^\W_]).*", source)):
        yield Section(max(level, 2), title[0].strip())
    else:
        yield Block(source)


def _write_cell(cell: nodes.Node) -> str:
    return squash(" ".join(map(_write_inline, cell.findall(nodes.paragraph))))


def _write_inline(node: nodes.Node) -> str:
    """Writes a node's text as inline Markdown."""
    if not isinstance(node, nodes.Element):
        return re.sub(r"[\\*]|<(?=!--)|(?<!\w)_", r"\\\g<0>", node.astext())
    if isinstance(node, nodes.Inline) and (role := _ROLE.fullmatch(node.rawsource)):
        is_link = role[3] or role[1] in ("doc", "ref")
        return write_link(role[2], role[3] or role[2]) if is_link else role[0]
    text = "".join(map(_write_inline, node.children))
    match node:
        case nodes.literal() | nodes.title_reference():
            return write_code(squash(node.astext()))
        case nodes.strong():
            return f"**{text}**"
        case nodes.reference() if node.get("name"):
            document = cast(nodes.document, node.document)
            target = document.ids.get(document.nameids.get(node.get("refname")) or "", node)
            return write_link(text, target.get("refuri", ""))
        case nodes.system_message():
            return ""
    return text
