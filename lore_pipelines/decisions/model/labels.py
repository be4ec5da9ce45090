"""Joins the decision task's labels to the messages that they are about.

Only the model-written messages are in this project. The other labels name a row of commit-reasons.csv, or a
commit or pull request of a public repository.
"""

import csv
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import click

from lore_pipelines.decisions.git.history import Commit, read_commits
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.model.evaluation import read_examples, to_message
from lore_pipelines.decisions.model.schema import MessageToRead
from lore_pipelines.decisions.parsers.changes import parse_commit_message
from lore_pipelines.decisions.parsers.pulls import PullRequest, find_pulls
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.llm.training import TrainingData
from lore_pipelines.sources import Source, save_source
from lore_pipelines.stages.build import build_stage
from lore_pipelines.tracker import stages
from lore_pipelines.tracker.records import TRACKER_ITEMS, TrackerItem

LABELLED_SENTENCES = 12
"""How many sentences of a body were read for the reason."""


@dataclass(frozen=True)
class Labelled:
    message: MessageToRead
    is_decision: bool
    reasons: frozenset[int] | None = None
    """The positions of the sentences that give the reason, or None if they were not marked."""
    project: str | None = None
    """The repository, for the rows of decision_changes.csv. These are the ones that can be scored."""
    commits: Sequence[Commit] = ()
    is_random: bool = False
    """Whether it was drawn without regard to a model's answer."""
    is_written: bool = False


def read_labels(data: TrainingData) -> list[Labelled]:
    written, rated, cited, changes = (
        _read_csv(data.examples_folder / f"decision_{name}.csv")
        for name in ("messages", "ratings", "commits", "changes")
    )
    public = read_examples(data.locate_public("commit-reasons.csv"))
    messages = [public[int(row["row"])].input for row in rated]
    for name, rows in groupby(cited, key=lambda row: row["repository"].partition("/")[2]):
        clone = Repository.open(data.locate_public(name))
        messages += map(_to_input, read_commits(clone, [row["commit"] for row in rows], changes=False))
    pairs = zip(messages, (*rated, *cited), strict=True)
    labelled = [
        Labelled(
            to_message(row["title"], row["body"]),
            row["decision"] == "yes",
            _parse_reasons(row),
            is_written=True,
        )
        for row in written
    ]
    labelled += [Labelled(message, row["decision"] == "yes") for message, row in pairs]
    for repository, rows in groupby(changes, key=itemgetter("repository")):
        labelled += _read_changes(data, repository, list(rows))
    return labelled


def hash_message(message: MessageToRead) -> str:
    """Returns what a label keeps of its text, so that it is never put on other sentences."""
    return hash_bytes(f"{message.title}\n{message.body}".encode())[:6]


def _read_changes(data: TrainingData, repository: str, rows: Sequence[dict[str, str]]) -> Iterator[Labelled]:
    name = repository.partition("/")[2]
    clone = Repository.open(data.locate_public(f"{name}.git"))
    shas = clone.run("rev-list", "--date-order", "--reverse", "HEAD", "--").decode().split()
    commits = list(read_commits(clone, shas))
    by_prefix = {commit.sha[:12]: commit for commit in commits}
    pulls: dict[str, PullRequest] = {}
    if any(row["change"].startswith("#") for row in rows):
        pulls = {
            f"#{pull.number}": pull for pull in find_pulls(commits, _read_export(data.locate_public(name)))
        }
    for row in rows:
        message, own = None, []
        if pull := pulls.get(row["change"]):
            message, own = to_message(pull.title, pull.body), pull.commits
        elif commit := by_prefix.get(row["change"]):
            message, own = _to_input(commit), [commit]
        if message is None or hash_message(message) != row["text"]:
            click.echo(
                f"Left out {repository} {row['change']}: it is missing, or its text has changed", err=True
            )
            continue
        reasons = _parse_reasons(row)
        yield Labelled(message, row["decision"] == "yes", reasons, repository, own, row["sample"] == "random")


def _parse_reasons(row: dict[str, str]) -> frozenset[int] | None:
    return frozenset(map(int, row["reasons"].strip("-").split())) if row["reasons"] else None


def _read_export(path: Path) -> list[TrackerItem]:
    with tempfile.TemporaryDirectory() as folder:
        home = Home.open(folder)
        save_source(home, stages.define_source(Source("tracker", str(path), name=path.name)))
        list(build_stage(home, stages.TRACKER_ITEMS))
        home.ledger.engine.dispose()
        return home.lake.read(TRACKER_ITEMS, path.name)


def _to_input(commit: Commit) -> MessageToRead:
    message = parse_commit_message(commit)
    return MessageToRead(message.title, message.body)


def _read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
