"""A sketch is what the ledger keeps of a commit, to recognise it after git has pruned the commit itself."""

import datetime
import re
import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sa

from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.graph import make_id
from lore_pipelines.decisions.identities import match_clones
from lore_pipelines.decisions.tables import commit_sketches as table
from lore_pipelines.errors import InputError
from lore_pipelines.home import Home
from lore_pipelines.storage.json_records import decode_record, encode_record
from lore_pipelines.storage.ledger.database import upsert

LONGEST_MESSAGE = 20_000
_MOST_FILES = 200
_SAMPLED_LINES = 128
_DIFF = ("diff-tree", "-r", "--root", "-U0", "--no-commit-id", "--no-textconv", "--no-ext-diff")
_CHANGED_LINE = re.compile(rb"^(?!\+\+\+ |--- )([-+])(.*)", re.M)


@dataclass(frozen=True)
class Sketch:
    sha: str
    author: str
    day: datetime.date
    second: int | None
    """When it was written, which a rebase and an amend keep. None if only its decision is known."""
    message: str
    files: tuple[str, ...]
    lines: tuple[int, ...] = ()
    """The lowest hashes of the lines that it changed, which are an even sample of them."""
    size: int = 0
    """How many lines the sample stands for."""
    ids: tuple[str, ...] = ()
    """The ID and aliases of the decision that it stated. Empty if it stated none."""
    twins: tuple[str, ...] = ()
    """Commits of the same history with its subject or its time. None of them can be its rewrite."""
    seen_at: int = 0
    """When a person corrected its decision, if the sketch was made from that correction."""


@dataclass(frozen=True)
class Trace:
    """A sketch, and what became of its commit."""

    sketch: Sketch
    successor: str | None = None
    share: float = 0
    """How much of the successor comes from this commit, from 0 to 1."""

    @property
    def id(self) -> str:
        return make_commit_id(self.sketch.sha)


def make_commit_id(sha: str) -> str:
    return make_id(f"commit:{sha}")


def list_paths(commit: Commit) -> tuple[str, ...]:
    return tuple(change.path for change in commit.changes[:_MOST_FILES])


def hash_lines(repository: Repository, commit: Commit) -> set[int]:
    """Hashes the lines that a commit adds and removes. It gives none if the commit is huge or pruned."""
    if 0 < len(commit.changes) <= _MOST_FILES:
        with suppress(InputError):
            found = _CHANGED_LINE.findall(repository.run(*_DIFF, commit.sha, "--"))
            lines = {(sign, b"".join(text.split())) for sign, text in found}
            # A line that is only moved or indented would match any other commit that does so.
            both = {text for sign, text in lines if sign == b"-" and (b"+", text) in lines}
            return {zlib.crc32(sign + text) for sign, text in lines if text and text not in both}
    return set()


def make_sketch(commit: Commit, lines: Collection[int], ids: Iterable[str], twins: Iterable[str]) -> Sketch:
    return Sketch(
        sha=commit.sha,
        author=commit.author,
        day=commit.authored_at.date(),
        second=int(commit.authored_at.timestamp()),
        message=commit.message[:LONGEST_MESSAGE],
        files=list_paths(commit),
        lines=tuple(sorted(lines)[:_SAMPLED_LINES]),
        size=len(lines),
        ids=tuple(ids),
        twins=tuple(twins),
    )


def read_traces(home: Home, repository: str, *, only_rewritten: bool = False) -> dict[str, Trace]:
    """Returns a source's traces by the hash of their commit."""
    own = table.c.repository == repository
    return _read_where(home, own & table.c.successor.is_not(None) if only_rewritten else own)


def read_clones_sketches(home: Home, repository: str) -> list[Sketch]:
    """Returns the sketches that were taken in the other clones and worktrees of a repository."""
    condition = match_clones(table.c.repository, repository) & (table.c.repository != repository)
    return [trace.sketch for trace in _read_where(home, condition).values()]


def _read_where(home: Home, condition: sa.ColumnElement[bool]) -> dict[str, Trace]:
    with home.ledger.read() as connection:
        rows = connection.execute(sa.select(table).where(condition).order_by(table.c.sha, table.c.repository))
        return {row.sha: Trace(decode_record(Sketch, row.sketch), row.successor, row.share) for row in rows}


def save_traces(home: Home, repository: str, traces: Iterable[Trace]) -> None:
    rows = [{"repository": repository, "sha": t.sketch.sha, **encode_record(t)} for t in traces]
    if rows:
        with home.ledger.write() as connection:
            upsert(connection, table, rows)
