"""What a repository puts in the search index."""

import json
from datetime import date

import pytest

from lore_pipelines.decisions.git.remotes import find_site
from lore_pipelines.decisions.parsers.changelogs import parse_releases
from lore_pipelines.search.section import REVERT_CARD
from tests.decisions.repositories import REASONED, write_adr


def read_entries(home, kind):
    with home.index.connect() as connection:
        rows = connection.execute("SELECT * FROM entries WHERE kind = ?", (kind,))
        entries = [dict(zip((column[0] for column in rows.description), row, strict=True)) for row in rows]
    return {each["id"]: each | {"story": json.loads(each["story"] or "[]")} for each in entries}


def list_undone(home):
    commits = read_entries(home, "commit").values()
    assert all((each["standing"] == "reverted") == bool(each["replaced_by"]) for each in commits)
    return {each["id"]: each["replaced_by"] for each in commits if each["replaced_by"]}


def test_every_commit_is_an_entry_and_those_of_one_request_are_one_story(home, repo, extract):
    repo.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    first = repo.commit("Start\n\nWith a body.", {"a.py": "1"})
    branch = repo.merge("Merge pull request #12 from ada/topic", ("Add b", {"b": "1"}), ("Add c", {"c": "1"}))
    merge, squash = repo.git("rev-parse", "HEAD"), repo.commit("Add d (#13)")
    extract()
    commits = read_entries(home, "commit")
    stories = {first: [], squash: ["shop!13"]} | {sha: ["shop!12"] for sha in (*branch, merge)}
    assert {sha: each["story"] for sha, each in commits.items()} == stories
    facts = [commits[first][name] for name in ("title", "author", "project", "url")]
    assert facts == ["Start", "Ada", "shop", f"https://github.com/acme/shop/commit/{first}"]


def test_a_revert_undoes_a_commit_until_it_is_itself_reverted(home, repo, extract):
    other, tried = repo.commit("Start", {"a.py": "1"}), repo.commit("Cache prices", {"a.py": "2"})
    extract()
    number = read_entries(home, "commit")[other]["number"]
    revert = repo.revert(tried)
    extract()
    assert list_undone(home) == {tried: revert}
    again = repo.revert(revert)
    extract()
    assert list_undone(home) == {revert: again}
    assert read_entries(home, "commit")[other]["number"] == number


def test_a_request_is_reverted_with_its_merge_or_with_all_of_its_commits(home, repo, extract):
    repo.commit("Start", {"a.py": "1"})
    (inside,) = repo.merge("Merge pull request #1 from ada/topic", ("Add b", {"b": "1"}))
    repo.git("revert", "--no-edit", "-m1", "HEAD")
    revert = repo.git("rev-parse", "HEAD")
    repo.commit("Add c (#2)")
    by_subject = repo.commit('Revert "Add c (#2)" (#3)')
    partly, _ = repo.merge("Merge pull request #4 from ada/topic", ("D", {"d": "1"}), ("E", {"e": "1"}))
    repo.revert(partly)
    extract()
    assert list_undone(home)[inside] == revert
    reverts = [home.index.read_card(REVERT_CARD, f"shop!{number}") for number in range(1, 5)]
    assert reverts == [revert, by_subject, None, None]


def test_a_decision_has_its_standing_and_names_only_what_states_it(home, repo, extract):
    records = {
        "docs/adr/0001-use-mysql.md": write_adr(1, "Use MySQL", "Superseded by ADR 2"),
        "docs/adr/0002-use-postgres.md": write_adr(2, "Use Postgres"),
        "docs/adr/0003-use-mongo.md": write_adr(3, "Use Mongo", "Rejected"),
        "docs/adr/0004-use-kafka.md": write_adr(4, "Use Kafka", "Proposed"),
    }
    repo.commit("Start", records)
    sha = repo.commit(f"{REASONED}\n\nWhy: they are too small.", {"a.py": "1"})
    extract()
    found = {each["title"]: each for each in read_entries(home, "decision").values()}
    adrs = [found[f"Use {name}"] for name in ("MySQL", "Postgres", "Mongo", "Kafka")]
    assert [each["standing"] for each in adrs] == ["superseded", "in_force", "rejected", "proposed"]
    assert adrs[0]["replaced_by"] == adrs[1]["id"]
    assert not any(each["story"] for each in adrs)
    assert found[REASONED.partition("\n")[0]]["story"] == [sha]


def test_each_release_in_a_changelog_is_an_entry(home, repo, extract):
    log = "# Changelog\n\n## [v0.23.0] - 2022-05-23\n\n### Drop Python 3.6\n\nIt is old.\n"
    repo.commit("Start", {"CHANGELOG.md": log, "history.py": "# 1.0\nx", "doc/release-notes/0.1.md": "First"})
    extract()
    repo.git("remote", "add", "origin", "https://github.com/acme/shop")
    extract()
    found = read_entries(home, "changelog")
    assert set(found) == {"shop:CHANGELOG.md#0.23.0", "shop:doc/release-notes/0.1.md#0.1"}
    entry = found["shop:CHANGELOG.md#0.23.0"]
    assert (entry["title"], entry["date"][:10]) == ("CHANGELOG.md 0.23.0", "2022-05-23")
    assert entry["url"] == "https://github.com/acme/shop/blob/HEAD/CHANGELOG.md#v0230---2022-05-23"


def test_a_release_without_a_date_has_the_day_on_which_its_heading_was_written(home, repo, extract):
    first = "# 1.0\n\n- Start\n"
    commits = [repo.commit("Release", {"CHANGES.md": log}) for log in (first, f"# 1.1\n\n- More\n\n{first}")]
    extract()
    days = [read_entries(home, "commit")[sha]["date"][:10] for sha in commits]
    releases = read_entries(home, "changelog")
    assert [releases[f"shop:CHANGES.md#{each}"]["date"][:10] for each in ("1.0", "1.1")] == days
    assert days[0] < days[1]


@pytest.mark.parametrize(
    "heading",
    [
        "## {} (6th December, 2024)",
        "# [{}](https://example.com/compare/0.1...0.2) (2024-12-06)",
        "Version {} - Dec 6, 2024\n-------",
        "=====\nshop v{} (2024/12/06)\n=====",
        "{} (2024-12-06)",
    ],
)
def test_releases_are_found_under_any_usual_heading(heading):
    text = f"News\n\n{heading.format('2.0rc1')}\n\nNeeds\n3.9 or later.\n\n{heading.format('1.9.1')}\n\nOld\n"
    day = date(2024, 12, 6)
    found = [(each.version, each.date, each.text) for each in parse_releases("NEWS", text)]
    assert found == [("2.0rc1", day, "Needs\n3.9 or later."), ("1.9.1", day, "Old")]


@pytest.mark.parametrize(
    ("remote", "site"),
    [
        ("https://ada:secret@git.example.com/a/b/c.git/", "https://git.example.com/a/b/c"),
        ("ssh://git@git.example.com:2222/a/b.git", "https://git.example.com/a/b"),
        ("work:a/b.git", None),
        ("/srv/git.old/b.git", None),
        ("shop.old/b", None),
    ],
)
def test_a_link_is_made_only_from_a_remote_on_a_server_and_has_no_password(remote, site):
    assert find_site([remote]) == site
