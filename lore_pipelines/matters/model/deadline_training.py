"""Trains the model of which dates are deadlines, on model-written mail and on model-labelled real mail."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from lore_pipelines.llm.linear import LinearModel
from lore_pipelines.llm.training import TrainingData
from lore_pipelines.mail.parsers import parse_message
from lore_pipelines.matters.mail_text import from_message
from lore_pipelines.matters.model.deadlines import DUE, NOT_DUE, Candidate, find_candidates, is_terse_business
from lore_pipelines.matters.model.evaluation import LabelledMail
from lore_pipelines.matters.model.requests import list_sources
from lore_pipelines.matters.model.schema import IRRELEVANT, MailToRead
from lore_pipelines.matters.model.statements import list_statements

_REAL_DEADLINE_WEIGHT = 2
"""Few of the dates in real mail are deadlines, and a missed one costs more than a wrong one."""
_NEWS_WEIGHT = 0.3
"""The weight of a circular's other dates, which are many and would drown those of personal mail."""


@dataclass(frozen=True)
class RealMail:
    name: str
    """The file's path, which starts with its mailbox."""
    mail: MailToRead
    deadlines: frozenset[date]
    meetings: frozenset[date]
    is_circular: bool
    asks: bool

    @property
    def mailbox(self) -> str:
        return self.name.partition("/")[0]


def read_real_mail(folder: Path, labels: Path) -> list[RealMail]:
    """Reads the mail that a file of labels names. The labels hold no text."""
    return [
        RealMail(
            row["mail"],
            from_message(parse_message((folder / row["mail"]).read_bytes())),
            frozenset(map(date.fromisoformat, row["deadlines"])),
            frozenset(map(date.fromisoformat, row["meetings"])),
            row["circular"],
            row["asks"],
        )
        for row in map(json.loads, labels.read_text(encoding="utf-8").splitlines())
    ]


def read_training_mail(data: TrainingData) -> list[RealMail]:
    return read_real_mail(data.locate_public("mail-business"), data.examples_folder / "mail-deadlines.jsonl")


def train_deadlines(written: Sequence[LabelledMail], real: Sequence[RealMail] = ()) -> LinearModel:
    rows = [row for each in written for row in _label_written(each)]
    if real:
        first = _fit(rows)
        rows += (row for each in real for row in _label_real(each, first))
    return _fit(rows)


_Row = tuple[Candidate, str, float]
"""A date with its label and its weight."""


def _fit(rows: Sequence[_Row]) -> LinearModel:
    candidates, labels, weights = zip(*rows, strict=True)
    features = [each.features for each in candidates]
    return LinearModel.train(features, labels, c=2, sample_weight=weights, min_examples=2)


def _list_candidates(mail: MailToRead) -> Iterator[Candidate]:
    for source in list_sources(mail):
        if today := source.written_on:
            is_terse = is_terse_business(mail, source.text)
            for statement in list_statements(source.text):
                yield from find_candidates(statement, today, is_terse=is_terse)


def _label_written(example: LabelledMail) -> Iterator[_Row]:
    deadline = example.deadline
    for candidate in () if IRRELEVANT in example.labels else _list_candidates(example.mail):
        # Only the earliest deadline is labelled, so a later limit is skipped: it may be a second one.
        if not (deadline and candidate.day > deadline and candidate.is_limit):
            yield candidate, DUE if candidate.day == deadline else NOT_DUE, 1


def _label_real(example: RealMail, model: LinearModel) -> Iterator[_Row]:
    """A label names a day, which a mail may mention often. `model` picks the mention that sets it."""
    candidates = list(_list_candidates(example.mail))
    for day in sorted(example.deadlines):
        if mentions := [each for each in candidates if each.day == day]:
            yield max(mentions, key=lambda each: each.rate(model)), DUE, _REAL_DEADLINE_WEIGHT
    for each in candidates:
        # An advertisement's "order by Friday" is worded as a deadline. Other rules rank it low.
        if each.day not in example.deadlines and not (example.is_circular and each.is_limit):
            yield each, NOT_DUE, _NEWS_WEIGHT if example.is_circular else 1
