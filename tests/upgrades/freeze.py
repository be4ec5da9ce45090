"""Keeps a small home as this version makes it, and a list of its interface, for later versions to honour.

    python -m tests.upgrades.freeze

Run it for each release, and leave the earlier files as they are.
"""

import json
import os
import tempfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import sqlalchemy as sa

from lore_pipelines.catalog.sql import query_arrow
from lore_pipelines.config.file import write_config_json
from lore_pipelines.home import Home
from lore_pipelines.operations.backup import back_up
from lore_pipelines.storage.ledger.tables.sources import sources
from tests.faults.filling import fill
from tests.upgrades.surface import SURFACES, list_surface, save_surface

HOMES = Path(__file__).with_name("homes")
QUERIES = [
    "SELECT id, message_id, subject, project_code FROM communications",
    "SELECT communication_id, filename, sha256 FROM attachments",
    "SELECT code, title, responsibility FROM projects",
    "SELECT code, project_code, title, matter_type, status FROM matters",
    "SELECT id, matter_code, title FROM tasks",
    "SELECT id, root_note_id, notes_hash FROM discussions",
    "SELECT discussion_id, analysis_type, model_id FROM discussion_analysis",
]


def ask(home, query):
    return query_arrow(home, f"{query} ORDER BY ALL").to_pylist()


def freeze(path):
    """A backup, with what a backup leaves out: the index, the sources, and the answers to expect."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        home = Home.open("home")
        write_config_json(home.config_path, {"enrichment": {"provider": "local", "encoder": False}})
        fill(home, Path("sources"))
        with home.ledger.write() as connection:
            relative = sa.func.replace(sources.c.location, f"{Path.cwd()}{os.sep}", "")
            connection.execute(sa.update(sources).values(location=relative))
        with home.ledger.engine.connect() as connection:
            connection.connection.execute("VACUUM")
        path.unlink(missing_ok=True)
        with ZipFile(back_up(home, path).path, "a", ZIP_DEFLATED) as archive:
            archive.write(home.index.path, "index.sqlite")
            archive.writestr("answers.json", json.dumps({query: ask(home, query) for query in QUERIES}))
            for file in sorted(Path("sources").rglob("*.*")):
                archive.write(file)
        save_surface(list_surface(home), SURFACES / f"{path.stem}.txt")
        home.ledger.close()


if __name__ == "__main__":
    freeze(HOMES / f"{version('lore-pipelines')}.zip")
