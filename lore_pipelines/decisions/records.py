"""The lake's tables about repositories. Each has one partition for each git source."""

from dataclasses import dataclass
from typing import Annotated

from lore_pipelines.decisions.findings import Finding
from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.graph import Conflict, Decision, Edge, Gap, Item, Orphan, Summary
from lore_pipelines.decisions.parsers.files import File
from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class Snapshot:
    """A repository as it was read."""

    reader_version: int
    location: str
    setting: Annotated[str, "A hash of what a passage depends on besides its own commits."]
    summary: Summary


@dataclass(frozen=True)
class PathHistory:
    path: Annotated[str, "Of a file that is there today."]
    former_paths: tuple[str, ...]
    commits: int
    code_lines: Annotated[int, "Zero if it is not code."]


@dataclass(frozen=True)
class Listed:
    """A decision with what its row needs besides."""

    repository: str
    decision: Decision
    text: Annotated[str, "The prose of its documents, for searching."]


@dataclass(frozen=True)
class ListedEdge:
    repository: str
    edge: Edge


@dataclass(frozen=True)
class Span:
    """Neighbouring rows of a table, which are indexed again only if one of them changes."""

    table: str
    start: int
    length: int
    digest: str


FINDINGS = Table("decision_findings", Finding)
PASSAGES = Table("decision_passages", Finding)
SNAPSHOTS = Table("repositories", Snapshot)
COMMITS = Table("repository_commits", Commit)
FILES = Table("repository_files", File)
PATHS = Table("repository_paths", PathHistory)
PULLS = Table("repository_pulls", Item)

EXTRACTED = Table("extracted_decisions", Finding)

DECISIONS = Table("decisions", Listed)
EDGES = Table("decision_edges", ListedEdge)
GAPS = Table("decision_gaps", Gap)
ORPHANS = Table("decision_orphans", Orphan)
CONFLICTS = Table("decision_conflicts", Conflict)
SUMMARIES = Table("decision_summaries", Summary)
ITEMS = Table("decision_items", Item)
DISMISSED = Table("dismissed_decisions", Decision)
SPANS = Table("decision_spans", Span)
