"""Sources: the places that a user has told Lore to read."""

import os
from dataclasses import asdict, dataclass, fields
from enum import StrEnum
from pathlib import Path

import sqlalchemy as sa

from lore_pipelines import credentials
from lore_pipelines.errors import AmbiguousError, ConflictError, InputError, NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.storage.ledger.tables.sources import sources
from lore_pipelines.text.reasons import phrase


class Family(StrEnum):
    """A group of source kinds that feed the same stages. A source's name is unique within its family."""

    VAULT = "vault"
    MAIL = "mail"
    TRACKER = "tracker"
    GIT = "git"
    INTERVIEW = "interview"
    CHAT = "chat"


FAMILIES = {
    "vault": Family.VAULT,
    "mail": Family.MAIL,
    "imap": Family.MAIL,
    "bichon": Family.MAIL,
    "tracker": Family.TRACKER,
    "github": Family.TRACKER,
    "gitlab": Family.TRACKER,
    "git": Family.GIT,
    "interview": Family.INTERVIEW,
}
"""The family of each of Lore's own kinds. A kind that another package adds is in `Family.CHAT`."""


@dataclass(frozen=True)
class Source:
    kind: str
    location: str
    """An absolute path or a URL."""
    name: str = ""
    """The partition key in stages that are partitioned by source. For a tracker, its project path."""
    scope: str | None = None
    """For a vault, the folder that holds the work logs."""
    project: str | None = None
    """For a repository, the name of its tracker, if the git remote does not identify it."""
    secret_env: str | None = None
    """The environment variable with the password or token, if it is not the kind's usual one."""

    @property
    def family(self) -> Family:
        return FAMILIES.get(self.kind, Family.CHAT)

    @property
    def is_remote(self) -> bool:
        return "://" in self.location

    @property
    def account(self) -> str | None:
        """What its secret is saved under in the keyring, if it is a kind that one signs in to."""
        return credentials.name_account(self.location) if self.kind in credentials.SERVER_KINDS else None


def resolve_path(location: str) -> Path:
    """Returns the absolute path of a source's file or folder, and raises if it is gone or closed."""
    path = Path(location).expanduser().resolve()
    advice = "Check its permissions, and those of the folders above it."
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(
            f"{path} does not exist", "Check the path, and that its drive is connected."
        ) from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}", advice) from None
    if not os.access(path, os.R_OK | os.X_OK if path.is_dir() else os.R_OK):
        raise InputError(f"{path} cannot be read: Permission denied", advice)
    return path


def list_sources(home: Home, family: Family | None = None) -> list[Source]:
    query = sa.select(*(sources.c[field.name] for field in fields(Source))).order_by(*sources.primary_key)
    with home.ledger.read() as connection:
        rows = connection.execute(query.filter_by(family=family) if family else query)
        return [Source(*row) for row in rows]


def get_source(home: Home, name: str, family: Family | None = None) -> Source:
    found = [source for source in list_sources(home, family) if source.name == name]
    if not found:
        raise NotFoundError(f'There is no source named "{name}"', "`lore source list` shows them.")
    if len(found) > 1:
        kinds = " or ".join(source.kind for source in found)
        raise AmbiguousError(f'Several sources are named "{name}"', f"Say which with --kind {kinds}.")
    return found[0]


def save_source(home: Home, source: Source, *, may_move: bool = False) -> None:
    """Adds a source, or updates the one with its name. Its location changes only with `may_move`."""
    name = source.name
    # Dagster refuses these in a partition key.
    if not name.strip() or not name.isprintable() or len(name) > 80 or "..." in name or "|" in name:
        raise UsageError(
            f'"{name}" cannot name a source',
            'Give --name up to 80 printable characters, without "|" or "...".',
        )
    with home.ledger.write() as connection:
        taken = connection.scalar(sa.select(sources.c.location).where(_match_source(source)))
        if taken not in (None, source.location) and not may_move:
            raise ConflictError(
                f'The source "{name}" already reads {taken}',
                "Give this one another --name, or remove that one first.",
            )
        upsert(connection, sources, [{**asdict(source), "family": source.family}])


def delete_source(home: Home, source: Source) -> str:
    """Stops reading a source, and deletes its secret. The originals that came from it stay archived.

    Returns a warning if the secret may still be in the keyring, or else an empty string.
    """
    with home.ledger.write() as connection:
        connection.execute(sa.delete(sources).where(_match_source(source)))
    return delete_secret(home, source)


def delete_secret(home: Home, source: Source) -> str:
    """Deletes a source's secret, unless another source uses it. Returns what `delete_source` does."""
    others = [each for each in list_sources(home) if (each.family, each.name) != (source.family, source.name)]
    try:
        if source.account and source.account not in {other.account for other in others}:
            credentials.delete_credential(source.account)
    except credentials.NoKeyringError:
        pass
    except credentials.LockedKeyringError:
        return phrase(
            "The keyring is locked, so any password for {account} is still in it. Delete it there.",
            account=source.account or "",
        )
    return ""


def read_cursor(home: Home, source: Source) -> str | None:
    """Returns how far a remote source has been read, in a format that the source's reader defines."""
    with home.ledger.read() as connection:
        cursor: str | None = connection.scalar(sa.select(sources.c.cursor).where(_match_source(source)))
    return cursor


def save_cursor(connection: sa.Connection, source: Source, cursor: str) -> None:
    """Saves a cursor. Use the transaction that stores what was read, so the cursor never runs ahead."""
    connection.execute(sa.update(sources).where(_match_source(source)).values(cursor=cursor))


def _match_source(source: Source) -> sa.ColumnElement[bool]:
    return (sources.c.family == source.family) & (sources.c.name == source.name)
