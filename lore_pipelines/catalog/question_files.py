"""Reads a user's file of questions for `lore eval ask`, and finds the records that it expects."""

import re
import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lore_pipelines.ask.evaluation import Question
from lore_pipelines.catalog.search import resolve_filters
from lore_pipelines.errors import AmbiguousError, InputError, NotFoundError
from lore_pipelines.home import Home
from lore_pipelines.llm.evaluation.definition import LabelledRow, read_rows
from lore_pipelines.mail.records import COMMUNICATIONS
from lore_pipelines.search.lookup import ITEM_KINDS, StoredEntry, describe_choices, match_entries
from lore_pipelines.search.queries import Filters
from lore_pipelines.search.section import KINDS
from lore_pipelines.text.sentences import squash

_ADVICE = "Each question needs `question`, and `expected` or `words`. See `lore eval --help`."
_ITEM_NUMBER = re.compile(r"[0-9]{1,6}")


@dataclass(frozen=True)
class UnknownId:
    where: str
    id: str
    problem: str


@dataclass(frozen=True)
class QuestionFile:
    questions: tuple[Question, ...]
    unknown_ids: tuple[UnknownId, ...]
    left_out: int
    """The number of questions that cannot be scored, as none of their expected IDs is known."""


def read_questions(home: Home, path: Path) -> QuestionFile:
    rows, questions, unknown = read_rows(path, ["question"], _ADVICE), [], []
    with home.index.connect() as connection:
        records = _Records(home, connection)
        for row in rows:
            if not (text := squash(row.get_text("question"))):
                raise row.make_error("question is empty")
            if not row.fields.keys() & {"expected", "words"}:
                raise row.make_error("expected is missing; leave it empty if the answer is not on record")
            project = row.get_text("project").strip() or None
            tracker, given, expected = _find_tracker(home, row, project), _get_list(row, "expected"), set()
            for id in given:
                try:
                    expected |= records.find_ids(id, tracker)
                except (NotFoundError, AmbiguousError) as error:
                    unknown.append(UnknownId(row.where, id, error.message))
            if expected or not given:
                questions.append(Question(text, frozenset(expected), _get_words(row), project, row.where))
    if not questions:
        first = unknown[0]
        raise InputError(
            f'No question can be scored. {first.where}: "{first.id}" {first.problem}',
            "Run `lore sync`, or give the IDs that `lore ask` shows.",
        )
    return QuestionFile(tuple(questions), tuple(unknown), len(rows) - len(questions))


def _get_list(row: LabelledRow, name: str) -> list[str]:
    """Returns a JSON list, or the pieces of a text between `|` signs or on separate lines."""
    value = row.fields.get(name)
    pieces = value if isinstance(value, list) else re.split(r"[|｜\r\n]", row.get_text(name))
    if isinstance(value, bool) or not all(type(each) in (str, int) for each in pieces):
        raise row.make_error(f"{name} must be text, or a list of texts")
    return [text for each in pieces if (text := str(each).strip())]


def _get_words(row: LabelledRow) -> tuple[str, ...]:
    """Returns each item of a list as a phrase, and splits a single text into words."""
    phrases = _get_list(row, "words")
    is_list = isinstance(row.fields.get("words"), list) or len(phrases) != 1
    return tuple(phrases if is_list else phrases[0].split())


def _find_tracker(home: Home, row: LabelledRow, project: str | None) -> str | None:
    """Returns the tracker or repository that the row's `project` names, or None for a Project of mail."""
    try:
        return resolve_filters(home, Filters(project=project), None).project
    except (NotFoundError, AmbiguousError) as error:
        raise InputError(f"{row.where}: {error.message}", error.suggestion) from error


@dataclass
class _Records:
    home: Home
    connection: sqlite3.Connection

    def find_ids(self, given: str, tracker: str | None) -> set[str]:
        """Returns the whole ID of a record. Only a Message-ID may stand for several."""
        found = self._match(given)
        if not found and "@" in given and (ids := self._mail_ids.get(given.strip("<> "))):
            return ids
        found = [each for each in found if each.heading.project == tracker] or found
        ids = {each.heading.id for each in found}
        if not ids:
            raise NotFoundError("is not in the index")
        if len(ids) > 1:
            raise AmbiguousError(f"could be {describe_choices(found)}")
        return ids

    def _match(self, given: str) -> list[StoredEntry]:
        # A short number is an item's, although some hash is bound to start with it too.
        kinds = ITEM_KINDS if _ITEM_NUMBER.fullmatch(given) else KINDS
        kind, _, id = given.partition(" ")
        found = match_entries(self.connection, kinds, given)
        return found or match_entries(self.connection, {kind.lower()}.intersection(KINDS), id)

    @cached_property
    def _mail_ids(self) -> dict[str, set[str]]:
        """The IDs of mail by Message-ID."""
        ids = defaultdict(set)
        for id, message_id in self.home.lake.read_columns(COMMUNICATIONS, ["id", "message_id"]):
            ids[message_id].add(id)
        return ids
