"""Extracts the alternatives and trade-offs that prose states, in the prose's own words."""

import re
from collections.abc import Iterable
from itertools import zip_longest

from lore_pipelines.decisions.graph import Alternative, DecisionType, TradeOff
from lore_pipelines.decisions.parsers.keywords import classify, compile_group
from lore_pipelines.text.sentences import shorten

_BREAK = r" (?:because|since|as|so|which|when|but|if|while|in order|and (?:then|also|we|it))\b| [-–—]+ "
_OPTION = rf"(?P<option>(?:`[^`]{{1,60}}`|\(\)|::|(?!{_BREAK})[^,;:()`，。；]){{1,70}}?)"
_END = rf"(?=[,;，。；]|:(?!:)|\s*\((?!\))|[.!?](?:\s|$)|$|{_BREAK})"
_BECAUSE = r"(?:.{0,2000}?\b(?:because|since) (?P<why>.+))?"
# "Instead of" also describes what code does, so it counts only beside a verb of choosing.
_CHOOSING = re.compile(
    r"(?i)^(?:instead of|rather than)\b|^(?:[\w/()-]+: )?(?:[a-z]+ ){0,2}?"
    r"(?:we|use|keep|store|switch|prefer|make|return|raise|send|read|require|move|run|build|call|pass)s?\b"
    r"|\b(?:cho(?:o?se|sen)|decided|opted|prefer)\b|而"
)
_REJECTIONS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:we|i) (?:also )?(?:considered|tried|evaluated|looked at) {_OPTION},? but (?P<why>.+)",
        rf"^{_OPTION} (?:was|were) (?:also )?(?:considered|tried|evaluated),? but (?P<why>.+)",
        rf"^{_OPTION} (?:was|were) (?:rejected|ruled out)(?:,? (?:because|since|as) (?P<why>.+))?",
        rf"\b(?:we|i) (?:rejected|ruled out|decided against) {_OPTION}{_END}"
        r"(?:,? (?:because|since|as) (?P<why>.+))?",
        rf"\balternative (?:would be|was|is) (?:to )?{_OPTION},? but (?P<why>.+)",
        rf"^alternatively,? we could {_OPTION},? but (?P<why>.+)",
        rf"\b(?:chose|choose|chosen|picked|prefer|went with) [^,;]{{1,50}}? over {_OPTION}{_END}{_BECAUSE}",
        rf"^(?:\S+: )?(?:switch|migrate) (?:\S+ ){{0,3}}?from {_OPTION} to \S{_BECAUSE}",
        rf"^(?:\S+: )?(?:replace|drop) {_OPTION} (?:with|in favou?r of) \S{_BECAUSE}",
    )
]
_CONTRASTS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:instead of|rather than) {_OPTION}{_END}{_BECAUSE}",
        rf"(?:而不是|而非)\s*{_OPTION}{_END}(?:.{{0,2000}}?(?:因为|由于)(?P<why>.+))?",
    )
]
_NAME = r"(?:the )?`?[A-Za-z][\w:./@+-]*`?(?: (?:crate|library|package|module))?"
_SWAP = re.compile(
    rf"(?i)^(?:\S+: )?(?:(?:replace|swap|switch|drop) {_NAME}(?: and {_NAME})?"
    rf" (?:with|by|for|in favou?r of) {_NAME}"
    rf"|(?:switch|migrate|move|port) (?:\S+ ){{0,3}}?from {_NAME} to {_NAME}"
    rf"|(?:switch|migrate) (?:\S+ ){{0,3}}?to {_NAME}$"
    rf"|use {_NAME} (?:\S+ ){{0,3}}?(?:instead of|rather than) {_NAME})"
    r"|(?:改用|迁移到|替换为|切换到) ?[a-z]"
)
_PURPOSE = re.compile(r" (?:for|to) ")
# A lone verb, a pronoun, or words that stop in mid-phrase name no option.
_FRAGMENT = re.compile(
    r"(?i)(?:just |only |simply )?(?:(?:[a-z]{2,}[^\W\dr]ing|need|having to|being \w+)"
    r"|.*\b(?:it|this|that|them|these|those|ones?|so"
    r"|the|an?|of|to|and|or|in|on|at|by|from|with|not|is|be|able|here|there|before|after(?:wards)?|later"
    r"|around|both|all|none|nothing|latter|former|versa|otherwise|stuff|things))"
    r"|(?:just|only|some|on|in|at) .*|\W*"
)
_PRICE = re.compile(r"(?P<gain>.{8,}?),? (?:but )?at the (?:cost|expense|price) of (?P<cost>.+)", re.I)
_DOWNSIDE = re.compile(
    r"(?:(?<!no )(?<!any )(?<!also the )\b(?:downside|drawback|disadvantage|trade-?off|the cost)s?"
    r"(?: of [^,.]{1,40}?| here)?(?: is| are|:)(?: that)? |代价是|缺点是)(.+)",
    re.I,
)
# "The cost is small" and "the downsides are as follows:" do not say what the cost is.
_NO_COST = re.compile(
    r"(?i)(?:\w+ )?(?:not|worth|small|low|minor|minimal|negligible"
    r"|acceptable|fine|clear|obvious|as follows)\b(?: \w+){0,2}\W*|.*[:：?]"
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
        patterns = [*_REJECTIONS, *(_CONTRASTS if _CHOOSING.search(sentence) else ())]
        if match := next(filter(None, (pattern.search(sentence) for pattern in patterns)), None):
            option, why = _to_option(match["option"]), match["why"]
            if option and (why or option.lower() not in found):
                found[option.lower()] = Alternative(option, why and _trim(why))
    return tuple(found.values())


def _to_option(words: str) -> str | None:
    """Returns the option that the words name, as "cookies" in "cookies for sessions", if they name one."""
    option = words.strip()
    if not re.match(r"\w+ing ", option):
        option = _PURPOSE.split(option)[0]
    return None if _FRAGMENT.fullmatch(option) else option


def names_swap(title: str) -> bool:
    """Tells whether a title puts one named thing in the place of another, as "Replace A with B" does."""
    return bool(_SWAP.search(title))


def takes_sides(title: str) -> bool:
    """Tells whether a title swaps something, takes it away or sets a rule."""
    cues = compile_group("cues")
    return any(cues[name].search(title) for name in ("swap", "withdrawal", "rule", "shift"))


def find_trade_offs(sentences: Iterable[str]) -> tuple[TradeOff, ...]:
    found = []
    for sentence in sentences:
        if price := _PRICE.match(sentence):
            gain, cost = _trim(price["gain"]), price["cost"]
        elif downside := _DOWNSIDE.search(sentence):
            gain, cost = None, downside[1]
        else:
            continue
        if not _NO_COST.fullmatch(cost):
            found.append(TradeOff(gain, _trim(cost)))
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
