"""Prepares commits and pull requests as passages: findings that lack only a reading of their prose."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from lore_pipelines.decisions.findings import Claim, Finding
from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.graph import Item, Relation
from lore_pipelines.decisions.parsers.adr_index import Shelf
from lore_pipelines.decisions.parsers.claims import ADR_NUMBER, Reference, read_claims
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.messages import (
    CONVENTIONAL,
    Message,
    are_alike,
    list_form_factors,
    read_declared,
    read_message,
)
from lore_pipelines.decisions.parsers.paths import FOCUSED
from lore_pipelines.decisions.parsers.pulls import Pull
from lore_pipelines.decisions.parsers.rationale import guess_type

_SHORTEST_BODY = 12
_BOT = re.compile(r"\[bot\]|\bbot$|^(?:dependabot|renovate|greenkeeper)", re.I)
_ITEM_OR_COMMIT = re.compile(r"(?<![\w/])([#!]\d+)\b|\b([0-9a-f]{7,64})\b")
_CARRIES_OUT = re.compile(r"(?i)(?:\bimplement\w*|\bappl(?:y|ies)|\bper|^adr:|^refs?:?|实现|落实)\W*$")


class Changes:
    def __init__(self, commits: Sequence[Commit], pulls: Sequence[Pull], shelf: Shelf) -> None:
        self.commits, self.pulls, self.shelf = commits, pulls, shelf
        self.pull_of = {sha: pull for pull in pulls for sha in pull.shas}

    @cached_property
    def _by_prefix(self) -> dict[str, Commit]:
        return {commit.sha[:7]: commit for commit in self.commits}

    def find_commit(self, prefix: str) -> Commit | None:
        commit = self._by_prefix.get(prefix[:7])
        return commit if commit and commit.sha.startswith(prefix) else None

    def read(self, done: Container[str]) -> tuple[list[Finding], list[Finding]]:
        """The passages worth a model's reading, and the findings that messages declare outright.

        The commits that are `done`, and the pull requests that they merged, are passed over.
        """
        passages, declared = [], []
        for passage, message in self._list_drafts(done):
            if finding := read_declared(passage, message):
                declared.append(finding)
            if passage.text or not finding:
                passages.append(passage)
        return passages, declared

    def _list_drafts(self, done: Container[str]) -> Iterator[tuple[Finding, Message]]:
        for commit in self.commits:
            if commit.sha in done or len(commit.parents) > 1 or _BOT.search(commit.author):
                continue
            message = read_commit_message(commit)
            if (
                len(message.body) >= _SHORTEST_BODY
                or message.trailers
                or message.is_breaking
                or _is_telling(message.title)
            ):
                yield self.draft_commit(commit, message), message
        for pull in (pull for pull in self.pulls if pull.merge.sha not in done):
            message = read_message(pull.title, pull.body)
            if len(message.body) >= _SHORTEST_BODY and not _BOT.search(pull.author or ""):
                yield self.draft_pull(pull, message), message

    def draft_commit(self, commit: Commit, message: Message | None = None) -> Finding:
        message = message or read_commit_message(commit)
        draft = self._draft(f"commit:{commit.sha}", f"commit:{commit.sha}", message, (commit.sha,))
        return replace(draft, date=commit.authored_at.date(), author=commit.author)

    def draft_pull(self, pull: Pull, message: Message) -> Finding:
        """It shares the key of the commit that it stands for, so its ID is the same without a tracker."""
        lead = next(
            (c for c in pull.commits if len(pull.commits) == 1 or are_alike(c.subject, pull.title)),
            pull.merge,
        )
        draft = self._draft(f"commit:{lead.sha}", f"pr:{pull.number}", message, pull.shas)
        names = (f"#{pull.number}", f"!{pull.number}", f"commit:{pull.merge.sha}")
        return replace(draft, date=pull.date, author=pull.author, url=pull.url, names=names)

    def to_item(self, pull: Pull) -> Item:
        files = self.shelf.paths.find_governed(pull.shas, pull.title)
        return Item(f"pr:{pull.number}", pull.title, pull.author, pull.date, pull.url, pull.shas, files)

    def _draft(self, key: str, source: str, message: Message, shas: tuple[str, ...]) -> Finding:
        text = f"{message.title}\n\n{message.body}"
        kind = CONVENTIONAL.match(message.title)
        area = re.match(r"([\w/-]{2,20}): ", message.title)
        labels = (kind[1], kind[2]) if kind else (area and area[1],)
        return Finding(
            key=key,
            source=source,
            title=message.title,
            type=guess_type(message.title),
            choice=message.title,
            factors=tuple(list_form_factors(message)),
            files=self.shelf.paths.find_governed(shas, text),
            commits=shas,
            claims=tuple(self.read_claims(key, text)),
            tags=tuple(label.lower() for label in labels if label),
            text=message.body,
        )

    def read_claims(self, key: str, text: str) -> Iterator[Claim]:
        for block in text.split("\n\n"):
            yield from read_claims(key, block, self._find_references)

    def _find_references(self, block: str) -> list[Reference]:
        found = self.shelf.find_references("", block) if self.shelf.records else []
        for match in _ITEM_OR_COMMIT.finditer(block):
            commit = match[2] and self.find_commit(match[2])
            is_free = all(match.end() <= other.start or other.end <= match.start() for other in found)
            if is_free and (match[1] or commit):
                found.append(Reference(*match.span(), f"commit:{commit.sha}" if commit else match[1]))
        return sorted(found, key=lambda reference: reference.start)

    def attach(self, adrs: Sequence[Finding]) -> Iterator[Finding]:
        """Gives each record the commits that brought it or carry it out, and with them their files."""
        born = {adr.key: self._widen(adr.commits[0]) for adr in adrs if adr.commits}
        shared = Counter(sha for shas in born.values() for sha in shas)
        births = Counter(adr.commits[0] for adr in adrs if adr.commits)
        followers = self._find_followers({adr.key: adr.title for adr in adrs})
        for adr in adrs:
            own = born.get(adr.key, ())
            if any(shared[sha] > 1 for sha in own):
                own = adr.commits if births[adr.commits[0]] == 1 else ()
            groups = [own, *((sha,) for sha in followers[adr.key] if sha not in shared)]
            files = {path for shas in groups for path in self.shelf.paths.find_governed(shas, adr.title)}
            files = {path for path in files if not self.shelf.holds(path)}
            cited = self.read_claims(adr.key, adr.text)
            yield replace(
                adr,
                commits=tuple(sha for shas in groups for sha in shas),
                files=tuple(sorted(files.union(adr.files))),
                claims=(
                    *adr.claims,
                    *(c for c in cited if c.relation is Relation.CITES and not c.earlier.startswith("doc:")),
                ),
            )

    def _widen(self, sha: str) -> tuple[str, ...]:
        pull = self.pull_of.get(sha)
        return pull.shas if pull and len(pull.commits) <= FOCUSED else (sha,)

    def _find_followers(self, titles: Mapping[str, str]) -> dict[str, list[str]]:
        followers = defaultdict(list)
        for commit in self.commits if titles else ():
            for number in ADR_NUMBER.finditer(commit.message):
                key = self.shelf.look_up(int(number[1]), commit.changes[0].path if commit.changes else "")
                before = commit.message[: number.start()].rpartition("\n")[2]
                is_tagged = number.end() <= len(commit.subject) and before.endswith(("(", "["))
                if key and (
                    is_tagged or _CARRIES_OUT.search(before) or are_alike(commit.subject, titles[key])
                ):
                    followers[key].append(commit.sha)
                    break
        return followers


def read_commit_message(commit: Commit) -> Message:
    """A subject that was wrapped goes on in lower case on the next line."""
    opening, _, rest = commit.message.partition("\n\n")
    if re.fullmatch(r"[^\n]*\w\n[a-z][^\n]*", opening):
        return read_message(opening, rest)
    return read_message(commit.subject, commit.message.partition("\n")[2])


def _is_telling(title: str) -> bool:
    cues = compile_group("cues")
    return any(cues[name].search(title) for name in ("reason", "contrast", "choice"))
