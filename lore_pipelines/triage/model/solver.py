"""The `local` backend's reading of an item: a trained model for its type, and cues for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lore_pipelines.config.triage import TriageConfig
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import LinearModel, Probabilities
from lore_pipelines.llm.weights import load_weights
from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage.cues import Cues, load_cues
from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.model import WEIGHTS
from lore_pipelines.triage.model.assessment import assess
from lore_pipelines.triage.model.features import encode_titles, extract_features, is_english
from lore_pipelines.triage.model.merge_requests import is_repair
from lore_pipelines.triage.model.passages import Passages, split_passages
from lore_pipelines.triage.model.schema import IntentReading, Submission, TypeOdds

# How many times likelier a type is that a template, a user's cue or a title points to.
_BY_TEMPLATE = 6
_BY_OWN_CUE = 50
_BY_DEFINITION = 4
_ASKING = (ItemType.QUESTION, ItemType.SUPPORT)
_BY_REPAIR = {True: 4, None: 0.5, False: 0.05}


@dataclass(frozen=True)
class IntentSolver:
    cues: Cues
    """The shipped cues together with the user's."""
    user_cues: Cues
    types: LinearModel
    types_with_encoder: LinearModel
    encoder: Encoder | None

    @classmethod
    def load(
        cls, encoder: Encoder | None = None, folder: Path = WEIGHTS, settings: TriageConfig | None = None
    ) -> Self:
        user_cues = settings.cues if settings else {}
        types = load_weights(folder, "types", LinearModel)
        types_with_encoder = load_weights(folder, "types", LinearModel, with_encoder=True)
        return cls(load_cues(user_cues), Cues(user_cues), types, types_with_encoder, encoder)

    def solve(self, submissions: Sequence[Submission]) -> list[IntentReading]:
        passages = [split_passages(each, self.cues) for each in submissions]
        predicted = self._predict(submissions, passages)
        return list(map(self._read, submissions, passages, predicted))

    def _read(self, submission: Submission, passages: Passages, predicted: Probabilities) -> IntentReading:
        odds = self._weigh(submission, passages, predicted)
        reading = assess(submission, passages, self.cues, _heed_definitions(odds, passages))
        return reading.model_copy(update={"odds": {name: round(share, 4) for name, share in odds.items()}})

    def _predict(
        self, submissions: Sequence[Submission], passages: Sequence[Passages]
    ) -> list[Probabilities]:
        """On real issues in English the encoder measured no better, so only other languages pay for it."""
        titles = {}
        if self.encoder and (foreign := [n for n, each in enumerate(passages) if not is_english(each)]):
            titles = dict(
                zip(foreign, encode_titles([submissions[n] for n in foreign], self.encoder), strict=True)
            )
        return [
            self.types_with_encoder.predict(features | titles[n])
            if n in titles
            else self.types.predict(features)
            for n, features in enumerate(map(extract_features, submissions, passages))
        ]

    def _weigh(self, submission: Submission, passages: Passages, odds: Probabilities) -> TypeOdds:
        weights = {ItemType(name): share for name, share in odds.items()}
        if submission.form and submission.form.item_type:
            weights[submission.form.item_type] *= _BY_TEMPLATE
        if self.user_cues:
            for name in self.user_cues.find(f"{submission.title}. {submission.text}").intersection(ItemType):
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
