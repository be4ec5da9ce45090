"""Corrections follow a repository to another folder and into its clones, and go nowhere else."""

import json
import shutil

import pytest
import sqlalchemy as sa

from lore_pipelines.decisions.report.earlier import save_foreign_corrections
from lore_pipelines.decisions.tables import commit_sketches, repository_identities
from lore_pipelines.errors import InputError
from tests.decisions.repositories import Repo

REDIS = "Keep sessions in Redis\n\nWhy: cookies are limited to 4 KB."


@pytest.fixture
def shop(repo, extract, build, lore, monkeypatch, tmp_path):
    monkeypatch.setattr(
        "lore_pipelines.actions.decisions.refresh_graph", lambda *_: build("decision_graph", "search_index")
    )
    repo.git("remote", "add", "origin", "https://example.com/acme/shop.git")
    repo.commit("Start", {"app.py": "run()\n"})
    repo.commit(REDIS, {"session.py": "store = Redis()\n"})
    lore("decisions", "edit", extract(project="acme/shop").find("Redis")["id"], "--title", "Ours")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "elsewhere").mkdir()
    return repo


def list_sources(lore):
    return {each["name"]: each["location"] for each in lore("source", "list")["sources"]}


def test_extract_in_a_moved_folder_finds_its_source(shop, lore, build, tmp_path):
    moved = shutil.move(shop.path, tmp_path / "store")
    with pytest.raises(InputError) as caught:
        build("decision_sources")
    assert "lore source add git NEW_FOLDER --name shop" in caught.value.suggestion
    assert lore("decisions", "extract", moved)["replaced"] is None
    assert "Ours" in (moved / ".planning" / "decisions" / "DECISIONS.md").read_text(encoding="utf-8")
    (source,) = lore("source", "list")["sources"]
    assert (source["name"], source["location"], source["project"]) == ("shop", str(moved), "acme/shop")


@pytest.mark.parametrize("also", ["named", "removed", "replaced", "first release"])
def test_adding_a_moved_folder_moves_its_source(shop, home, extract, lore, tmp_path, also):
    moved = shutil.move(shop.path, tmp_path / "store")
    if also == "removed":
        lore("source", "remove", "shop")
    elif also == "replaced":
        Repo(shop.path).commit("Another project")
    elif also == "first release":
        with home.ledger.write() as connection:
            for table in (commit_sketches, repository_identities):
                connection.execute(sa.delete(table))
    assert extract(moved, name="shop" if also == "named" else "").titles == ["Ours"]
    assert list_sources(lore) == {"shop": str(moved)}


@pytest.mark.parametrize("command", [("clone", "-q", "."), ("worktree", "add", "-q", "-b", "topic")])
def test_a_clone_or_a_worktree_shares_the_corrections(shop, extract, lore, tmp_path, command):
    other = tmp_path / "elsewhere" / "shop"
    shop.git(*command, other)
    shop.git("-C", other, "commit", "--amend", "-m", f"{REDIS} Carts are larger.")
    shop.git("-C", other, "commit", "--allow-empty", "-m", "Use a queue\n\nWhy: it keeps the order.")
    graph = extract(other)
    assert sorted(graph.titles) == ["Ours", "Use a queue"]
    assert list_sources(lore) == {"shop": str(shop.path), "shop-2": str(other)}
    lore("decisions", "edit", graph.find("Ours")["id"], "--title", "Both", "--repo", other)
    lore("decisions", "confirm", graph.find("queue")["id"], "--repo", other)
    assert extract().titles == ["Both"]


@pytest.mark.parametrize("first", ["stays", "is gone", "is removed"])
@pytest.mark.parametrize("kind", ["fork", "unrelated"])
def test_a_fork_or_a_namesake_takes_nothing_over(shop, add, extract, lore, tmp_path, kind, first):
    other = tmp_path / "elsewhere" / "shop"
    if kind == "fork":
        shop.git("clone", "-q", ".", other)
        shop.git("-C", other, "remote", "set-url", "origin", "git@example.com:rival/shop.git")
    else:
        Repo(other).commit(REDIS, {"session.py": "store = Redis()\n"})
    if first == "is gone":
        shutil.rmtree(shop.path)
    elif first == "is removed":
        lore("source", "remove", "shop")
    assert add("git", other).name == "shop-2"
    if first == "is gone":
        assert list_sources(lore)["shop"] == str(shop.path)
    else:
        assert extract(other).titles == ["Keep sessions in Redis"]


def test_files_with_corrections_from_elsewhere_are_saved_before_they_are_replaced(shop, home, lore, tmp_path):
    lore("decisions", "extract", shop.path)
    folder = shop.path / ".planning" / "decisions"
    (decision,) = json.loads((folder / "decision-graph.json").read_bytes())["decisions"]
    before = (folder / "DECISIONS.md").read_bytes()
    Repo(tmp_path / "other").commit("Another project")
    said = lore.call("decisions", "extract", tmp_path / "other", "--out", folder).out
    (copy,) = (home.root / "replaced").iterdir()
    assert decision["id"] in said
    assert (copy / "DECISIONS.md").read_bytes() == before

    lore("decisions", "reset", decision["id"], "--repo", "shop")
    assert save_foreign_corrections(home, "shop", copy) is None
