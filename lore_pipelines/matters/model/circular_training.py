"""Trains the model of which mails are circulars, on model-labelled real mail and model-written sales mail."""

from collections.abc import Sequence
from dataclasses import replace

from lore_pipelines.llm.linear import LinearModel
from lore_pipelines.matters.model.circular_features import extract_circular_features
from lore_pipelines.matters.model.circulars import CIRCULAR, PERSONAL, unwrap_forward
from lore_pipelines.matters.model.deadline_training import RealMail
from lore_pipelines.matters.model.evaluation import LabelledMail
from lore_pipelines.matters.model.schema import IRRELEVANT, RECIPIENTS_LIMIT

_WRITTEN_WEIGHT = 0.1
_RECIPIENT_COUNTS = (0, 1, RECIPIENTS_LIMIT)
"""A buyer may write to one supplier, to many, or to all of them in Bcc."""


def train_circulars(written: Sequence[LabelledMail], real: Sequence[RealMail]) -> LinearModel:
    rows = [(unwrap_forward(each.mail), CIRCULAR if each.is_circular else PERSONAL, 1.0) for each in real]
    for index, example in enumerate(each for each in written if IRRELEVANT not in each.labels):
        recipients = ("sales@supplier.example",) * _RECIPIENT_COUNTS[index % len(_RECIPIENT_COUNTS)]
        rows.append((replace(example.mail, recipients=recipients), PERSONAL, _WRITTEN_WEIGHT))
    mails, labels, weights = zip(*rows, strict=True)
    features = list(map(extract_circular_features, mails))
    return LinearModel.train(features, labels, c=0.4, sample_weight=weights)
