import shutil
from pathlib import Path

import pytest

from lore_pipelines.hashes import hash_bytes
from lore_pipelines.mail.records import COMMUNICATIONS
from tests.mail.compose import compose, deliver


@pytest.fixture
def inbox(tmp_path, add, build):
    folder = deliver(tmp_path / "inbox", a=compose("a"))
    add("mail", folder)
    build()
    return folder


def test_status_counts_what_is_stored_and_notices_new_mail(inbox, lore):
    def read_stages():
        return {stage["stage"]: stage for stage in lore("status")["stages"]}

    assert read_stages()["mail_archive"]["counts"]["communications"] == 1
    assert read_stages()["mail_inventory"]["stale"] == 0
    deliver(inbox, b=compose("b"))
    assert read_stages()["mail_inventory"]["stale"] == 1


def test_status_names_a_stage_whose_last_build_failed_until_one_succeeds(inbox, lore):
    away = inbox.rename(inbox.with_name("away"))
    assert lore.call("sync").status
    assert "The last build of mail_inventory failed" in lore.call("status").out

    away.rename(inbox)
    lore("sync")
    assert "failed" not in lore.call("status").out.partition("last built")[2]


@pytest.mark.parametrize("fault", ["source inbox", "files", "lake", "model for discussions"])
def test_doctor_names_what_is_wrong(inbox, home, lore, fault, monkeypatch):
    assert all(check["ok"] for check in lore("doctor")["checks"])
    if fault == "source inbox":
        shutil.rmtree(inbox)
    elif fault == "files":
        Path(home.files.locate(hash_bytes(compose("a")))).write_bytes(b"rotten")
    elif fault == "lake":
        Path(home.lake.locate(COMMUNICATIONS, "2026-03")).write_bytes(b"rotten")
    else:
        monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
        home.config_path.write_text('{"enrichment": {"provider": "anthropic"}}')

    outcome = lore.call("-J", "doctor")

    assert outcome.status == 19
    assert f"{fault}: " in outcome.error["message"]


def test_rebuild_repairs_a_lost_original_and_a_damaged_index(inbox, home, lore):
    Path(home.files.locate(hash_bytes(compose("a")))).unlink()
    home.index.path.write_bytes(b"rotten" * 1000)
    assert lore.call("search", "hello").status == 9
    lore("rebuild")
    assert len(lore("search", "hello")["results"]) == 1
    assert lore.call("doctor").status == 0
