"""Finds the sentence that decides a thread, and lets it raise or lower the probability of a decision.

The type model reads a thread as a whole, so many small hints can add up to a decision that no sentence
states. The sentence model asks of each sentence whether it is the one.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

from lore_pipelines.discourse.model.features import name_setting
from lore_pipelines.discourse.model.quotations import count_words, match_verdicts
from lore_pipelines.discourse.model.schema import Thread
from lore_pipelines.discourse.model.turns import SETTLING, Turn
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.llm.linear import Features, LinearModel, Probabilities, extract_word_features
from lore_pipelines.tracker.closings import find_cues

Place = tuple[int, int]
"""The position of a turn in its thread, and of a sentence in that turn."""

_WORD_SCALE, _SETTING_SCALE = 2.0, 0.6
_FLOOR = 1e-3


def extract_sentence_features(thread: Thread, turns: Sequence[Turn]) -> Iterator[tuple[Place, Features]]:
    setting = name_setting(thread)
    for index, turn in enumerate(turns):
        around = _extract_turn_context(turns, index)
        for position, sentence in enumerate(turn.sentences):
            closing = (f"closing {cue}" for cue in find_cues(sentence.text))
            names = sorted([*sentence.cues, *closing, *match_verdicts(sentence)])
            own = {
                "first": position == 0,
                "final": position == len(turn.sentences) - 1,
                "words": min(count_words([sentence]), 12) / 12,
                "no cue": not sentence.cues,
            }
            features = {name: float(value) for name, value in (around | own).items() if value}
            features |= dict.fromkeys(names, 1.0)
            features |= {f"{setting} {name}": _SETTING_SCALE * value for name, value in features.items()}
            yield (index, position), features | extract_word_features(sentence.plain, "word", _WORD_SCALE)


def _extract_turn_context(turns: Sequence[Turn], index: int) -> dict[str, float]:
    turn, later = turns[index], turns[index + 1 :]
    others = [each for each in turns[max(0, index - 2) : index] if each.note.author != turn.note.author]
    return {
        "sentence": 1.0,
        "opening": turn.is_opening,
        "by opener": turn.by_opener,
        "last": not later,
        "last but one": len(later) == 1,
        "turns after": min(len(later), 6) / 6,
        "turns": len(turns) / 14,
        "note length": min(len(turn.sentences), 10) / 10,
        "after a proposal": any("propose" in each.cues for each in others),
        "disputed later": any(each.cues & {"object", "undecided"} for each in later),
        "settled later": any(each.cues & (SETTLING | {"close"}) for each in later),
        "approved later": any(each.cues & {"approve", "agree"} for each in later),
    }


def rate_sentences(model: LinearModel, sentences: Iterable[tuple[Place, Features]]) -> dict[Place, float]:
    """Returns each sentence's probability of being the one that decides its thread."""
    return {place: model.predict(features)["yes"] for place, features in sentences}


def extract_blend_features(types: Probabilities, ratings: Mapping[Place, float]) -> Features:
    """Returns the log odds of a decision, by the type model and by the best sentence."""
    return {
        "thread": _to_log_odds(types[AnalysisType.DECISION]),
        "sentence": _to_log_odds(max(ratings.values(), default=0)),
    }


def blend_types(model: LinearModel, types: Probabilities, ratings: Mapping[Place, float]) -> Probabilities:
    """Returns the types' probabilities with a new one for a decision. The others keep their proportions."""
    decision = model.predict(extract_blend_features(types, ratings))["yes"]
    others = {name: value for name, value in types.items() if name != AnalysisType.DECISION}
    scale = (1 - decision) / (sum(others.values()) or 1)
    return {name: scale * value for name, value in others.items()} | {AnalysisType.DECISION.value: decision}


def _to_log_odds(probability: float) -> float:
    bounded = min(max(probability, _FLOOR), 1 - _FLOOR)
    return math.log(bounded / (1 - bounded))
