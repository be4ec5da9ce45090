"""Trains the `local` solver. docs/local-models.md names and credits the data."""

import csv
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import click

from lore_pipelines.decisions.git.history import read_commits
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.model.evaluation import EXAM, SAYS_WHY, SEEN
from lore_pipelines.decisions.model.schema import MessageToRead
from lore_pipelines.decisions.model.solver import (
    WEIGHTS,
    choose_threshold,
    describe_message,
    describe_sentence,
    describe_worth,
)
from lore_pipelines.decisions.parsers.changes import read_commit_message
from lore_pipelines.decisions.parsers.messages import read_message
from lore_pipelines.llm.evaluation.definition import Example
from lore_pipelines.llm.evaluation.training_overlap import save_seen
from lore_pipelines.llm.linear import Features, LinearModel
from lore_pipelines.llm.training import EXAMPLES, Materials

_FOLDS = 5


def _read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _describe(title: str, body: str) -> dict[str, float]:
    message = read_message(title, body)
    return describe_message(MessageToRead(message.title, message.body))


def _find_role(row: dict[str, str]) -> str:
    if "1" in (row["isPro"], row["isCon"]):
        return "reason"
    return "choice" if "1" in (row["isDecision"], row["isAlternative"]) else "other"


def _cross_validate(examples: Sequence[Features], labels: Sequence[str]) -> str:
    found = []
    for fold in range(_FOLDS):
        kept = [n for n in range(len(labels)) if n % _FOLDS != fold]
        model = LinearModel.train([examples[n] for n in kept], [labels[n] for n in kept], c=3)
        found += [
            labels[n]
            for n in range(fold, len(labels), _FOLDS)
            if model.predict(examples[n])["yes"] >= choose_threshold(examples[n])
        ]
    right = found.count("yes")
    return f"precision {right}/{len(found)}, recall {right}/{labels.count('yes')}"


def train_why(commits: Sequence[Example[MessageToRead]]) -> LinearModel:
    labels = ["yes" if SAYS_WHY in commit.labels else "no" for commit in commits]
    return LinearModel.train([describe_message(commit.input) for commit in commits], labels, c=1)


def train(materials: Materials) -> None:
    sentences = _read_rows(materials.locate("rationale-sentences.csv"))
    roles = LinearModel.train(
        [describe_sentence(row["sentence"]) for row in sentences], list(map(_find_role, sentences)), c=3
    )
    roles.save(WEIGHTS / "role.npz")

    commits = EXAM.read(materials.locate("commit-reasons.csv"))
    save_seen(SEEN, EXAM.task, (commit.input for commit in commits))
    why = train_why(commits)
    why.save(WEIGHTS / "why.npz")

    written, rated, cited = (
        _read_rows(EXAMPLES / f"decision_{name}.csv") for name in ("messages", "ratings", "commits")
    )
    features = [_describe(row["title"], row["body"]) for row in written]
    features += [describe_message(commits[int(row["row"])].input) for row in rated]
    for name, rows in groupby(cited, key=lambda row: row["repository"].partition("/")[2]):
        clone = Repository.open(materials.locate(name))
        found = read_commits(clone, [row["commit"] for row in rows], changes=False)
        features += [
            describe_message(MessageToRead(m.title, m.body)) for m in map(read_commit_message, found)
        ]
    worth = [describe_worth(each, why) for each in features]
    verdicts = [row["decision"] for row in (*written, *rated, *cited)]
    click.echo(f"{len(verdicts)} messages; in {_FOLDS} folds: {_cross_validate(worth, verdicts)}")
    LinearModel.train(worth, verdicts, c=3).save(WEIGHTS / "decision.npz")
