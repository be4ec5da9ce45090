"""Labelled mail: the files of `lore eval mail`, and the model-written training examples."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from lore_pipelines.llm.evaluation.definition import Example
from lore_pipelines.llm.evaluation.labelled_rows import LabelledRow, read_rows
from lore_pipelines.llm.training import EXAMPLES
from lore_pipelines.matters.model.schema import LABELS, MailToRead
from lore_pipelines.text.dates import PLAIN, parse_possible_dates
from lore_pipelines.text.spreadsheets import to_column_name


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
    return list(map(to_example, _read_file(path)))


def read_training_examples(folder: Path = EXAMPLES) -> list[LabelledMail]:
    return [example for path in sorted(folder.glob("mail/*.jsonl")) for example in _read_file(path)]


def _read_file(path: Path) -> list[LabelledMail]:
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
