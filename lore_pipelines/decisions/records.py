"""The lake tables about repositories. Each table has one partition per git source."""

import datetime
from dataclasses import dataclass
from typing import Annotated

from lore_pipelines.decisions.anchors.marks import Imprint
from lore_pipelines.decisions.findings import Finding
from lore_pipelines.decisions.git.history import Commit
from lore_pipelines.decisions.graph import Conflict, Decision, Edge, Gap, Item, Orphan, Span, Summary
from lore_pipelines.decisions.parsers.files import File
from lore_pipelines.decisions.report.fragments import Fragment
from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class Snapshot:
    """The state of a repository when it was last read."""

    reader_version: Annotated[int, "The version of the code that read the repository."]
    location: Annotated[str, "The repository's folder."]
    summary: Annotated[Summary, "Its head, its number of commits and its tracker."]


@dataclass(frozen=True)
class PathHistory:
    path: Annotated[str, "The current path of an existing file."]
    former_paths: Annotated[tuple[str, ...], "The paths that it had before, oldest first."]
    commits: Annotated[int, "How many commits changed it."]
    code_lines: Annotated[int, "How many lines it has. Zero if the file is not code."]


@dataclass(frozen=True)
class Site:
    url: Annotated[str, "The repository's home page, from its remote."]


@dataclass(frozen=True)
class Revert:
    sha: Annotated[str, "A commit that is undone at HEAD."]
    reverted_by: Annotated[str, "The commit that reverted it."]


@dataclass(frozen=True)
class Release:
    """The section of a changelog that is about one release."""

    path: Annotated[str, "The changelog's path at HEAD."]
    version: Annotated[str, "The version without a leading `v`, or `Unreleased`."]
    date: Annotated[
        datetime.date | None, "The date in the section's heading, or else the day on which that was written."
    ]
    anchor: Annotated[str, "The heading's anchor in a rendered Markdown file, or empty."]
    text: Annotated[str, "The section as it was written, without its heading."]


@dataclass(frozen=True)
class Attention:
    key: Annotated[str, "The key that a finding about a commit or a thread has."]
    level: Annotated[int, "1 from six notes on it and its issues, and one more each time that they double."]


@dataclass(frozen=True)
class FileLines:
    """What a file holds today, by which lines are found that moved there."""

    path: Annotated[str, "The file's path at HEAD."]
    blob: Annotated[str, "git's hash of its content."]
    rank: Annotated[int, "What it is for, as in an imprint."]
    digests: Annotated[tuple[int, ...], "The checksums of its lines."]


@dataclass(frozen=True)
class Footprint:
    """What is left today of the lines that a change wrote."""

    key: Annotated[str, "The source that states the decision, or `file:` and the path of a deleted file."]
    basis: Annotated[str, "A hash of all that it was made from."]
    share: Annotated[float | None, "The share of its lines that is left. Null if it only deleted lines."]
    files: Annotated[tuple[str, ...], "The files in which its lines were looked for."]
    is_gone: Annotated[bool, "Whether too little is left for the decision to hold."] = False
    is_unread: Annotated[bool, "Whether git lacks the content to tell."] = False
    spans: Annotated[tuple[Span, ...], "Where its lines are now."] = ()
    moved_to: Annotated[tuple[str, ...], "The other files to which its lines have moved."] = ()
    successor: Annotated[str | None, "The source of the decision that replaced its lines, if one did."] = None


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
class Part:
    """What an update keeps of an unchanged decision. The rows are in the order of `decisions`."""

    cluster: Annotated[str, "The key of the set of findings that were linked together with it."]
    may_conflict: Annotated[bool, "Whether the search for conflicts has to read it."]
    explained: Annotated[tuple[str, ...], "The paths that it keeps from being gaps."]
    fragment: Annotated[Fragment, "Its text in the report files."]


BY_DATE = [("date", "ascending"), ("source", "ascending")]
"""The order of the findings that messages give."""

FINDINGS = Table("decision_findings", Finding)
# A passage is a commit message or pull request in which a model may find a decision.
PASSAGES = Table("decision_passages", Finding)
SNAPSHOTS = Table("repositories", Snapshot)
COMMITS = Table("repository_commits", Commit)
FILES = Table("repository_files", File)
PATHS = Table("repository_paths", PathHistory)
PULLS = Table("repository_pulls", Item)
SITES = Table("repository_sites", Site)
REVERTS = Table("repository_reverts", Revert)
RELEASES = Table("repository_releases", Release)

EXTRACTED = Table("extracted_decisions", Finding)

ITEMS = Table("decision_items", Item)
ATTENTION = Table("decision_attention", Attention)
THREAD_FINDINGS = Table("thread_findings", Finding)

FOOTPRINTS = Table("decision_anchors", Footprint)
IMPRINTS = Table("decision_imprints", Imprint)
LINES = Table("repository_lines", FileLines)

DECISIONS = Table("decisions", DecisionRow)
EDGES = Table("decision_edges", EdgeRow)
GAPS = Table("decision_gaps", Gap)
ORPHANS = Table("decision_orphans", Orphan)
CONFLICTS = Table("decision_conflicts", Conflict)
SUMMARIES = Table("decision_summaries", Summary)
DISMISSED = Table("dismissed_decisions", Decision)
PARTS = Table("decision_parts", Part)
