"""Trains the shipped weights."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from lore_pipelines.discourse.model.evaluation import EXAM, SEEN
from lore_pipelines.discourse.model.examples import Lesson, read_public, read_written
from lore_pipelines.discourse.model.features import describe_threads, describe_turn
from lore_pipelines.discourse.model.solver import EVIDENCE_WEIGHTS, WEIGHTS
from lore_pipelines.discourse.model.turns import Turn, read_turns
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.evaluation.training_overlap import save_seen
from lore_pipelines.llm.linear import Features, LinearModel, fit_sharpness, locate_weights
from lore_pipelines.llm.training import Materials

_BALANCE = 0.75
"""At 0 the rare types are seldom found; at 1 every type counts the same, however rare."""


@dataclass(frozen=True)
class Course:
    """The lessons, read once for all the models that are fitted to them."""

    lessons: Sequence[Lesson]
    encoder: Encoder | None = None

    @cached_property
    def _turns(self) -> list[list[Turn]]:
        return [read_turns(lesson.example.input) for lesson in self.lessons]

    @cached_property
    def _features(self) -> list[Features]:
        threads = [lesson.example.input for lesson in self.lessons]
        return describe_threads(threads, self._turns, self.encoder)

    def fit_types(self, without: str = "") -> LinearModel:
        """`without` is a fold to leave out."""
        kept = [place for place, lesson in enumerate(self.lessons) if lesson.fold != without]
        labels = [self.lessons[place].label for place in kept]
        counts = Counter(labels)
        importance = [counts[label] ** -_BALANCE for label in labels]
        scale = len(kept) / sum(importance)
        examples = [self._features[place] for place in kept]
        scaled = [scale * each for each in importance]
        return LinearModel.train(examples, labels, c=0.08, importance=scaled, seen_in=2)

    def fit_evidence(self, without: str = "") -> LinearModel:
        notes = [
            (describe_turn(turns, place, AnalysisType(lesson.label)), turn.note.id == lesson.example.detail)
            for lesson, turns in zip(self.lessons, self._turns, strict=True)
            if lesson.fold != without
            for place, turn in enumerate(turns)
        ]
        labels = ["yes" if is_deciding else "no" for _, is_deciding in notes]
        return LinearModel.train([features for features, _ in notes], labels, c=0.5, seen_in=2)

    def find_sharpness(self, models: Mapping[str, LinearModel]) -> float:
        """From each fold's model's answers on that fold. Only threads drawn at random show the true odds."""
        held_out = [
            (models[lesson.fold].predict(features), lesson.label)
            for lesson, features in zip(self.lessons, self._features, strict=True)
            if lesson.is_random and lesson.fold in models
        ]
        return fit_sharpness([odds for odds, _ in held_out], [label for _, label in held_out])


def train(materials: Materials) -> None:
    lessons = [*read_public(materials), *read_written()]
    projects = sorted({lesson.fold for lesson in lessons if lesson.is_random})
    for encoder in (materials.encoder, None):
        course = Course(lessons, encoder)
        sharpness = course.find_sharpness(
            {project: course.fit_types(without=project) for project in projects}
        )
        path = locate_weights(WEIGHTS, "types", encoded=encoder is not None)
        course.fit_types().sharpen(sharpness).save(path)
    course.fit_evidence().save(EVIDENCE_WEIGHTS)
    save_seen(SEEN, EXAM.task, (lesson.example.input for lesson in lessons))
