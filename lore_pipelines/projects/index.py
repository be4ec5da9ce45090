"""What Projects add to the search index: a card for each Project, and its code as a label on its mail."""

from collections.abc import Iterator

import pyarrow as pa

from lore_pipelines.home import Home
from lore_pipelines.projects.queries.project_cards import PROJECT_CARD
from lore_pipelines.projects.records import PROJECT_HINTS, PROJECTS
from lore_pipelines.search.section import Card, Label
from lore_pipelines.storage.duck import query
from lore_pipelines.text.codes import to_key


def list_cards(home: Home, _: str) -> Iterator[Card]:
    for code, variants in home.lake.read_columns(PROJECTS, ["code", "variants"]):
        yield Card(PROJECT_CARD, code, {"code": code}, tuple(map(to_key, (code, *variants))))


def list_hinted_mail(home: Home, _: str) -> pa.Table:
    """Returns the ID of each message that has a Project as the key, and the Project's code as the digest."""
    hints = home.lake.scan(PROJECT_HINTS, ["communication_id", "project_code"])
    return hints.drop_null().rename_columns(["key", "digest"])


def list_labels(home: Home, partition: str, ids: frozenset[str]) -> Iterator[tuple[str, Label]]:
    rows = query(
        "SELECT key, digest FROM hinted SEMI JOIN wanted USING (key) ORDER BY key",
        hinted=list_hinted_mail(home, partition),
        wanted=pa.table({"key": list(ids)}),
    )
    for id, code in zip(rows["key"].to_pylist(), rows["digest"].to_pylist(), strict=True):
        yield id, Label(id, code)
