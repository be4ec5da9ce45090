"""The graph as users see it: in decision-graph.json, in the answers of commands, and in the views."""

import datetime
import hashlib
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from lore_pipelines.text.reasons import Reason


def make_id(key: str) -> str:
    """Users cite these IDs and corrections refer to them, so neither this nor any key may change."""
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
    """From the strongest to the weakest."""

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
        """1: stated outright. 2: a commit's message. 3: seen in the code. 4: inferred from history."""
        return {"commit": 2, "config": 3, "pattern": 3, "history": 4}.get(self.value, 1)


class Relation(StrEnum):
    """From the most to the least telling. Each points from the later decision to the earlier one."""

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
    """How far a convention or a setting is kept."""

    followers: int
    exceptions: int
    examples: Annotated[tuple[str, ...], "Some of the exceptions, the newest first."] = ()
    erosion: Annotated[Reason | None, "In what way newer code keeps it less, if it does."] = None


@dataclass(frozen=True)
class Affects:
    files: Annotated[tuple[str, ...], "Today's paths. A folder ends in a slash; a convention has globs."] = ()
    decisions: Annotated[tuple[str, ...], "Downstream."] = ()
    depends_on: tuple[str, ...] = ()
    removed_files: tuple[str, ...] = ()


@dataclass(frozen=True)
class Decision:
    id: Annotated[str, "`DEC-` and a hash of its first source."]
    title: str
    type: DecisionType
    date: datetime.date | None
    author: str | None
    source: Annotated[str, "The strongest of `sources`."]
    choice: str
    context: str
    alternatives: tuple[Alternative, ...]
    trade_offs: tuple[TradeOff, ...]
    confidence: Annotated[int, "In percent: the sum of its factors."]
    confidence_factors: tuple[Reason, ...]
    affects: Affects
    status: Status
    superseded_by: str | None
    tags: tuple[str, ...]
    kind: Annotated[SourceKind, "Of its strongest source."]
    sources: tuple[str, ...]
    aliases: Annotated[tuple[str, ...], "The IDs of its other sources, by which it is still found."] = ()
    stated_status: Annotated[str | None, "A document's own: accepted, proposed, rejected, deprecated…"] = None
    partly_superseded_by: tuple[str, ...] = ()
    commits: Annotated[tuple[str, ...], "Those that carried it out."] = ()
    url: str | None = None
    adherence: Adherence | None = None
    review: Annotated[str | None, "What a person did last: confirmed, edited or added."] = None
    model_id: Annotated[str | None, "Of the model that read its strongest source, if one did."] = None

    @property
    def standing(self) -> str:
        """Its status, in the more exact word of its document if that has one."""
        if self.stated_status in ("proposed", "rejected", "deprecated") and not self.superseded_by:
            return self.stated_status
        is_partial = self.status is Status.ACTIVE and self.partly_superseded_by
        return "partly superseded" if is_partial else self.status.value

    @property
    def is_in_force(self) -> bool:
        return self.status is Status.ACTIVE and self.stated_status != "proposed"

    @property
    def documents(self) -> list[str]:
        """The paths of its decision records and logs."""
        return [source[4:].partition("#")[0] for source in self.sources if source.startswith("doc:")]

    def governs(self, path: str) -> bool:
        """Whether the path is one of its files, lies in one of its folders, or is a folder that holds one."""
        inside = f"{path.rstrip('/')}/".lstrip("/")
        return any(
            file == path or file.startswith(inside) or (file.endswith("/") and inside.startswith(file))
            for file in self.affects.files
        )


@dataclass(frozen=True)
class Edge:
    from_: str
    to: str
    relation: Relation
    partial: bool
    evidence: Annotated[str, "The words that state it."]


class Risk(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


@dataclass(frozen=True)
class Gap:
    """A file, or a whole folder, of code that no decision explains."""

    path: str
    lines: int
    risk: Risk
    reason: Reason


@dataclass(frozen=True)
class Conflict:
    decisions: tuple[str, ...]
    reason: Reason


@dataclass(frozen=True)
class Orphan:
    decision: str
    reason: Reason


@dataclass(frozen=True)
class Summary:
    repository: str
    head: Annotated[str | None, "Null if there is no commit yet."]
    date: Annotated[datetime.date | None, "Of the newest commit, so that the files do not change by the day."]
    commits: int
    shallow: bool
    tracker: str | None
    code_files: int
    explained_files: int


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
    title: str
    author: str | None
    date: datetime.date | None
    url: str | None
    commits: tuple[str, ...] = ()
    files: Annotated[tuple[str, ...], "Those that a pull request is about."] = ()
    issues: Annotated[tuple[str, ...], "The refs of those that it closes, else of those that it names."] = ()
    thread: Thread | None = None

    @property
    def number(self) -> int:
        return int(self.ref.partition(":")[2])
