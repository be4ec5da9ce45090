"""The `local` way of reading a message: three linear models, and quotations chosen by them."""

import math
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from lore_pipelines.decisions.model.schema import (
    AcceptedCost,
    MessageReading,
    MessageToRead,
    MinedDecision,
    RejectedOption,
)
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.rationale import find_alternatives, find_trade_offs, guess_type
from lore_pipelines.llm.linear import Features, LinearModel, extract_word_features
from lore_pipelines.text.sentences import shorten, split_sentences

WEIGHTS = Path(__file__).with_name("weights")

_CUES = ("reason", "choice", "contrast", "shift", "cost", "routine", "upkeep", "slight", "stakes")
_OUTRIGHT = re.compile(r"(?i)\b(?:because|so that|so we|we (?:chose|decided))\b|因为|由于|所以")
_ANNOUNCED = re.compile(
    r"(?i)\b(?:we|i) (?:have )?(?:chose|decided|opted|picked|went with|settled on)\b|决定|我们选择"
)
_IN_TITLE = re.compile(
    r"(?i)\b(?:because|since|due to|so that|for \w+ reasons"
    r"|to (?:avoid|prevent|reduce|allow|keep))\b|因为|由于|为了|避免"
)
_MOST_SENTENCES = 12
_LONGEST_QUOTATION = 400


@cache
def _load(name: str) -> LinearModel:
    return LinearModel.load(WEIGHTS / f"{name}.npz")


def _find_cues(text: str, prefix: str) -> dict[str, float]:
    cues = compile_group("cues")
    return {f"{prefix}:{name}": 0.5 for name in _CUES if cues[name].search(text)}


def describe_sentence(sentence: str) -> dict[str, float]:
    """For the model of a sentence's role: choice, reason or other."""
    return extract_word_features(sentence) | _find_cues(sentence, "cue")


def describe_message(message: MessageToRead) -> dict[str, float]:
    """For the model of whether a message says why."""
    title, body = message.title, message.body[:1500]
    opening = re.match(r"(?:([\w/()!, -]{2,20}): )?\W*(\w*)", title.lower())
    features = {**extract_word_features(title, "title"), **extract_word_features(body, "body")}
    features |= _find_cues(title, "title cue") | _find_cues(body, "body cue")
    argues = any(f"{place} cue:reason" in features for place in ("title", "body"))
    takes_sides = features.keys() & {
        "title cue:shift",
        "title cue:contrast",
        "title cue:choice",
        "body cue:choice",
    }
    if argues and takes_sides and not _is_chore(title):
        features["argues for a choice"] = 0.7
    # A message of a few lines that spends one of them on "because" has nothing else to say.
    is_slight = _is_chore(title) or bool(features.keys() & {"title cue:slight", "body cue:slight"})
    if len(body) < 300 and _OUTRIGHT.search(f"{title}\n{body}") and not is_slight:
        features["argues briefly"] = 1.0
    if is_slight:
        features["seems slight"] = 0.5
    elif _ANNOUNCED.search(body) and argues:
        features["announces a choice"] = 1.0
    if opening:
        features |= {f"area:{(opening[1] or '').partition('(')[0]}": 0.5, f"verb:{opening[2]}": 0.5}
    # A Chinese character says about as much as three letters.
    reasons = len(compile_group("cues")["reason"].findall(body))
    return features | {"length": math.log1p(len(body.encode()) / 40) / 3, "reasons": math.log1p(reasons) / 2}


def _is_chore(title: str) -> bool:
    cues = compile_group("cues")
    return bool(
        cues["routine"].search(title)
        or cues["upkeep"].search(title)
        or re.match(r"(?i)(?:\w+: )?(?:fix|correct|修复)(?!:)", title)
    )


def rate_why(message: MessageToRead) -> float:
    """The chance that it says why."""
    return _load("why").predict(describe_message(message))["yes"]


def describe_worth(features: dict[str, float], why: LinearModel) -> dict[str, float]:
    """For the model of whether a message records a decision, which builds on the one above."""
    return features | {"says why": why.predict(features)["yes"]}


def choose_threshold(features: Features) -> float:
    """An author's own word on how much a change matters counts for more than a few hundred examples teach."""
    return 0.8 if "seems slight" in features else 0.2 if "announces a choice" in features else 0.52


def solve(message: MessageToRead) -> MessageReading:
    features = describe_worth(describe_message(message), _load("why"))
    confidence = _load("decision").predict(features)["yes"]
    if confidence < choose_threshold(features):
        return MessageReading(decision=None)
    sentences = [
        s for s in split_sentences(message.body) if len(re.sub(r"https?://\S+", "", s).encode()) > 26
    ][:_MOST_SENTENCES]
    reasons = _pick_reasons(sentences or [message.title])
    cues = compile_group("cues")
    stated = next((s for s in sentences if cues["choice"].search(s) and cues["contrast"].search(s)), None)
    everything = [message.title, *sentences]
    decision = MinedDecision(
        choice=shorten(stated or message.title, _LONGEST_QUOTATION),
        reasons=[shorten(reason, _LONGEST_QUOTATION) for reason in reasons],
        alternatives=[RejectedOption(**vars(alternative)) for alternative in find_alternatives(everything)],
        trade_offs=[AcceptedCost(**vars(trade_off)) for trade_off in find_trade_offs(sentences)],
        type=guess_type(message.title),
        confidence=round(confidence, 3),
    )
    has_reason = bool(sentences or _IN_TITLE.search(message.title))
    return MessageReading(decision=decision if has_reason else None)


def _pick_reasons(sentences: Sequence[str]) -> list[str]:
    """The likeliest reason and its neighbours, since "This makes it…" means nothing by itself."""
    cue = compile_group("cues")["reason"]
    scores = [
        _load("role").predict(describe_sentence(sentence))["reason"]
        + 0.4 * bool(cue.search(sentence))
        - 0.06 * place
        for place, sentence in enumerate(sentences)
    ]
    best = scores.index(max(scores))
    first = (
        best - 1
        if best
        and (best < 3 or re.match(r"(?:This|That|It|These|So|Thus|However|But|Instead)\b", sentences[best]))
        else best
    )
    picked = list(sentences[first : best + 1])
    for following in sentences[best + 1 : first + 3]:
        if sum(map(len, [*picked, following])) > _LONGEST_QUOTATION:
            break
        picked.append(following)
    return picked
