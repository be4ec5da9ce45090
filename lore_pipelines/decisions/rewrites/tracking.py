"""Takes sketches of the commits that IDs are made from, and records what each lost commit became."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.decisions import records
from lore_pipelines.decisions.commit_log import CommitLog
from lore_pipelines.decisions.corrections import Correction, read_corrections
from lore_pipelines.decisions.git.history import Commit, read_commits
from lore_pipelines.decisions.git.remotes import find_site
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.graph import SourceKind
from lore_pipelines.decisions.identities import Identity, read_identities, save_identity
from lore_pipelines.decisions.rewrites.matching import find_copies, find_successors
from lore_pipelines.decisions.rewrites.sketches import (
    Sketch,
    Trace,
    hash_lines,
    make_commit_id,
    make_sketch,
    read_clones_sketches,
    read_traces,
    save_traces,
)
from lore_pipelines.errors import StorageError
from lore_pipelines.home import Home
from lore_pipelines.storage.arrow_rows import drop_rows
from lore_pipelines.storage.duck import query

_MOST_UNCORRECTED = 200
"""How many lost commits without a correction are compared in one run, besides the unchanged copies."""
_MOST_ROOTS = 10
_NEAR = "ORDER BY place ROWS BETWEEN 5 PRECEDING AND 5 FOLLOWING"
_TWINS = f"""
SELECT
    sha,
    list(sha) OVER (PARTITION BY author, authored_at {_NEAR})
    || list(sha) OVER (PARTITION BY split_part(message, chr(10), 1) {_NEAR}) AS twins
FROM commits QUALIFY len(twins) > 2
"""


class _LastReading:
    """The history and the decisions that the lake holds. Either is empty if it is lost or damaged."""

    def __init__(self, home: Home, name: str) -> None:
        self._lake, self._name = home.lake, name

    def _read_commits(self, columns: Sequence[str]) -> pa.Table:
        with suppress(StorageError):
            return self._lake.read_arrow(records.COMMITS, self._name, columns)
        return records.COMMITS.to_arrow([]).select(columns)

    @cached_property
    def shas(self) -> pa.ChunkedArray:
        return self._read_commits(["sha"])["sha"]

    @cached_property
    def log(self) -> CommitLog:
        return CommitLog(self._read_commits(records.COMMITS.schema.names))

    @cached_property
    def ids(self) -> dict[str, tuple[str, ...]]:
        """The ID and aliases of each decision, by the commits that one of them is made from."""
        found: dict[str, tuple[str, ...]] = {}
        with suppress(StorageError):
            kept = self._lake.read_arrow(records.DECISIONS, self._name, ["decision"]).flatten()
            names = ["id", "aliases", "commits"]
            rows = kept.select([f"decision.{name}" for name in names]).rename_columns(names).to_pylist()
            for row in rows + self._lake.read_arrow(records.DISMISSED, self._name, names).to_pylist():
                ids = (row["id"], *row["aliases"])
                found |= {sha: ids for sha in row["commits"] if make_commit_id(sha) in ids}
        return found


def sketch_corrected(home: Home, name: str, repository: Repository | None) -> None:
    """Takes a sketch of each commit that a correction names, while git still has the commit."""
    last, traces = _LastReading(home, name), read_traces(home, name)
    named = {id for correction in read_corrections(home, name) for id in correction.named_ids}
    shas = {sha for sha in last.ids.keys() - traces.keys() if make_commit_id(sha) in named}
    sketches = _take_sketches(repository, last.log, shas, last.ids) if shas else {}
    save_traces(home, name, (Trace(sketches[sha]) for sha in sketches.keys() - traces.keys()))


def track_rewrites(home: Home, name: str, repository: Repository, log: CommitLog) -> None:
    """Compares the history with the one in the lake, so it must run before that is replaced."""
    last, stored = _LastReading(home, name), read_traces(home, name)
    corrections, traces = read_corrections(home, name), dict(stored)
    identity = read_identities(home).get(name, Identity(name, name))
    lost = set(drop_rows(pa.table({"sha": last.shas}), "sha", log.rows["sha"])["sha"].to_pylist())
    new = drop_rows(log.rows.select(["sha"]), "sha", last.shas)["sha"].to_pylist()
    named = {id for correction in corrections for id in correction.named_ids}

    if lost:
        traces |= _sketch_lost(repository, last, lost, log.select(new), stored, named)
    is_unchecked = not (identity.landmarks and len(last.shas))
    recovered = dict(_recover(home, name, repository, log, corrections, traces, is_unchecked=is_unchecked))
    traces |= {sha: Trace(sketch) for sha, sketch in recovered.items()}
    traces |= {sha: Trace(t.sketch) for sha, t in traces.items() if sha in log.positions and t.successor}
    # Nothing says when a recovered commit was lost, so any commit may be its rewrite.
    is_old = not recovered.keys() <= log.positions.keys()
    traces |= _follow(repository, log, traces, log.shas if is_old else new, named)
    traces |= _sketch_successors(repository, log, traces, named)
    save_traces(home, name, (trace for sha, trace in traces.items() if trace != stored.get(sha)))

    roots = log.rows["sha"].filter(compute.equal(compute.list_value_length(log.rows["parents"]), 0))
    landmarks = [log.shas[-1], *roots.to_pylist()[:_MOST_ROOTS]]
    if (now := replace(identity, landmarks=landmarks, site=find_site(repository.remotes))) != identity:
        save_identity(home, now)


def _take_sketches(
    repository: Repository | None, log: CommitLog, shas: Collection[str], ids: Mapping[str, Sequence[str]]
) -> dict[str, Sketch]:
    """Returns sketches of the commits and of their twins, whose rewrites must not be taken for theirs."""
    commits = log.rows.append_column("place", pa.array(range(len(log.shas)), pa.int64()))
    twins = dict(zip(*query(_TWINS, commits=commits).to_pydict().values(), strict=True))
    wanted = {each for sha in shas if sha in log.positions for each in twins.get(sha, [sha])}
    return {
        commit.sha: make_sketch(
            commit,
            hash_lines(repository, commit) if repository else (),
            ids.get(commit.sha, ()),
            sorted(set(twins.get(commit.sha, ())) - {commit.sha}),
        )
        for commit in log.select(wanted)
    }


def _sketch_lost(
    repository: Repository,
    last: _LastReading,
    lost: set[str],
    new: Sequence[Commit],
    stored: Mapping[str, Trace],
    named: set[str],
) -> dict[str, Trace]:
    """Returns traces of the lost commits that stated a decision, or that another had been rewritten as."""
    successors = {trace.successor for trace in stored.values()}
    commits = last.log.select(sha for sha in lost if sha in last.ids or sha in successors or sha in stored)
    copies = find_copies(commits, new)
    changed = [commit.sha for commit in commits if commit.sha not in copies]
    corrected = (sha for sha in changed if not named.isdisjoint(last.ids.get(sha, ())))
    sketches = _take_sketches(repository, last.log, {*corrected, *changed[-_MOST_UNCORRECTED:]}, last.ids)
    sketches |= {c.sha: make_sketch(c, (), last.ids.get(c.sha, ()), ()) for c in commits if c.sha in copies}
    traces = {}
    for sha, sketch in sketches.items():
        if sha in stored and stored[sha].sketch.lines:
            # The earlier sketch has the lines, which git may have pruned since.
            sketch = replace(stored[sha].sketch, ids=sketch.ids or stored[sha].sketch.ids)
        traces[sha] = Trace(sketch, copies.get(sha), float(sha in copies))
    return traces


def _recover(
    home: Home,
    name: str,
    repository: Repository,
    log: CommitLog,
    corrections: Sequence[Correction],
    traces: Mapping[str, Trace],
    *,
    is_unchecked: bool,
) -> Iterator[tuple[str, Sketch]]:
    """Yields the missing sketches for corrections that were made in another clone or by an older release."""
    missing = {id for each in corrections for id in each.named_ids} - {t.id for t in traces.values()}
    if not missing:
        return
    owners = {sha: c for c in corrections for sha in c.seen.commits if make_commit_id(sha) in c.ids}
    ids = {sha: owner.ids for sha, owner in owners.items() if make_commit_id(sha) in missing}
    if is_unchecked:
        # Of a decision that a correction only refers to, nothing but the ID is stored.
        unreachable = repository.ask("rev-list", "--all", "--reflog", "--not", log.shas[-1], "--").split()
        hashed = ((sha, make_commit_id(sha)) for sha in (*log.shas, *unreachable))
        ids = {sha: (id,) for sha, id in hashed if id in missing} | ids
    found = {each.sha: each for each in read_clones_sketches(home, name)}
    wanted = (each for each in found.values() if make_commit_id(each.sha) in missing)
    found = {sha: found[sha] for each in wanted for sha in (each.sha, *each.twins) if sha in found}
    if present := ids.keys() & log.positions.keys():
        found |= _take_sketches(repository, log, present, ids)
    for sha in ids.keys() - found.keys():
        if repository.resolve(sha):
            (commit,) = read_commits(repository, [sha])
            found[sha] = make_sketch(commit, hash_lines(repository, commit), ids[sha], ())
        elif sha in owners and owners[sha].seen.kind is not SourceKind.DOC:
            found[sha] = _imagine(sha, owners[sha])
    yield from ((sha, sketch) for sha, sketch in found.items() if sha not in traces)


def _imagine(sha: str, correction: Correction) -> Sketch:
    """Returns what a corrected decision shows of its pruned commit, without what a person wrote in it."""
    seen = correction.seen
    edited = correction.edit.select() if seen.review else {}
    texts = (getattr(seen, field) for field in ("title", "choice", "context") if field not in edited)
    files = () if "files" in edited else (*seen.affects.files, *seen.affects.removed_files)
    subject, *body = dict.fromkeys([*filter(None, texts), ""])
    message = f"{subject}\n{' '.join(body)}"
    sketch = Sketch(sha, seen.author or "", seen.date or date.min, None, message, files)
    return replace(sketch, ids=correction.ids, seen_at=int(correction.corrected_at.timestamp()))


def _follow(
    repository: Repository, log: CommitLog, traces: Mapping[str, Trace], new: Iterable[str], named: set[str]
) -> dict[str, Trace]:
    """Returns the traces that lead out of the history and can be led back into it."""
    astray = [t for sha, t in traces.items() if sha not in log.positions and t.successor not in log.positions]
    if not astray:
        return {}
    # What was only copied since follows its copy, which spares a large rebase all comparisons.
    found = _follow_chains(log, traces, astray)
    sketches = sorted((t.sketch for t in astray if t.sketch.sha not in found), key=lambda each: each.day)
    corrected = [each for each in sketches if not named.isdisjoint(each.ids)]
    twins = {sha for each in corrected for sha in each.twins}
    wanted = {*corrected, *(each for each in sketches if each.sha in twins), *sketches[-_MOST_UNCORRECTED:]}
    if wanted:
        copies = {t.successor for t in traces.values() if t.sketch.sha in twins and t.successor}
        commits = log.select(sha for sha in new if sha not in copies)
        found |= find_successors(repository, wanted, commits)
    return _follow_chains(log, {**traces, **found}, astray) | found


def _follow_chains(log: CommitLog, traces: Mapping[str, Trace], astray: Iterable[Trace]) -> dict[str, Trace]:
    """Leads each trace whose successor was rewritten in turn to the rewrite of that successor."""
    steps = ((trace, traces.get(trace.successor or "")) for trace in astray)
    return {
        trace.sketch.sha: Trace(trace.sketch, step.successor, trace.share * step.share)
        for trace, step in steps
        if step and step.successor in log.positions
    }


def _sketch_successors(
    repository: Repository, log: CommitLog, traces: Mapping[str, Trace], named: set[str]
) -> dict[str, Trace]:
    """Returns traces of what corrected commits became, in case the lake is gone when those are rewritten."""
    sources = defaultdict(list)
    for trace in traces.values():
        if trace.successor and trace.successor in log.positions and trace.successor not in traces:
            sources[trace.successor].append(trace)
    ids = {}
    for sha, earlier in sources.items():
        if corrected := [trace.sketch for trace in earlier if not named.isdisjoint(trace.sketch.ids)]:
            is_same = corrected[0].message == log.select([sha])[0].message
            ids[sha] = (make_commit_id(sha), *corrected[0].ids) if is_same else ()
    sketches = _take_sketches(repository, log, ids, ids) if ids else {}
    return {sha: Trace(sketch) for sha, sketch in sketches.items() if sha not in traces}
