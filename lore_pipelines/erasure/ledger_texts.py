"""Lists the ledger's columns that hold free text, and cleans erased mail's words out of them."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Any

import sqlalchemy as sa

from lore_pipelines.attempts.tables import backend_attempts, source_attempts
from lore_pipelines.erasure.targets import Contents, Targets
from lore_pipelines.erasure.words import Cleaner, LedgerTexts, split_pieces
from lore_pipelines.home import Home
from lore_pipelines.llm.tables import model_answers, model_failures
from lore_pipelines.mail.records import COMMUNICATIONS, FILE_REFERENCES
from lore_pipelines.matters import enums, tables
from lore_pipelines.matters.codes import DOCUMENT_PREFIX, TASK_PREFIX
from lore_pipelines.matters.records import READINGS
from lore_pipelines.projects.tables import companies, project_aliases, project_variants, projects
from lore_pipelines.storage.ledger.lookups import select_among
from lore_pipelines.storage.ledger.tables.calendar import calendar_events
from lore_pipelines.storage.ledger.tables.events import events
from lore_pipelines.text.reasons import decode_reason

_GENERATED = {
    tables.proposed_changes: ("arguments", "coded_reason"),
    tables.review_items: ("title",),
    tables.intake_items: ("title", "coded_reason"),
    tables.classification_decisions: ("coded_rationale",),
    tables.matter_links: ("coded_rationale",),
    tables.interpretation_edits: ("summary",),
    calendar_events: ("title",),
}
"""The columns that are filled from mail. An approval or a correction copies their texts into the others."""
_OTHERS = {
    tables.matters: ("title", "summary", "owner"),
    tables.tasks: ("title",),
    tables.matter_milestones: ("title",),
    tables.documents: ("title",),
    tables.document_files: ("filename",),
    tables.matter_events: ("coded_description",),
    tables.today_marks: ("quote",),
    tables.classification_feedback: ("value", "note"),
    tables.rule_suggestions: ("reason",),
    companies: ("notes",),
    events: ("details",),
    model_failures: ("reason",),
    source_attempts: ("fault",),
    backend_attempts: ("fault",),
}
_WORK = {
    tables.matters: "matter",
    tables.tasks: "task",
    tables.matter_milestones: "milestone",
    tables.documents: "document",
}
_MEMBERS = {tables.review_items: tables.review_mail, tables.intake_items: tables.intake_mail}
_NOT_TEXT = {
    "code", "term", "words", "english", "cause", "sha256", "communication_id", "disowned", "project_code",
    "matter_type", "review_item",
}  # fmt: skip
_QUOTING = {"quote", "evidence", "request"}
_WRITTEN_BY_MODEL = {*_QUOTING, "title", "summary", "gist"}
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_VOCABULARY = {*enums.MatterStatus, *enums.MatterPriority, *enums.TaskStatus}


@dataclass(frozen=True)
class HeldText:
    """A record that stays, with the text that it has after the erasure."""

    kind: str
    id: str
    text: str
    matter_code: str | None = None


def _map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: each if key in _NOT_TEXT else _map_texts(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_map_texts(each, change) for each in value]
    return change(value) if _is_text(value) else value


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and value not in _VOCABULARY and not _DAY.fullmatch(value)


def _list_texts(value: Any, keys: Collection[str] | None = None) -> Iterator[str]:
    """Yields the strings in a JSON value, or only those under one of the keys."""
    if isinstance(value, dict):
        for key in value.keys() - _NOT_TEXT:
            yield from _list_texts(value[key], None if keys and key in keys else keys)
    elif isinstance(value, list):
        for each in value:
            yield from _list_texts(each, keys)
    elif _is_text(value) and keys is None:
        yield value


def _select(table: sa.Table, names: Collection[str]) -> sa.Select[Any]:
    """A column `coded_X` comes with the English that is stored beside it in X."""
    plain = (name.removeprefix("coded_") for name in names)
    owner = ["matter_code"] if "matter_code" in table.c else []
    return sa.select(*table.c[*dict.fromkeys([*table.primary_key.columns.keys(), *names, *plain, *owner])])


def read_loose_quotations(connection: sa.Connection) -> Iterator[tuple[str, str]]:
    """Yields the key and each quotation of the answers that belong to no item, such as a written answer."""
    answers = model_answers.c
    # An archived mail's key is a whole SHA-256, and that of a prompt is shorter.
    is_loose = answers.task.in_(["answer", "mail"]) & (sa.func.length(answers.input_hash) < 64)
    query = sa.select(answers.input_hash, answers.answer).where(is_loose)
    for key, answer in connection.execute(query).all():
        yield from ((key, quote) for quote in _list_texts(json.loads(answer), _QUOTING))


def _read_texts(connection: sa.Connection, targets: Targets, headings: Collection[str]) -> LedgerTexts:
    generated, others = {*headings}, {quote for _, quote in read_loose_quotations(connection)}
    of_kept, of_erased = set[str](), set[str]()
    for table, names in chain(_GENERATED.items(), _OTHERS.items()):
        query, members = _select(table, names), _MEMBERS.get(table, table)
        if members is not table:
            query = query.outerjoin(members, members.c[0] == table.c.id)
        mail = members.c.get("communication_id", sa.null()).label("mail")
        for row in connection.execute(query.add_columns(mail)):
            for name in names:
                value, plain = row._mapping[name], row._mapping[name.removeprefix("coded_")]
                found = list(_list_texts(value or plain))
                (generated if table in _GENERATED and value is not None else others).update(found)
                (of_erased if row.mail in targets.mail else of_kept).update(found if row.mail else ())
    return LedgerTexts(generated, others, of_kept - of_erased)


def make_cleaner(
    home: Home,
    targets: Targets,
    contents: Contents,
    listed: Collection[str],
    is_erased_address: Callable[[str], bool],
) -> Cleaner:
    """`listed` has the IDs of the mail that stays although it repeats the erased mail."""
    headings = {
        text for each in contents.messages for text in (each.subject, *(part.filename for part in each.parts))
    }
    erased, reworded = [*contents.attached, *headings], list[str]()
    for mail in contents.messages:
        people = (f"{each.name} {each.address}" for each in (mail.sender, *mail.to, *mail.cc))
        erased += [mail.text, *people]
    with home.ledger.read() as connection:
        texts = _read_texts(connection, targets, headings)
        # A model, an agent or a correction may have put the mail in other words.
        answers, changes = model_answers.c, tables.proposed_changes.c
        for (answer,) in select_among(
            connection, sa.select(answers.answer), answers.input_hash, targets.inputs
        ):
            reworded += _list_texts(json.loads(answer), _WRITTEN_BY_MODEL)
        proposed = sa.select(changes.arguments)
        for (arguments,) in select_among(connection, proposed, changes.communication_id, targets.mail):
            reworded += _list_texts(arguments, ("title", "summary"))
        edits = tables.interpretation_edits.c
        corrected = sa.select(edits.summary).where(edits.summary.is_not(None))
        reworded += (
            row.summary for row in select_among(connection, corrected, edits.communication_id, targets.mail)
        )
        uploaded = sa.select(tables.document_files.c.filename).filter_by(communication_id=None)
        own = (
            *projects.c["code", "title"],
            companies.c.name,
            project_aliases.c.alias,
            project_variants.c.variant,
            tables.matters.c.code,
        )
        kept = [text for query in (uploaded, *map(sa.select, own)) for text in connection.scalars(query)]
    erased += (piece for text in reworded for piece in split_pieces(text))
    filenames = list[str]()
    for id, filename in home.lake.read_columns(FILE_REFERENCES, ["communication_id", "filename"]):
        if id not in targets.mail:
            (filenames if id in listed else kept).append(filename)
    # A Document stays, under its name, if other mail has the file.
    texts = replace(texts, of_kept_mail={*texts.of_kept_mail, *filenames})
    unrelated = _read_mail(home, lambda id: id not in targets.mail and id not in listed)
    repeating = chain(filenames, _read_mail(home, listed.__contains__) if listed else ())
    return Cleaner(texts, erased, chain(kept, unrelated), repeating, is_erased_address)


def _read_mail(home: Home, is_wanted: Callable[[str], bool]) -> Iterator[str]:
    """Yields what the mail says itself. Its quoted history is no reason to keep a quotation."""
    columns = ["id", "subject", "new_text", "sender_name", "sender", "to", "cc"]
    for id, subject, text, name, sender, to, cc in home.lake.read_columns(COMMUNICATIONS, columns):
        if is_wanted(id):
            yield "\n".join(
                [subject, text, name, sender, *(f"{each.name} {each.address}" for each in (*to, *cc))]
            )
    for month in home.lake.list_partitions(READINGS):
        for row in home.lake.read_arrow(READINGS, month).to_pylist():
            if is_wanted(row["communication_id"]):
                yield from _list_texts(row, {*_WRITTEN_BY_MODEL, "text", "author"})


def clean_texts(connection: sa.Connection, cleaner: Cleaner) -> list[HeldText]:
    """Cleans every column, and returns the Matters, Tasks, Milestones and Documents that changed."""
    clean, cleaned = cache(cleaner.clean), []
    for table, names in chain(_GENERATED.items(), _OTHERS.items()):
        for row in connection.execute(_select(table, names)).all():
            old, new = row._mapping, {}
            for name in names:
                if (value := _map_texts(old[name], clean)) != old[name]:
                    new[name] = value
                plain = name.removeprefix("coded_")
                if plain != name and (name in new or value is None):
                    new[plain] = str(decode_reason(clean(old[plain]), value))
            if any(value != old[name] for name, value in new.items()):
                key = {name: old[name] for name in table.primary_key.columns.keys()}  # noqa: SIM118
                connection.execute(sa.update(table).filter_by(**key).values(new))
                if table in _WORK:
                    shown = {"title": row.title} | new
                    cleaned.append(_describe(table, row, "; ".join(shown.values())))
    return cleaned


def list_repeating(connection: sa.Connection, cleaner: Cleaner) -> list[HeldText]:
    """Returns what people typed that may still repeat the mail. Only they can tell."""
    found = [
        _describe(table, row, text)
        for table in _WORK
        for row in connection.execute(_select(table, _OTHERS[table]))
        for text in (row._mapping[name] for name in _OTHERS[table])
        if cleaner.may_repeat(text)
    ]
    for name, notes in connection.execute(sa.select(companies)):
        found += [HeldText("company", name, notes)] if cleaner.may_repeat(notes) else []
    timeline, listed = tables.matter_events.c, [each.text for each in found]
    for code, text, coded in connection.execute(
        sa.select(*timeline["matter_code", "description", "coded_description"])
    ):
        earlier = (each for each in _list_texts(coded or text) if not any(it in each for it in listed))
        found += [HeldText("timeline", code, text, code)] if any(map(cleaner.may_repeat, earlier)) else []
    return found


def _describe(table: sa.Table, row: sa.Row[Any], text: str) -> HeldText:
    prefix = {tables.tasks: TASK_PREFIX, tables.documents: DOCUMENT_PREFIX}.get(table, "")
    matter_code = row[0] if table is tables.matters else row._mapping.get("matter_code")
    return HeldText(_WORK[table], f"{prefix}{row[0]}", text, matter_code)
