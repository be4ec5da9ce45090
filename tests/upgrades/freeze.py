"""Keeps a small home as this version makes it, and a list of its interface, for later versions to honour.

    python -m tests.upgrades.freeze

Run it for each release, and leave the earlier files as they are.
"""

import io
import json
import tempfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from pyarrow import parquet

from lore_pipelines.catalog.sql import query_arrow
from lore_pipelines.config.file import write_config_json
from lore_pipelines.home import Home
from lore_pipelines.operations.backup import back_up
from tests.faults.company import use_chat_plugin
from tests.upgrades.filling import call, fill
from tests.upgrades.outputs import list_fields
from tests.upgrades.surface import SURFACES, list_surface, save_surface

HOMES = Path(__file__).with_name("homes")
QUERIES = [
    "SELECT id, message_id, subject, project_code FROM communications",
    "SELECT communication_id, filename, sha256 FROM attachments",
    "SELECT code, title, responsibility FROM projects",
    "SELECT code, project_code, title, matter_type, status FROM matters",
    "SELECT id, matter_code, title FROM tasks",
    "SELECT id, title FROM documents",
    "SELECT id, status FROM review_items WHERE status IN ('approved', 'rejected')",
    "SELECT id, root_note_id, notes_hash FROM discussions",
    "SELECT discussion_id, analysis_type, model_id FROM discussion_analysis",
    "SELECT communication_id, model_id FROM mail_readings",
    "SELECT id, title, review FROM decisions WHERE review IS NOT NULL",
    "SELECT id, item_type, severity FROM triage_items WHERE iid = 1",
    "SELECT task, input_hash, model_id FROM ledger.model_answers WHERE cost_usd > 0",
]
NEWER_QUERIES = [
    "SELECT communication_id FROM mail_requests GROUP BY ALL",
    "SELECT communication_id FROM ledger.interpretation_edits WHERE dates IS NOT NULL",
    *(
        f"SELECT count(*) AS n FROM ledger.{table} HAVING n > 0"
        for table in ("today_marks", "calendar_events", "commit_sketches", "source_attempts", "erasures")
    ),
]
QUERIES += NEWER_QUERIES
COMMANDS = [
    *("status", "doctor", "source list", "search plating", "explain issues 1", "triage show 1"),
    *("review list", "review show R-1", "intake list", "project show PRJ-26-0001", "matter show M-1"),
    *("task list --all", "document show 1", "contact list", "mail list", "enrich all --dry-run"),
    *("decisions list --repo rig", "why sessions.py:1 --repo rig", "drift --repo rig"),
    *("today", "today marked", "report", "mail requests", "ask 'Why Redis?'", "forget --list"),
]
"""Commands that only read. Their JSON fields are kept."""


def ask(home, query):
    return query_arrow(home, f"{query} ORDER BY ALL").to_pylist()


def find_paths(path, folders):
    """Returns the members of a ZIP file that name one of the folders, also in a compressed column."""

    def read(name):
        content = archive.read(name)
        is_table = name.endswith(".parquet")
        return repr(parquet.read_table(io.BytesIO(content)).to_pylist()).encode() if is_table else content

    with ZipFile(path) as archive:
        return [name for name in archive.namelist() if any(bytes(each) in read(name) for each in folders)]


def freeze(path, surfaces=SURFACES):
    """A backup, with what a backup leaves out: the index, the sources, and the answers to expect."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), pytest.MonkeyPatch.context() as patch:
        use_chat_plugin(Path(scratch), patch)
        home = Home.open("home")
        write_config_json(home.config_path, {"enrichment": {"provider": "local", "encoder": False}})
        fill(home, Path("sources"))
        answers = {query: ask(home, query) for query in QUERIES}
        assert all(answers.values()), [query for query, rows in answers.items() if not rows]
        fields = {command: sorted(set(list_fields(call(home, command)))) for command in COMMANDS}
        with home.ledger.engine.connect() as connection:
            connection.connection.execute("VACUUM")
        path.unlink(missing_ok=True)
        with ZipFile(back_up(home, path).path, "a", ZIP_DEFLATED) as archive:
            archive.write(home.index.path, "index.sqlite")
            archive.writestr("answers.json", json.dumps(answers))
            archive.writestr("fields.json", json.dumps(fields))
            for file in sorted(Path("sources").rglob("*")):
                if file.suffix != ".sample":
                    archive.write(file)
        save_surface(list_surface(home), surfaces / f"{path.stem}.txt")
        home.ledger.close()
        if named := find_paths(path, [Path(scratch).resolve(), Path(__file__).parents[2]]):
            path.unlink()
            raise SystemExit(f"These files hold a path of this machine: {', '.join(named)}")


if __name__ == "__main__":
    freeze(HOMES / f"{version('lore-pipelines')}.zip")
