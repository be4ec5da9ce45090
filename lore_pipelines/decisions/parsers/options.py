"""Extracts the alternatives and trade-offs that an ADR lists."""

import re
from collections.abc import Iterator, Sequence

from lore_pipelines.decisions.graph import Alternative, TradeOff
from lore_pipelines.decisions.parsers.blocks import flatten_blocks, group_items
from lore_pipelines.decisions.parsers.markdown import to_plain
from lore_pipelines.decisions.parsers.outline import Outline, OutlinePart
from lore_pipelines.decisions.parsers.rationale import find_alternatives, find_trade_offs, pair_trade_offs
from lore_pipelines.text.sentences import shorten, split_sentences

_GOOD = re.compile(
    r"(?:good|pros?|positive|benefit|好处?|优点|正面)\s*[,:：，]\s*(?:because |因为)?(.+)|[✅👍➕]\s*(.+)",
    re.I,
)
_BAD = re.compile(
    r"(?:bad|cons?|negative|drawback|坏处?|缺点|负面)\s*[,:：，]\s*(?:because |因为)?(.+)|[❌👎➖⚠]\W*(.+)",
    re.I,
)
_NUMBERING = re.compile(
    r"^(?:(?:option|alternative|方案|选项)\s*(?:\d+|[A-Z一二三四五])\s*[:：.)–—-]|\d+[.)])\s*", re.I
)
_REASON = re.compile(
    r"(?:(?<!\s)\s++)?[:：]\s+|：|(?<!\s)\s++[–—-]+\s+|——"
    r"|(?:[.,，]|(?<!\s))\s++(?=(?:rejected )?because )|\.\s+(?=[A-Z])",
    re.I,
)
_REJECTED = re.compile(r"^(?:(?:why )?(?:rejected|not chosen)\W*)?(?:because |since |as |因为)?", re.I)
_MARKED_CHOSEN = re.compile(r"(?i)[(（](?:chosen|selected|accepted|采用|选[定中])|✅$")
_CHOSEN = re.compile(r"""chosen (?:option|solution)\W*(.+?)(?:["”'`]?,? because|$)""", re.I)


def extract_alternatives(outline: Outline, choice: str) -> tuple[Alternative, ...]:
    """Returns the listed options except the chosen one, or else those that the decision's text rejects."""
    objections = dict(_parse_option_sections(outline))
    parts = (part for part in outline.select("options") if not part.is_inherited)
    listed = [option for part in parts for option in _parse_option_list(part)]
    options = listed or [Alternative(name) for name in objections]
    chosen = _pick_chosen([option.option for option in options], choice, outline.title)
    alternatives = tuple(
        Alternative(shorten(o.option, 200), o.rejected_because or _find_objection(o.option, objections))
        for o in options
        if o.option != chosen and not _MARKED_CHOSEN.search(o.option)
    )
    return alternatives or find_alternatives(split_sentences("\n\n".join(outline.read("decision"))))


def _parse_option_list(part: OutlinePart) -> Iterator[Alternative]:
    for cells in (row for block in part.blocks for row in block.rows[1:] if row):
        yield Alternative(to_plain(cells[0]), to_plain(cells[-1]) if len(cells) > 1 else None)
    for item in map(flatten_blocks, group_items(part.blocks)):
        first, *details = [*map(to_plain, item)] or [""]
        name, *reason = _REASON.split(_NUMBERING.sub("", first), maxsplit=1)
        why = _pick_objection(details) or (_REJECTED.sub("", reason[0]) if reason else None)
        # In MADR's list of options, what follows a name describes it; the objections come later.
        is_rejected = re.search("(?i)reject", " ".join(item))
        is_description = part.heading.lower().startswith("considered") and not is_rejected
        if name and not _GOOD.match(first) and not _BAD.match(first):
            yield Alternative(name.rstrip("."), shorten(why, 300) if why and not is_description else None)


def _parse_option_sections(outline: Outline) -> Iterator[tuple[str, str | None]]:
    """Yields each option that has its own heading, with the objection to it."""
    name = ""
    for part in outline.parts:
        blocks = [to_plain(block) for block in part.texts]
        if part.role in ("options", "weighing") and part.is_inherited and part.heading:
            name = _NUMBERING.sub("", part.heading)
            yield name, _pick_objection(blocks)
        elif part.role == "costs" and part.within in ("options", "weighing") and name and blocks:
            yield name, shorten("; ".join(blocks), 300)


def _pick_objection(blocks: Sequence[str]) -> str | None:
    objections = [(found[1] or found[2]).rstrip(".") for block in blocks if (found := _BAD.match(block))]
    verdict = re.compile(r"(?i)\b(?:rejected|not chosen|ruled out|however|but)\b|否决|放弃|拒绝|但")
    stated = [s for block in blocks for s in split_sentences(block) if verdict.search(s)]
    return shorten("; ".join(objections) or _REJECTED.sub("", "".join(stated[:1])), 300) or None


def _to_words(text: str) -> set[str]:
    return set(re.findall(r"[a-z0-9]+|[^\W\x00-\x7f]", text.lower()))


def _pick_chosen(options: Sequence[str], choice: str, title: str) -> str | None:
    stated = _CHOSEN.search(choice)
    choice_words = _to_words(
        stated[1] if stated else re.split(r"(?i)instead of|rather than| over |而", title)[0]
    )

    def fit(option: str) -> tuple[float, int]:
        words = _to_words(option)
        shared = len(words & choice_words)
        return shared / max(min(len(words), len(choice_words)) if stated else len(words), 1), -len(
            words ^ choice_words
        )

    best = max(options, key=fit, default=None)
    return best if best and fit(best)[0] >= (0.5 if stated else 1) else None


def _find_objection(option: str, objections: dict[str, str | None]) -> str | None:
    words = _to_words(option)
    best = min(objections, key=lambda name: len(words ^ _to_words(name)), default=None)
    return objections[best] if best and 2 * len(words & _to_words(best)) > len(words) else None


def extract_trade_offs(outline: Outline) -> tuple[TradeOff, ...]:
    """Returns only what the ADR itself marks as good or bad, since a plain consequence may be either."""
    elsewhere = ("options", "weighing", "context")
    own = Outline("", [part for part in outline.parts if part.within not in elsewhere])
    blocks = own.read("consequences", "decision")
    gains = [*own.read("gains"), *(m[1] or m[2] for block in blocks if (m := _GOOD.match(block)))]
    costs = [*own.read("costs"), *(m[1] or m[2] for block in blocks if (m := _BAD.match(block)))]
    return pair_trade_offs(gains, costs) or find_trade_offs(split_sentences("\n\n".join(blocks)))
