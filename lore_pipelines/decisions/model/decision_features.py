"""The features for predicting whether a message records a decision that is worth knowing."""

import math
import re
from collections.abc import Sequence

from lore_pipelines.decisions.model.features import ANNOUNCED_CHOICE
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.prose import URL, Sentence
from lore_pipelines.llm.linear import extract_word_features

_TITLE_CUES = (
    "reason", "choice", "shift", "routine", "upkeep", "slight", "stakes", "swap", "withdrawal", "rule",
    "editorial", "defect",
)  # fmt: skip
_BODY_CUES = (
    "reason", "choice", "contrast", "cost", "routine", "upkeep", "slight", "stakes", "swap", "rule",
    "editorial", "defect", "problem", "benefit", "before",
)  # fmt: skip
_OPENING = re.compile(r"(?:\[?([\w/()!,. -]{2,20})(?:: |\] ))?\W*(\w*)")
_REPAIR = re.compile(r"(?i)(?:\S+: )?(?:fix(?:e[sd]|ing)?|correct|bugfix|修复)(?![:(])")
_EXPLICIT_REASON = re.compile(r"(?i)\b(?:because|so that|so we|since)\b|因为|由于|所以")
_WE_PREFER = re.compile(r"We .*\b(?:instead|rather than)\b")
_NORMATIVE = re.compile(r"\b(?:MUST|SHOULD|MAY|SHALL)\b")
_CODE_NAME = re.compile(r"`[^`]+`|\b\w+_\w+|\w\(\)")


def extract_decision_features(sentences: Sequence[Sentence], reasons: Sequence[float]) -> dict[str, float]:
    """`reasons` has each sentence's probability of being the reason for the change.

    The words count for little beside the cues, because most of them belong to one project.
    """
    cues, title = compile_group("cues"), sentences[0].text
    # The list of a squashed commit names every typo that was fixed on the way, whatever the change was.
    prose = [
        each for each in sentences[1:] if each.is_prose and (not each.is_item or reasons[each.position] > 0.3)
    ]
    body = URL.sub("", " ".join(each.text for each in prose))[:1500]
    features = extract_word_features(title, "title", 1.2) | extract_word_features(body, "body", 1.2)
    features |= {f"title cue:{name}": 0.6 for name in _TITLE_CUES if cues[name].search(title)}
    # Length is in UTF-8 bytes, because a Chinese character says about as much as three letters.
    length = len(body.encode())
    for name in _BODY_CUES:
        if count := len(cues[name].findall(body)):
            features[f"body cue:{name}"] = 0.5 * math.log1p(count / math.sqrt(max(length, 150) / 150))
    if opening := _OPENING.match(title.lower()):
        verb = re.sub(r"(?<=..)(?:ing|ed|es|e|s)$", "", opening[2])
        features |= {f"area:{(opening[1] or '').partition('(')[0]}": 0.5, f"verb:{verb}": 0.6}
    is_chore = _is_chore(title)
    takes_sides = any(f"title cue:{name}" in features for name in ("swap", "withdrawal", "rule", "shift"))
    flags = {
        "repairs": _REPAIR.match(title),
        "is a chore": is_chore,
        "takes sides": takes_sides and not is_chore,
        "argues for a side": takes_sides and not is_chore and max(reasons) > 0.5,
        "argues briefly": length < 300 and not is_chore and _EXPLICIT_REASON.search(f"{title} {body}"),
        "announces a choice": ANNOUNCED_CHOICE.search(body),
        "is normative": _NORMATIVE.search(f"{title} {body}"),
        "names code": _CODE_NAME.search(title),
    }
    features |= {name: 0.6 for name, is_set in flags.items() if is_set}
    return features | {
        "length": math.log1p(length / 40) / 3,
        "best reason": max(reasons) * 0.7,
        "reasons": math.log1p(sum(reasons)) / 2,
        "items": math.log1p(sum(each.is_item for each in sentences)) / 3,
    }


def _is_chore(title: str) -> bool:
    cues = compile_group("cues")
    return bool(_REPAIR.match(title)) or any(
        cues[name].search(title) for name in ("routine", "upkeep", "editorial", "slight")
    )


def is_declared(sentences: Sequence[Sentence]) -> bool:
    """Tells whether the author plainly announces a choice and argues for it, or does nothing but argue.

    Real messages are seldom that plain, so the model has too few of them to learn from.
    """
    title, *body = (each.text for each in sentences)
    argued = [text for text in body if _EXPLICIT_REASON.search(text)]
    is_announced = any(ANNOUNCED_CHOICE.search(text) or _WE_PREFER.match(text) for text in argued)
    return not _is_chore(title) and (is_announced or len(argued) == len(body) > 1)
