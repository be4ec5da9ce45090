"""Deletes the vectors of passages that are no longer in the index, and what was learnt from mail."""

from dataclasses import replace

from lore_pipelines.ask.encoding import list_passages
from lore_pipelines.ask.records import VECTORS
from lore_pipelines.ask.vector_store import hash_text, open_store_at
from lore_pipelines.catalog.repair import find_damaged
from lore_pipelines.catalog.stages import STAGES_BY_NAME
from lore_pipelines.erasure.compaction import open_and_compact
from lore_pipelines.erasure.lake import rewrite_partition
from lore_pipelines.home import Home
from lore_pipelines.search.months import read_months
from lore_pipelines.stages.build import delete_partition


def erase_vectors(home: Home) -> None:
    """Needs the index to be rid of the mail. Other passages keep their vectors, and no encoder is run."""
    folder = home.root / "vectors"
    stores = sorted(folder.glob("passages-*.sqlite"))
    passages = _prune_lake(home) if stores or home.lake.list_partitions(VECTORS) else {}
    for path in stores:
        with open_and_compact(path), open_store_at(path) as store:
            store.prune(passages)
    # The solvers' cache does not say whose sentence a vector is.
    for path in set(folder.glob("*.sqlite")).difference(stores):
        with open_and_compact(path) as cache:
            if cache.execute("SELECT 1 FROM sqlite_schema WHERE name = 'vectors'").fetchone():
                cache.execute("DELETE FROM vectors")
    for path in folder.glob("mail-*.npz"):
        path.unlink(missing_ok=True)


def _prune_lake(home: Home) -> dict[str, set[tuple[int, int]]]:
    """Returns the digest and the key of each passage that the index has, by month."""
    with home.index.connect() as connection:
        months = set(read_months(connection))
    for month in {
        *find_damaged(home, STAGES_BY_NAME[VECTORS.name]),
        *home.lake.list_partitions(VECTORS).keys() - months,
    }:
        delete_partition(home, VECTORS.name, [VECTORS], month)
    receipts, pairs = home.lake.read_receipts(VECTORS.name), {}
    for month in months:
        passages = list_passages(home, month)[2]
        pairs[month] = {(each.chunk, hash_text(each.text)) for each in passages}
        present = {(each.kind, each.id, each.text) for each in passages}
        rows = home.lake.read(VECTORS, month)
        if len(kept := [row for row in rows if (row.kind, row.id, row.text) in present]) < len(rows):
            stale = replace(receipts[month], fingerprint=None)
            rewrite_partition(home, VECTORS.name, VECTORS, month, kept, stale)
    return pairs
