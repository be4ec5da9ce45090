"""The alternatives and trade-offs that a decision record lists."""

import re
from collections.abc import Iterator, Sequence

from lore_pipelines.decisions.graph import Alternative, TradeOff
from lore_pipelines.decisions.parsers.blocks import flatten_blocks, group_items
from lore_pipelines.decisions.parsers.markdown import to_plain
from lore_pipelines.decisions.parsers.outline import Outline, Part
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
    r"\s*[:：]\s+|：|\s+[–—-]+\s+|——|[.,，]?\s+(?=(?:rejected )?because )|\.\s+(?=[A-Z])", re.I
)
_REJECTED = re.compile(r"^(?:(?:why )?(?:rejected|not chosen)\W*)?(?:because |since |as |因为)?", re.I)
_CHOSEN = re.compile(r"""chosen (?:option|solution)\W*(.+?)(?:["”'`]?,? because|$)""", re.I)


def read_alternatives(outline: Outline, choice: str) -> tuple[Alternative, ...]:
    """The listed options but for the chosen one, else those that the decision's own words turn down."""
    weighed = dict(_read_headed(outline))
    listed = [
        option for part in outline.select("options") if not part.is_inner for option in _read_list(part)
    ]
    options = listed or [Alternative(name) for name in weighed]
    chosen = _pick_chosen([option.option for option in options], choice, outline.title)
    alternatives = tuple(
        Alternative(shorten(option.option, 200), option.rejected_because or _look_up(option.option, weighed))
        for option in options
        if option.option != chosen
        and not re.search(r"(?i)[(（](?:chosen|selected|accepted|采用|选[定中])|✅$", option.option)
    )
    return alternatives or find_alternatives(split_sentences("\n\n".join(outline.read("decision"))))


def _read_list(part: Part) -> Iterator[Alternative]:
    for cells in (row for block in part.blocks for row in block.rows[1:] if row):
        yield Alternative(to_plain(cells[0]), to_plain(cells[-1]) if len(cells) > 1 else None)
    for item in map(flatten_blocks, group_items(part.blocks)):
        first, *details = [*map(to_plain, item)] or [""]
        name, *reason = _REASON.split(_NUMBERING.sub("", first), maxsplit=1)
        why = _pick_objection(details) or (_REJECTED.sub("", reason[0]) if reason else None)
        # In MADR's list of options, what follows a name describes it; the objections come later.
        is_description = part.heading.lower().startswith("considered") and not re.search(
            "(?i)reject", " ".join(item)
        )
        if name and not _GOOD.match(first) and not _BAD.match(first):
            yield Alternative(name.rstrip("."), shorten(why, 300) if why and not is_description else None)


def _read_headed(outline: Outline) -> Iterator[tuple[str, str | None]]:
    """Options that have a heading each, with what speaks against them."""
    name = ""
    for part in outline.parts:
        blocks = [to_plain(block) for block in part.texts]
        if part.role in ("options", "weighing") and part.is_inner and part.heading:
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
    said = _to_words(stated[1] if stated else re.split(r"(?i)instead of|rather than| over |而", title)[0])

    def fit(option: str) -> tuple[float, int]:
        words = _to_words(option)
        shared = len(words & said)
        return shared / max(min(len(words), len(said)) if stated else len(words), 1), -len(words ^ said)

    best = max(options, key=fit, default=None)
    return best if best and fit(best)[0] >= (0.5 if stated else 1) else None


def _look_up(option: str, weighed: dict[str, str | None]) -> str | None:
    words = _to_words(option)
    best = min(weighed, key=lambda name: len(words ^ _to_words(name)), default=None)
    return weighed[best] if best and 2 * len(words & _to_words(best)) > len(words) else None


def read_trade_offs(outline: Outline) -> tuple[TradeOff, ...]:
    """Only what the record itself marks as good or bad: a plain consequence may be either."""
    own = Outline(
        "", [part for part in outline.parts if part.within not in ("options", "weighing", "context")]
    )
    blocks = own.read("consequences", "decision")
    gains = [*own.read("gains"), *(m[1] or m[2] for block in blocks if (m := _GOOD.match(block)))]
    costs = [*own.read("costs"), *(m[1] or m[2] for block in blocks if (m := _BAD.match(block)))]
    return pair_trade_offs(gains, costs) or find_trade_offs(split_sentences("\n\n".join(blocks)))
