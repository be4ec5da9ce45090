"""What Projects add to the search index: an entry and a card each, and their codes as labels on mail."""

from collections.abc import Iterator, Mapping

import pyarrow as pa
import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.projects.queries.project_cards import PROJECT_CARD
from lore_pipelines.projects.queries.projects import read_projects
from lore_pipelines.projects.records import PROJECT_HINTS, PROJECTS
from lore_pipelines.search.section import Card, Entry, Label
from lore_pipelines.storage.duck import query
from lore_pipelines.text.codes import to_key


def join_lines(facts: Mapping[str, object]) -> str:
    """Returns a line such as `Company: Acme` for each fact that has a value, or a list of some."""
    lists = {name: value if isinstance(value, list) else [value] for name, value in facts.items()}
    texts = {name: ", ".join(map(str, dict.fromkeys(filter(None, each)))) for name, each in lists.items()}
    return "\n".join(f"{name}: {text}" for name, text in texts.items() if text)


def read_project_entries(connection: sa.Connection) -> Iterator[Entry | Label]:
    for project in read_projects(connection).values():
        facts = {
            "Project": project.code,
            "Company": project.company,
            "Also called": [*project.strong_aliases, *project.aliases],
            "Also written": [*project.variants],
            "Responsibility": project.responsibility,
            "Delegated from": project.delegated_from,
            "Delegated until": project.delegated_until,
        }
        yield Entry("project", project.code, project.title, join_lines(facts))
        yield Label(project.code, project.code)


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
