"""Trains the model of which dates are deadlines."""

from collections.abc import Sequence

from lore_pipelines.llm.linear import LinearModel
from lore_pipelines.matters.model.deadlines import DUE, NOT_DUE, find_candidates
from lore_pipelines.matters.model.evaluation import LabelledMail
from lore_pipelines.matters.model.schema import IRRELEVANT
from lore_pipelines.matters.model.statements import list_statements


def train_deadlines(examples: Sequence[LabelledMail]) -> LinearModel:
    features, labels = [], []
    for example in examples:
        mail, deadline = example.mail, example.deadline
        if IRRELEVANT in example.labels or not mail.sent_on:
            continue
        for statement in list_statements(mail.text):
            for candidate in find_candidates(statement, mail.sent_on):
                # Only the earliest deadline is labelled, so a later limit is skipped: it may be a second one.
                if not (deadline and candidate.day > deadline and candidate.is_limit):
                    features.append(candidate.features)
                    labels.append(DUE if candidate.day == deadline else NOT_DUE)
    return LinearModel.train(features, labels, c=3)
