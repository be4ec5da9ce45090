"""Trains the decision models: a sentence's role, whether a message says why, and whether it is a decision.

docs/local-models.md names and credits the public data.
"""

import csv
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import click

from lore_pipelines.decisions.git.history import read_commits
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.model.evaluation import SAYS_WHY, read_examples, to_message
from lore_pipelines.decisions.model.features import (
    extract_decision_features,
    extract_message_features,
    extract_sentence_features,
)
from lore_pipelines.decisions.model.schema import MessageToRead
from lore_pipelines.decisions.model.solver import choose_threshold
from lore_pipelines.decisions.model.task import WHY_TASK
from lore_pipelines.decisions.parsers.changes import parse_commit_message
from lore_pipelines.llm.cross_validation import train_per_fold
from lore_pipelines.llm.evaluation.definition import Example
from lore_pipelines.llm.linear import Features, LinearModel
from lore_pipelines.llm.training import TrainingData, save_training_inputs
from lore_pipelines.llm.weights import save_weights

_FOLDS = 5


def train(data: TrainingData, output: Path) -> None:
    sentences = [(extract_sentence_features(text), role) for text, role in _read_sentence_roles(data)]
    save_weights(output, "role", _fit(sentences).prune())

    commits = read_examples(data.locate_public("commit-reasons.csv"))
    why = train_why(commits)
    save_weights(output, "why", why.prune())
    save_training_inputs(output, WHY_TASK, (commit.input for commit in commits))

    labelled = _read_decision_labels(data, commits)
    rows = [(extract_decision_features(message, why), label) for message, label in labelled]
    click.echo(f"{len(rows)} messages; in {_FOLDS} folds: {_report_held_out(rows)}")
    save_weights(output, "decision", _fit(rows).prune())


def train_why(commits: Sequence[Example[MessageToRead]]) -> LinearModel:
    labels = ["yes" if SAYS_WHY in commit.labels else "no" for commit in commits]
    return LinearModel.train([extract_message_features(commit.input) for commit in commits], labels, c=1)


def _fit(rows: Sequence[tuple[Features, str]]) -> LinearModel:
    return LinearModel.train([features for features, _ in rows], [label for _, label in rows], c=3)


def _report_held_out(rows: Sequence[tuple[Features, str]]) -> str:
    """Returns the cross-validated precision and recall of the decision model, as text."""
    folds = [index % _FOLDS for index in range(len(rows))]
    models = train_per_fold(rows, folds, _fit)
    selected = [
        label
        for (features, label), fold in zip(rows, folds, strict=True)
        if models[fold].predict(features)["yes"] >= choose_threshold(features)
    ]
    correct, decisions = selected.count("yes"), sum(label == "yes" for _, label in rows)
    return f"precision {correct}/{len(selected)}, recall {correct}/{decisions}"


def _read_sentence_roles(data: TrainingData) -> list[tuple[str, str]]:
    """Returns ConDec's sentences, each with its role: `reason`, `choice` or `other`."""
    rows = _read_csv(data.locate_public("rationale-sentences.csv"))
    return [(row["sentence"], _to_role(row)) for row in rows]


def _read_decision_labels(
    data: TrainingData, commits: Sequence[Example[MessageToRead]]
) -> list[tuple[MessageToRead, str]]:
    """Returns messages, each with `yes` if it records a decision and `no` otherwise.

    Only the model-written messages are in this project. The other labels refer to `commits`, which are the
    rows of commit-reasons.csv, or to commits of public repositories.
    """
    written, rated, cited = (
        _read_csv(data.examples_folder / f"decision_{name}.csv")
        for name in ("messages", "ratings", "commits")
    )
    messages = [to_message(row["title"], row["body"]) for row in written]
    messages += [commits[int(row["row"])].input for row in rated]
    for name, rows in groupby(cited, key=lambda row: row["repository"].partition("/")[2]):
        clone = Repository.open(data.locate_public(name))
        found = read_commits(clone, [row["commit"] for row in rows], changes=False)
        messages += [MessageToRead(each.title, each.body) for each in map(parse_commit_message, found)]
    return list(zip(messages, (row["decision"] for row in (*written, *rated, *cited)), strict=True))


def _read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _to_role(row: dict[str, str]) -> str:
    if "1" in (row["isPro"], row["isCon"]):
        return "reason"
    return "choice" if "1" in (row["isDecision"], row["isAlternative"]) else "other"
