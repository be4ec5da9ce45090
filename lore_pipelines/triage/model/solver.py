"""The `local` backend's reading of an item: a trained model for its type, and cues for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lore_pipelines.config.triage import TriageConfig
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import LinearModel, Odds, locate_weights
from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage.cues import Cues, load_cues
from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.model.assessment import assess
from lore_pipelines.triage.model.features import describe, describe_titles, is_english
from lore_pipelines.triage.model.merge_requests import is_repair
from lore_pipelines.triage.model.passages import Passages, split_passages
from lore_pipelines.triage.model.schema import IntentReading, Submission, TypeOdds

WEIGHTS = Path(__file__).with_name("weights")

# How many times likelier a type is that a template, a user's cue or a title points to.
_BY_TEMPLATE = 6
_BY_OWN_CUE = 50
_BY_DEFINITION = 4
_ASKING = (ItemType.QUESTION, ItemType.SUPPORT)
_BY_REPAIR = {True: 4, None: 0.5, False: 0.05}


@dataclass(frozen=True)
class IntentSolver:
    cues: Cues
    own_cues: Cues
    plain: LinearModel
    encoded: LinearModel
    encoder: Encoder | None

    def solve(self, submissions: Sequence[Submission]) -> list[IntentReading]:
        passages = [split_passages(each, self.cues) for each in submissions]
        predicted = self._predict(submissions, passages)
        return list(map(self._read, submissions, passages, predicted))

    def _read(self, submission: Submission, passages: Passages, predicted: Odds) -> IntentReading:
        odds = self._weigh(submission, passages, predicted)
        reading = assess(submission, passages, self.cues, _heed_definitions(odds, passages))
        return reading.model_copy(update={"odds": {name: round(share, 4) for name, share in odds.items()}})

    def _predict(self, submissions: Sequence[Submission], passages: Sequence[Passages]) -> list[Odds]:
        """On real issues in English the encoder measured no better, so only other languages pay for it."""
        titles = {}
        if self.encoder and (foreign := [n for n, each in enumerate(passages) if not is_english(each)]):
            titles = dict(
                zip(foreign, describe_titles([submissions[n] for n in foreign], self.encoder), strict=True)
            )
        return [
            self.encoded.predict(features | titles[n]) if n in titles else self.plain.predict(features)
            for n, features in enumerate(map(describe, submissions, passages))
        ]

    def _weigh(self, submission: Submission, passages: Passages, odds: Odds) -> TypeOdds:
        weights = {ItemType(name): share for name, share in odds.items()}
        if submission.form and submission.form.item_type:
            weights[submission.form.item_type] *= _BY_TEMPLATE
        if self.own_cues:
            for name in self.own_cues.find(f"{submission.title}. {submission.text}").intersection(ItemType):
                weights[ItemType(name)] *= _BY_OWN_CUE
        if submission.entity_type is EntityType.MR:
            # The model has learnt from issues, and takes any talk of code for a bug.
            del weights[ItemType.QUESTION], weights[ItemType.SUPPORT]
            weights[ItemType.BUG] *= _BY_REPAIR[is_repair(passages)]
        return _normalise(weights)


def _heed_definitions(odds: TypeOdds, passages: Passages) -> TypeOdds:
    """Corrects for the examples that the model learnt from, until a project's own labels do.

    They call many failures questions once those prove to be the reporter's mistake, and have few
    disasters and few issues about the project itself.
    """
    said, weights = frozenset().union(*(each.cues for each in passages.opening)), dict(odds)
    asks = said & {"question", "support", "confused"} or any(each.is_question for each in passages.opening)
    if not asks and said & {"bug", "high", "critical", "security"}:
        weights |= {name: odds[name] / _BY_DEFINITION for name in _ASKING if name in odds}
    if said & {"critical", "security"} and "feature" not in passages.title.cues:
        weights[ItemType.BUG] *= _BY_DEFINITION
    if "meta" in passages.title.cues:
        weights[ItemType.META] *= _BY_DEFINITION
    return _normalise(weights)


def _normalise(weights: TypeOdds) -> TypeOdds:
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}


def load_solver(encoder: Encoder | None, settings: TriageConfig) -> IntentSolver:
    return IntentSolver(load_cues(settings.cues), Cues(settings.cues), *_load_models(), encoder)


@cache
def _load_models() -> tuple[LinearModel, LinearModel]:
    plain, encoded = (
        LinearModel.load(locate_weights(WEIGHTS, "types", encoded=each)) for each in (False, True)
    )
    return plain, encoded
