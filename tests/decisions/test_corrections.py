import pytest

from tests.decisions.repositories import REASONED, write_adr


@pytest.fixture
def shop(repo, extract, build, monkeypatch):
    """A graph that corrections rebuild without Dagster. test_extract.py tests a correction with Dagster."""
    monkeypatch.setattr(
        "lore_pipelines.actions.decisions.refresh_graph", lambda *_: build("decision_graph", "search_index")
    )
    repo.commit("Record", {"adr/0001-queues.md": write_adr(1, "Use queues")})
    repo.commit(REASONED, {"session.py": "a\nb\n"})
    return extract()


def test_an_edit_lasts_while_the_rest_follows_the_source(shop, repo, extract, lore):
    id = shop.find("queues")["id"]
    lore("decisions", "edit", id, "--title", "Queue all mail")
    lore("decisions", "edit", id, "--file", "session.py")
    repo.git("mv", "session.py", "login.py")
    repo.commit("Reword", {"adr/0001-queues.md": write_adr(1, "Use queues", decision="We will queue.")})
    edited = extract().find("Queue all mail")
    assert (edited["id"], edited["choice"], edited["affects"]["files"]) == (
        id,
        "We will queue.",
        ["login.py"],
    )


def test_a_confirmed_decision_outlives_its_source(shop, repo, extract, lore):
    lore("decisions", "confirm", shop.find("queues")["id"])
    repo.commit("Remove the records", {"adr/0001-queues.md": None})
    kept = extract().find("queues")
    assert (kept["confidence"], kept["review"]) == (100, "confirmed")


def test_a_dismissed_decision_stays_away_until_it_is_reset(shop, repo, extract, lore):
    id = shop.find("Redis")["id"]
    lore("decisions", "dismiss", id)
    repo.commit("More", {"other.txt": "x"})
    assert extract().titles == ["Use queues"]
    assert lore("why", "session.py")["decisions"] == []
    assert [each["id"] for each in lore("decisions", "list", "--status", "dismissed")["decisions"]] == [id]
    assert lore("decisions", "reset", id) == shop.find("Redis")


def test_an_added_decision_can_supersede_a_found_one(shop, extract, lore):
    old = shop.find("Redis")["id"]
    added = lore(
        "decisions",
        "add",
        "Go stateless",
        "--context",
        "Agreed on a call.",
        "--file",
        "session.py",
        "--supersedes",
        old,
        "--type",
        "constraint",
    )
    assert extract().find("Redis")["superseded_by"] == added["id"]
    assert [each["id"] for each in lore("why", "session.py")["decisions"]] == [added["id"], old]


def test_a_correction_that_cannot_be_meant_is_refused(shop, lore):
    id = shop.find("queues")["id"]
    attempts = [
        ("edit", id),
        ("edit", id, "--supersedes", id),
        ("add", " "),
        ("reset", id),
        ("edit", id, "--file", "nope.py"),
        ("confirm", "DEC-zz"),
    ]
    assert [lore.call("decisions", *attempt).status for attempt in attempts] == [2, 2, 2, 2, 17, 17]
    assert lore("decisions", "show", id) == shop.find("queues")
