"""Finds the wikilinks in a note, with markdown-it-py and one added rule for Obsidian's own syntax."""

import re
import unicodedata

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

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


def _match_obsidian_syntax(state: StateInline, silent: bool) -> bool:
    if not (found := _OBSIDIAN_SYNTAX.match(state.src, state.pos, state.posMax)):
        return False
    if found["link"] and not found["embed"] and not silent:
        state.push("wikilink", "", 0).content = found["link"]
    state.pos = found.end()
    return True


# A footnote would be taken for a reference definition, and its links lost.
_BLOCKS = MarkdownIt("commonmark", {"maxNesting": 100}).disable(["reference", "inline"])
_INLINE = MarkdownIt("zero", {"html": True}).enable(["escape", "backticks", "html_inline"])
_INLINE.inline.ruler.before("html_inline", "obsidian", _match_obsidian_syntax)


def find_linked_names(text: str) -> list[str]:
    """Returns the name of each linked note, in order, without its folder, heading, block or display text.

    Embeds, escaped brackets, code and HTML comments are skipped. Links in properties and `%%` comments count.
    """
    properties, body = split_front_matter(text)
    blocks = [token.content for token in _BLOCKS.parse(body) if token.type in ("inline", "html_block")]
    names = (
        _to_name(token.content)
        for block in [properties, *blocks]
        if "[[" in block
        for token in _INLINE.parseInline(block)[0].children or ()
        if token.type == "wikilink"
    )
    return [name for name in names if name]


def _to_name(link: str) -> str:
    name = _END_OF_TARGET.split(link, maxsplit=1)[0].rpartition("/")[2].strip()
    return " ".join(unicodedata.normalize("NFC", re.sub(r"(?i)\.md$", "", name)).split())
