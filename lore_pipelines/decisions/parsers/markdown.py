"""Parses Markdown with markdown-it-py, and converts inline Markdown to plain text."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

from lore_pipelines.decisions.parsers.blocks import Block, Section
from lore_pipelines.text.sentences import squash

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

# Other tags stay in the text, since most are not HTML: `List<String>`, `<name>`.
_HIDDEN_HTML = re.compile(r"<!--|</?(?:br|p|b|i|em|strong|a|img|div|span|details|summary)\b")
_WIKILINK = re.compile(r"\[\[([^\[\]|\n]+)(?:\|([^\[\]\n]+))?\]\]")


@cache
def _make_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import html_block, paragraph

    def parse_comment(state: "StateBlock", line: int, end: int, silent: bool) -> bool:
        is_comment = state.src.startswith("<!--", state.bMarks[line] + state.tShift[line])
        return is_comment and html_block(state, line, end, silent)

    # Entities stay as they are written, because the ID of a log's entry is made from its heading.
    parser = MarkdownIt("js-default", {"html": True}).disable(["autolink", "entity", "text_join"])
    # Only a comment is a block of HTML, so that Markdown directly below `<details>` is still read.
    parser.block.ruler.at("html_block", parse_comment, {"alt": ["paragraph", "reference", "blockquote"]})
    # At its own limit of 100 levels the parser would skip the rest of the document.
    parser.block.ruler.before(
        "table", "too_deep", lambda state, *at: state.level > 50 and paragraph(state, *at)
    )
    return parser


def parse_markdown(text: str) -> Iterator[Section | Block]:
    """Yields the headings and blocks in order, without fenced code and comments."""
    # Chinese authors often leave out the space after `#`, and number a list as `1、`.
    text = re.sub(r"(?m)^(#{1,6})(?=[^\x00-\x7f])", r"\1 ", text)
    text = re.sub(r"(?m)^( *)(?:\d+、|• )", r"\1+ ", text)
    # A numbered title above `===` is a heading, although CommonMark makes it a list item.
    text = re.sub(r"(?m)^(\d+)([.)] .*\n=+ *)$", r"\1\\\2", text)
    lines, parents, bullet = text.split("\n"), list["Token"](), ""
    rows: list[list[str]] = []
    for token in _make_parser().parse(text):
        if token.nesting == 1:
            parents.append(token)
        elif token.nesting == -1:
            parents.pop()
        if token.tag == "li":
            bullet = "" if token.nesting == -1 else "1." if token.info else "-"
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "table_close":
            yield Block(rows=tuple(map(tuple, rows)))
            rows = []
        elif token.type == "code_block":
            # Indented text is as often prose as code.
            paragraphs = re.split(r"\n\s*\n", re.sub(r"(?ms)^ *```.*?(?:```|\Z)", "", token.content))
            yield from (Block(_write_inline(_parse_inline(paragraph))) for paragraph in paragraphs)
        elif token.type == "html_block":
            yield Block(_write_inline(_parse_inline(token.content.partition("-->")[2])))
        elif token.type == "inline":
            content, tags = _write_inline(token), [parent.tag for parent in parents]
            # Several lines above `---` are fields above a rule, although CommonMark makes them a heading.
            is_heading = parents[-1].type == "heading_open" and "\n" not in token.content
            if rows:
                rows[-1].append(content)
            elif is_heading and not bullet and "blockquote" not in tags:
                yield Section(int(tags[-1][1]), content)
            else:
                is_attached = bool(token.map and lines[token.map[0] - 1].strip())
                yield Block(content, depth=tags.count("li"), bullet=bullet, is_attached=is_attached)
            bullet = ""


def _parse_inline(text: str) -> "Token":
    return _make_parser().parseInline(text)[0]


def _write_inline(inline: "Token") -> str:
    """Writes the text back as Markdown, without images and comments, and with one form for all links."""
    text, target = "", None
    for token in inline.children or ():
        html = token.content if token.type == "html_inline" else ""
        if token.type == "link_open":
            text, target = text + "[", unquote(str(token.attrs["href"]))
        elif anchor := re.match(r"""<a href=["']([^"'\s]+)""", html):
            text, target = text + "[", anchor[1]
        elif target is not None and (token.type == "link_close" or html == "</a>"):
            text, target = f"{text}]({target.replace(' ', '%20')})", None
        elif token.type == "code_inline":
            text += write_code(token.content)
        elif token.type in ("softbreak", "hardbreak"):
            text += "\n" if target is None else " "
        elif token.type == "text":
            text += _WIKILINK.sub(lambda link: write_link(link[2], link[1]), token.content)
        elif not _is_hidden(token):
            text += token.markup or token.content
    return text.strip()


def _is_hidden(token: "Token") -> bool:
    return token.type == "image" or (token.type == "html_inline" and bool(_HIDDEN_HTML.match(token.content)))


def write_link(text: str | None, target: str) -> str:
    return f"[{squash(text or '') or target}]({squash(target).replace(' ', '%20')})"


def write_code(code: str) -> str:
    return f"`` {code} ``" if "`" in code else f"`{code}`"


def to_plain(text: str) -> str:
    """Turns inline Markdown into one line without links, emphasis and tags. Code keeps its backquotes."""
    pieces = []
    for token in _parse_inline(text).children or ():
        if token.type == "code_inline":
            pieces.append(write_code(token.content))
        elif token.type in ("softbreak", "hardbreak"):
            pieces.append(" ")
        elif token.type == "text":
            # Marks are left unpaired when a field is cut from its label, and next to Chinese punctuation.
            pieces.append(token.content.replace("**", "").replace("~~", ""))
        elif not _is_hidden(token):
            pieces.append(token.content)
    return squash("".join(pieces))
