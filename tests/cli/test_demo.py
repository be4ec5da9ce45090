"""Runs the whole pipeline on the sample company, through the installed command."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import define_answer_stage
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.stages.build import build_stage
from lore_pipelines.storage.lake import Lake
from tests.mail.compose import deliver

HEAVY = {"anthropic", "boto3", "dagster", "duckdb", "numpy", "pandas", "pyarrow", "pydantic", "sqlalchemy"}


def call(root, *arguments):
    """Runs the installed command, and returns its data and the packages that it imported."""
    script = Path(sys.executable).with_name("lore")
    command = [sys.executable, "-X", "importtime", script, "--home", root, "-J"]
    done = subprocess.run([*command, *arguments], capture_output=True, encoding="utf-8", cwd=root.parent)
    assert done.returncode == 0, done.stderr[-2000:]
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    return json.loads(done.stdout)["data"], imported


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    root = tmp_path_factory.mktemp("demo") / "home"
    return root, call(root, "demo")[0]["answers"]


@pytest.fixture
def home(demo, tmp_path):
    return Home.open(shutil.copytree(demo[0], tmp_path / "copy"))


def test_the_demo_answers_each_question_from_the_sample(demo):
    answers = demo[1]
    assert answers["today"]["counts"]["due"] > 0
    assert {item["type"] for item in answers["review"]["items"]} >= {"proposed_change_set"}
    assert all("温升" in result["title"] + result["snippet"] for result in answers["search"]["results"])
    assert len(answers["search"]["results"]) == 2
    assert "20 °C" in answers["explain"]["key_decisions"][0]["summary"]
    assert answers["triage"]["items"][0]["iid"] == 21
    assert answers["coverage"]["answers"][5]["categories"] == []
    assert answers["coverage"]["category_coverage"]["problem"]
    assert answers["why"]["decisions"][0]["source"].startswith("doc:docs/adr/0004")


def test_the_demo_asks_a_question_whose_words_are_not_in_its_answer(demo):
    asked = demo[1]["ask"]
    (passage,) = asked["passages"]
    assert passage["title"] == "Correct resistance to 20 °C before judging it"
    telling = {"fix", "busbars", "ran", "hot"}
    assert telling <= set(re.findall(r"\w+", asked["question"].lower()))
    assert not telling & set(re.findall(r"\w+", f"{passage['title']} {passage['quote']}".lower()))


def test_a_question_in_words_loads_no_heavy_library_but_numpy(demo):
    imported = call(demo[0], "ask", "Why SQLite?")[1]
    assert imported & HEAVY <= {"numpy"}


def test_every_message_has_a_classification_decision_and_nothing_is_written_unasked(lore):
    (counts,) = lore.sql(
        "SELECT (SELECT count(*) FROM communications) AS mail, (SELECT count(*) FROM matters) AS matters,"
        " (SELECT count(*) FROM classification_decisions) AS decided,"
        " (SELECT count(*) FROM failures) AS failed"
    )
    assert counts == {"mail": 40, "decided": 40, "matters": 0, "failed": 0}


def test_a_second_run_recomputes_nothing_and_does_not_load_dagster(demo):
    data, imported = call(demo[0], "run")
    assert data["sync"]["stages"] == []
    assert "sqlalchemy" in imported
    assert not imported & {"dagster", "anthropic", "boto3", "pandas"}


@pytest.mark.parametrize(
    "question", [["search", "温升"], ["explain", "issues", "6"], ["why", "eol/limits.py:15"]]
)
def test_a_question_loads_no_heavy_library(demo, question):
    imported = call(demo[0], *question)[1]
    assert "sqlite3" in imported
    assert not imported & HEAVY


def test_search_spans_all_subjects_and_a_link_made_a_moment_ago_counts(lore):
    def find_kinds(*arguments):
        return {found["kind"] for found in lore("search", *arguments)["results"]}

    assert find_kinds("limit", "-n", 99) == {"mail", "issue", "mr", "decision"}
    assert find_kinds("probe", "-p", "chengyue/eol") == {"issue", "mr"}
    hinted = {row["id"] for row in lore.sql("FROM communications WHERE project_code = 'PRJ-26-4610'")}
    assert {mail["id"] for mail in lore("mail", "list", "-p", "prj-26-004610")["items"]} == hinted

    (unhinted,) = lore("search", "温升客诉初步分析", "-n", 1)["results"]
    matter = lore("matter", "add", "PRJ-26-4610", "Heat")["code"]
    lore("matter", "link", matter, unhinted["id"], "--rationale", "Same weld")

    for option in (["--matter", matter], ["--project", "PRJ-26-4610"]):
        assert [found["id"] for found in lore("search", "温升", *option)["results"]] == [unhinted["id"]]


def test_lineage_names_every_table_that_a_stage_reads(home, monkeypatch):
    owners = {table.name: stage.name for stage in STAGES for table in stage.tables}
    read = set()
    read_arrow = Lake.read_arrow
    monkeypatch.setattr(
        Lake,
        "read_arrow",
        lambda lake, table, *rest, **more: (
            read.add(owners[table.name]) or read_arrow(lake, table, *rest, **more)
        ),
    )
    home.index.delete()
    undeclared = {}
    for stage in STAGES:
        read.clear()
        runnable = stage
        if isinstance(stage, ModelStage):
            runnable = define_answer_stage(home, stage, "any")
        # The sample has no chat, which needs a plugin, and these tests have no encoder.
        is_idle = stage.name in ("chat_threads", "issue_vectors", "passage_vectors")
        assert list(build_stage(home, runnable, force=True)) or is_idle, stage.name
        undeclared[stage.name] = read - {stage.name, *stage.reads}
    # Hints decide which mail a model reads first, and never what it answers.
    assert {name: read for name, read in undeclared.items() if read} == {
        "mail_classification": {"project_hints"}
    }


def test_the_demo_refuses_a_home_with_the_users_own_mail(lore, add, tmp_path):
    add("mail", deliver(tmp_path / "mine"))
    assert "data of your own" in lore.call("-J", "demo").error["message"]
