"""Corrections and IDs outlast a rebase, an amend and a squash."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from lore_pipelines.decisions.tables import commit_sketches, decision_corrections, repository_identities
from tests.decisions.repositories import write_adr

REDIS = "Keep sessions in Redis\n\nWhy: cookies are limited to 4 KB, and carts outgrew them."
QUEUE = "Send mail through a queue\n\nWhy: the relay times out under load, so that orders were lost."
REWORDED = "Store sessions on the server\n\nWhy: carts no longer fit in cookies of 4 KB."
SESSION = {"session.py": "store = Redis()\nttl = 3600\nprefix = 's'\n"}
MAIL = {"mail.py": "queue = Queue()\nretries = 5\nrelay = 'smtp'\n"}


class Branch:
    """A branch of a repository, and the ways in which people rewrite its last commit."""

    def __init__(self, repo, home, extract):
        self.repo, self.home, self.extract = repo, home, extract
        repo.commit("Start", {"app.py": "run()\n"})
        repo.git("checkout", "-q", "-b", "topic")

    def rebase(self):
        self.repo.git("checkout", "-q", "main")
        self.repo.commit("Work", {"other.txt": f"{self.repo.days}\n"})
        self.repo.git("rebase", "-q", "main", "topic")

    def amend(self, *options):
        self.repo.days += 1
        self.repo.git("commit", "-q", "-a", "--amend", *options)

    def reword(self):
        self.amend("-m", REWORDED)

    def change(self):
        self.repo.write({"session.py": f"cache = Valkey({self.repo.days})\n"})
        self.amend("--no-edit")

    def change_both(self):
        self.change()
        self.reword()

    def squash(self, message):
        self.repo.git("reset", "-q", "--soft", "main")
        self.repo.commit(message)

    def squash_with_a_fix(self):
        self.repo.commit("Fix a typo", {"app.py": "run(1)\n"})
        self.squash(f"{REDIS}\n\nFix a typo")

    def squash_merge(self, *options):
        self.repo.days += 1
        self.repo.git("checkout", "-q", "main")
        self.repo.git("merge", "-q", "--squash", "topic")
        self.repo.git("commit", "-q", *(options or ["--no-edit"]))
        self.repo.git("branch", "-D", "topic")

    def merge_as_a_host_does(self):
        self.squash_merge("-m", f"Rework the basket (#12)\n\n* {REDIS}\n\n* Fix a typo")

    def all_in_a_row(self):
        for step in (self.rebase, self.change, self.reword, self.rebase, self.squash_merge):
            step()
            self.prune()
            self.extract()

    def prune(self):
        self.repo.git("reflog", "expire", "--expire=now", "--all")
        self.repo.git("gc", "-q", "--prune=now")

    def lose_lake(self):
        for stage in self.home.root.glob("lake/*/"):
            shutil.rmtree(stage)

    def forget_sketches(self):
        """Leaves the ledger with what release 0.1.0 stored."""
        with self.home.ledger.write() as connection:
            for table in (commit_sketches, repository_identities):
                connection.execute(sa.delete(table))
            # The repository's clock is not the real one.
            now = datetime(2024, 1, 1, 18, tzinfo=UTC) + timedelta(days=self.repo.days)
            connection.execute(sa.update(decision_corrections).values(corrected_at=now))


@pytest.fixture
def branch(repo, home, extract, build, monkeypatch):
    monkeypatch.setattr(
        "lore_pipelines.actions.decisions.refresh_graph", lambda *_: build("decision_graph", "search_index")
    )
    return Branch(repo, home, extract)


REWRITES = [
    *("rebase", "reword", "change", "change_both"),
    *("squash_with_a_fix", "squash_merge", "merge_as_a_host_does"),
]


def list_ids(decision):
    return [decision["id"], *decision["aliases"]]


@pytest.mark.parametrize("rewrite", [*REWRITES, "all_in_a_row"])
def test_an_edited_decision_stays_one_and_keeps_its_id(branch, repo, extract, lore, rewrite):
    repo.commit(REDIS, SESSION)
    id = extract().find("Redis")["id"]
    lore("decisions", "edit", id, "--title", "Ours")
    getattr(branch, rewrite)()
    branch.prune()
    branch.lose_lake()
    (decision,) = extract()["decisions"]
    assert (decision["title"], decision["commits"]) == ("Ours", [repo.git("rev-parse", "HEAD")])
    assert id in decision["aliases"]
    assert lore("decisions", "show", id) == lore("impact", id)["decision"] == decision
    assert lore("why", id)["decisions"] == [decision]


@pytest.mark.parametrize("rewrite", REWRITES)
def test_a_dismissal_by_the_first_release_holds_with_only_its_copy(branch, repo, extract, lore, rewrite):
    repo.commit(REDIS, SESSION)
    id = extract().find("Redis")["id"]
    lore("decisions", "dismiss", id)
    branch.forget_sketches()
    getattr(branch, rewrite)()
    branch.prune()
    branch.lose_lake()
    assert extract().titles == []
    assert lore("decisions", "reset", id)["commits"] == [repo.git("rev-parse", "HEAD")]


def test_uncorrected_ids_and_those_that_a_correction_names_last(branch, repo, extract, lore):
    repo.commit(QUEUE, MAIL)
    repo.commit(REDIS, SESSION)
    queue, redis = (extract().find(word)["id"] for word in ("queue", "Redis"))
    added = lore("decisions", "add", "Call the relay at once", "--supersedes", queue)["id"]
    branch.rebase()
    between = extract().find("Redis")["id"]
    branch.reword()
    branch.rebase()
    branch.prune()
    extract()
    branch.lose_lake()
    graph = extract()
    assert graph.find("queue")["superseded_by"] == added
    assert set(graph.find("on the server")["aliases"]) == {redis, between}


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("is_dropped", [False, True])
def test_a_commit_with_the_same_subject_inherits_nothing(branch, repo, extract, lore, is_dropped, is_old):
    repo.commit("Use a cache\n\nWhy: the price list is slow to load.", {"cache.py": "prices = {}\n"})
    repo.days -= 1
    avatars = "Use a cache\n\nWhy: avatars come from a metered service."
    repo.commit(avatars, {"cache.py": "prices = {}\navatars = {}\n"})
    (prices,) = (each for each in extract()["decisions"] if "price" in each["context"])
    lore("decisions", "dismiss", prices["id"])
    if is_old:
        branch.forget_sketches()
    if is_dropped:
        repo.git("reset", "-q", "--hard", "main")
        repo.days -= 1
        repo.commit(avatars, {"cache.py": "avatars = {}\n"})
    else:
        branch.rebase()
    branch.prune()
    branch.lose_lake()
    (kept,) = extract()["decisions"]
    assert ("avatars" in kept["context"], kept["review"]) == (True, None)
    assert prices["id"] not in list_ids(kept)


@pytest.mark.parametrize("how", ["rebase", "merge", "unseen", "edited"])
def test_a_squash_of_a_dismissed_and_a_kept_decision_keeps_only_the_latter(branch, repo, extract, lore, how):
    repo.commit(REDIS, SESSION)
    dismissed = extract().find("Redis")["id"]
    lore("decisions", "dismiss", dismissed)
    repo.commit(QUEUE.replace("Why: the", "Why: because the"), MAIL)
    known = [] if how == "unseen" else [extract().find("queue")["id"]]
    if how == "edited":
        lore("decisions", "edit", *known, "--choice", "Queue it")
    if how == "merge":
        branch.squash_merge()
    else:
        branch.squash(repo.git("log", "--reverse", "--format=%B", "main.."))
    branch.prune()
    for _ in range(2):
        (kept,) = extract()["decisions"]
        assert (kept["title"], "cookies" in kept["context"]) == ("Send mail through a queue", False)
        assert set(known) <= set(list_ids(kept)) - {dismissed}
        assert how == "unseen" or kept["affects"]["files"] == ["mail.py"]
        assert lore("decisions", "show", dismissed)["review"] == "dismissed"
        branch.amend("--no-edit")


def test_two_edited_decisions_stay_apart_in_one_commit(branch, repo, extract, lore):
    repo.commit(REDIS, SESSION)
    repo.commit(QUEUE, MAIL)
    ids = {word: extract().find(word)["id"] for word in ("Redis", "queue")}
    for word, id in ids.items():
        lore("decisions", "edit", id, "--title", f"Our {word}")
    branch.squash(f"{REDIS}\n\n{QUEUE}")
    graph = extract()
    assert sorted(graph.titles) == ["Our Redis", "Our queue"]
    for word, id in ids.items():
        assert lore("decisions", "show", id) == graph.find(word)
        assert graph.find(word)["commits"] == [repo.git("rev-parse", "HEAD")]
    lore("decisions", "dismiss", ids["Redis"])
    branch.rebase()
    assert extract().titles == ["Our queue"]


def test_a_squash_merge_is_recognised_after_a_visit_to_main(branch, repo, extract, lore):
    repo.commit(REDIS, SESSION)
    lore("decisions", "dismiss", extract().find("Redis")["id"])
    repo.git("checkout", "-q", "main")
    repo.commit(QUEUE, MAIL)
    extract()
    branch.squash_merge("-m", "Move the basket (#3)\n\nWhy: browsers refuse large headers.")
    assert extract().titles == ["Send mail through a queue"]


def test_a_record_does_not_inherit_the_dismissal_of_a_commit_squashed_into_it(branch, repo, extract, lore):
    repo.commit(REDIS, SESSION)
    id = extract().find("Redis")["id"]
    lore("decisions", "dismiss", id)
    repo.commit("Record", {"adr/0001-queues.md": write_adr(1, "Use queues")})
    branch.squash(f"{REDIS}\n\nRecord")
    assert extract().titles == ["Use queues"]
    assert lore("decisions", "show", id)["review"] == "dismissed"


def test_a_record_that_is_renumbered_in_an_amend_keeps_its_edit(branch, repo, extract, lore):
    repo.commit("Record", {"adr/0001-queues.md": write_adr(1, "Use queues")})
    id = extract().find("queues")["id"]
    lore("decisions", "edit", id, "--title", "Ours")
    repo.git("mv", "adr/0001-queues.md", "adr/0002-queues.md")
    branch.amend("--no-edit")
    (decision,) = extract()["decisions"]
    assert (decision["title"], decision["source"]) == ("Ours", "doc:adr/0002-queues.md")
    assert id in decision["aliases"]
