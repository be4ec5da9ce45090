"""The `local` backend's solver for the mail task.

Trained models find the topics, requests and deadlines. The rest of the answer is quoted from the message.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

from lore_pipelines.hashes import hash_values
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.weights import Array, load_or_train, load_weights
from lore_pipelines.matters.enums import RequestKind
from lore_pipelines.matters.model import WEIGHTS, schema
from lore_pipelines.matters.model.circulars import find_audience
from lore_pipelines.matters.model.classifier import USER_MODEL_VERSION, Classifier, UserModel
from lore_pipelines.matters.model.cues import fold, has_cue, trim_letter
from lore_pipelines.matters.model.features import has_code, says_nothing
from lore_pipelines.matters.model.findings import QUOTATION_LIMIT
from lore_pipelines.matters.model.requests import RequestReader
from lore_pipelines.matters.model.schema import IRRELEVANT, MailReading, MailToRead
from lore_pipelines.matters.model.topics import find_likeliest, label_probabilities, outline_mail
from lore_pipelines.text.sentences import shorten


@dataclass(frozen=True)
class Models:
    topics: Classifier
    requests: RequestReader


def load_models(folder: Path = WEIGHTS, encoder: Encoder | None = None) -> Models:
    topics = load_weights(folder, "topics", Classifier, with_encoder=encoder is not None)
    return Models(topics, RequestReader.load(folder))


@dataclass(frozen=True)
class MailSolver:
    models: Models
    encoder: Encoder | None
    user_model: UserModel | None = None

    @classmethod
    def load(cls, encoder: Encoder | None = None, folder: Path = WEIGHTS) -> Self:
        return cls(load_models(folder, encoder), encoder)

    def adapt(self, examples: Sequence[schema.UserExample], cache: Path | None = None) -> Self:
        """Returns a solver that has also learnt from the user's corrections and approvals.

        Learning takes seconds, so its result is kept in the folder `cache` until the examples change.
        """
        if not examples:
            return replace(self, user_model=None)
        train = partial(UserModel.train, examples, self.models.topics, self.encoder)
        if cache is None:
            return replace(self, user_model=train())
        seen = [(each.mail, sorted(each.labels), each.is_correction) for each in examples]
        key = hash_values(USER_MODEL_VERSION, self.models.topics.digest, bool(self.encoder), seen)
        return replace(self, user_model=load_or_train(cache, "mail", key, UserModel, train))

    def solve(self, mails: Sequence[MailToRead]) -> list[MailReading]:
        scores = list(self.models.topics.score(mails, self.encoder))
        if self.user_model:
            scores = list(map(partial(self.user_model.apply, classifier=self.models.topics), mails, scores))
        return [self._build_answer(mail, row) for mail, row in zip(mails, scores, strict=True)]

    def _build_answer(self, mail: MailToRead, scores: Array) -> MailReading:
        probabilities, audience = (
            label_probabilities(scores),
            find_audience(mail, self.models.requests.circulars),
        )
        main, rows = find_likeliest(probabilities), self.models.requests.find_rows(mail, audience)
        gist = shorten(mail.subject or mail.text, QUOTATION_LIMIT)
        answer = MailReading(
            relevant=False,
            confidence=_round_confidence(probabilities[IRRELEVANT]),
            topics=(),
            actions=tuple(row.to_action() for row in rows),
            milestones=(),
            asks_recipient=any(
                row.finding.is_sure and row.finding.kind is not RequestKind.PROMISE for row in rows
            ),
            summary="" if says_nothing(gist) else gist,
            is_circular=audience.is_circular,
        )
        # A missed complaint costs more than a needless question, so doubtful mail with a code is kept.
        if probabilities[IRRELEVANT] >= (0.7 if has_code(mail) and not mail.automated else 0.5):
            return answer
        is_acknowledgement = not mail.passages and has_cue("receipt", fold(trim_letter(mail.text)).strip())
        outline = outline_mail(mail, rows, main, self.models.topics)
        if not outline or (is_acknowledgement and not mail.quoted and probabilities[main] < 0.7):
            return answer.model_copy(update={"confidence": max(answer.confidence, 0.7)})
        evidence = outline.topics[0].evidence
        return answer.model_copy(
            update={
                "relevant": True,
                # Two topics share the probability that one would have had.
                "confidence": _round_confidence(
                    sum(probabilities[each.matter_type] for each in outline.topics)
                ),
                "topics": outline.topics,
                "actions": outline.actions,
                "milestones": outline.milestones,
                # A bare "Thanks" would replace its Matter's summary with nothing useful.
                "summary": "" if is_acknowledgement or says_nothing(evidence) else evidence,
            }
        )


def _round_confidence(confidence: float) -> float:
    """Rounds a confidence, so that a tiny change in it does not create a new Classification Decision."""
    return min(0.99, round(confidence, 2))
