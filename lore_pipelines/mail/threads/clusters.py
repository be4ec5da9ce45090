"""Builds the `thread_membership` stage, one cluster of related messages at a time.

A cluster is the messages that are connected by any shared ID, topic or join. No thread reaches outside its
cluster, so new mail costs only its own cluster, and a full build need not hold all clues in memory.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import pyarrow as pa
import sqlalchemy as sa
from pyarrow import compute

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.mail.records import THREAD_CLUES, THREAD_MEMBERS, ThreadMember
from lore_pipelines.mail.tables import thread_edits
from lore_pipelines.mail.threads.membership import ThreadEdit, compute_threads
from lore_pipelines.stages.stage import WHOLE, Changes, Output
from lore_pipelines.storage.duck import query

if TYPE_CHECKING:
    from numpy import int64
    from numpy.typing import NDArray

_BATCH_SIZE = 20_000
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
    clusters = keys.filter(compute.is_in(keys["key"], pa.array(changes.changed, pa.string())))["cluster"]
    is_due = compute.is_in(messages["cluster"], clusters)
    members = home.lake.read_arrow(THREAD_MEMBERS, WHOLE)
    unchanged = messages["communication_id"].filter(compute.invert(is_due))
    kept = members.filter(compute.is_in(members["communication_id"], unchanged))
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
        batch = messages.filter(compute.is_in(messages["cluster"], clusters.values))
        yield THREAD_MEMBERS.to_arrow(_thread(home, batch))


def _thread(home: Home, messages: pa.Table) -> list[ThreadMember]:
    by_month = messages.group_by("month").aggregate([("communication_id", "list")]).to_pylist()
    found = (
        home.lake.read_arrow(
            THREAD_CLUES, row["month"], match=("communication_id", row["communication_id_list"])
        )
        for row in by_month
    )
    clues = [each for rows in found for each in THREAD_CLUES.to_records(rows)]
    return compute_threads(clues, read_edits(home))


def list_messages(home: Home) -> pa.Table:
    """Returns each message's ID, `month` and `cluster`, and a `digest` of its clues and its edit."""
    versions = home.lake.read_versions("mail_threads", THREAD_CLUES)
    return _find_clusters(home, tuple(versions.items()), read_edits(home))


@lru_cache(maxsize=1)
def _find_clusters(home: Home, versions: Sequence[tuple[str, str]], edits: Sequence[ThreadEdit]) -> pa.Table:
    """The result is kept, because a build asks for it more than once."""
    import numpy as np

    months = list(home.lake.list_partitions(THREAD_CLUES))
    columns = ["communication_id", "digest", "link_keys"]
    parts = [home.lake.scan(THREAD_CLUES, columns, [month]) for month in months]
    clues = pa.concat_tables(parts or [home.lake.scan(THREAD_CLUES, columns, [])])
    ids, digests, link_keys = clues["communication_id"], clues["digest"].to_numpy().copy(), clues["link_keys"]

    # Each message is connected to the first message that has each of its link keys.
    keys = compute.list_flatten(link_keys)
    holders = np.repeat(np.arange(len(clues)), compute.list_value_length(link_keys).to_numpy())
    firsts = holders[compute.index_in(keys, keys).to_numpy()]

    named = [id for edit in edits for id in (edit.communication_id, edit.joined_to)]
    rows = compute.index_in(pa.array(named, pa.string()), ids).to_pylist() if edits else []
    joins = []
    for edit, row, target in zip(edits, rows[::2], rows[1::2], strict=True):
        if row is not None:
            digests[row] = int(hash_values(int(digests[row]), edit)[:15], 16)
            joins += [] if target is None else [(row, target)]
    edges = np.hstack([[holders, firsts], np.array(joins, np.int64).reshape(-1, 2).T])

    month = pa.array(months, pa.string()).take(np.repeat(np.arange(len(parts)), list(map(len, parts))))
    cluster = _label_components(len(clues), edges)
    return pa.table({"communication_id": ids, "month": month, "cluster": cluster, "digest": digests})


def _label_components(size: int, edges: "NDArray[int64]") -> "NDArray[int64]":
    """Gives each node of a graph the smallest node that it is connected to.

    SciPy has this, but importing it takes longer than all the rest of an update.
    """
    import numpy as np

    labels = np.arange(size)
    while (edges := edges[:, edges[0] != edges[1]]).size:
        np.minimum.at(labels, edges.max(axis=0), edges.min(axis=0))
        while not np.array_equal(labels, jumped := labels[labels]):
            labels = jumped
        edges = labels[edges]
    return labels
