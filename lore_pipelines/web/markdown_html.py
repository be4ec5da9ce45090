"""Turns a stranger's Markdown into HTML that can neither run nor load anything."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from html import unescape

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

LONGEST = 65_536
"""The most characters that are read as Markdown, which is all that GitHub allows in a description."""
_MOST_GROWTH = 20

_PARSERS = {
    breaks: MarkdownIt("commonmark", {"breaks": breaks}).enable(["table", "strikethrough"])
    for breaks in (False, True)
}
_TAGS = {
    *("p", "br", "hr", "blockquote", "pre", "code", "kbd", "samp", "tt", "details", "summary"),
    *("a", "b", "strong", "i", "em", "s", "del", "ins", "sub", "sup", "h3", "h4", "h5", "h6"),
    *("ul", "ol", "li", "dl", "dt", "dd", "table", "thead", "tbody", "tfoot", "tr", "th", "td"),
}
_LAYOUT_TAGS = {"div", "span", "center", "picture", "source", "h1", "h2"}
"""These are dropped and their text is kept. Any other unknown tag, as in `Vec<T>`, is shown as text."""
_ATTRIBUTES = {"a": {"href"}, "ol": {"start"}, "details": {"open"}, "td": {"colspan"}, "th": {"colspan"}}
_HTML = re.compile(r"<!--.*?(?:-->|\Z)|</?(?P<name>[A-Za-z][\w-]*+)[^<>]*+>|<", re.DOTALL)
_IMAGE_ATTRIBUTE = re.compile(r"""\s(src|alt)=(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""", re.IGNORECASE)
_MENTION = re.compile(r"""https?://[^\s<>"，。；：、！？（）“”]+|(?<![\w/&])[#!]\d{1,12}\b""", re.ASCII)
_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A---\n(.*?\n)---\n", re.DOTALL)
_TABLE_RULE = re.compile(r"^[-|:> \t]++$", re.MULTILINE)
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


def render_markdown(
    text: str, mentions: Mapping[str, str] | None = None, *, is_file: bool = False, picture: str = ""
) -> Markup:
    """Returns the whole text as HTML. What follows the first `LONGEST` characters is plain text.

    `mentions` has the page for each `#7` or `!7` that is to be a link, and `picture` goes before the name
    of a picture. A tracker keeps a note's line breaks, whereas in a file they are only where it was wrapped.
    """
    mentions = mentions or {}
    text = _FRONT_MATTER.sub(r"~~~~\n\1~~~~\n", text) if is_file else text
    end = len(text) if len(text) <= LONGEST else text.rfind("\n", LONGEST // 2, LONGEST) + 1 or LONGEST
    parser = _PARSERS[not is_file]
    tokens = _parse(parser, text[:end])
    end = end if tokens else 0
    _rewrite_blocks(tokens, mentions, picture)
    own = set(mentions.values())

    def check(_: str, attribute: str, value: str) -> str | None:
        return value if attribute != "href" or value in own or _SAFE_LINK.match(value) else None

    html = parser.renderer.render(tokens, parser.options, {}).rstrip()
    clean = nh3.clean(html, tags=_TAGS, attributes=_ATTRIBUTES, attribute_filter=check, link_rel="noreferrer")
    rest = Markup("<hr><pre>{}</pre>" if end else "<pre>{}</pre>").format(text[end:]) if text[end:] else ""
    return Markup(clean) + rest


def _parse(parser: MarkdownIt, text: str) -> list[Token]:
    """Returns no tokens for a text whose HTML would be out of all proportion to it."""
    # Every row of a table is filled up to the width of its heading.
    blocks = text.replace("\r\n", "\n").replace("\r", "\n").split("\n\n")
    widths = (max((rule.count("|") for rule in _TABLE_RULE.findall(block)), default=0) for block in blocks)
    if sum(width * block.count("\n") for width, block in zip(widths, blocks, strict=True)) > 2 * len(text):
        return []
    tokens = parser.parse(text)
    # A link can be defined once and used thousands of times.
    values = (value for token in tokens for child in token.children or () for value in child.attrs.values())
    return tokens if sum(len(str(value)) for value in values) <= _MOST_GROWTH * len(text) else []


def _rewrite_blocks(tokens: Sequence[Token], mentions: Mapping[str, str], picture: str) -> None:
    for place, token in enumerate(tokens):
        if token.type in ("heading_open", "heading_close"):
            # The page's own headings take the first two levels.
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
        elif token.type == "html_block":
            token.content = _HTML.sub(partial(_rewrite_tag, picture), token.content)
        elif token.children:
            first = token.children[0]
            is_item = place > 1 and tokens[place - 2].type == "list_item_open" and first.type == "text"
            if is_item and (box := _BOXES.get(first.content[:4])):
                first.content = box + first.content[4:]
            token.children = list(_rewrite_inline(token.children, mentions, picture))


def _rewrite_inline(tokens: Sequence[Token], mentions: Mapping[str, str], picture: str) -> Iterator[Token]:
    is_in_link = False
    for token in tokens:
        if token.type in ("link_open", "link_close"):
            is_in_link = token.type == "link_open"
        if token.type == "image":
            html = _write_image("" if is_in_link else str(token.attrs["src"]), token.content, picture)
        elif token.type == "html_inline":
            html = _HTML.sub(partial(_rewrite_tag, picture), token.content)
        elif token.type == "text" and not is_in_link:
            html = _link_mentions(token.content, mentions)
        else:
            yield token
            continue
        yield Token("html_inline", "", 0, content=html)


def _rewrite_tag(picture: str, found: re.Match[str]) -> str:
    tag, name = found[0], (found["name"] or "").lower()
    if (tag.startswith("<!--") and tag.endswith("-->")) or name in _LAYOUT_TAGS:
        return ""
    if name == "img":
        given = {key.lower(): unescape("".join(value)) for key, *value in _IMAGE_ATTRIBUTE.findall(tag)}
        return _write_image(given.get("src", ""), given.get("alt", ""), picture)
    if name not in _TAGS:
        return str(escape(tag))
    # An HTML parser reopens every unclosed tag in each new paragraph, but only three that are alike.
    return tag if name in _ATTRIBUTES else f"<{'/' * tag.startswith('</')}{name}>"


def _write_image(address: str, description: str, picture: str) -> str:
    """Returns a link in place of a picture, since loading it would tell its server who is reading."""
    label = f"[{picture}{description or address.partition('?')[0].rpartition('/')[2][:60]}]"
    return _write_link(address, label) if _SAFE_LINK.match(address) else str(escape(label))


def _link_mentions(text: str, mentions: Mapping[str, str]) -> str:
    pieces, end = [], 0
    for found in _MENTION.finditer(text):
        label = found[0].rstrip(".,:;!?'" if "(" in found[0] else ".,:;!?')")
        # GitHub writes a pull request with `#` too.
        own = mentions.get(label) or mentions.get(label.replace("#", "!"))
        if address := label if label.startswith("http") else own:
            pieces += [str(escape(text[end : found.start()])), _write_link(address, label)]
            end = found.start() + len(label)
    return "".join([*pieces, str(escape(text[end:]))])


def _write_link(address: str, label: str) -> str:
    return str(Markup('<a href="{}">{}</a>').format(address, label))
