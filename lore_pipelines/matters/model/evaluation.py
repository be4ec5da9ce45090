"""How `lore eval mail` reads labelled mail, and scores a backend's Matter Types and deadlines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from lore_pipelines.home import Home
from lore_pipelines.llm.cross_validation import predict_held_out, train_per_fold
from lore_pipelines.llm.encoder.embeddings import find_encoder
from lore_pipelines.llm.evaluation.definition import Evaluation, Example, LabelledRow, Prediction, read_rows
from lore_pipelines.llm.task import Solve, Solver
from lore_pipelines.matters.model import WEIGHTS
from lore_pipelines.matters.model.cues import count_concepts
from lore_pipelines.matters.model.schema import IRRELEVANT, LABELS, MailReading, MailToRead, TopicType
from lore_pipelines.matters.model.task import MAIL_TASK
from lore_pipelines.matters.user_examples import read_user_examples
from lore_pipelines.text.dates import PLAIN, parse_possible_dates
from lore_pipelines.text.spreadsheets import to_column_name

_FOLDS = 5


@dataclass(frozen=True)
class LabelledMail:
    mail: MailToRead
    labels: tuple[str, ...]
    """The message's Matter Types, with the main one first, or only `irrelevant`."""
    style: str
    deadline: date | None
    """The earliest deadline in the message."""


def to_example(labelled: LabelledMail) -> Example[MailToRead]:
    return Example(labelled.mail, frozenset(labelled.labels[:1]), labelled.style, labelled)


def read_examples(path: Path) -> list[Example[MailToRead]]:
    return list(map(to_example, read_labelled_mail(path)))


def read_labelled_mail(path: Path) -> list[LabelledMail]:
    rows = read_rows(path, ["text"])
    # A spreadsheet may save 4/3/2026 or 3/4/2026. Only the file's other dates show which order it uses.
    parsed = (parse_possible_dates(row.get_text(name)) for row in rows for name in ("sent_on", "deadline"))
    orders = {"dmy", "mdy", "ymd"}.intersection(*(days for days in parsed if days and PLAIN not in days))
    return [_to_labelled(row, orders) for row in rows]


def _to_labelled(row: LabelledRow, orders: set[str]) -> LabelledMail:
    names = row.fields.get("attachments") or ()
    mail = MailToRead(
        subject=row.get_text("subject"),
        sender=row.get_text("sender"),
        sent_on=_get_day(row, "sent_on", orders),
        text=row.get_text("text"),
        quoted=row.get_text("quoted"),
        attachments=tuple(map(str, names) if isinstance(names, list | tuple) else str(names).split("|")),
        automated=row.get_text("automated").strip().lower() in ("true", "yes", "1"),
    )
    deadline = _get_day(row, "deadline", orders)
    if deadline and not mail.sent_on:
        raise row.make_error("a deadline needs sent_on, from which dates are counted")
    return LabelledMail(mail, _get_labels(row), row.get_text("style"), deadline)


def _get_labels(row: LabelledRow) -> tuple[str, ...]:
    name = next((name for name in ("labels", "matter_type") if name in row.fields), "label")
    given = row.fields.get(name)
    if isinstance(given, list) and row.get_labels(name, LABELS):
        return tuple(filter(None, (to_column_name(str(label)) for label in given)))
    return (row.get_label(name, LABELS),)


def _get_day(row: LabelledRow, name: str, orders: set[str]) -> date | None:
    if not (written := row.get_text(name).strip()):
        return None
    days = {day for order, day in parse_possible_dates(written).items() if order in (PLAIN, *orders)}
    if len(days) != 1:
        raise row.make_error(f'{name} "{written[:40]}" is not a clear date, such as 2026-03-04')
    return days.pop()


def _read_corrections(home: Home) -> list[Example[MailToRead]]:
    return [
        Example(each.mail, each.labels, "corrected" if each.is_correction else "approved")
        for each in read_user_examples(home)
        if len(each.labels) == 1
    ]


def _make_held_out_solver(home: Home, _: Sequence[Example[MailToRead]]) -> Solver[MailToRead, MailReading]:
    """Returns a solver that answers each message the user has labelled without having learnt from it."""

    def load() -> Solve[MailToRead, MailReading]:
        from lore_pipelines.matters.model.solver import MailSolver

        examples, shipped = read_user_examples(home), MailSolver.load(find_encoder(home))
        folds = {example.mail: index % _FOLDS for index, example in enumerate(examples)}
        solvers = train_per_fold(
            examples, [folds[each.mail] for each in examples], lambda others: shipped.adapt(others).solve
        )
        # Mail that the user has not labelled is in a fold of its own, whose solver learns from everything.
        solvers[_FOLDS] = shipped.adapt(examples).solve
        return lambda mails: predict_held_out(solvers, mails, [folds.get(mail, _FOLDS) for mail in mails])

    return replace(MAIL_TASK.solver(home), load=load)


def _match_keywords(mail: MailToRead) -> frozenset[str]:
    """Returns the type that has the most terms in the message, or `irrelevant` if no type has any."""
    counts = count_concepts(f"{mail.subject} {mail.text}")
    return frozenset([str(max([IRRELEVANT, *TopicType], key=counts.__getitem__))])


def _measure(answered: Sequence[tuple[Example[MailToRead], MailReading | None]]) -> dict[str, float | None]:
    """Returns the precision, recall and F1 of the earliest deadlines, if the examples have deadlines."""
    pairs = [(each.detail.deadline, _find_earliest(answer)) for each, answer in answered if each.detail]
    labelled, predicted = sum(bool(true) for true, _ in pairs), sum(bool(found) for _, found in pairs)
    if not labelled:
        return {}
    correct = sum(bool(true) and true == found for true, found in pairs)
    return {
        "deadline_precision": round(correct / predicted, 4) if predicted else None,
        "deadline_recall": round(correct / labelled, 4),
        "deadline_f1": round(2 * correct / (labelled + predicted), 4),
    }


def _find_earliest(answer: MailReading | None) -> date | None:
    return min((each.deadline for each in answer.topics if each.deadline), default=None) if answer else None


EVALUATION = Evaluation(
    name="mail",
    task=MAIL_TASK,
    labels=LABELS,
    read_examples=read_examples,
    to_prediction=lambda _, answer: Prediction(frozenset([answer.label]), answer.confidence),
    baseline=_match_keywords,
    weights=WEIGHTS,
    measure=_measure,
    read_corrections=_read_corrections,
    make_held_out_solver=_make_held_out_solver,
)
