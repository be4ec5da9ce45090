"""The features for predicting whether a message says why, which is what `lore eval commits` scores."""

import math
import re

from lore_pipelines.decisions.model.schema import MessageToRead
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.llm.linear import extract_word_features

_CUES = ("reason", "choice", "contrast", "shift", "cost", "routine", "upkeep", "slight", "stakes")
_SIDE_TAKING = frozenset({"title cue:shift", "title cue:contrast", "title cue:choice", "body cue:choice"})
_EXPLICIT_REASON = re.compile(r"(?i)\b(?:because|so that|so we|we (?:chose|decided))\b|因为|由于|所以")
ANNOUNCED_CHOICE = re.compile(
    r"(?i)\b(?:we|i) (?:have )?(?:chose|decided|opted|picked|went with|settled on)\b|决定|我们选择"
)


def _find_cues(text: str, prefix: str) -> dict[str, float]:
    cues = compile_group("cues")
    return {f"{prefix}:{name}": 0.5 for name in _CUES if cues[name].search(text)}


def extract_message_features(message: MessageToRead) -> dict[str, float]:
    title, body = message.title, message.body[:1500]
    opening = re.match(r"(?:([\w/()!, -]{2,20}): )?\W*(\w*)", title.lower())
    features = {**extract_word_features(title, "title"), **extract_word_features(body, "body")}
    features |= _find_cues(title, "title cue") | _find_cues(body, "body cue")
    argues = any(f"{place} cue:reason" in features for place in ("title", "body"))
    takes_sides = not _SIDE_TAKING.isdisjoint(features)
    if argues and takes_sides and not _is_chore(title):
        features["argues for a choice"] = 0.7
    # A short message that spends one of its few lines on "because" is mainly about that reason.
    is_slight = _is_chore(title) or bool(features.keys() & {"title cue:slight", "body cue:slight"})
    if len(body) < 300 and _EXPLICIT_REASON.search(f"{title}\n{body}") and not is_slight:
        features["argues briefly"] = 1.0
    if is_slight:
        features["seems slight"] = 0.5
    elif ANNOUNCED_CHOICE.search(body) and argues:
        features["announces a choice"] = 1.0
    if opening:
        features |= {f"area:{(opening[1] or '').partition('(')[0]}": 0.5, f"verb:{opening[2]}": 0.5}
    # Length is in UTF-8 bytes, because a Chinese character says about as much as three letters.
    reasons = len(compile_group("cues")["reason"].findall(body))
    return features | {"length": math.log1p(len(body.encode()) / 40) / 3, "reasons": math.log1p(reasons) / 2}


def _is_chore(title: str) -> bool:
    cues = compile_group("cues")
    return bool(
        cues["routine"].search(title)
        or cues["upkeep"].search(title)
        or re.match(r"(?i)(?:\w+: )?(?:fix|correct|修复)(?!:)", title)
    )
