"""Turns commits and pull requests into passages: findings whose prose a model has yet to read."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.decisions.commit_log import CommitLog
from lore_pipelines.decisions.findings import Claim, Finding
from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.graph import Item, Relation
from lore_pipelines.decisions.parsers import messages
from lore_pipelines.decisions.parsers.adr_index import AdrIndex
from lore_pipelines.decisions.parsers.claims import (
    ADR_NUMBER,
    BEFORE_ADR_NUMBER,
    Reference,
    drop_overlaps,
    parse_claims,
)
from lore_pipelines.decisions.parsers.documents import Adr, get_stem
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.messages import CONVENTIONAL, Message, are_alike, parse_message
from lore_pipelines.decisions.parsers.paths import FOCUSED_CHANGE_FILES, changes_dependencies
from lore_pipelines.decisions.parsers.pulls import PullRequest
from lore_pipelines.decisions.parsers.rationale import guess_type, names_swap
from lore_pipelines.decisions.records import PULLS

_SHORTEST_BODY = 12
_BOT = re.compile(r"\[bot\]|\bbot$|^(?:dependabot|renovate|greenkeeper)", re.I)
_ITEM_OR_COMMIT = re.compile(r"(?<![\w/])([#!]\d+)\b|\b([0-9a-f]{7,64})\b")
_CARRIES_OUT = re.compile(r"(?i)(?:\bimplement\w*|\bappl(?:y|ies)|\bper|^adr:|^refs?:?|实现|落实)\W*$")


class MessageReader:
    """Reads a repository's commits and pull requests, given the ADRs that their messages may cite."""

    def __init__(self, log: CommitLog, adr_index: AdrIndex) -> None:
        self.log, self.adr_index = log, adr_index

    def read(
        self, commits: Sequence[Commit], pulls: Sequence[PullRequest]
    ) -> tuple[list[Finding], list[Finding]]:
        """Returns the passages for the model, and the findings that messages declare outright."""
        passages, declared = [], []
        for passage, message in self._list_passages(commits, pulls):
            if finding := messages.find_declared(passage, message):
                declared.append(finding)
            if passage.text or not finding:
                passages.append(passage)
        return passages, declared

    def find_citing(self, adrs: Sequence[Adr]) -> list[Commit]:
        """Returns the commits whose message has the number, the file name or the quoted title of an ADR."""
        patterns = [rf"{BEFORE_ADR_NUMBER}{adr.number}(?:\D|$)" for adr in adrs if adr.number is not None]
        patterns += [re.escape(adr.anchor[:200] or get_stem(adr.path)) for adr in adrs]
        patterns += [f'["“《]{re.escape(adr.title[:200])}' for adr in adrs]
        return self.log.search(*patterns)

    def _list_passages(
        self, commits: Sequence[Commit], pulls: Sequence[PullRequest]
    ) -> Iterator[tuple[Finding, Message]]:
        for commit in commits:
            if len(commit.parents) > 1 or _BOT.search(commit.author):
                continue
            message = parse_commit_message(commit)
            is_telling = _has_cue(message.title) or (
                names_swap(message.title) and changes_dependencies(commit)
            )
            if len(message.body) >= _SHORTEST_BODY or message.declares or is_telling:
                yield self.make_commit_passage(commit, message), message
        for pull in pulls:
            message = parse_message(pull.title, pull.body)
            if len(message.body) >= _SHORTEST_BODY and not _BOT.search(pull.author or ""):
                yield self.make_pull_passage(pull, message), message

    def make_commit_passage(self, commit: Commit, message: Message | None = None) -> Finding:
        message = message or parse_commit_message(commit)
        passage = self._make_passage(f"commit:{commit.sha}", f"commit:{commit.sha}", message, (commit.sha,))
        return replace(passage, date=commit.authored_at.date(), author=commit.author)

    def make_pull_passage(self, pull: PullRequest, message: Message) -> Finding:
        """Makes a passage with the key of the main commit, so that the ID is the same without a tracker."""
        alike = (c for c in pull.commits if len(pull.commits) == 1 or are_alike(c.subject, pull.title))
        lead = next(alike, pull.merge)
        passage = self._make_passage(f"commit:{lead.sha}", pull.ref, message, pull.shas)
        names = (f"#{pull.number}", f"!{pull.number}", f"commit:{pull.merge.sha}")
        return replace(passage, date=pull.date, author=pull.author, url=pull.url, names=names)

    def to_item(self, pull: PullRequest) -> Item:
        files = self.adr_index.paths.find_governed(self.log.select(pull.shas), pull.title)
        return Item(pull.ref, pull.title, pull.author, pull.date, pull.url, pull.shas, files)

    def _make_passage(self, key: str, source: str, message: Message, shas: tuple[str, ...]) -> Finding:
        text = f"{message.title}\n\n{message.body}"
        kind = CONVENTIONAL.match(message.title)
        area = re.match(r"([\w/-]{2,20}): ", message.title)
        labels = (kind[1], kind[2]) if kind else (area and area[1],)
        revisions = (Claim(key, each, id, f"{each.capitalize()}: {id}") for each, id in message.revisions)
        return Finding(
            key=key,
            source=source,
            title=message.title,
            type=guess_type(message.title),
            choice=message.title,
            factors=tuple(messages.list_message_factors(message)),
            files=self.adr_index.paths.find_governed(self.log.select(shas), text),
            commits=shas,
            claims=(*self.parse_claims(key, text), *revisions),
            tags=tuple(label.lower() for label in labels if label),
            text=message.body,
        )

    def parse_claims(self, key: str, text: str) -> Iterator[Claim]:
        for block in text.split("\n\n"):
            yield from parse_claims(key, block, self._find_references)

    def _find_references(self, block: str) -> list[Reference]:
        found = self.adr_index.find_references("", block) if self.adr_index.records else []
        for match in _ITEM_OR_COMMIT.finditer(block):
            commit = match[2] and self.log.find(match[2])
            if match[1] or commit:
                found.append(Reference(*match.span(), f"commit:{commit.sha}" if commit else match[1]))
        return drop_overlaps(found)


class ChangeHistory(MessageReader):
    """Also knows which pull request each commit came in with. `pulls` has the rows of `repository_pulls`."""

    def __init__(self, log: CommitLog, adr_index: AdrIndex, pulls: pa.Table) -> None:
        super().__init__(log, adr_index)
        self._pulls = pulls

    @cached_property
    def _pull_rows(self) -> dict[str, int]:
        commits = self._pulls["commits"].combine_chunks()
        rows = compute.list_parent_indices(commits).to_pylist()
        return dict(zip(commits.flatten().to_pylist(), rows, strict=True))

    def find_pull(self, sha: str) -> Item | None:
        row = self._pull_rows.get(sha)
        return None if row is None else PULLS.to_records(self._pulls.slice(row, 1))[0]

    def attach_commits(self, adrs: Sequence[Finding]) -> Iterator[Finding]:
        """Gives each ADR the commits that added it or carry it out, and the files of those commits."""
        adding_commits = {adr.key: self._list_pull_commits(adr.commits[0]) for adr in adrs if adr.commits}
        shared = Counter(sha for shas in adding_commits.values() for sha in shas)
        added_counts = Counter(adr.commits[0] for adr in adrs if adr.commits)
        implementing = self._find_implementing({adr.key: adr.title for adr in adrs})
        for adr in adrs:
            own = adding_commits.get(adr.key, ())
            if any(shared[sha] > 1 for sha in own):
                own = adr.commits if added_counts[adr.commits[0]] == 1 else ()
            groups = [own, *((sha,) for sha in implementing[adr.key] if sha not in shared)]
            governed = (self.adr_index.paths.find_governed(self.log.select(g), adr.title) for g in groups)
            files = {path for paths in governed for path in paths if not self.adr_index.is_adr_path(path)}
            claims = self.parse_claims(adr.key, adr.text)
            cited = (c for c in claims if c.relation is Relation.CITES and not c.earlier.startswith("doc:"))
            yield replace(
                adr,
                commits=tuple(sha for shas in groups for sha in shas),
                files=tuple(sorted(files.union(adr.files))),
                claims=(*adr.claims, *cited),
            )

    def _list_pull_commits(self, sha: str) -> tuple[str, ...]:
        shas = pull.commits if (pull := self.find_pull(sha)) else (sha,)
        own = sum(len(commit.parents) < 2 for commit in self.log.select(shas))
        return shas if own <= FOCUSED_CHANGE_FILES else (sha,)

    def _find_implementing(self, titles: Mapping[str, str]) -> dict[str, list[str]]:
        implementing = defaultdict(list)
        for commit in self.log.search(rf"{BEFORE_ADR_NUMBER}\pN") if titles else ():
            for number in ADR_NUMBER.finditer(commit.message):
                key = self.adr_index.look_up(int(number[1]), commit.changes[0].path if commit.changes else "")
                before = commit.message[: number.start()].rpartition("\n")[2]
                is_tagged = number.end() <= len(commit.subject) and before.endswith(("(", "["))
                is_explicit = is_tagged or _CARRIES_OUT.search(before)
                if key and (is_explicit or are_alike(commit.subject, titles[key])):
                    implementing[key].append(commit.sha)
                    break
        return implementing


def parse_commit_message(commit: Commit) -> Message:
    """Parses a commit's message. A second line that starts in lower case continues a wrapped subject."""
    opening, _, rest = commit.message.partition("\n\n")
    if re.fullmatch(r"[^\n]*\w\n[a-z][^\n]*", opening):
        return parse_message(opening, rest)
    return parse_message(commit.subject, commit.message.partition("\n")[2])


def _has_cue(title: str) -> bool:
    cues = compile_group("cues")
    return any(cues[name].search(title) for name in ("reason", "contrast", "choice"))
