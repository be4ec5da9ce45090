"""The `local` backend's solver for the intent task: a trained model for the type, and cues for the rest."""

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
from lore_pipelines.triage.model.assessment import assess, is_fix
from lore_pipelines.triage.model.features import encode_titles, extract_features, is_english
from lore_pipelines.triage.model.passages import Passages, split_passages
from lore_pipelines.triage.model.schema import IntentReading, Submission, TypeProbabilities

# The factors by which a type becomes likelier when a template, a cue or a title points to it.
_TEMPLATE_FACTOR = 6
_USER_CUE_FACTOR = 50
_BIAS_FACTOR = 4
_ASKING = (ItemType.QUESTION, ItemType.SUPPORT)
_FIX_FACTORS = {True: 4, None: 0.5, False: 0.05}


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
        return list(map(self._build_answer, submissions, passages, predicted))

    def _build_answer(
        self, submission: Submission, passages: Passages, predicted: Probabilities
    ) -> IntentReading:
        probabilities = self._adjust(submission, passages, predicted)
        answer = assess(submission, passages, self.cues, _correct_bias(probabilities, passages))
        rounded = {name: round(share, 4) for name, share in probabilities.items()}
        return answer.model_copy(update={"odds": rounded})

    def _predict(
        self, submissions: Sequence[Submission], passages: Sequence[Passages]
    ) -> list[Probabilities]:
        """Returns the type model's probabilities for each submission.

        Only titles that are not in English are encoded, because encoding English ones measured no better.
        """
        features = list(map(extract_features, submissions, passages))
        predicted: list[Probabilities] = list(map(self.types.predict, features))
        foreign = [index for index, each in enumerate(passages) if not is_english(each)]
        if self.encoder and foreign:
            titles = encode_titles([submissions[index] for index in foreign], self.encoder)
            for index, title in zip(foreign, titles, strict=True):
                predicted[index] = self.types_with_encoder.predict(features[index] | title)
        return predicted

    def _adjust(
        self, submission: Submission, passages: Passages, probabilities: Probabilities
    ) -> TypeProbabilities:
        """Adjusts the probabilities for the template, the user's cues, and what a merge request can be."""
        weights = {ItemType(name): share for name, share in probabilities.items()}
        if submission.form and submission.form.item_type:
            weights[submission.form.item_type] *= _TEMPLATE_FACTOR
        if self.user_cues:
            for name in self.user_cues.find(f"{submission.title}. {submission.text}").intersection(ItemType):
                weights[ItemType(name)] *= _USER_CUE_FACTOR
        if submission.entity_type is EntityType.MR:
            # The model was trained on issues, and takes any talk of code for a bug.
            del weights[ItemType.QUESTION], weights[ItemType.SUPPORT]
            weights[ItemType.BUG] *= _FIX_FACTORS[is_fix(passages)]
        return _normalise(weights)


def _correct_bias(probabilities: TypeProbabilities, passages: Passages) -> TypeProbabilities:
    """Corrects for biases in the training data, until a project has labels of its own.

    That data labels many failures as questions, once they proved to be the reporter's mistake. It also has
    few critical bugs, and few issues about the project itself.
    """
    cues, weights = frozenset().union(*(each.cues for each in passages.opening)), dict(probabilities)
    asks = cues & {"question", "support", "confused"} or any(each.is_question for each in passages.opening)
    if not asks and cues & {"bug", "high", "critical", "security"}:
        weights |= {name: probabilities[name] / _BIAS_FACTOR for name in _ASKING if name in probabilities}
    if cues & {"critical", "security"} and "feature" not in passages.title.cues:
        weights[ItemType.BUG] *= _BIAS_FACTOR
    if "meta" in passages.title.cues:
        weights[ItemType.META] *= _BIAS_FACTOR
    return _normalise(weights)


def _normalise(weights: TypeProbabilities) -> TypeProbabilities:
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}
