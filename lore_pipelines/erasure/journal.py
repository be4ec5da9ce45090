"""The ledger's record of erasures: it begins one, tells which are unfinished, and lifts their marks."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from lore_pipelines.erasure.selection import Kind, Request, Selection
from lore_pipelines.erasure.targets import Targets
from lore_pipelines.errors import ConflictError, NotFoundError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.mail.erased import ErasureMarks, to_mark
from lore_pipelines.mail.tables import erasure_marks, erasures, mail_files, mail_months, mail_sightings
from lore_pipelines.sources import Family
from lore_pipelines.stages.build import lock_stage
from lore_pipelines.storage.json_records import decode_record, encode_record
from lore_pipelines.storage.ledger.database import insert_new
from lore_pipelines.storage.ledger.tables.events import record_event
from lore_pipelines.storage.ledger.tables.sources import sources


@dataclass(frozen=True)
class Erasure:
    id: int
    kind: Kind
    erased_at: datetime
    messages: int
    is_finished: bool


def choose_salt(home: Home) -> str:
    return ErasureMarks.of(home).salt or secrets.token_hex(16)


def begin(home: Home, selection: Selection, salt: str, quoting: Mapping[str, str]) -> int:
    """Marks the mail and takes it out of the archive's listing, in one transaction. There is no way back."""
    request, targets = selection.request, selection.targets
    row = {
        "kind": request.kind,
        "salt": salt,
        "request": to_mark(salt, request.key),
        "erased_at": datetime.now(UTC),
        "messages": len(targets.mail),
        "quoting": dict(quoting),
        "remaining": encode_record(targets),
    }
    with home.ledger.write() as connection:
        id: int = connection.execute(sa.insert(erasures).returning(erasures.c.id), row).scalar_one()
        marks = [{"mark": to_mark(salt, key), "erasure_id": id} for key in selection.keys]
        insert_new(connection, erasure_marks, marks)
        source = request.value if request.kind is Kind.SOURCE else None
        _delete_sightings(connection, targets, source, version=hash_values("erased", id, salt))
        if source is not None:
            connection.execute(sa.delete(mail_files).filter_by(source=source))
            connection.execute(sa.delete(sources).filter_by(family=Family.MAIL, name=source))
    return id


def _delete_sightings(connection: sa.Connection, targets: Targets, source: str | None, version: str) -> None:
    gone, months = [], set()
    emptied, held = set[tuple[str, str]](), set[tuple[str, str]]()
    for row in connection.execute(
        sa.select(*mail_sightings.c["id", "source", "location", "sha256", "month"])
    ):
        is_gone = row.sha256 in targets.originals or row.source == source
        (emptied if is_gone else held).update((row.source, name) for name in _list_file_names(row.location))
        if is_gone:
            gone.append({"gone": row.id})
            months.add(row.month)
    if not gone:
        return
    connection.execute(sa.delete(mail_sightings).filter_by(id=sa.bindparam("gone")), gone)
    # A file's name is often its mail's subject or sender.
    if files := [{"name": name, "file": file} for name, file in emptied - held]:
        stamps = sa.delete(mail_files).filter_by(source=sa.bindparam("name"), location=sa.bindparam("file"))
        connection.execute(stamps, files)
    connection.execute(sa.update(mail_months).where(mail_months.c.month.in_(months)).values(version=version))
    is_empty = ~sa.exists().where(mail_sightings.c.month == mail_months.c.month)
    connection.execute(sa.delete(mail_months).where(is_empty))


def _list_file_names(location: str) -> Iterable[str]:
    """A `#` starts a place in a file, or is part of its name."""
    pieces = location.split("#")
    return ("#".join(pieces[: end + 1]) for end in range(len(pieces)))


def list_unfinished(home: Home) -> dict[int, Targets]:
    query = sa.select(*erasures.c["id", "remaining"]).where(erasures.c.remaining.is_not(None))
    with home.ledger.read() as connection:
        return {id: decode_record(Targets, stored) for id, stored in connection.execute(query.order_by("id"))}


def close(home: Home, id: int) -> None:
    with home.ledger.write() as connection:
        connection.execute(sa.update(erasures).filter_by(id=id).values(remaining=None))


def find_earlier(home: Home, request: Request) -> tuple[int | None, dict[str, str]]:
    """Returns the last erasure that was asked for in these words, if any, and the mail that it listed."""
    query = sa.select(*erasures.c["id", "quoting"]).filter_by(request=to_mark(choose_salt(home), request.key))
    with home.ledger.read() as connection:
        row = connection.execute(query.order_by(erasures.c.id.desc())).first()
    return (row.id, row.quoting) if row else (None, {})


def read_listed(home: Home, id: int) -> dict[str, str]:
    """Returns why an erasure listed each mail that it kept."""
    with home.ledger.read() as connection:
        return dict(connection.execute(sa.select(erasures.c.quoting).filter_by(id=id)).scalar_one())


def list_erasures(home: Home) -> list[Erasure]:
    query = sa.select(*erasures.c["id", "kind", "erased_at", "messages"], erasures.c.remaining.is_(None))
    with home.ledger.read() as connection:
        return [
            Erasure(id, Kind(kind), *rest) for id, kind, *rest in connection.execute(query.order_by("id"))
        ]


def lift_marks(home: Home, id: int) -> Erasure:
    """Lets an erasure's mail be imported again, and makes the next sync read every mail source anew."""
    erasure = next((each for each in list_erasures(home) if each.id == id), None)
    if erasure is None:
        raise NotFoundError(f"There is no erasure {id}", "`lore forget --list` shows them.")
    if not erasure.is_finished:
        raise ConflictError(f"Erasure {id} has not finished", "`lore forget` finishes it.")
    with lock_stage(home, "mail_inventory"):
        home.lake.outdate_receipts("mail_inventory")
        with home.ledger.write() as connection:
            connection.execute(sa.delete(erasures).filter_by(id=id))
            connection.execute(sa.delete(mail_files))
            connection.execute(sa.update(sources).filter_by(family=Family.MAIL).values(cursor=None))
            record_event(connection, "erasure_lifted", "erasure", id)
    return erasure
