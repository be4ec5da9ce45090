"""Builds the `thread_membership` stage, one cluster of related messages at a time.

A cluster is the messages that are connected by any shared ID, topic or join. No thread reaches outside its
cluster, so new mail costs only its own cluster, and a full build need not hold all clues in memory.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from pyarrow import compute

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.mail.records import THREAD_CLUES, THREAD_MEMBERS, ThreadClues, ThreadMember
from lore_pipelines.mail.tables import thread_edits
from lore_pipelines.mail.threads.membership import ThreadEdit, compute_threads
from lore_pipelines.stages.stage import WHOLE, Changes, Output
from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.storage.duck import query

Numbers = np.ndarray[Any, Any]

_BATCH_SIZE = 20_000
_NO_MESSAGES = pa.schema({"communication_id": pa.string(), "digest": pa.int64(), "month": pa.string()})
_KEYS = (
    "SELECT sum(digest)::VARCHAR AS key, 0 AS digest, cluster FROM messages GROUP BY cluster ORDER BY cluster"
)
_BATCHES = """
SELECT list(cluster) AS clusters
FROM (SELECT cluster, sum(count(*)) OVER (ORDER BY cluster) AS total FROM messages GROUP BY cluster)
GROUP BY total // $size
"""
_METHODS = "SELECT method, count(*) AS links FROM members GROUP BY method ORDER BY method"


def read_edits(home: Home) -> tuple[ThreadEdit, ...]:
    with home.ledger.read() as connection:
        rows = connection.execute(sa.select(thread_edits).order_by("communication_id"))
        return tuple(ThreadEdit(*row) for row in rows)


def fingerprint_threads(home: Home) -> dict[str, str]:
    versions = home.lake.read_versions("mail_threads", THREAD_CLUES)
    return {WHOLE: hash_values(versions, read_edits(home))} if versions else {}


def list_clusters(home: Home, _: str) -> pa.Table:
    """Lists each cluster under a key that changes with any of its messages and edits."""
    return query(_KEYS, messages=list_messages(home))


def build_membership(home: Home, _: str) -> Output:
    return _to_output(list(_thread_in_batches(home, list_messages(home))))


def update_membership(home: Home, _: str, changes: Changes) -> Output:
    messages = list_messages(home)
    keys = query(_KEYS, messages=messages)
    clusters = keep_rows(keys, "key", changes.changed)["cluster"]
    is_due = compute.is_in(messages["cluster"], clusters)
    members = home.lake.read_arrow(THREAD_MEMBERS, WHOLE)
    unchanged = messages["communication_id"].filter(compute.invert(is_due))
    kept = keep_rows(members, "communication_id", unchanged)
    return _to_output([kept.cast(THREAD_MEMBERS.schema), *_thread_in_batches(home, messages.filter(is_due))])


def compute_cluster(home: Home, id: str) -> list[ThreadMember]:
    """Threads the cluster of one message, with the edits as they are in the ledger at this moment."""
    messages = list_messages(home)
    cluster = messages["cluster"][compute.index(messages["communication_id"], id).as_py()]
    return _thread(home, messages.filter(compute.equal(messages["cluster"], cluster)))


def _to_output(parts: Sequence[pa.Table]) -> Output:
    members = pa.concat_tables(parts or [THREAD_MEMBERS.to_arrow([])])
    members = members.sort_by([("sent_at", "ascending"), ("communication_id", "ascending")])
    links = {row["method"]: row["links"] for row in query(_METHODS, members=members).to_pylist()}
    # The first message of a thread is the only one without a link.
    counts = {f"linked_by_{method}" if method else "threads": count for method, count in links.items()}
    return Output({THREAD_MEMBERS: members}, {"threads": 0, **counts})


def _thread_in_batches(home: Home, messages: pa.Table) -> Iterator[pa.Table]:
    for clusters in query(_BATCHES, messages=messages, size=_BATCH_SIZE)["clusters"]:
        batch = keep_rows(messages, "cluster", clusters.values)
        yield THREAD_MEMBERS.to_arrow(_thread(home, batch))


def _thread(home: Home, messages: pa.Table) -> list[ThreadMember]:
    by_month = messages.group_by("month").aggregate([("communication_id", "list")]).to_pylist()
    found = (
        home.lake.read_arrow(
            THREAD_CLUES, row["month"], match=("communication_id", row["communication_id_list"])
        )
        for row in by_month
    )
    # Until the first sync after an upgrade, the files lack the newer columns, which get their defaults here.
    clues = [each for rows in found for each in msgspec.convert(rows.to_pylist(), list[ThreadClues])]
    return compute_threads(clues, read_edits(home))


def list_messages(home: Home) -> pa.Table:
    """Returns each message's ID, `month` and `cluster`, and a `digest` of its clues and its edit."""
    versions = home.lake.read_versions("mail_threads", THREAD_CLUES)
    return _find_clusters(home, tuple(versions.items()), read_edits(home))


@lru_cache(maxsize=1)
def _find_clusters(home: Home, versions: Sequence[tuple[str, str]], edits: Sequence[ThreadEdit]) -> pa.Table:
    """The result is kept, because a build asks for it more than once."""
    months = list(home.lake.list_partitions(THREAD_CLUES))
    parts, pairs, size = [], [np.empty(0, np.uint64)], 0
    for month in months:
        clues = home.lake.scan(THREAD_CLUES, ["communication_id", "digest", "link_keys"], [month])
        lengths = compute.list_value_length(clues["link_keys"]).to_numpy()
        holders = np.repeat(np.arange(size, size := size + len(clues), dtype=np.uint64), lengths)
        pairs.append(compute.list_flatten(clues["link_keys"]).to_numpy().astype(np.uint64) << 32 | holders)
        parts.append(clues.drop_columns("link_keys").append_column("month", pa.repeat(month, len(clues))))
    messages = pa.concat_tables(parts or [_NO_MESSAGES.empty_table()])
    digests, joins = _apply_edits(messages, edits)
    cluster = _label_components(size, np.hstack([_connect_holders(np.concatenate(pairs)), joins]))
    return (
        messages.drop_columns("digest").append_column("digest", [digests]).append_column("cluster", [cluster])
    )


def _connect_holders(pairs: Numbers) -> Numbers:
    """Connects the messages that share a link key. A pair is a key and a message's row, of 32 bits each."""
    pairs.sort()
    keys, rows = (pairs >> 32).astype("uint32"), pairs.astype("int32")
    is_shared = keys[1:] == keys[:-1]
    return np.stack([rows[1:][is_shared], rows[:-1][is_shared]])


def _apply_edits(messages: pa.Table, edits: Sequence[ThreadEdit]) -> tuple[Numbers, Numbers]:
    """Returns the messages' digests with their edits mixed in, and the rows that joins connect."""
    digests, joins = messages["digest"].to_numpy().copy(), []
    named = pa.array([id for edit in edits for id in (edit.communication_id, edit.joined_to)], pa.string())
    ids = messages["communication_id"]
    found = np.flatnonzero(compute.is_in(ids, named).to_numpy())
    rows = dict(zip(ids.take(found).to_pylist(), found, strict=True))
    for edit in edits:
        if (row := rows.get(edit.communication_id)) is not None:
            digests[row] = int(hash_values(int(digests[row]), edit)[:15], 16)
            joins.append((row, rows.get(edit.joined_to, row)))
    return digests, np.array(joins, "int32").reshape(-1, 2).T


def _label_components(size: int, edges: Numbers) -> Numbers:
    """Gives each node of a graph the smallest node that it is connected to.

    SciPy has this, but importing it takes longer than all the rest of an update.
    """
    labels = np.arange(size, dtype="int32")
    while (edges := edges[:, edges[0] != edges[1]]).size:
        np.minimum.at(labels, edges.max(axis=0), edges.min(axis=0))
        while not np.array_equal(labels, jumped := labels[labels]):
            labels = jumped
        edges = labels[edges]
    return labels
