"""Migration 0002: the reasons that 0.1.0 stored as English get codes, and nothing else changes."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import pytest
import sqlalchemy as sa
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.script import ScriptDirectory

from lore_pipelines.catalog.sql import query_arrow, read_views
from lore_pipelines.home import Home
from lore_pipelines.matters import reasons, tables
from lore_pipelines.matters.queries.matter_detail import describe_matter
from lore_pipelines.matters.queries.review import list_review
from lore_pipelines.operations.restore import restore
from lore_pipelines.storage.ledger.database import MIGRATIONS
from lore_pipelines.text.reasons import WORDINGS, decode_reason
from lore_pipelines.triage.queries import list_ranked
from lore_pipelines.triage.reasons import REVIEW
from lore_pipelines.triage.records import TRIAGE_ITEMS
from lore_pipelines.web.i18n import load_language
from tests.conftest import Lore
from tests.matters.scenario import BAR, MailUser

OLD_HOME = Path(__file__).parents[1] / "upgrades" / "homes" / "0.1.0.zip"
FROZEN = tomllib.loads((MIGRATIONS / "versions" / "0002_coded_reasons.toml").read_text(encoding="utf-8"))
MIGRATION = ScriptDirectory(str(MIGRATIONS)).get_revision("0002").module
COLUMNS = {
    tables.matter_links: "rationale",
    tables.matter_events: "description",
    tables.intake_items: "reason",
    tables.proposed_changes: "reason",
    tables.classification_decisions: "rationale",
}
EXAMPLES = {
    "address": "ann@buyer.example",
    "day": "2026-03-04",
    "decimal": "0.90",
    "evidence": '"P-1" in the attachment name; reply to 0a1b',
    "factor": "3 of 4 follow it",
    "integer": "7",
    "matter": '"Lot 5. It (is) late"',
    "matters": "M-1 or M-2 or M-3",
    "term": "internal follow-up",
    "text": "Lot {5}, 7%",
    "word": "P-1",
}
ZH = load_language("zh")


def read_rows(home, *chosen):
    with home.ledger.read() as connection:
        return [row._asdict() for table in chosen for row in connection.execute(sa.select(table))]


def read_reasons(home):
    return [
        decode_reason(row[column], row[f"coded_{column}"])
        for table, column in COLUMNS.items()
        for row in read_rows(home, table)
    ]


@pytest.fixture
def old_home(tmp_path, monkeypatch):
    with ZipFile(OLD_HOME) as archive:
        archive.extractall(tmp_path / "old")
    monkeypatch.chdir(tmp_path / "old")
    return Home.open(".")


@pytest.mark.parametrize("group", ["routing", "evidence", "timeline", "factor"])
def test_every_sentence_of_the_release_gets_its_own_code_and_a_translation(group):
    for code, sentence in FROZEN[group].items():
        text = re.sub(r"\{\w+:(\w+)\}", lambda slot: EXAMPLES[slot[1]], sentence)
        coded = MIGRATION._recognise(text, group)
        assert coded["code"] == code
        assert re.search("[\u4e00-\u9fff]", ZH.translate(decode_reason("", coded))), code


def test_sentences_in_a_row_are_each_recognised_and_other_text_is_left():
    text = 'It is in the same mail thread as "A. B". You linked it to M-1 and M-2.'
    reason = decode_reason("", MIGRATION._recognise(text, "routing"))
    assert ZH.translate(reason) == "它与“A. B”属于同一邮件会话。你已把它关联到 M-1 和 M-2。"
    assert MIGRATION._recognise("You archived it. Ann said so.", "routing") is None


def test_an_old_home_answers_before_a_sync_and_the_sync_keeps_its_items_and_decisions(old_home, capsys):
    stored = read_reasons(old_home)
    assert stored
    assert [each for each in stored if ZH.translate(each) == each] == []
    for view in read_views():
        query_arrow(old_home, f"FROM {view}")
    lore = Lore(old_home, capsys)
    # A pending proposal gets a new set, whose titles say more. Nothing else may change.
    kept = [table for table in COLUMNS if table is not tables.proposed_changes]
    queries = (
        "SELECT id, status, priority, deadline FROM review_items ORDER BY id",
        "SELECT review_item, operation, status FROM proposed_changes "
        "WHERE change_set_status <> 'superseded' ORDER BY review_item, number",
    )

    def read_state():
        rows = [{**row, "change_set_id": None, "digest": None} for row in read_rows(old_home, *kept)]
        return rows, list(map(lore.sql, queries))

    before = read_state()
    lore("sync")
    assert read_state() == before


def test_a_restored_backup_has_its_reasons_in_chinese(tmp_path):
    restore(Home.open(tmp_path / "new"), OLD_HOME)
    timeline = describe_matter(Home.open(tmp_path / "new"), "M-1").timeline
    assert ZH.translate(timeline[0].description).startswith("创建事项：")


def test_a_rewording_changes_what_old_rows_show_and_they_stay_translatable(old_home, monkeypatch):
    title = describe_matter(old_home, "M-1").title
    monkeypatch.setitem(WORDINGS, "matters.created", replace(reasons.CREATED, english="Opened {title}"))
    monkeypatch.setitem(ZH.messages._catalog, "matters.created\x04Opened {title}", "新建 {title}")
    description = describe_matter(old_home, "M-1").timeline[0].description
    assert (description, ZH.translate(description)) == (f"Opened {title}", f"新建 {title}")


@pytest.mark.both_databases
def test_the_migration_gives_the_codes_that_routing_gives_and_none_to_a_persons_words(home, lore, tmp_path):
    user = MailUser(home, tmp_path / "inbox")
    user.receive("first", f"{BAR} quote", "rfq", due=9, event=12)
    user.receive("second", "Something else", "rfq", due=9)
    user.receive("third", "Unplaced", "rfq", due=9)
    user.run()
    lore("review", "approve", next(item.id for item in list_review(home).items if item.project_code))
    lore("mail", "correct", user.ids["second"], "--matter", "M-1", "--note", "You archived it.")
    before = read_rows(home, *COLUMNS)
    with home.ledger.write() as connection, Operations.context(MigrationContext.configure(connection)):
        for table, column in COLUMNS.items():
            connection.execute(sa.text(f"ALTER TABLE {table.name} DROP COLUMN coded_{column}"))
        MIGRATION.upgrade()
    assert sorted(read_rows(home, *COLUMNS), key=repr) == sorted(before, key=repr)
    assert [each for each in read_reasons(home) if not each.wording] == ["You archived it."]


def test_partitions_with_and_without_codes_are_read_together(old_home):
    (source,) = old_home.lake.list_partitions(TRIAGE_ITEMS)
    rows = old_home.lake.read(TRIAGE_ITEMS, source)
    old_home.lake.write(TRIAGE_ITEMS, "rebuilt", [replace(row, next_step=REVIEW()) for row in rows])
    steps = [ZH.translate(item.next_step) for item in list_ranked(old_home)]
    assert 0 < steps.count("评审。") == len(steps) / 2
    assert len(query_arrow(old_home, "FROM triage_items")) == 2 * len(rows)
