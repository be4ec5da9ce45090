"""Extracts the alternatives and trade-offs that prose states, in the prose's own words."""

import re
from collections.abc import Iterable
from itertools import zip_longest

from lore_pipelines.decisions.graph import Alternative, DecisionType, TradeOff
from lore_pipelines.decisions.parsers.keywords import classify
from lore_pipelines.text.sentences import shorten

_OPTION = (
    r"(?P<option>(?:(?! because | since | as | so | to | which "
    r"| for | when | and | but )[^,;:()，。；]){2,70}?)"
)
_END = r"(?=[,;:(，。；]|\.(?:\s|$)|$| because | since | as | so | to | which | for | when | and | but )"
_REJECTIONS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:we|i) (?:also )?(?:considered|tried|evaluated|looked at) {_OPTION},? but (?P<why>.+)",
        rf"^{_OPTION} (?:was|were) (?:also )?(?:considered|tried|evaluated),? but (?P<why>.+)",
        rf"^{_OPTION} (?:was|were) (?:rejected|ruled out)(?:,? (?:because|since|as) (?P<why>.+))?",
        rf"\b(?:we|i) (?:rejected|ruled out|decided against) {_OPTION}{_END}"
        r"(?:,? (?:because|since|as) (?P<why>.+))?",
        rf"\balternative (?:would be|was|is) (?:to )?{_OPTION},? but (?P<why>.+)",
        rf"\b(?:instead of|rather than) {_OPTION}{_END}(?:.*?\b(?:because|since) (?P<why>.+))?",
        rf"\b(?:chose|choose|chosen|picked|prefer) [^,;]{{1,50}}? over {_OPTION}{_END}"
        r"(?:.*?\b(?:because|since) (?P<why>.+))?",
        rf"(?:而不是|而非)\s*{_OPTION}{_END}(?:.*?(?:因为|由于)(?P<why>.+))?",
    )
]
_PRICE = re.compile(r"(?P<gain>.{8,}?),? (?:but )?at the (?:cost|expense|price) of (?P<cost>.+)", re.I)
_DOWNSIDE = re.compile(
    r"(?:\b(?:downside|drawback|disadvantage|trade-?off|the cost)s?"
    r"(?: of [^,.]{1,40}?| here)?(?: is| are|:)(?: that)? |代价是|缺点是)(.+)",
    re.I,
)
_Y_STATEMENT = re.compile(
    r"(?P<context>in the context of .{1,600}?),? (?P<choice>we (?:have )?(?:decided|chose|opted)\b.{1,600}?)"
    r"(?:,? (?:and )?(?:neglected|neglecting|against|rejected"
    r"|discarded|and not|over):? (?P<options>.{1,400}?))?"
    r",? (?:in order )?to achieve:? (?P<gain>.{1,500}?)"
    r"(?:,? (?:and )?accepting(?: that)?:? (?P<cost>.+?))?(?:\.\s|\.?$)",
    re.I,
)


def find_alternatives(sentences: Iterable[str]) -> tuple[Alternative, ...]:
    found: dict[str, Alternative] = {}
    for sentence in sentences:
        if match := next(filter(None, (pattern.search(sentence) for pattern in _REJECTIONS)), None):
            option, why = match["option"].strip(), match["why"]
            if option.count("`") % 2 == 0 and (why or option.lower() not in found):
                found[option.lower()] = Alternative(option, why and _trim(why))
    return tuple(found.values())


def find_trade_offs(sentences: Iterable[str]) -> tuple[TradeOff, ...]:
    found = []
    for sentence in sentences:
        if price := _PRICE.match(sentence):
            found.append(TradeOff(_trim(price["gain"]), _trim(price["cost"])))
        elif downside := _DOWNSIDE.search(sentence):
            found.append(TradeOff(None, _trim(downside[1])))
    return tuple(found)


def pair_trade_offs(gains: Iterable[str], costs: Iterable[str]) -> tuple[TradeOff, ...]:
    return tuple(TradeOff(*pair) for pair in zip_longest(map(_trim, gains), map(_trim, costs)))


def match_y_statement(prose: str) -> re.Match[str] | None:
    """Matches "In the context of X, we decided Y against Z to achieve A, accepting B", a one-sentence ADR."""
    return _Y_STATEMENT.search(prose)


def guess_type(title: str, default: DecisionType = DecisionType.IMPLEMENTATION) -> DecisionType:
    return DecisionType(classify("types", title) or default)


def _trim(text: str) -> str:
    return shorten(text, 300).rstrip(".。")
