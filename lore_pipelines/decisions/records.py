"""The lake tables about repositories. Each table has one partition per git source."""

from dataclasses import dataclass
from typing import Annotated

from lore_pipelines.decisions.findings import Finding
from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.graph import Conflict, Decision, Edge, Gap, Item, Orphan, Summary
from lore_pipelines.decisions.parsers.files import File
from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class Snapshot:
    """The state of a repository when it was last read."""

    reader_version: Annotated[int, "The version of the code that read the repository."]
    location: Annotated[str, "The repository's folder."]
    setting: Annotated[str, "A hash of the ADRs, renames and tracker version that the passages depend on."]
    summary: Annotated[Summary, "Its head, its number of commits and its tracker."]


@dataclass(frozen=True)
class PathHistory:
    path: Annotated[str, "The current path of an existing file."]
    former_paths: Annotated[tuple[str, ...], "The paths that it had before, oldest first."]
    commits: Annotated[int, "How many commits changed it."]
    code_lines: Annotated[int, "How many lines it has. Zero if the file is not code."]


@dataclass(frozen=True)
class DecisionRow:
    """A row of the `decisions` table."""

    repository: Annotated[str, "The name of the git source."]
    decision: Annotated[Decision, "The decision, as in decision-graph.json."]
    text: Annotated[str, "The prose of its documents, for searching."]


@dataclass(frozen=True)
class EdgeRow:
    repository: Annotated[str, "The name of the git source."]
    edge: Annotated[Edge, "The relation, as in decision-graph.json."]


@dataclass(frozen=True)
class Span:
    """A run of neighbouring rows of a table, which is indexed again only if one of the rows changes."""

    table: str
    start: int
    length: int
    digest: str


FINDINGS = Table("decision_findings", Finding)
# A passage is a commit message or pull request in which a model may find a decision.
PASSAGES = Table("decision_passages", Finding)
SNAPSHOTS = Table("repositories", Snapshot)
COMMITS = Table("repository_commits", Commit)
FILES = Table("repository_files", File)
PATHS = Table("repository_paths", PathHistory)
PULLS = Table("repository_pulls", Item)

EXTRACTED = Table("extracted_decisions", Finding)

DECISIONS = Table("decisions", DecisionRow)
EDGES = Table("decision_edges", EdgeRow)
GAPS = Table("decision_gaps", Gap)
ORPHANS = Table("decision_orphans", Orphan)
CONFLICTS = Table("decision_conflicts", Conflict)
SUMMARIES = Table("decision_summaries", Summary)
ITEMS = Table("decision_items", Item)
DISMISSED = Table("dismissed_decisions", Decision)
SPANS = Table("decision_spans", Span)
