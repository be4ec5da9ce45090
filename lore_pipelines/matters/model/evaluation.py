"""How `lore eval mail` reads labelled mail and scores the answers."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import find_encoder
from lore_pipelines.llm.evaluation.definition import Exam, Example, Guess
from lore_pipelines.llm.solver import Solve, Solver
from lore_pipelines.matters.model.cues import count_concepts
from lore_pipelines.matters.model.examples import LabelledMail, read_labelled
from lore_pipelines.matters.model.inputs import MailToRead
from lore_pipelines.matters.model.schema import IRRELEVANT, LABELS, MailReading, TopicType
from lore_pipelines.matters.model.task import MAIL_TASK, SEEN
from lore_pipelines.matters.user_examples import read_lessons

_FOLDS = 5


def to_example(labelled: LabelledMail) -> Example[MailToRead]:
    return Example(labelled.mail, frozenset(labelled.labels[:1]), labelled.style, labelled)


def _read_file(path: Path) -> list[Example[MailToRead]]:
    return list(map(to_example, read_labelled(path)))


def _read_decided(home: Home) -> list[Example[MailToRead]]:
    return [
        Example(lesson.mail, lesson.labels, "corrected" if lesson.is_correction else "approved")
        for lesson in read_lessons(home)
        if len(lesson.labels) == 1
    ]


def _hold_out(home: Home, _: Sequence[Example[MailToRead]]) -> Solver[MailToRead, MailReading]:
    """A mail that the user has decided on is read by a model that learnt from other mail only."""

    def load() -> Solve[MailToRead, MailReading]:
        from lore_pipelines.matters.model.solver import Reader, load_models

        lessons, encoder = read_lessons(home), find_encoder(home)
        folds = {lesson.mail: place % _FOLDS for place, lesson in enumerate(lessons)}
        readers = {
            fold: Reader(load_models(), encoder, [each for each in lessons if folds[each.mail] != fold])
            for fold in {None, *folds.values()}
        }

        def solve(mails: Sequence[MailToRead]) -> list[MailReading]:
            found: dict[MailToRead, MailReading] = {}
            for fold, reader in readers.items():
                its = [mail for mail in mails if folds.get(mail) == fold]
                found.update(zip(its, reader.read(its), strict=True))
            return [found[mail] for mail in mails]

        return solve

    return replace(MAIL_TASK.solver(home), load=load)


def _match_keywords(mail: MailToRead) -> frozenset[str]:
    """The type of which it has the most terms, or `irrelevant` if it has none."""
    counts = count_concepts(f"{mail.subject} {mail.text}")
    return frozenset([str(max([IRRELEVANT, *TopicType], key=counts.__getitem__))])


def _measure(answered: Sequence[tuple[Example[MailToRead], MailReading | None]]) -> dict[str, float | None]:
    pairs = [
        (example.detail.deadline, _find_earliest(reading)) for example, reading in answered if example.detail
    ]
    wanted, given = sum(bool(true) for true, _ in pairs), sum(bool(said) for _, said in pairs)
    if not wanted:
        return {}
    right = sum(bool(true) and true == said for true, said in pairs)
    return {
        "deadline_precision": round(right / given, 4) if given else None,
        "deadline_recall": round(right / wanted, 4),
        "deadline_f1": round(2 * right / (wanted + given), 4),
    }


def _find_earliest(reading: MailReading | None) -> date | None:
    return (
        min((topic.deadline for topic in reading.topics if topic.deadline), default=None) if reading else None
    )


EXAM = Exam(
    name="mail",
    task=MAIL_TASK,
    labels=LABELS,
    read=_read_file,
    guess=lambda _, reading: Guess(frozenset([reading.label]), reading.confidence),
    baseline=_match_keywords,
    measure=_measure,
    read_corrections=_read_decided,
    hold_out=_hold_out,
    seen=SEEN,
)
