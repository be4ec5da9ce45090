"""The types of the graph that users see in decision-graph.json, in the commands and in the views."""

import datetime
import hashlib
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from lore_pipelines.text.reasons import Reason


def list_folders(path: str) -> list[str]:
    """Returns the folders that contain a path, outermost first and each with a final slash."""
    return [path[: end + 1] for end, character in enumerate(path) if character == "/"]


def make_id(key: str) -> str:
    """Hashes a finding's key. Users and corrections cite the IDs, so neither hash nor keys may change."""
    return "DEC-" + hashlib.sha256(key.encode(errors="replace")).hexdigest()[:10]


class DecisionType(StrEnum):
    ARCHITECTURAL = "architectural"
    IMPLEMENTATION = "implementation"
    CONVENTION = "convention"
    CONSTRAINT = "constraint"


class Status(StrEnum):
    ACTIVE = "active"
    SUPERSEDED = "superseded"
    REVERTED = "reverted"


class SourceKind(StrEnum):
    """The kinds of source, from the strongest to the weakest."""

    PERSON = "person"
    DOC = "doc"
    COMMENT = "comment"
    PR = "pr"
    DISCUSSION = "discussion"
    COMMIT = "commit"
    CONFIG = "config"
    PATTERN = "pattern"
    HISTORY = "history"

    @classmethod
    def of(cls, source: str) -> "SourceKind":
        return cls(source.partition(":")[0])

    @property
    def tier(self) -> int:
        """How direct the source is. 1: stated outright. 2: a commit message. 3: the code. 4: history."""
        return {"commit": 2, "config": 3, "pattern": 3, "history": 4}.get(self.value, 1)


class Relation(StrEnum):
    """The kinds of edge, strongest first. Each points from the later decision to the earlier one."""

    SUPERSEDES = "supersedes"
    REVERTS = "reverts"
    AMENDS = "amends"
    DEPENDS_ON = "depends_on"
    CITES = "cites"


@dataclass(frozen=True)
class Alternative:
    option: str
    rejected_because: str | None = None


@dataclass(frozen=True)
class TradeOff:
    gain: str | None
    cost: str | None


@dataclass(frozen=True)
class Adherence:
    """How many files or commits follow a convention or a setting."""

    followers: int
    exceptions: int
    examples: Annotated[tuple[str, ...], "Some of the exceptions, the newest first."] = ()
    erosion: Annotated[Reason | None, "How newer code follows it less than older code, if it does."] = None


@dataclass(frozen=True)
class Affects:
    files: Annotated[tuple[str, ...], "Today's paths. A folder ends in a slash; a convention has globs."] = ()
    decisions: Annotated[tuple[str, ...], "The decisions that depend on, amend or cite this one."] = ()
    depends_on: tuple[str, ...] = ()
    removed_files: tuple[str, ...] = ()


@dataclass(frozen=True, order=True)
class Span:
    """Some consecutive lines of a file, counted from 1."""

    path: str
    first_line: int
    last_line: int

    def __str__(self) -> str:
        """The form that `lore why` takes."""
        return f"{self.path}:{self.first_line}" + f"-{self.last_line}" * (self.last_line > self.first_line)


@dataclass(frozen=True)
class Decision:
    id: Annotated[str, "`DEC-` and a hash of its first source."]
    title: Annotated[str, "The decision in one line."]
    type: Annotated[DecisionType, "architectural, implementation, convention or constraint."]
    date: Annotated[datetime.date | None, "When its strongest source was written."]
    author: Annotated[str | None, "Who wrote its strongest source."]
    source: Annotated[str, "The strongest of `sources`."]
    choice: Annotated[str, "What was chosen."]
    context: Annotated[str, "Why it was chosen. Empty if no source says."]
    alternatives: Annotated[tuple[Alternative, ...], "The options that were rejected, and why."]
    trade_offs: Annotated[tuple[TradeOff, ...], "What it gains and what it costs."]
    confidence: Annotated[int, "Points out of 100 for how directly it is stated. It is no probability."]
    confidence_factors: Annotated[tuple[Reason, ...], "The reasons for its confidence, with points."]
    affects: Annotated[Affects, "The files that it governs, and the decisions that it is tied to."]
    status: Annotated[Status, "active, superseded or reverted."]
    superseded_by: Annotated[str | None, "The ID of the decision that replaces it."]
    tags: Annotated[tuple[str, ...], "Labels, such as the type and the scope of a commit."]
    kind: Annotated[SourceKind, "The kind of its strongest source."]
    sources: Annotated[tuple[str, ...], "Each place that states it, such as `pr:7`, strongest first."]
    aliases: Annotated[tuple[str, ...], "The IDs made from its other sources, which also find it."] = ()
    stated_status: Annotated[str | None, "The status that its document states, such as `proposed`."] = None
    partly_superseded_by: Annotated[tuple[str, ...], "The decisions that replace a part of it."] = ()
    commits: Annotated[tuple[str, ...], "The commits that carried it out."] = ()
    url: Annotated[str | None, "The address of its pull request or note."] = None
    adherence: Annotated[Adherence | None, "How many files or commits follow it, if it is a convention."] = (
        None
    )
    review: Annotated[str | None, "What a person did last: confirmed, edited or added."] = None
    model_id: Annotated[str | None, "The model that read its strongest source, if one did."] = None
    anchors: Annotated[tuple[Span, ...], "Where the lines that it wrote are today."] = ()
    surviving_share: Annotated[
        float | None, "The share of its lines that is left, from 0 to 1. Null if it is tied to no lines."
    ] = None
    is_code_gone: Annotated[bool, "Whether it ended because its lines were replaced or deleted."] = False
    weight: Annotated[float, "How much a newcomer needs it, by discussion, reach and surviving code."] = 0.0

    @property
    def standing(self) -> str:
        """The status to show: a more exact word such as "proposed" if there is one, else `status`."""
        if self.is_code_gone and not self.superseded_by:
            return "code gone"
        if self.stated_status in ("proposed", "rejected", "deprecated") and not self.superseded_by:
            return self.stated_status
        is_partial = self.status is Status.ACTIVE and self.partly_superseded_by
        return "partly superseded" if is_partial else self.status.value

    @property
    def is_in_force(self) -> bool:
        return self.status is Status.ACTIVE and self.stated_status != "proposed"

    @property
    def is_unended(self) -> bool:
        """Whether it is in force, or lapsed with its code and without any decision to end it."""
        return self.is_in_force or (self.is_code_gone and not self.superseded_by)

    @property
    def is_mined(self) -> bool:
        """Whether it was read from a change or a thread, and is not written down in the repository."""
        is_change = self.kind is SourceKind.HISTORY and not self.adherence
        return is_change or self.kind in (SourceKind.PR, SourceKind.DISCUSSION, SourceKind.COMMIT)

    @property
    def documents(self) -> list[str]:
        """The paths of its decision records and logs."""
        return [source[4:].partition("#")[0] for source in self.sources if source.startswith("doc:")]

    def governs(self, path: str) -> bool:
        """Tells whether the path is a governed file, lies in a governed folder, or contains either."""
        inside = f"{path.rstrip('/')}/".lstrip("/")
        return any(
            file == path or file.startswith(inside) or (file.endswith("/") and inside.startswith(file))
            for file in self.affects.files
        )


@dataclass(frozen=True)
class Edge:
    from_: Annotated[str, "The ID of the later decision."]
    to: Annotated[str, "The ID of the earlier decision."]
    relation: Annotated[Relation, "supersedes, reverts, amends, depends_on or cites."]
    partial: Annotated[bool, "Whether it supersedes only a part of the earlier decision."]
    evidence: Annotated[str, "The words that state the relation."]


class Risk(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


@dataclass(frozen=True)
class Gap:
    """A file, or a whole folder, of code that no decision explains."""

    path: Annotated[str, "The file, or the folder with a final slash."]
    lines: Annotated[int, "How many lines of code it has."]
    risk: Annotated[Risk, "high, medium or low."]
    reason: Annotated[Reason, "Why it has that risk."]


@dataclass(frozen=True)
class Conflict:
    decisions: Annotated[tuple[str, ...], "The IDs of the one or two decisions concerned."]
    reason: Annotated[Reason, "Why they cannot hold."]


@dataclass(frozen=True)
class Orphan:
    """A decision that nobody ended, and that governs no existing code."""

    decision: Annotated[str, "The decision's ID."]
    reason: Annotated[Reason, "Whether its code is gone, or it never named any."]


@dataclass(frozen=True)
class Summary:
    repository: Annotated[str, "The name of the git source."]
    head: Annotated[str | None, "The commit that was read. Null if there is none yet."]
    date: Annotated[datetime.date | None, "The newest commit's date, so that reports do not change daily."]
    commits: Annotated[int, "How many commits were read."]
    shallow: Annotated[bool, "Whether the clone lacks the start of the history."]
    tracker: Annotated[str | None, "The tracker source that has its issues and pull requests."]
    code_files: Annotated[int, "How many files are handwritten code."]
    explained_files: Annotated[int, "How many of those a stated decision in force governs."]


@dataclass(frozen=True)
class Graph:
    summary: Summary
    decisions: tuple[Decision, ...]
    edges: tuple[Edge, ...]
    gaps: tuple[Gap, ...]
    orphans: tuple[Orphan, ...]
    conflicts: tuple[Conflict, ...]


@dataclass(frozen=True)
class Thread:
    """The note in which a discussion was settled."""

    discussion_id: str
    analysis_type: str
    summary: str
    actor: str | None
    date: datetime.date | None
    url: str | None
    confidence: float
    is_verdict: Annotated[bool, "Whether the summary states a decision by itself."]


@dataclass(frozen=True)
class Item:
    """A pull request or an issue, as far as the trail of a line needs it."""

    ref: Annotated[str, "`pr:7` or `issue:42`."]
    title: Annotated[str, "Its title."]
    author: Annotated[str | None, "Who opened it."]
    date: Annotated[datetime.date | None, "When a pull request was merged, or an issue opened."]
    url: Annotated[str | None, "Its address in the tracker."]
    commits: Annotated[tuple[str, ...], "The commits of a pull request, with its merge last."] = ()
    files: Annotated[tuple[str, ...], "The files that a pull request is about."] = ()
    issues: Annotated[tuple[str, ...], "The issues that it closes, or else those that it mentions."] = ()
    thread: Annotated[Thread | None, "The note that settled its discussion, if one did."] = None
    notes: Annotated[int, "How many notes people wrote on it, in all of its threads."] = 0

    @property
    def number(self) -> int:
        return int(self.ref.partition(":")[2])
