import json
import subprocess
import sys

import pytest

from lore_pipelines.discourse.stages import STAGES as DISCOURSE_STAGES
from tests.decisions.repositories import REASONED, write_adr
from tests.llm.scripted import enrich
from tests.mail.compose import compose, deliver
from tests.tracker.payloads import inline, pull, write_json

CODE = "import redis\n\n\ndef load_session(key):\n    return redis.get(key)\n\n\ndef greet():\n    return 1\n"


@pytest.fixture
def shop(repo, extract):
    repo.commit("Start", {"app/session.py": "def greet():\n    return 1\n", "app/plain.py": "x = 1\n"})
    repo.commit(
        "Record",
        {
            "adr/0001-cookies.md": write_adr(
                1, "Cookie sessions", "Superseded by ADR 2", "In `app/session.py`."
            )
        },
    )
    repo.commit("Record", {"adr/0002-server.md": write_adr(2, "Server sessions")})
    repo.commit(
        "Record",
        {
            "adr/0003-expiry.md": write_adr(3, "Expiry", more="Builds on ADR 2, in `app/expiry.py`."),
            "app/expiry.py": "y = 1\n",
        },
    )
    repo.commit("Record", {"adr/0004-logout.md": write_adr(4, "Logout", more="Depends on ADR 3.")})
    repo.commit(REASONED, {"app/session.py": CODE})
    return extract()


def list_titles(answer):
    return [decision["title"] for decision in answer["decisions"]]


def test_why_a_file_puts_current_decisions_first_in_the_schema_of_the_graph(shop, lore):
    answer = lore("why", "app/session.py")
    assert list_titles(answer) == [shop.find("Redis")["title"], "Server sessions", "Cookie sessions"]
    assert answer["decisions"][0] == shop.find("Redis")


@pytest.mark.parametrize(
    "target",
    [
        "app/session.py:5",
        "session.py:4-5",
        "load_session",
        "app/session.py:load_session",
        "why do we use redis?",
    ],
)
def test_why_takes_lines_functions_and_words(shop, lore, target):
    assert lore("why", target)["decisions"][0]["id"] == shop.find("Redis")["id"]


def test_a_line_is_not_explained_by_a_commit_that_wrote_other_lines(shop, lore):
    assert shop.find("Redis")["title"] not in list_titles(lore("why", "greet"))


def test_lines_are_those_of_the_edited_file_and_paths_those_of_the_current_folder(
    shop, repo, lore, monkeypatch
):
    repo.write({"app/session.py": "# new\n" * 20 + CODE})
    monkeypatch.chdir(repo.path / "app")
    assert lore("why", "session.py:25")["decisions"][0]["id"] == shop.find("Redis")["id"]
    assert "no commit for some of these lines" in lore.call("why", "session.py:2").out


def test_a_typo_fix_does_not_hide_the_reason_for_a_line(shop, repo, extract, lore):
    repo.commit("Fix typo", {"app/session.py": CODE.replace("get(key)", "get(key, )")})
    extract()
    assert lore("why", "app/session.py:5")["decisions"][0]["id"] == shop.find("Redis")["id"]


def test_why_says_so_when_nothing_is_on_record_or_the_target_is_wrong(shop, lore):
    assert lore("why", "app/plain.py")["decisions"] == lore("why", "purple elephants")["decisions"] == []
    assert "No decision is on record" in lore.call("why", "app/plain.py:1").out
    statuses = [
        lore.call("why", target).status
        for target in ("app/nope.py", "app/plain.py:9", "app/session.py:5-2", "DEC-0000000000")
    ]
    assert statuses == [17, 17, 2, 17]


def test_outside_a_repository_the_only_one_is_meant_and_two_are_ambiguous(
    shop, repo, lore, extract, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert lore("why", "app/session.py:5")["repository"] == "shop"
    repo.git("clone", "-q", ".", tmp_path / "other")
    extract(tmp_path / "other")
    assert lore.call("why", "redis").status == 18
    assert lore("why", "redis", "--repo", "other")["repository"] == "other"


def test_a_line_leads_to_its_pull_request_issue_deciding_thread_and_mail(
    repo, home, add, build, extract, lore, tmp_path
):
    repo.commit("Start", {"README.md": "x"})
    repo.git("remote", "add", "origin", "git@git.example:acme/shop.git")
    (sha,) = repo.merge("Merge pull request #7 from ada/topic", ("Add sessions", {"session.py": CODE}))
    verdict = "Decision: we will keep sessions in Redis, because cookies are too small."
    shared = {"state": "closed", "user": {"login": "ada"}, "created_at": "2024-01-01T00:00:00Z"}
    note = {
        "id": 1,
        "user": {"login": "bo"},
        "author_association": "MEMBER",
        "created_at": "2024-01-02T00:00:00Z",
        "body": verdict,
    }
    items = [
        {
            **shared,
            "number": 6,
            "title": "Carts vanish",
            "body": "Cookies or Redis?",
            "html_url": "https://git.example/acme/shop/issues/6",
            "comment_data": [note],
        },
        {
            **shared,
            "number": 7,
            "title": "Add sessions",
            "body": "Closes #6",
            "html_url": "https://git.example/acme/shop/pull/7",
            "pull_request": {"merged_at": "2024-01-03T00:00:00Z"},
        },
    ]
    (tmp_path / "issues.json").write_text(json.dumps(items), encoding="utf-8")
    texts = {
        "url": "See https://git.example/acme/shop/pull/7",
        "ref": "As in acme/shop#6.",
        "hash": f"Shipped in {sha[:7]}, {sha}.",
        "other": "Order #7, acme/shop#66",
    }
    add(
        "mail", deliver(tmp_path / "mail", **{name: compose(name, text=text) for name, text in texts.items()})
    )
    add("tracker", tmp_path / "issues.json", name="acme/shop")
    build()
    enrich(home, DISCOURSE_STAGES[-1])
    extract()
    answer = lore("why", "session.py:5")
    (trail,) = answer["trails"]
    assert (trail["commit"]["sha"], trail["pull_request"]["ref"], trail["issues"][0]["ref"]) == (
        sha,
        "pr:7",
        "issue:6",
    )
    assert (trail["thread"]["actor"], trail["thread"]["summary"]) == ("bo", verdict)
    assert {mail["title"] for mail in trail["mail"]} == {"url", "ref", "hash"}
    assert answer["decisions"][0]["source"] == "discussion:acme/shop#6"
    shown = lore.call("why", "session.py:5").out
    assert all(
        step in shown for step in ("● commit", "● pull request", "● issue", "● decided", "● cited in mail")
    )


def test_a_nit_is_not_given_as_the_discussion_behind_a_line(repo, home, add, build, extract, lore, tmp_path):
    repo.commit("Start", {"README.md": "x"})
    repo.git("remote", "add", "origin", "git@git.example:acme/shop.git")
    repo.merge("Merge pull request #7 from ada/topic", ("Add sessions", {"session.py": CODE}))
    notes = [inline(1, "nit: please rename this variable"), inline(2, "Done, renamed.", reply_to=1, by="ana")]
    add("tracker", write_json(tmp_path / "pulls.json", [pull(7, comment_data=notes)]), name="acme/shop")
    build()
    enrich(home, DISCOURSE_STAGES[-1])
    extract()

    assert {"analysis_type": "decision"} in lore.sql("SELECT analysis_type FROM discussion_analysis")
    (trail,) = lore("why", "session.py:5")["trails"]
    assert (trail["pull_request"]["ref"], trail["thread"]) == ("pr:7", None)


def test_impact_follows_dependents_to_their_files(shop, lore):
    impact = lore("impact", shop.find("Server")["id"][:10])
    assert (list_titles(impact), impact["files"]) == (["Expiry", "Logout"], ["app/expiry.py"])


def test_decisions_are_found_by_search_and_in_the_views(shop, lore):
    assert shop.find("Redis")["id"] in [result["id"] for result in lore("search", "redis")["results"]]
    rows = lore.sql(
        "SELECT title FROM decision_edges JOIN decisions ON id = to_id WHERE relation = 'supersedes'"
    )
    assert rows == [{"title": "Cookie sessions"}]


def test_drift_lists_a_decision_whose_code_is_gone(shop, repo, extract, lore):
    repo.commit("Remove it", {"app/expiry.py": None})
    assert {"decision": shop.find("Expiry")["id"], "reason": "its code is gone"} in extract()["orphans"]
    assert [(each["title"], each["files"]) for each in lore("drift")["drift"]] == [
        ("Expiry", ["app/expiry.py"])
    ]


def test_conflicts_are_between_decisions_in_force_that_say_opposite_things(repo, extract, lore):
    titles = [
        "Use MySQL for orders",
        "Use Postgres for orders",
        "Use Redis for sessions",
        "Use tabs",
        "Do not use tabs",
        "Use Solr for search",
    ]
    files = {f"adr/{n:04}-x.md": write_adr(n, title) for n, title in enumerate(titles, 1)}
    repo.commit(
        "Add", {**files, "adr/0007-x.md": write_adr(7, "Use Lucene for search", more="Supersedes ADR 6.")}
    )
    names = {decision["id"]: decision["title"] for decision in extract()["decisions"]}
    found = {frozenset(map(names.get, conflict["decisions"])) for conflict in lore("conflicts")["conflicts"]}
    assert found == {frozenset(titles[:2]), frozenset(titles[3:5])}


def test_check_fails_when_a_diff_or_a_plan_touches_a_decision_in_force(shop, repo, lore, tmp_path):
    def check(*arguments):
        return lore.call("check", *arguments).status, list_titles(lore("check", "--exit-zero", *arguments))

    touched = (19, ["Expiry"])
    repo.write({"app/plain.py": "x = 2\n"})
    assert check() == (0, [])
    repo.write({"app/expiry.py": "y = 2\n"})
    assert check() == touched
    repo.commit("Change it")
    assert (check(), check("HEAD"), check("HEAD~1"), check("HEAD~1..HEAD")) == (
        (0, []),
        touched,
        touched,
        touched,
    )
    (tmp_path / "plan.md").write_text("First rewrite `expiry.py`, then add app/new.py.", encoding="utf-8")
    assert check("--plan", tmp_path / "plan.md") == check("--path", "app/expiry.py") == touched
    assert check("--path", "app/expiry.py", "--min-confidence", "100") == (0, [])
    assert lore.call("check", "no-such-branch").status == 17


def test_a_failed_check_in_json_is_an_error_that_names_the_decisions(shop, lore):
    outcome = lore.call("-J", "check", "--path", "app/expiry.py")
    assert (outcome.status, outcome.out, outcome.error["code"]) == (19, "", "check_failed")
    assert outcome.error["message"] == f"{shop.find('Expiry')['id']} Expiry: touched by app/expiry.py"
    assert lore("check", "--path", "app/plain.py")["decisions"] == []


@pytest.mark.parametrize(
    "question",
    [
        "why app/session.py:5",
        "why Redis",
        "check --exit-zero",
        "check HEAD~2 --exit-zero",
        "conflicts",
        "drift",
    ],
)
def test_a_question_loads_no_slow_library(shop, repo, home, question):
    repo.write({"app/new.py": "pass\n"})
    script = (
        "import sys; from lore_pipelines.cli.main import run; status = run(sys.argv[1:]);"
        "slow = {'pydantic', 'sqlalchemy', 'pyarrow', 'dagster', 'numpy', 'duckdb',"
        " 'rich', 'bs4', 'chardet', 'docutils'} & set(sys.modules);"
        "sys.exit(status or ', '.join(slow) or 0)"
    )
    command = [sys.executable, "-c", script, "--home", home.root, *question.split()]
    result = subprocess.run(command, capture_output=True, check=False)
    # Words are compared with vectors.
    assert (result.returncode, result.stderr) == ((1, b"numpy\n") if question == "why Redis" else (0, b""))


def test_a_record_that_says_it_conflicts_with_another_is_a_conflict(repo, extract, lore):
    said = ["", "This conflicts with ADR 1.", "This does not conflict with ADR 1.", "本决策与 ADR 1 冲突。"]
    repo.commit("Add", {f"adr/{n:04}-x.md": write_adr(n, f"R{n}", more=s) for n, s in enumerate(said, 1)})
    names = {decision["id"]: decision["title"] for decision in extract()["decisions"]}
    found = {tuple(map(names.get, conflict["decisions"])) for conflict in lore("conflicts")["conflicts"]}
    assert found == {("R2", "R1"), ("R4", "R1")}


@pytest.mark.parametrize(
    "signature", ["int load(void)", "inline long load(int key)", "notice_t *load(void)", "load(int key)"]
)
def test_why_finds_a_c_function_whatever_it_returns(repo, extract, lore, signature):
    repo.commit(REASONED, {"session.c": f"{signature}\n{{\n  return 1;\n}}\n"})
    extract()
    assert lore("why", "load")["target"]["last_line"] == 4
