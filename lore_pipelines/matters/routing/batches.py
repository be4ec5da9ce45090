"""Divides all mail into batches that can be routed apart, so that a full routing needs little memory."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import sqlalchemy as sa
from pyarrow import compute

from lore_pipelines.matters import tables
from lore_pipelines.matters.routing.inputs import Inputs
from lore_pipelines.matters.routing.scope import Scope
from lore_pipelines.storage.duck import query
from lore_pipelines.storage.ledger.database import Ledger

BATCH_SIZE = 20_000
"""The mail in a batch. The business of one Project, or of Projects that share a thread, is never divided."""

# A thread can reach a Matter only if it has a Project, and a topic or a person's word.
_THREADS = """
WITH mail AS (
    SELECT communication_id, thread_id, month, project_code, has_topics, 1 AS size
    FROM inputs LEFT JOIN hints USING (communication_id)
    UNION ALL
    SELECT communication_id, thread_id, month, project_code, true, 0
    FROM inputs JOIN decided USING (communication_id)
    UNION ALL
    SELECT communication_id, thread_id, month, unnest(shared_codes), true, 0
    FROM inputs JOIN hints USING (communication_id)
)
SELECT thread_id, sum(size)::BIGINT AS size, min(month) AS month,
    if(bool_or(has_topics), list(DISTINCT project_code) FILTER (project_code IS NOT NULL), NULL) AS projects
FROM mail GROUP BY thread_id
"""
_BATCHES = """
WITH grouped AS (
    SELECT threads.*, coalesce(leader, thread_id) AS unit FROM threads LEFT JOIN leaders ON code = projects[1]
),
units AS (SELECT unit, sum(size) AS size, min(month) AS month FROM grouped GROUP BY unit),
numbered AS (SELECT unit, (sum(size) OVER (ORDER BY month, unit) - size) // $size AS batch FROM units)
SELECT batch::BIGINT AS batch, thread_id, projects FROM grouped JOIN numbered USING (unit)
"""


def list_batches(ledger: Ledger, inputs: Inputs) -> Iterator[Scope]:
    """Yields scopes that have each thread once and each Matter once."""
    matters, links = tables.matters, tables.matter_links
    linked = sa.select(links.c.communication_id, matters.c.project_code).join(matters)
    edited = sa.select(tables.interpretation_edits.c.communication_id, sa.null())
    with ledger.read() as connection:
        decided = _to_table(
            connection.execute(linked.union(edited)).all(), "communication_id", "project_code"
        )
        waiting = {row.code: row.project_code for row in connection.execute(sa.select(matters))}
    threads = query(_THREADS, inputs=inputs.rows, hints=inputs.hints, decided=decided)
    shared = query("SELECT DISTINCT projects FROM threads WHERE len(projects) > 0", threads=threads)
    leaders = _to_table(list(_group(shared["projects"].to_pylist()).items()), "code", "leader")
    batches = query(_BATCHES, threads=threads, leaders=leaders, size=BATCH_SIZE)
    for number in sorted(compute.unique(batches["batch"]).to_pylist()):
        batch = batches.filter(compute.equal(batches["batch"], number))
        projects = set(compute.unique(compute.list_flatten(batch["projects"])).to_pylist())
        codes = frozenset(code for code, project in waiting.items() if project in projects)
        waiting = {code: project for code, project in waiting.items() if code not in codes}
        yield Scope(frozenset(batch["thread_id"].to_pylist()), codes)
    yield Scope(targets=frozenset(waiting))


def _to_table(rows: Sequence[Sequence[str | None]], *names: str) -> pa.Table:
    return pa.table({name: pa.array([row[at] for row in rows], pa.string()) for at, name in enumerate(names)})


def _group(sharing: Iterable[Sequence[str]]) -> dict[str, str]:
    """Returns, for each Project, the first of all those that shared threads connect it with."""
    groups: dict[str, frozenset[str]] = {}
    for codes in sharing:
        merged = frozenset(codes).union(*(groups.get(code, ()) for code in codes))
        groups |= dict.fromkeys(merged, merged)
    return {code: min(group) for code, group in groups.items()}
