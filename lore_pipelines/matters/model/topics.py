"""Splits a relevant mail into topics, and gives each its title, evidence, deadline, actions and events."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from lore_pipelines.llm.linear import to_probabilities
from lore_pipelines.llm.weights import Array
from lore_pipelines.matters.enums import RequestKind
from lore_pipelines.matters.model.classifier import Classifier
from lore_pipelines.matters.model.cues import count_concepts, fold, has_cue
from lore_pipelines.matters.model.deadlines import find_candidates
from lore_pipelines.matters.model.features import extract_features, is_cover_note, says_nothing
from lore_pipelines.matters.model.findings import QUOTATION_LIMIT
from lore_pipelines.matters.model.requests import Row, list_sources
from lore_pipelines.matters.model.schema import (
    IRRELEVANT,
    LABELS,
    Action,
    MailToRead,
    Milestone,
    Topic,
    TopicType,
)
from lore_pipelines.matters.model.statements import Statement, list_statements
from lore_pipelines.matters.model.titles import choose_title
from lore_pipelines.text.sentences import shorten

_MIN_TOPIC_PROBABILITY = 0.45
_OPENING_STATEMENTS = 12
"""How many of a passage's statements may be evidence, besides those that surely ask something."""


@dataclass(frozen=True)
class Outline:
    topics: tuple[Topic, ...]
    actions: tuple[Action, ...]
    milestones: tuple[Milestone, ...]


@dataclass(frozen=True)
class _Sentence:
    quotation: str
    probabilities: dict[str, float]
    rows: Sequence[Row]
    event: date | None
    changes_topic: bool
    """Whether the sentence is worded as the start of another point."""
    opens_paragraph: bool
    is_point: bool
    """Whether it is what a passage surely asks, under a note that says little."""


def label_probabilities(scores: Array) -> dict[str, float]:
    return dict(zip(LABELS, to_probabilities(scores).tolist(), strict=True))


def find_likeliest(probabilities: dict[str, float]) -> TopicType:
    return max(TopicType, key=probabilities.__getitem__)


def outline_mail(
    mail: MailToRead, rows: Sequence[Row], main: TopicType, classifier: Classifier
) -> Outline | None:
    """Returns the mail's topics with the main one first, or None if the mail has no words to quote."""
    is_cover = is_cover_note(mail)
    sentences = [
        _Sentence(
            quotation=shorten(statement.text, QUOTATION_LIMIT),
            probabilities=label_probabilities(
                classifier.score_words(extract_features(MailToRead("", "", today, statement.text)))
            ),
            rows=own,
            is_point=is_cover and any(row.source and row.finding.is_sure for row in own),
            event=_find_event(statement, today, own, mail.sent_on),
            changes_topic=statement.is_item or has_cue("change_of_topic", fold(statement.text)),
            opens_paragraph=statement.opens_paragraph,
        )
        for statement, today, own in _choose_statements(mail, rows)
    ]
    if not sentences:
        return None
    groups = _group_by_topic(sentences, main)
    placed = [(index, sentence) for index, group in enumerate(groups.values()) for sentence in group]
    positions = {row: index for index, sentence in placed for row in sentence.rows}
    topics = [
        _make_topic(
            kind, group, [row for row in rows if positions.get(row, 0) == index], mail, is_main=not index
        )
        for index, (kind, group) in enumerate(groups.items())
    ]
    return Outline(
        tuple(topics),
        tuple(row.to_action(positions.get(row, 0)) for row in rows),
        tuple(
            Milestone(evidence=each.quotation, on=each.event, topic=index)
            for index, each in placed
            if each.event
        ),
    )


def _choose_statements(
    mail: MailToRead, rows: Sequence[Row]
) -> list[tuple[Statement, date | None, list[Row]]]:
    """Returns the statements that show what the mail is about, each with its day and its rows."""
    chosen, opening = [], _OPENING_STATEMENTS if is_cover_note(mail) else 0
    for index, source in enumerate(list_sources(mail)):
        statements = list_statements(source.text)
        starts, own = [each.start for each in statements], [list[Row]() for _ in statements]
        for row in rows:
            if row.source == index:
                own[bisect_right(starts, row.finding.start) - 1].append(row)
        for statement, found in zip(statements, own, strict=True):
            if not index or opening > 0 or any(row.finding.is_sure for row in found):
                chosen.append((statement, source.written_on, found))
            opening -= bool(index)
    return chosen or [(each, None, []) for each in list_statements(mail.subject)]


def _find_event(
    statement: Statement, today: date | None, rows: Sequence[Row], sent_on: date | None
) -> date | None:
    """Returns the day of the statement's earliest coming event that is no deadline."""
    due = set(_list_deadlines(rows))
    candidates = find_candidates(statement, today) if today else ()
    days = (each.day for each in candidates if each.is_event and each.day not in due)
    return min((day for day in days if not sent_on or day >= sent_on), default=None)


def _list_deadlines(rows: Sequence[Row]) -> Iterator[date]:
    findings = (row.finding for row in rows if row.finding.kind is not RequestKind.MEETING)
    return (each.due for each in findings if each.due and each.is_sure)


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
    return any(any(_list_deadlines(sentence.rows)) for sentence in sentences)


def _find_clear_type(run: list[_Sentence]) -> TopicType | None:
    """Returns the sentences' type if it is likely enough and one of them has a term of that type."""
    # The message is known to be relevant, so the probabilities are renormalised without `irrelevant`.
    probabilities = {
        str(kind): max(
            sentence.probabilities[kind] / (1 - sentence.probabilities[IRRELEVANT] + 1e-6) for sentence in run
        )
        for kind in TopicType
    }
    kind = find_likeliest(probabilities)
    is_named = any(kind in count_concepts(sentence.quotation) for sentence in run)
    return kind if probabilities[kind] >= _MIN_TOPIC_PROBABILITY and is_named else None


def _make_topic(
    kind: TopicType, sentences: list[_Sentence], rows: Sequence[Row], mail: MailToRead, *, is_main: bool
) -> Topic:
    ranked = sorted(
        sentences,
        key=lambda each: (says_nothing(each.quotation), not each.is_point, -each.probabilities[kind]),
    )
    quotations = [each.quotation for each in ranked]
    # What is asked of the reader comes before what the writer promises.
    asked = [row for row in rows if row.finding.kind is RequestKind.REQUEST]
    return Topic(
        matter_type=kind,
        title=choose_title(mail, kind, quotations, is_main=is_main),
        evidence=quotations[0],
        deadline=min(_list_deadlines(asked), default=None) or min(_list_deadlines(rows), default=None),
    )
