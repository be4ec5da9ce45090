"""A repository's commits as columns, so that a build turns only those that it needs into records."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.decisions.git.history import Commit, read_commits
from lore_pipelines.decisions.git.lineage import FileHistory, Lineage
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.records import COMMITS
from lore_pipelines.progress import track
from lore_pipelines.storage.duck import query

_PATTERNS_AT_ONCE = 100
_STRUCTURAL = """
SELECT position FROM changes WHERE status != 'M' UNION SELECT min(position) FROM changes GROUP BY path
"""
_EDITS = """
SELECT holder, count(*) AS edits
FROM changes ASOF JOIN holders ON changes.path = holders.path AND position >= since
GROUP BY holder
"""


class CommitLog:
    """The rows of `repository_commits`, parents first. Every method returns commits in that order."""

    def __init__(self, rows: pa.Table) -> None:
        self.rows = rows.combine_chunks()
        self.shas: list[str] = rows["sha"].to_pylist()
        self.positions = {sha: position for position, sha in enumerate(self.shas)}
        self._records: dict[int, Commit] = {}

    def select(self, shas: Iterable[str]) -> list[Commit]:
        return self._take(self.positions[sha] for sha in shas)

    def _take(self, positions: Iterable[int]) -> list[Commit]:
        wanted = sorted(set(positions))
        if missing := [position for position in wanted if position not in self._records]:
            self._records.update(zip(missing, COMMITS.to_records(self.rows.take(missing)), strict=True))
        return [self._records[position] for position in wanted]

    @cached_property
    def _by_prefix(self) -> dict[str, str]:
        return {sha[:7]: sha for sha in self.shas}

    def find(self, prefix: str) -> Commit | None:
        sha = self._by_prefix.get(prefix[:7], "")
        return self.select([sha])[0] if sha.startswith(prefix) else None

    def search(self, *patterns: str, start: str = "") -> list[Commit]:
        """Returns the commits whose message matches `start` and then one of the RE2 patterns, in any case."""
        found = []
        for first in range(0, len(patterns), _PATTERNS_AT_ONCE):
            pattern = f"{start}(?:{'|'.join(patterns[first : first + _PATTERNS_AT_ONCE])})"
            matches = compute.match_substring_regex(self.rows["message"], pattern, ignore_case=True)
            found += compute.indices_nonzero(matches).to_pylist()
        return self._take(found)

    def search_subjects(self, texts: Iterable[str]) -> list[Commit]:
        # The start of a text is enough to find it, and keeps the pattern within RE2's limit.
        return self.search(*(re.escape(text[:200]) for text in texts), start=r"^[^\n]*")

    @cached_property
    def _changes(self) -> pa.Table:
        """One row for each commit and file, with the path that the file had before the commit."""
        column = self.rows["changes"].combine_chunks()
        changes = column.flatten()
        path = compute.coalesce(changes.field("old_path"), changes.field("path"))
        position = compute.list_parent_indices(column)
        return pa.table({"position": position, "status": changes.field("status"), "path": path})

    def trace_files(self, present: Collection[str]) -> Lineage:
        """Replays the commits that add, move or delete a file. The others cannot change a lineage."""
        positions = query(_STRUCTURAL, changes=self._changes)["position"].to_pylist()
        return Lineage(self._take([*positions, len(self.shas) - 1]), present, self.positions)

    def count_edits(self, lineage: Lineage) -> Counter[FileHistory]:
        """Counts the commits that changed each file, under any of its paths."""
        held = lineage.list_holders()
        paths, since = pa.array([h[0] for h in held], pa.string()), pa.array([h[1] for h in held], pa.int64())
        holders = pa.table({"holder": pa.array(range(len(held)), pa.int64()), "path": paths, "since": since})
        edits: Counter[FileHistory] = Counter()
        for row in query(_EDITS, changes=self._changes, holders=holders).to_pylist():
            edits[held[row["holder"]][2]] += row["edits"]
        return edits


def _list_stored(stored: pa.Table) -> pa.Array:
    """Returns the commits as `list_history` does. Deepening a shallow clone changes its first one's diff."""
    lines = compute.binary_join_element_wise(stored["sha"], compute.binary_join(stored["parents"], " "), " ")
    return compute.utf8_rtrim(lines, " ").combine_chunks()


def has_only_grown(history: pa.Array, stored: pa.Table) -> bool:
    """Tells whether commits are stored, and the history still has each of them with the same parents."""
    return bool(compute.all(compute.is_in(_list_stored(stored), history)).as_py())


def read_log(repository: Repository, history: pa.Array, stored: pa.Table) -> tuple[CommitLog, list[str]]:
    """Returns the commits of `list_history`, and the hashes of those that were not among the stored rows."""
    known = _list_stored(stored)
    missing = history.filter(compute.invert(compute.is_in(history, known)))
    shas = [line.partition(" ")[0] for line in missing.to_pylist()]
    read = list(track(read_commits(repository, shas), "reading commits", len(shas)))
    rows = pa.concat_tables(map(COMMITS.to_arrow, (stored, read)))
    return CommitLog(rows.take(compute.index_in(history, pa.concat_arrays([known, missing])))), shas
