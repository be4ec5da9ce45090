"""Finds a note's links to other notes, with markdown-it-py and one added rule for Obsidian's own syntax."""

import re
import unicodedata
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from lore_pipelines.vault.notes import split_front_matter

# A wikilink or an embed, or a span in which Obsidian shows no links: display maths, <pre> and <code>.
_OBSIDIAN_SYNTAX = re.compile(
    r"""
    (?P<embed>!)? \[\[ (?!\[) (?P<link>(?:(?!\[\[)[^\n])+?) \]\]
    | \$\$ .+? \$\$
    | <(?P<tag>pre|code)\b (?:(?!<(?P=tag)).)*? </(?P=tag)>
    """,
    re.VERBOSE | re.DOTALL,
)
_END_OF_TARGET = re.compile(r"\\?\||[#^]")
_DEFINED_LABEL = re.compile(r"^\[[^\[\]\n]{1,999}\]:", re.MULTILINE)
_ADDRESS = re.compile(r"(?i)[a-z][a-z0-9+.-]{0,30}:|//|www\.|[\w-]{1,63}\.(?:com|org|net|cn|io)/")
_OBSIDIAN_URL = re.compile(r"obsidian://open\?(?:vault=[^&]*+&)?(?:file|path)=([^&]*+)")
_OTHER_FILE = re.compile(r"(?i)\.(?!md$)(?:[a-z][a-z0-9]{1,9}|7z|3[a-z]{2})$")


def _match_obsidian_syntax(state: StateInline, silent: bool) -> bool:
    if not (found := _OBSIDIAN_SYNTAX.match(state.src, state.pos, state.posMax)):
        return False
    if found["link"] and not found["embed"] and not silent:
        state.push("wikilink", "", 0).content = found["link"]
    state.pos = found.end()
    return True


# A footnote would be taken for a reference definition, and its links lost. So definitions are read apart.
_BLOCKS = MarkdownIt("commonmark", {"maxNesting": 100}).disable(["reference", "inline"])
_DEFINITIONS = MarkdownIt("commonmark").disable("inline")
_INLINE = MarkdownIt("zero", {"html": True}).enable(["escape", "backticks", "html_inline", "link", "image"])
_INLINE.inline.ruler.before("link", "obsidian", _match_obsidian_syntax)


def find_linked_names(text: str) -> list[str]:
    """Returns the name of each linked note, in order, without its folder, heading, block or display text.

    Wikilinks and Markdown links count, also in properties and `%%` comments. Embeds, escaped brackets, code
    and HTML comments are skipped, and so are Markdown links to the web or to a file that is not a note.
    """
    properties, body = split_front_matter(text)
    blocks = [token.content for token in _BLOCKS.parse(body) if token.type in ("inline", "html_block")]
    defined = _read_definitions(body) if "]:" in body else {}
    if defined:
        blocks = [_DEFINED_LABEL.sub("", block) for block in blocks]
    marks = ("[",) if defined else ("[[", "](")
    names = (
        _read_name(token)
        for block in [properties, *blocks]
        if any(mark in block for mark in marks)
        for token in _INLINE.parseInline(block, {"references": defined})[0].children or ()
    )
    return [name for name in names if name]


def _read_definitions(body: str) -> dict[str, Any]:
    """Returns the targets of links such as `[the bar][1]`."""
    found: dict[str, Any] = {}
    _DEFINITIONS.parse(body, found)
    return {label: each for label, each in found.get("references", {}).items() if not label.startswith("^")}


def _read_name(token: Token) -> str:
    if token.type == "wikilink":
        return _to_name(_END_OF_TARGET.split(token.content, maxsplit=1)[0])
    if token.type != "link_open":
        return ""
    if opened := _OBSIDIAN_URL.match(target := str(token.attrs["href"])):
        target = opened[1].partition("%23")[0]
    elif _ADDRESS.match(target):
        return ""
    path = unquote(target.partition("#")[0]).replace("\\", "/").strip()
    return "" if _OTHER_FILE.search(path) or path.endswith(".") else _to_name(path)


def _to_name(target: str) -> str:
    name = target.rpartition("/")[2].strip()
    return " ".join(unicodedata.normalize("NFC", re.sub(r"(?i)\.md$", "", name)).split())
