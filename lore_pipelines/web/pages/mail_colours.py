"""Moves a mail's looks to where the sanitiser keeps them, and keeps its text readable.

The sanitiser drops style sheets, background pictures and the `body` tag, and with them the background that a
colour was chosen for.
"""

import re
from collections.abc import Collection
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from lore_pipelines.mail.parsers.contrast import TAKING_BGCOLOR
from lore_pipelines.mail.parsers.styles import Style, Styles

_COLOUR = re.compile(r"#[0-9a-f]{3,8}\b|(?:rgb|hsl)a?\([^()]{0,80}\)|(?<![\w#.-])[a-z]{3,20}(?![\w(-])")
_URL = re.compile(r"url\([^)]*+\)?")
_NOT_COLOURS = re.compile(
    r"none|repeat|scroll|fixed|local|center|top|bottom|left|right|cover|contain|auto|space|round|circle|ellipse"
    r"|initial|inherit|unset|transparent|currentcolor|text"
)
_PALE = re.compile(
    r"light(?!slate|sea)\w+|pale\w+|(?>\w*?white)\w*|window|snow|ivory|beige|linen|azure|yellow|silver|gainsboro|gold"
    r"|lavender\w*|aliceblue|honeydew|mintcream|seashell|cornsilk|oldlace|lemonchiffon|wheat|pink|aqua|cyan|lime"
)
_DEEP = re.compile(
    r"dark(?!gr[ae]y|orange|khaki|salmon|sea|turq)\w+|black|windowtext|navy|maroon|indigo|midnightblue|blue|purple"
)
_WHITE, _INK, _LINK = 1.0, 0.13, 0.12
_LEAST_CONTRAST = 0.2


def settle_colours(document: LexborHTMLParser, kept: Collection[str]) -> str:
    """Returns the body's HTML, with the `kept` properties of its style sheets written into each element."""
    if (body := document.body) is None:
        return ""
    styles = Styles(document, {*kept, "background"})
    waiting = [(body, _INK, _WHITE)]
    while waiting:
        node, ink, paper = waiting.pop()
        style = _gather_style(node, styles)
        is_link = node.tag == "a" and "href" in node.attributes
        ink = _measure(style.get("color"), _LINK if is_link else ink)
        paper = _measure(style.get("background-color"), paper)
        children = list(node.iter(include_text=True))
        has_words = any(each.is_text_node and each.text().strip() for each in children)
        if has_words and abs(ink - paper) < _LEAST_CONTRAST:
            style["color"], ink = ("#1d2422", _INK) if paper > 0.5 else ("#fff", _WHITE)
        if style:
            node.attrs["style"] = ";".join(f"{name}:{value}" for name, value in style.items())
        waiting += [(each, ink, paper) for each in children if each.is_element_node]
    return f'<div style="{escape(body.attributes.get("style") or "")}">{body.inner_html}</div>'


def _gather_style(node: LexborNode, styles: Styles) -> Style:
    """Returns the element's style, with all its colours as `color` and `background-color`."""
    attributes, style = node.attributes, Style()
    if colour := attributes.get({"font": "color", "body": "text"}.get(node.tag or "", "")):
        style["color"] = _read_legacy(colour)
    if node.tag in TAKING_BGCOLOR and (colour := attributes.get("bgcolor")):
        style["background-color"] = _read_legacy(colour)
    for name, value in styles.find(node).items():
        if name != "background":
            style[name] = value
        elif colour := _pick_colour(value):
            style["background-color"] = colour
    return style


def _read_legacy(colour: str) -> str:
    colour = colour.strip().lower().partition(";")[0]
    return f"#{colour}" if re.fullmatch(r"[0-9a-f]{6}", colour) else colour


def _pick_colour(background: str) -> str | None:
    """Returns the colour in a `background`, or the last one of its gradient."""
    found = _COLOUR.findall(_URL.sub(" ", background))
    return next((each for each in reversed(found) if not _NOT_COLOURS.fullmatch(each)), None)


def _measure(colour: str | None, inherited: float) -> float:
    """Returns a colour's brightness, from 0 to 1. One that is mostly see-through has the inherited one."""
    if not colour or _NOT_COLOURS.fullmatch(colour):
        return inherited
    numbers = [float(each) for each in re.findall(r"\d{1,3}(?:\.\d{1,9})?|\.\d{1,9}", colour[:80])]
    if found := re.fullmatch(r"#([0-9a-f]{6}|[0-9a-f]{3})[0-9a-f]{0,2}", colour):
        numbers = list(
            bytes.fromhex(found[1] if len(found[1]) == 6 else "".join(2 * one for one in found[1]))
        )
    elif not (colour.startswith(("rgb", "hsl")) and numbers[2:]):
        return 0.9 if _PALE.fullmatch(colour) else 0.1 if _DEEP.fullmatch(colour) else 0.5
    if numbers[3:] and numbers[3] < 0.5:
        return inherited
    if colour.startswith("hsl"):
        return numbers[2] / 100
    return (0.299 * numbers[0] + 0.587 * numbers[1] + 0.114 * numbers[2]) / (100 if "%" in colour else 255)
