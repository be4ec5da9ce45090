"""Trains the decision models: whether a message says why, which sentence does, and whether it is a decision.

docs/local-models.md names and credits the public data.
"""

from collections.abc import Sequence
from pathlib import Path

from lore_pipelines.decisions.model.decision_features import extract_decision_features
from lore_pipelines.decisions.model.evaluation import SAYS_WHY, read_examples
from lore_pipelines.decisions.model.features import extract_message_features
from lore_pipelines.decisions.model.labels import LABELLED_SENTENCES, Labelled, read_labels
from lore_pipelines.decisions.model.schema import MessageToRead
from lore_pipelines.decisions.model.sentence_features import extract_reason_features
from lore_pipelines.decisions.model.solver import score_reasons
from lore_pipelines.decisions.model.task import WHY_TASK
from lore_pipelines.decisions.parsers.prose import list_sentences
from lore_pipelines.llm.evaluation.definition import Example
from lore_pipelines.llm.linear import LinearModel
from lore_pipelines.llm.training import TrainingData, save_training_inputs
from lore_pipelines.llm.weights import save_weights

_WRITTEN_WEIGHT = 3
"""The few written messages stand for all projects that keep messages short, and for all Chinese ones."""


def train(data: TrainingData, output: Path) -> None:
    commits = read_examples(data.locate_public("commit-reasons.csv"))
    save_weights(output, "why", train_why(commits).prune())
    save_training_inputs(output, WHY_TASK, (commit.input for commit in commits))

    labelled = read_labels(data)
    reason = train_reason(labelled)
    save_weights(output, "reason", reason.prune())
    save_weights(output, "decision", train_decision(labelled, reason).prune())


def train_why(commits: Sequence[Example[MessageToRead]]) -> LinearModel:
    labels = ["yes" if SAYS_WHY in commit.labels else "no" for commit in commits]
    return LinearModel.train([extract_message_features(commit.input) for commit in commits], labels, c=1)


def train_reason(labelled: Sequence[Labelled]) -> LinearModel:
    rows, labels = [], []
    for each in labelled:
        if each.reasons is None:
            continue
        sentences = list_sentences(each.message.title, each.message.body)
        for sentence, features in zip(sentences, extract_reason_features(sentences), strict=True):
            if sentence.may_be_reason and sentence.position <= LABELLED_SENTENCES:
                rows.append(features)
                labels.append("yes" if sentence.position in each.reasons else "no")
    return LinearModel.train(rows, labels, c=2, min_examples=2)


def train_decision(labelled: Sequence[Labelled], reason: LinearModel) -> LinearModel:
    messages = (list_sentences(each.message.title, each.message.body) for each in labelled)
    rows = [extract_decision_features(sentences, score_reasons(reason, sentences)) for sentences in messages]
    labels = ["yes" if each.is_decision else "no" for each in labelled]
    weights = [_WRITTEN_WEIGHT if each.is_written else 1 for each in labelled]
    return LinearModel.train(rows, labels, c=3, sample_weight=weights)
