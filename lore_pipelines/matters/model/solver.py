"""The `local` backend's solver for the mail task.

Trained models find the topics and deadlines. The rest of the answer is quoted from the message.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Self

from lore_pipelines.hashes import hash_values
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import LinearModel, to_probabilities
from lore_pipelines.llm.weights import Array, load_or_train, load_weights
from lore_pipelines.matters.model import WEIGHTS, schema
from lore_pipelines.matters.model.classifier import USER_MODEL_VERSION, Classifier, UserModel
from lore_pipelines.matters.model.cues import (
    Statement,
    count_concepts,
    fold,
    has_cue,
    is_request,
    remove_cue,
    split_statements,
    trim_letter,
)
from lore_pipelines.matters.model.deadlines import Timing, choose_deadline, find_timing
from lore_pipelines.matters.model.features import REPLY_PREFIX, extract_features, has_code
from lore_pipelines.matters.model.schema import IRRELEVANT, LABELS, MailReading, MailToRead, TopicType
from lore_pipelines.text.sentences import shorten, split_sentences

_MAX_ACTIONS = 8
_QUOTATION_LIMIT = 300
_TITLE_LIMIT = 80
_MIN_TOPIC_PROBABILITY = 0.45
_BULLET = re.compile(r"^(?:\d[.)] |\d、|[-*•] )(?=.)")
_CLAUSE_END = re.compile(r"[，；]|[,;]? and |[,;] ")


@dataclass(frozen=True)
class Models:
    topics: Classifier
    deadlines: LinearModel


@dataclass(frozen=True)
class _Sentence:
    quotation: str
    probabilities: dict[str, float]
    timing: Timing
    asks: bool
    changes_topic: bool
    """Whether the sentence is worded as the start of another point."""
    opens_paragraph: bool


def load_models(folder: Path = WEIGHTS, *, with_encoder: bool = False) -> Models:
    topics = load_weights(folder, "topics", Classifier, with_encoder=with_encoder)
    return Models(topics, load_weights(folder, "deadlines", LinearModel))


@dataclass(frozen=True)
class MailSolver:
    models: Models
    encoder: Encoder | None
    user_model: UserModel | None = None

    @classmethod
    def load(cls, encoder: Encoder | None = None, folder: Path = WEIGHTS) -> Self:
        return cls(load_models(folder, with_encoder=encoder is not None), encoder)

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
        return [_build_answer(mail, row, self.models) for mail, row in zip(mails, scores, strict=True)]


def _build_answer(mail: MailToRead, scores: Array, models: Models) -> MailReading:
    probabilities = _label_probabilities(scores)
    main = _find_likeliest(probabilities)
    # A missed complaint costs more than a needless question, so doubtful mail with a code is kept.
    if probabilities[IRRELEVANT] >= (0.7 if has_code(mail) and not mail.automated else 0.5):
        return _make_irrelevant_answer(mail, probabilities[IRRELEVANT])
    statements = split_statements(mail.text) or [Statement(text) for text in split_sentences(mail.subject)]
    is_acknowledgement = has_cue("receipt", fold(trim_letter(mail.text)).strip())
    if not statements or (is_acknowledgement and not mail.quoted and probabilities[main] < 0.7):
        return _make_irrelevant_answer(mail, max(probabilities[IRRELEVANT], 0.7))

    groups = _group_by_topic([_analyse_sentence(each, mail.sent_on, models) for each in statements], main)
    subject = REPLY_PREFIX.sub("", mail.subject)
    title = "" if _is_stale_subject(subject, main) else subject
    topics = [_make_topic(kind, group, title if kind is main else "") for kind, group in groups.items()]
    if not any(topic.deadline for topic in topics) and subject == mail.subject:
        # Only a new message's subject can give a deadline. A reply's subject is quoted history.
        due = find_timing(subject, mail.sent_on, models.deadlines).due
        topics[0] = topics[0].model_copy(update={"deadline": due})
    placed = [(index, sentence) for index, group in enumerate(groups.values()) for sentence in group]
    actions = [
        schema.Action(request=request, due=due, topic=index)
        for index, sentence in placed
        if sentence.asks
        for request, due in _split_requests(sentence, mail.sent_on, models.deadlines)
    ]
    return MailReading(
        relevant=True,
        # Two topics share the probability that one would have had.
        confidence=_round_confidence(sum(probabilities[kind] for kind in groups)),
        topics=tuple(topics),
        actions=tuple(actions[:_MAX_ACTIONS]),
        milestones=tuple(
            schema.Milestone(evidence=sentence.quotation, on=sentence.timing.event, topic=index)
            for index, sentence in placed
            if sentence.timing.event
        ),
        asks_recipient=bool(actions),
        # A bare "Thanks" gets no summary, because it would replace its Matter's summary with nothing useful.
        summary="" if is_acknowledgement else topics[0].evidence,
    )


def _make_irrelevant_answer(mail: MailToRead, confidence: float) -> MailReading:
    return MailReading(
        relevant=False,
        confidence=_round_confidence(confidence),
        topics=(),
        actions=(),
        milestones=(),
        asks_recipient=False,
        summary=shorten(mail.subject or mail.text, _QUOTATION_LIMIT),
    )


def _round_confidence(confidence: float) -> float:
    """Rounds a confidence, so that a tiny change in it does not create a new Classification Decision."""
    return min(0.99, round(confidence, 2))


def _label_probabilities(scores: Array) -> dict[str, float]:
    return dict(zip(LABELS, to_probabilities(scores).tolist(), strict=True))


def _is_stale_subject(subject: str, main: TopicType) -> bool:
    """Returns whether the subject names only other business, as a reused one does, and so is no title."""
    named = count_concepts(subject).keys() & set(TopicType)
    return bool(named) and main not in named


def _split_requests(
    sentence: _Sentence, today: date | None, model: LinearModel
) -> list[tuple[str, date | None]]:
    """Splits a sentence such as "send containment by Friday and the 8D by 20 March" into its requests."""
    text, starts = sentence.quotation, [0]
    dues: list[date] = []
    if sentence.timing.due:
        breaks = [0, *(found.end() for found in _CLAUSE_END.finditer(text)), len(text)]
        for start, end in pairwise(breaks):
            if due := find_timing(text[start:end], today, model, asks=True).due:
                starts += [start] if dues else []
                dues.append(due)
    if len(set(dues)) < 2:
        return [(text, sentence.timing.due)]
    pieces = (text[start:end] for start, end in pairwise([*starts, len(text)]))
    requests = (re.sub(rf"(?:{_CLAUSE_END.pattern})$", "", piece) for piece in pieces)
    return list(zip(requests, dues, strict=True))


def _find_likeliest(probabilities: dict[str, float]) -> TopicType:
    return max(TopicType, key=probabilities.__getitem__)


def _analyse_sentence(statement: Statement, today: date | None, models: Models) -> _Sentence:
    text, folded = statement.text, fold(statement.text)
    timing = find_timing(text, today, models.deadlines)
    scores = models.topics.score_words(extract_features(MailToRead("", "", today, text)))
    is_question = folded.endswith(("?", "吗。", "吗")) and not has_cue("pleasantry", folded)
    return _Sentence(
        quotation=shorten(_BULLET.sub("", text), _QUOTATION_LIMIT),
        probabilities=_label_probabilities(scores),
        timing=timing,
        asks=is_request(folded) or is_question or bool(timing.due and not has_cue("promise", folded)),
        changes_topic=has_cue("change_of_topic", folded),
        opens_paragraph=statement.opens_paragraph,
    )


def _group_by_topic(sentences: list[_Sentence], main: TopicType) -> dict[TopicType, list[_Sentence]]:
    """Splits the message wherever it turns to another point, and merges the runs that have one type."""
    runs: list[list[_Sentence]] = []
    for index, sentence in enumerate(sentences):
        # Without a word such as "also", only paragraphs that each have a deadline are different points.
        is_new_point = sentence.opens_paragraph and runs and _has_due(runs[-1])
        if sentence.changes_topic or not runs or (is_new_point and _has_due(sentences[index:])):
            runs.append([])
        runs[-1].append(sentence)
    groups: dict[TopicType, list[_Sentence]] = {main: []}
    for run in runs:
        groups.setdefault(_find_clear_type(run) or main, []).extend(run)
    return groups if groups[main] else {main: sentences}


def _has_due(sentences: list[_Sentence]) -> bool:
    return any(sentence.timing.due for sentence in sentences)


def _find_clear_type(run: list[_Sentence]) -> TopicType | None:
    """Returns the sentences' type if it is likely enough and one of them has a term of that type."""
    # The message is known to be relevant, so the probabilities are renormalised without `irrelevant`.
    probabilities = {
        str(kind): max(
            sentence.probabilities[kind] / (1 - sentence.probabilities[IRRELEVANT] + 1e-6) for sentence in run
        )
        for kind in TopicType
    }
    kind = _find_likeliest(probabilities)
    is_named = any(kind in count_concepts(sentence.quotation) for sentence in run)
    return kind if probabilities[kind] >= _MIN_TOPIC_PROBABILITY and is_named else None


def _make_topic(kind: TopicType, sentences: list[_Sentence], title: str) -> schema.Topic:
    evidence = max(sentences, key=lambda sentence: sentence.probabilities[kind]).quotation
    return schema.Topic(
        matter_type=kind,
        title=shorten(title.strip() or _to_title(evidence), _TITLE_LIMIT),
        evidence=evidence,
        deadline=choose_deadline([sentence.timing for sentence in sentences]).due,
    )


def _to_title(quotation: str) -> str:
    title = remove_cue("lead_in", quotation).rstrip(".。") or quotation
    return title[0].upper() + title[1:]
