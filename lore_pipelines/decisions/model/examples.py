"""Labelled commit messages and sentences: the files of `lore eval commits`, and the training examples.

docs/local-models.md names and credits the public data.
"""

import csv
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from lore_pipelines.decisions.git.history import read_commits
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.model.schema import MessageToRead
from lore_pipelines.decisions.parsers.changes import read_commit_message
from lore_pipelines.decisions.parsers.messages import read_message
from lore_pipelines.llm.evaluation.definition import Example
from lore_pipelines.llm.evaluation.labelled_rows import read_rows
from lore_pipelines.llm.training import TrainingData

SAYS_WHY, NO_WHY = "says_why", "no_why"

_ALIASES = dict.fromkeys(["true", "yes", "1"], SAYS_WHY) | dict.fromkeys(["false", "no", "0"], NO_WHY)


def read_examples(path: Path) -> list[Example[MessageToRead]]:
    """Reads commit messages that are labelled for whether they say why the change was made."""
    examples = []
    for row in read_rows(path, ["message", "states_why"]):
        if not row.get_text("message").strip():
            raise row.make_error("message is empty")
        message = _to_input(*row.get_text("message").partition("\n")[::2])
        label = row.get_label("states_why", [SAYS_WHY, NO_WHY], _ALIASES)
        examples.append(
            Example(message, frozenset([label]), row.get_text("project") or row.get_text("repo_id"))
        )
    return examples


def read_sentence_roles(data: TrainingData) -> list[tuple[str, str]]:
    """Returns ConDec's sentences, each with its role: `reason`, `choice` or `other`."""
    return [
        (row["sentence"], _to_role(row)) for row in _read_csv(data.locate_public("rationale-sentences.csv"))
    ]


def read_decision_labels(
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
    messages = [_to_input(row["title"], row["body"]) for row in written]
    messages += [commits[int(row["row"])].input for row in rated]
    for name, rows in groupby(cited, key=lambda row: row["repository"].partition("/")[2]):
        clone = Repository.open(data.locate_public(name))
        found = read_commits(clone, [row["commit"] for row in rows], changes=False)
        messages += [MessageToRead(each.title, each.body) for each in map(read_commit_message, found)]
    return list(zip(messages, (row["decision"] for row in (*written, *rated, *cited)), strict=True))


def _read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _to_input(title: str, body: str) -> MessageToRead:
    message = read_message(title, body)
    return MessageToRead(message.title, message.body)


def _to_role(row: dict[str, str]) -> str:
    if "1" in (row["isPro"], row["isCon"]):
        return "reason"
    return "choice" if "1" in (row["isDecision"], row["isAlternative"]) else "other"
