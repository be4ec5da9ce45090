"""Updates the `decision_sources` stage at the cost of the new commits."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import TypeVar

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.decisions import records
from lore_pipelines.decisions.collector import (
    Reading,
    collect_sources,
    list_adrs,
    list_tree_findings,
    read_head,
)
from lore_pipelines.decisions.commit_log import has_only_grown, read_log
from lore_pipelines.decisions.inputs import SOURCE_KEY, open_source, read_requests
from lore_pipelines.decisions.parsers import code
from lore_pipelines.decisions.parsers.changes import ChangeHistory, MessageReader
from lore_pipelines.decisions.parsers.documents import Adr
from lore_pipelines.decisions.parsers.files import File
from lore_pipelines.decisions.parsers.history import find_successions
from lore_pipelines.decisions.parsers.pull_changes import find_changed_pulls
from lore_pipelines.decisions.parsers.reverts import RevertFinder, find_reverting
from lore_pipelines.decisions.records import COMMITS, FINDINGS, PASSAGES, PULLS
from lore_pipelines.home import Home
from lore_pipelines.sources import Family, get_source
from lore_pipelines.stages.stage import Changes, Output
from lore_pipelines.storage.arrow_rows import drop_rows
from lore_pipelines.storage.lake_table import Table

R = TypeVar("R")


def update_sources(home: Home, name: str, changes: Changes) -> Output:
    """Reads the new commits, and the older messages that they or the tracker's changes bear on.

    Files that change together and the commit convention stay as the last full build found them. A history
    that was rewritten is built in full.
    """
    if not changes.keys:
        return Output(counts={"commits_read": 0, "files_read": 0}, failures=changes.previous.failures)
    lake, source = home.lake, get_source(home, name, Family.GIT)
    history = changes.listing["digest"].filter(changes.listing["is_commit"]).combine_chunks()
    stored = lake.read_arrow(COMMITS, name)
    if SOURCE_KEY in changes.keys or not has_only_grown(history, stored):
        return collect_sources(home, name)
    log, shas = read_log(open_source(source), history, stored)
    new, stored_files = log.select(shas), lake.read(records.FILES, name)
    touched = {change.path for commit in new for change in commit.changes}
    known = (file for file in stored_files if not (file.remarks and file.path in touched))
    reading = read_head(home, source, log, len(new), known)

    reader, moves = MessageReader(log, reading.adr_index), reading.lineage.map_moves(new)
    citing = {commit.sha for commit in reader.find_citing(_list_renamed_adrs(stored_files, reading))}
    tracked = read_requests(home, reading.snapshot.summary.tracker)
    stored_pulls = lake.read_arrow(PULLS, name)
    pulls, replaced = find_changed_pulls(
        log, new, stored_pulls, tracked, changes.keys, citing.difference(shas)
    )
    passages, declared = reader.read(log.select(citing.union(shas)), pulls)
    replaced |= {f"commit:{sha}" for sha in citing}

    items = _extend(PULLS, drop_rows(stored_pulls, "ref", replaced), moves, map(reader.to_item, pulls))
    items = items.take(compute.sort_indices(compute.utf8_slice_codeunits(items["ref"], 3).cast(pa.int64())))
    merged = ChangeHistory(log, reading.adr_index, items)
    # The tracker may show only now which commits a pull request had, although its revert was read earlier.
    refs, added = set(stored_pulls["ref"].to_pylist()), set(shas)
    older = (pull.number for pull in pulls if pull.ref not in refs and pull.merge.sha not in added)
    late = [commit for commit in find_reverting(log, older) if commit.sha not in added]
    finder = RevertFinder(log, items, reading.site)
    inferred, stated = _split_findings(lake.read_arrow(FINDINGS, name))
    findings = [
        FINDINGS.to_arrow(list(list_tree_findings(merged, reading.files))),
        _extend(FINDINGS, inferred, moves, find_successions(merged, [*late, *new], finder)),
        _extend(FINDINGS, drop_rows(stated, "source", replaced), moves, declared).sort_by(records.BY_DATE),
    ]
    kept = drop_rows(lake.read_arrow(PASSAGES, name), "source", replaced)
    return reading.make_output(pa.concat_tables(findings), _extend(PASSAGES, kept, moves, passages), items)


def _split_findings(rows: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Returns the findings that were inferred from history, and those that messages declare."""
    is_statistic = compute.match_substring_regex(rows["source"], f"^history:|^{code.COMMIT_CONVENTION}$")
    is_message = compute.match_substring_regex(rows["source"], "^(?:commit|pr):")
    inferred = rows.filter(compute.or_(is_statistic, rows["is_inferred"]))
    return inferred, rows.filter(compute.and_not(is_message, rows["is_inferred"]))


def _extend(table: Table[R], kept: pa.Table, moves: Mapping[str, str], added: Iterable[R]) -> pa.Table:
    """Returns the kept rows, with their files under the paths that they were moved to, and the added ones."""
    if moves:
        governed = [sorted({moves.get(path, path) for path in paths}) for paths in kept["files"].to_pylist()]
        place = kept.schema.get_field_index("files")
        kept = kept.set_column(place, "files", pa.array(governed, pa.list_(pa.string())))
    return pa.concat_tables([table.to_arrow(kept), table.to_arrow(list(added))])


def _list_renamed_adrs(stored: Sequence[File], reading: Reading) -> list[Adr]:
    """Returns the ADRs that are new or gone, or that a message would name in another way than before."""
    before, after = ({(f.path, f.blob) for f in files if f.document} for files in (stored, reading.files))
    paths, identify = {path for path, _ in before ^ after}, attrgetter("name", "number", "title")
    old = {identify(adr): adr for adr in list_adrs(stored, paths)}
    new = {identify(adr): adr for adr in reading.adr_index.records if adr.path in paths}
    return [adr for names, adr in (old | new).items() if names not in old or names not in new]
