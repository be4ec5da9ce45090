"""Records what each payload of a source holds, and finds the items that a changed payload touches."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.storage.duck import query
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.tracker.drafts import Contents
from lore_pipelines.tracker.records import Origin

_MAIN = """
SELECT project FROM origins WHERE project <> ''
GROUP BY project ORDER BY project = $name DESC, count(*) DESC, project LIMIT 1
"""
_PARTS = """
WITH copies AS (
    SELECT
        *, if(project IN ('', $main), $name, project) AS path,
        path || if(entity_type = 'mr', '!', '#') || iid AS item_id,
        dense_rank() OVER (ORDER BY path, entity_type, iid) AS position
    FROM origins WHERE project IS NOT NULL
), owners AS (
    SELECT item_key, arg_min(item_id, position) AS item_id FROM copies WHERE item_key <> '' GROUP BY item_key
)
SELECT item_id, location, project, item_key, position FROM copies
UNION ALL
SELECT item_id, location, NULL, item_key, NULL
FROM origins LEFT JOIN owners USING (item_key) WHERE project IS NULL AND item_key <> ''
"""
_MOVED = """
WITH old AS (SELECT * EXCLUDE position FROM before), new AS (SELECT * EXCLUDE position FROM now)
SELECT item_id FROM ((FROM old EXCEPT FROM new) UNION ALL (FROM new EXCEPT FROM old))
"""
_FAILURES = """
SELECT failed_part, reason FROM origins WHERE reason IS NOT NULL
UNION ALL (
    SELECT DISTINCT item_key, 'The export has comments on it, but not the item'
    FROM parts WHERE item_id IS NULL ORDER BY item_key
)
"""


def list_origins(location: str, contents: Contents) -> Iterator[Origin]:
    for draft in contents.drafts:
        item = draft.item
        yield Origin(location, draft.item_key, item.project, item.entity_type, item.iid)
    for key in dict.fromkeys(post.item_key for post in contents.detached_posts):
        reason = None if key else "A comment does not say which item it is on"
        yield Origin(location, key, failed_part=reason and location, reason=reason)
    for failure in contents.failures:
        yield Origin(location, failed_part=failure.item, reason=failure.reason)


@dataclass(frozen=True)
class Layout:
    """Says which payloads make up each item of a source."""

    name: str
    origins: pa.Table

    @cached_property
    def main(self) -> str:
        """The project that takes the source's name: the one with that path, or else the largest."""
        found = query(_MAIN, origins=self.origins, name=self.name)["project"].to_pylist()
        return next(iter(found), "")

    @cached_property
    def parts(self) -> pa.Table:
        """A row for each copy of an item, and one without a `project` for a payload's comments on an item."""
        return query(_PARTS, origins=self.origins, name=self.name, main=self.main)

    def list_item_ids(self) -> pa.Array:
        """Returns the items' IDs by project, type and number, which is their order in every table."""
        sql = "SELECT item_id FROM parts WHERE position IS NOT NULL GROUP BY ALL ORDER BY min(position)"
        return query(sql, parts=self.parts)["item_id"].combine_chunks()

    def find_touched(self, before: "Layout", changed: Collection[str]) -> set[str]:
        """Returns the items with a part in a changed payload, or with other parts than they had before."""
        ids = keep_rows(self.parts, "location", changed)["item_id"].to_pylist()
        if before is not self:
            ids += query(_MOVED, before=before.parts, now=self.parts)["item_id"].to_pylist()
        return set(filter(None, ids))

    def list_failures(self) -> list[Failure]:
        found = query(_FAILURES, origins=self.origins, parts=self.parts)
        return [Failure(*row.values()) for row in found.to_pylist()]
