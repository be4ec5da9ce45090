"""A repository's graph as the index holds it."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.graph import Conflict, Decision, Item, Summary
from lore_pipelines.decisions.queries.drift import Drift
from lore_pipelines.errors import AmbiguousError, NotFoundError
from lore_pipelines.home import Home
from lore_pipelines.storage.json_records import decode_record
from lore_pipelines.text.names import match_name
from lore_pipelines.text.reasons import phrase

DECISION_ID = re.compile(r"DEC-([0-9a-f]+)", re.I)


class CardKind(StrEnum):
    REPOSITORY = "repository"
    REVIEW = "repository_review"
    DECISION = "decision"
    DISMISSED = "dismissed_decision"
    ITEM = "repository_item"
    RENAME = "repository_rename"


@dataclass(frozen=True)
class Known:
    location: str
    summary: Summary


@dataclass(frozen=True)
class Review:
    conflicts: tuple[Conflict, ...]
    drift: tuple[Drift, ...]


def qualify(repository: str, key: str) -> str:
    """No source has a bar in its name."""
    return f"{repository}|{key}"


def list_folders(path: str) -> list[str]:
    """Those that hold a path, each with its final slash. The top one is empty."""
    return ["", *(path[: found.end()] for found in re.finditer("/", path))]


@dataclass(frozen=True)
class Cards:
    home: Home
    summary: Summary
    folder: Path
    """The clone or worktree that the question is about."""

    @property
    def name(self) -> str:
        return self.summary.repository

    @cached_property
    def repository(self) -> Repository:
        return Repository.open(self.folder)

    @property
    def is_behind(self) -> bool:
        return self.folder.exists() and self.repository.resolve() != self.summary.head

    def _find(self, kind: CardKind, keys: Iterable[str]) -> list[object]:
        return self.home.index.find_cards(kind, *(qualify(self.name, key) for key in keys))

    def find_decisions(self, keys: Iterable[str], kind: CardKind = CardKind.DECISION) -> list[Decision]:
        """By ID or alias, by commit, or by one of the keys that `indexing` gives."""
        return [decode_record(Decision, body) for body in self._find(kind, keys)]

    def find_governing(self, *paths: str) -> list[Decision]:
        """Those about the paths, about a folder that holds one, or about anything below one."""
        keys = {f"file:{key}" for path in paths for key in (path, *list_folders(path))}
        return self.find_decisions([*keys, *(f"below:{path}/" if path else "below:" for path in paths)])

    def find_items(self, *keys: str) -> list[Item]:
        """By ref, or by commit."""
        return [decode_record(Item, body) for body in self._find(CardKind.ITEM, keys)]

    def find_new_path(self, path: str) -> str | None:
        return next(map(str, self._find(CardKind.RENAME, [path])), None)

    def list_decisions(self, kind: CardKind = CardKind.DECISION) -> list[Decision]:
        with self.home.index.connect() as connection:
            ids = connection.execute("SELECT id FROM cards WHERE kind = ?", (kind,)).fetchall()
        return self.find_decisions(
            (id.partition("|")[2] for (id,) in ids if id.startswith(qualify(self.name, ""))), kind
        )

    def get_decision(self, given: str, *, or_dismissed: bool = False) -> Decision:
        """By its ID, an alias, or the start of either."""
        id = f"DEC-{re.sub('(?i)^dec-', '', given.strip()).lower()}"
        with self.home.index.connect() as connection:
            start = qualify(self.name, id)
            keys = connection.execute(
                "SELECT key FROM card_keys WHERE key BETWEEN ? AND ? LIMIT 9", (start, f"{start}g")
            )
            ids = [key.partition("|")[2] for (key,) in keys]
        found, dismissed = self.find_decisions(ids), self.find_decisions(ids, CardKind.DISMISSED)
        if dismissed and not found and not or_dismissed:
            raise NotFoundError(f"{id} was dismissed", f"`lore decisions reset {id}` brings it back.")
        found = found or dismissed
        if not found:
            raise NotFoundError(
                phrase('{repository} has no decision "{id}"', repository=self.name, id=given),
                "`lore decisions list` shows them.",
            )
        if len(found) > 1:
            raise AmbiguousError(
                f'"{given}" could be {" or ".join(d.id for d in found)}', "Give more of the ID."
            )
        return found[0]

    def read_review(self) -> Review:
        return decode_record(Review, self.home.index.read_card(CardKind.REVIEW, self.name))

    def to_path(self, given: str) -> str:
        """From the top of the repository. What is typed inside it counts from the current folder first."""
        typed = Path(given.replace("\\", "/"))
        here = Path(os.path.realpath(typed.parent), typed.name)
        here = Path(os.path.normpath(here))
        if here.is_relative_to(self.folder) and (
            typed.is_absolute() or os.path.lexists(here) or not os.path.lexists(self.folder / typed)
        ):
            typed = here.relative_to(self.folder)
        return "" if typed == Path() else typed.as_posix()


def open_cards(home: Home, given: str | None = None) -> Cards:
    """Of the repository with this name or at this path; else of the current one; else of the only one."""
    known = {
        each.summary.repository: each
        for each in (decode_record(Known, body) for body in home.index.list_cards(CardKind.REPOSITORY))
    }
    folder = Path(given or ".").expanduser()
    repository = Repository.find(folder) if given not in known and folder.exists() else None
    if repository:
        return _open_clone(home, repository, known.values())
    if not known:
        raise NotFoundError(
            phrase("No repository has a decision graph yet"), phrase("Run `lore decisions extract` in one.")
        )
    if not given and len(known) > 1:
        raise AmbiguousError(
            f"This folder is in none of the repositories: {', '.join(known)}", "Name one with --repo."
        )
    chosen = known[match_name(given, known, "repository")] if given else next(iter(known.values()))
    return Cards(home, chosen.summary, Path(chosen.location))


def _open_clone(home: Home, repository: Repository, known: Iterable[Known]) -> Cards:
    for each in sorted(known, key=lambda each: Path(each.location) != repository.root):
        # A worktree or another clone has the commit that the graph was made at.
        if Path(each.location) == repository.root or (
            each.summary.head and repository.resolve(each.summary.head)
        ):
            return Cards(home, each.summary, repository.root)
    others = ", ".join(each.summary.repository for each in known)
    raise NotFoundError(
        f"{repository.root} has no decision graph yet",
        "Run `lore decisions extract` in"
        f" it{f', or ask about another with --repo: {others}' if others else ''}.",
    )
