"""Finds the text in a mail's HTML that its reader does not see, such as a preheader."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lore_pipelines.mail.parsers import contrast
from lore_pipelines.mail.parsers.styles import Style, Styles

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_HINT = re.compile(
    r"hidden|mso-hide|display\s*+:\s*+none|visibility|color\s*+:\s*+transparent|:\s*+-\d{3}"
    r"|(?:opacity|font(?:-size)?)\s*+:\s*+[01.](?!\d)"
    r"""|bgcolor|background|(?:color|text)\s*+[:=][\s"']*+(?:white|#?f|rgba?\(\s*+2[45])"""
)
_SIZES = ("height", "max-height", "width", "max-width")
_PROPERTIES = {
    *("display", "visibility", "opacity", "mso-hide", "font-size", "font", *contrast.PROPERTIES),
    *("overflow", *_SIZES, "position", "left", "top", "text-indent"),
}
_TINY = re.compile(r"(?:(?:0++(?:\.0*+)?|\.0++)[a-z%]*+|[01](?:\.0++)?p[xt]|0?\.\d++p[xt])(?![\w.])")
_RELATIVE = re.compile(r"[\d.]++(?:em|ex|ch|%)|inherit|smaller|larger|unset")
_FAR_OFF = re.compile(r"-(?:[1-9]\d{3}|999)")
_TABLE_PARTS = ("table", "tbody", "thead", "tfoot", "tr", "td", "th")
_OWN_SIZE = ("table", "button", "select", "textarea")
"""Most clients do not pass a font's size on to these."""
_UNSHOWN = ("script", "style", "title", "template")


@dataclass(frozen=True)
class _Inherited:
    """The ways of hiding that an inner element can undo."""

    is_tiny: bool = False
    is_invisible: bool = False
    is_transparent: bool = False


def may_hide(html: str) -> bool:
    """Cheaply rules out most mail, which then needs no look at its styles."""
    return bool(_HINT.search(html.lower()))


def remove_hidden(document: "LexborHTMLParser") -> str:
    """Removes what is hidden from the document, and returns its text."""
    styles = Styles(document, _PROPERTIES)
    page = contrast.find_page_colours(document, styles)
    hidden: list[LexborNode] = []
    unreadable: list[LexborNode] = []
    has_readable = False
    # A hidden body is waiting for a script, so only what is inside it counts.
    waiting = [(node, _Inherited(), page) for node in _list_children(document.body)]
    while waiting:
        node, inherited, colours = waiting.pop()
        if node.is_text_node and node.text().strip():
            if any(vars(inherited).values()):
                hidden.append(node)
            elif colours and colours.is_unreadable:
                unreadable.append(node)
            else:
                has_readable = True
        elif node.is_element_node and node.tag not in _UNSHOWN:
            style = styles.find(node)
            if _hides_all(node, style):
                hidden.append(node)
            else:
                inherited = _inherit(inherited, node, style, styles.is_responsive)
                colours = colours and colours.enter(node, style)
                waiting += [(child, inherited, colours) for child in _list_children(node)]
    # A mail that is white throughout was written in a dark theme.
    hidden += unreadable if has_readable else []
    text = "\n".join(node.text() for node in hidden)
    for node in hidden:
        node.decompose()
    return text


def _list_children(node: "LexborNode | None") -> list["LexborNode"]:
    return list(node.iter(include_text=True))[::-1] if node else []


def _hides_all(node: "LexborNode", style: Style) -> bool:
    if style.get("display", "none" if "hidden" in node.attributes else "") == "none":
        return True
    if not style:
        return False
    # A table grows to fit its content, whatever size it is given.
    is_clipped = style.get("overflow") == "hidden" and node.tag not in _TABLE_PARTS
    is_placed = style.get("position") in ("absolute", "fixed")
    return bool(
        (style.get("mso-hide") in ("all", "screen") and not _has_outlook_twin(node))
        or re.fullmatch(r"(?:0*+\.)?0+%?", style.get("opacity", ""))
        or (is_clipped and any(_TINY.match(style.get(name, "")) for name in _SIZES))
        or (is_placed and any(_FAR_OFF.match(style.get(name, "")) for name in ("left", "top")))
        or _FAR_OFF.match(style.get("text-indent", ""))
    )


def _has_outlook_twin(node: "LexborNode") -> bool:
    """A button is often hidden from Outlook only, which gets its own copy in a comment beside it."""
    for side in ("prev", "next"):
        beside = getattr(node, side)
        if beside and beside.is_text_node and not beside.text().strip():
            beside = getattr(beside, side)
        if beside and beside.is_comment_node and re.search(r"\[if [^\]]{0,20}mso", beside.html or ""):
            return True
    return False


def _inherit(outer: _Inherited, node: "LexborNode", style: Style, is_responsive: bool) -> _Inherited:
    size = next((style[name] for name in reversed(style) if name in ("font", "font-size")), "")
    attributes = node.attributes
    if _TINY.match(size):
        is_tiny = True
    elif size:
        is_tiny = outer.is_tiny and bool(_RELATIVE.match(size))
    else:
        may_be_sized = (
            node.tag in _OWN_SIZE or "size" in attributes or (is_responsive and "class" in attributes)
        )
        is_tiny = outer.is_tiny and not may_be_sized
    visibility, colour = style.get("visibility"), style.get("color") or attributes.get("color")
    return _Inherited(
        is_tiny,
        visibility in ("hidden", "collapse") or (outer.is_invisible and visibility != "visible"),
        colour == "transparent" or (outer.is_transparent and not colour and node.tag != "a"),
    )
