"""Fills the home that a release freezes: every kind of source, paid answers, and each kind of correction."""

import io
import json
import os
import shlex
from collections import deque
from contextlib import redirect_stdout
from pathlib import Path

import sqlalchemy as sa

from lore_pipelines.catalog.sources import add_source
from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.cli.main import run
from lore_pipelines.planner.readings import run_stage
from lore_pipelines.sources import Source
from lore_pipelines.stages.stage import Stage
from lore_pipelines.storage.ledger.tables.sources import sources
from tests.decisions.repositories import REASONED, Repo, write_adr
from tests.faults.company import add_chat
from tests.faults.filling import COMPLAINT, RFQ
from tests.llm.scripted import Scripted, enrich
from tests.mail.compose import compose, deliver
from tests.tracker.payloads import comment, issue, write_json

PAID_MODEL = "paid-model"
ERASED = "zebrafinch"
"""A word that only the erased mail has."""
MAIL = {
    "rfq": RFQ,
    "complaint": COMPLAINT,
    "samples": compose(
        "samples",
        "07 Apr 2026",
        subject="Samples PRJ-26-0002",
        text="Please ship 20 samples by 24 April. Please send the PPAP documents by 15 May.",
    ),
    "price": compose(
        "price", "08 Apr 2026", subject="报价 PRJ-26-0001", text="请在4月30日前提供软连接的报价。"
    ),
    "drawing": compose(
        "drawing", "09 Apr 2026", subject="Drawing", text="Please review the new drawing by 28 April."
    ),
    "private": compose("private", "10 Apr 2026", subject="Private", text=f"Please feed my {ERASED}."),
}


def call(home, command):
    """Runs a command that must succeed, and returns its data."""
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding="utf-8")) as output:
        assert run(["--home", str(home.root), "-J", *shlex.split(command)]) == 0, command
    output.seek(0)
    return json.load(output)["data"]


def pay(home, stage):
    """Has a stand-in for a hosted model answer what is open, as `local` would. Returns what it was asked."""
    solve = stage.task.solver(home).load()
    backend = Scripted(stage.task, lambda question: solve([question])[0], PAID_MODEL)
    enrich(home, stage, backend)
    return backend.asked


def build_all(home):
    for stage in STAGES:
        if isinstance(stage, Stage):
            deque(run_stage(home, stage))
        else:
            pay(home, stage)


def add_sources(home, folder):
    notes = [comment(1, "Rubber or steel?"), comment(2, "We decided on steel, because rubber ages.", "ana")]
    issues = write_json(folder / "issues.json", [issue(1, comment_data=notes), issue(2), issue(3)])
    add_source(home, Source("tracker", str(issues), "acme/rig"))
    add_source(home, Source("mail", str(deliver(folder / "inbox", **MAIL))))
    (folder / "vault").mkdir()
    (folder / "vault" / "2026-03-02.md").write_text("Called about [[PRJ-26-0001 母排]].\n", "utf-8")
    add_source(home, Source("vault", str(folder / "vault")))
    answer = {"question": "Who will use it?", "answer": "Twelve operators on the night shift use it daily."}
    (folder / "kickoff.jsonl").write_text(json.dumps(answer) + "\n", "utf-8")
    add_source(home, Source("interview", str(folder / "kickoff.jsonl")))
    repo = Repo(folder / "rig")
    repo.commit("Record a decision", {"docs/adr/0001-use-sqlite.md": write_adr(1, "Use SQLite")})
    repo.commit("Record another", {"docs/adr/0002-log-as-json.md": write_adr(2, "Log as JSON")})
    repo.merge("Merge pull request #4 from ada/topic", (REASONED, {"sessions.py": "STORE = 'redis'\n"}))
    add_source(home, Source("git", str(repo.path), project="acme/rig"))
    add_chat(home, folder / "chat")
    # The home must work in any folder, and must not show where it was made.
    with home.ledger.write() as connection:
        relative = sa.func.replace(sources.c.location, f"{Path.cwd()}{os.sep}", "")
        connection.execute(sa.update(sources).values(location=relative))


def fill(home, folder):
    def find(view, condition):
        return call(home, f'sql "SELECT id FROM {view} WHERE {condition}"')["rows"][0]["id"]

    call(home, "init --address me@maker.example")
    call(home, "project add PRJ-26-0001 --title Busbar")
    call(home, "project add PRJ-26-0002 --title Lug")
    add_sources(home, folder)
    build_all(home)
    mail = {name: find("communications", f"message_id LIKE '%{name}%'") for name in MAIL}
    titles = ("Use SQLite", "Log as JSON", "Keep sessions")
    sqlite, logging, sessions = (find("decisions", f"title LIKE '{title}%'") for title in titles)
    for command in [
        "review approve " + find("review_items", "title LIKE '%RFQ%'"),
        "review reject " + find("review_items", "title LIKE '%Complaint%'"),
        f"mail correct {mail['price']} --type commercial_terms --summary 改过的摘要",
        f"mail correct {mail['drawing']} --project PRJ-26-0002",
        f"mail join {mail['drawing']} {mail['price']}",
        "matter edit M-1 --status blocked",
        "matter milestone add M-1 2026-05-04 样件",
        "task add 'Call back' --matter M-1 --due 2026-04-14",
        f"document add terms.txt --mail {mail['rfq']} --project PRJ-26-0001",
        "contact set buyer@acme.example --name Buyer --company Acme",
        "project alias PRJ-26-0001 母排 --strong",
        "triage set 1 --type question --severity low",
        "triage duplicate 3 2",
        f"decisions confirm {sqlite} --repo rig",
        f"decisions dismiss {logging} --repo rig",
        f"decisions edit {sessions} --title 'Sessions live in Redis' --repo rig",
        "decisions add 'Ship on Fridays' --repo rig",
    ]:
        call(home, command)
    build_all(home)
    add_marks(home, mail)
    build_all(home)


def add_marks(home, mail):
    """Adds a correction of one date, marks on Today, a calendar and an erasure."""
    call(home, f"mail correct {mail['samples']} --deadline 2026-04-27 --replaces 2026-04-24")
    first, second, *_ = (item["id"] for item in call(home, "today")["items"])
    call(home, f"today done {first}")
    call(home, f"today move {second} 2089-01-05")
    call(home, "calendar")
    call(home, f"forget --mail {mail['private']} --yes")
