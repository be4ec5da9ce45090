import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from lore_pipelines.actions.erasure import forget
from lore_pipelines.actions.refresh import refresh_queue
from lore_pipelines.erasure import eraser
from lore_pipelines.erasure.selection import Kind, Request
from lore_pipelines.home import Home
from lore_pipelines.mail.tables import erasure_marks, erasures
from tests.conftest import Lore
from tests.erasure.conftest import FROM_ZOE, SECRETS, ZOE
from tests.erasure.traces import find_traces
from tests.matters.scenario import BAR

FORGET = ("forget", "--address", ZOE, "--yes")


def run_until(write, root):
    command = [sys.executable, "-m", "tests.erasure.dying", str(write), "--home", str(root), *FORGET]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.slow
def test_a_killed_erasure_is_reported_and_then_finished_by_any_command(user, matter, tmp_path, capsys):
    user.home.ledger.close()
    writes = int(run_until(0, shutil.copytree(user.home.root, tmp_path / "whole")).stderr.split()[-1])
    for write, finishing in [
        (2, ["forget"]),
        (writes // 2, ["sync"]),
        (writes - 5, FORGET),
        (writes, ["run"]),
    ]:
        lore = Lore(Home(shutil.copytree(user.home.root, tmp_path / f"killed-{write}")), capsys)
        assert run_until(write, lore.home.root).returncode == -signal.SIGKILL
        assert lore("status")["verdict"] == "erasing"
        assert "erasure has not finished" in lore.call("doctor").err

        lore(*finishing)

        assert find_traces(lore.home.root, *SECRETS) == []
        assert lore.call("doctor").status == 0
        assert [each["kind"] for each in lore("matter", "show", matter)["timeline"]].count(
            "evidence_erased"
        ) == 1


def test_the_journal_has_no_words_and_what_routing_writes_meanwhile_goes_too(user, lore, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(eraser, "erase_mail_rows", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            forget(user.home, Request(Kind.ADDRESS, ZOE))
    with user.home.ledger.read() as connection:
        journal = repr([connection.execute(table.select()).all() for table in (erasures, erasure_marks)])
    assert user.ids["xylofrob"] in journal
    assert [each for each in (*SECRETS, "vexlor") if each in journal.lower()] == []

    lore("review", "approve", next(each.id for each in user.queue if each.project_code == BAR))
    refresh_queue(user.home)
    assert lore("forget")["finished"] == [1]
    assert find_traces(user.home.root, *SECRETS) == []


def test_an_erasure_waits_for_a_model_that_is_reading_the_mail(user):
    user.receive("vornix", f"{BAR} jabbervok crack", "quality_issue", on=4, due=9, From=FROM_ZOE)
    is_asked, is_waiting, answer = threading.Event(), threading.Event(), user.model.answer

    def answer_late(mail):
        is_asked.set()
        assert is_waiting.wait(60)
        return answer(mail)

    user.model.answer = answer_late
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(user.run)
        assert is_asked.wait(60)
        report = forget(Home(user.home.root), Request(Kind.ADDRESS, ZOE), lambda _: is_waiting.set())
        running.result()
    assert (report.messages, report.model_answers) == (2, 2)
    assert find_traces(user.home.root, *SECRETS) == []
