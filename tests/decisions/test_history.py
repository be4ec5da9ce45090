from lore_pipelines.decisions.model.schema import MessageReading, MinedDecision, RejectedOption
from lore_pipelines.decisions.model.solver import DecisionSolver
from lore_pipelines.decisions.model.task import DECISION_TASK
from lore_pipelines.decisions.report.files import locate_files
from lore_pipelines.text.sentences import is_quoted_from
from tests.decisions.repositories import REASONED, write_adr
from tests.llm.scripted import Scripted


def test_a_commit_with_a_reason_is_a_decision_and_a_typo_is_not(repo, extract):
    sha = repo.commit(REASONED, {"session.py": "a"})
    repo.commit("Fix typo", {"session.py": "b"})
    repo.commit("Fix a typo in the README\n\nIt was wrong because of autocorrect.", {"README.md": "c"})
    (decision,) = extract()["decisions"]
    assert (decision["source"], decision["affects"]["files"]) == (f"commit:{sha}", ["session.py"])
    assert is_quoted_from(decision["context"], REASONED)
    assert decision["alternatives"][0]["option"] == "cookies"
    assert 60 <= decision["confidence"] <= 85
    assert decision["confidence"] == sum(
        int(f.rpartition("(")[2][:-1]) for f in decision["confidence_factors"]
    )


def test_breaking_changes_and_trailers_need_no_model(repo, add, build, lore):
    repo.commit("feat(api)!: drop version 1", {"a.py": "a"})
    repo.commit(
        "Tune the pool\n\nDecision: ten connections\nWhy: eight replicas share"
        " 100\nRejected: a proxy | one more hop",
        {"b.py": "b"},
    )
    add("git", repo.path)
    build()
    dropped, pool = lore.sql("SELECT * FROM decisions ORDER BY date")
    assert "breaking" in dropped["tags"]
    assert (pool["choice"], pool["context"]) == ("ten connections", "eight replicas share 100")
    assert pool["alternatives"] == [{"option": "a proxy", "rejected_because": "one more hop"}]


def test_what_a_model_invents_is_dropped(repo, extract):
    repo.commit(REASONED, {"a.py": "a"})
    repo.commit("Tidy the handlers\n\nMoves a few things around.", {"b.py": "b"})
    mined = MinedDecision(
        choice="Adopt Memcached",
        reasons=["cookies are limited to 4 KB", "it is cheaper"],
        alternatives=[RejectedOption(option="JWT", rejected_because=None)],
        trade_offs=[],
        type="architectural",
        confidence=0.9,
    )
    (decision,) = extract(backend=Scripted(DECISION_TASK, lambda _: MessageReading(decision=mined)))[
        "decisions"
    ]
    assert (decision["choice"], decision["context"], decision["alternatives"]) == (
        decision["title"],
        "cookies are limited to 4 KB",
        [],
    )


def test_one_decision_in_a_record_a_pull_request_and_a_commit_is_one_node(repo, extract):
    repo.commit("Start", {"adr/0001-other.md": write_adr(1, "Other")})
    (sha,) = repo.merge(
        f"Merge pull request #7 from ada/topic\n\n{REASONED}",
        (REASONED, {"adr/0002-redis.md": write_adr(2, "Use Redis"), "session.py": "a"}),
    )
    graph = extract()
    merged = graph.find("Redis")
    assert merged["sources"] == ["doc:adr/0002-redis.md", "pr:7", f"commit:{sha}"]
    assert merged["confidence"] > graph.find("Other")["confidence"]
    assert merged["affects"]["files"] == ["session.py"]


def test_ids_are_fixed_for_ever_and_survive_renames_growth_and_cloning(repo, extract, tmp_path, lore):
    repo.commit("Start", {"doc/adr/0001-queues.md": write_adr(1, "Use queues")})
    repo.commit(REASONED, {"session.py": "a\nb\nc\n"})
    before = {d["title"]: d["id"] for d in extract()["decisions"]}
    assert before["Use queues"] == "DEC-05cd0365e9"
    repo.git("mv", "doc", "docs")
    repo.git("mv", "session.py", "login.py")
    repo.commit("Move things")
    repo.git("clone", "-q", ".", tmp_path / "copy")
    for graph in (extract(), extract(tmp_path / "copy")):
        assert {d["title"]: d["id"] for d in graph["decisions"]} == before
        assert graph.find("Redis")["affects"]["files"] == ["login.py"]
    assert lore("why", "session.py")["target"]["path"] == "login.py"


def test_the_id_of_a_decision_that_is_merged_stays_as_an_alias(repo, extract, lore):
    sha = repo.commit(REASONED, {"session.py": "a"})
    first = extract().find("Redis")["id"]
    repo.commit(
        "Write it down",
        {"adr/0001-redis.md": write_adr(1, "Keep sessions in Redis", more=f"Done in {sha[:8]}.")},
    )
    merged = extract().find("Redis")
    assert (merged["id"], merged["source"]) == (first, "doc:adr/0001-redis.md")
    assert lore("decisions", "show", merged["aliases"][0])["id"] == first


def test_a_broad_commit_governs_only_the_files_that_it_names(repo, extract):
    repo.commit("Start", {f"m{n}.txt": "a" for n in range(9)})
    repo.commit(f"{REASONED} See m3.txt.", {f"m{n}.txt": "b" for n in range(9)})
    assert extract().find("Redis")["affects"]["files"] == ["m3.txt"]


def test_a_revert_retires_a_decision_and_reverting_the_revert_restores_it(repo, extract):
    repo.commit("Start", {"session.py": "a"})
    sha = repo.commit(REASONED, {"session.py": "b"})
    undone = repo.revert(sha)
    assert [d["status"] for d in extract()["decisions"]] == ["reverted", "active"]
    repo.revert(undone)
    decisions = extract()["decisions"]
    assert [d["status"] for d in decisions] == ["active", "reverted", "active"]
    assert 30 <= decisions[1]["confidence"] <= 50


def test_replacements_form_a_chain_only_where_they_share_a_file(repo, extract):
    repo.commit("Replace urllib with requests", {"net.py": "a"})
    repo.commit("Switch from requests to httpx", {"net.py": "b"})
    repo.commit("Replace httpx with aiohttp", {"other.py": "c"})
    assert extract().list_edges("supersedes") == {
        ("Switch from requests to httpx", "Replace urllib with requests")
    }


def test_files_that_change_together_are_an_inferred_convention(repo, extract):
    for n in range(6):
        repo.commit("Work", {"schema.txt": str(n), "client.txt": str(n), f"note{n}.txt": "x"})
    (decision,) = extract()["decisions"]
    assert decision["affects"]["files"] == ["client.txt", "schema.txt"]
    assert 30 <= decision["confidence"] <= 50


def test_conventions_and_settings_count_their_followers_and_exceptions(repo, extract, lore):
    repo.commit(
        "Start",
        {f"old{n}.js": "if (a) {\n\tb\n}\n" for n in range(8)}
        | {".editorconfig": "[*]\nindent_style = tab\n"},
    )
    assert extract().find("indented with tabs")["adherence"]["exceptions"] == 0
    assert lore("drift")["drift"] == []
    repo.commit("More", {f"new{n}.js": "if (a) {\n  b\n}\n" for n in range(4)})
    graph = extract()
    for decision in (graph.find("indented with tabs"), graph.find("Indent with tabs")):
        assert (decision["adherence"]["followers"], decision["adherence"]["exceptions"]) == (8, 4)
        assert 40 <= decision["confidence"] <= 70
    assert {(each["kind"], each["files"][0]) for each in lore("drift")["drift"]} == {("eroding", "new3.js")}


def test_gaps_are_ranked_by_size_and_risk(repo, extract):
    repo.commit(
        "Start",
        {
            "legacy/a.py": "x\n" * 900,
            "legacy/b.py": "x\n" * 900,
            "app/crypto.py": "x\n" * 20,
            "app/tiny.py": "x\n",
        },
    )
    repo.commit(REASONED, {"app/session.py": "x\n"})
    gaps = [(gap["path"], gap["lines"], gap["risk"]) for gap in extract()["gaps"]]
    assert gaps == [("legacy/", 1800, "high"), ("app/crypto.py", 20, "medium"), ("app/tiny.py", 1, "low")]


def test_a_new_commit_is_all_that_is_read_and_gives_the_files_of_a_clean_run(repo, extract, home, build):
    repo.commit(REASONED, {"a.py": "a", "adr/0001-x.md": write_adr(1, "Use queues")})
    repo.commit("feat!: drop version 1", {"b.py": "b"})
    model = Scripted(DECISION_TASK, lambda message: DecisionSolver.load().solve([message])[0])
    extract(backend=model)
    assert not any(build("decision_sources", "decision_graph").values())
    repo.commit(
        "Pin the compiler to 12\n\nWe stay here because later ones miscompile the loop.", {"b.py": "c"}
    )
    model.asked.clear()
    grown = extract(backend=model)
    counts = home.lake.read_receipts("decision_sources")["shop"].counts
    assert (counts["commits_read"], counts["files_read"], model.calls) == (1, 1, 1)
    assert grown["decisions"] == extract(backend=model, name="clean")["decisions"]
    assert len(grown["decisions"]) == 3


def test_the_files_draw_the_chains_and_keep_text_as_text(repo, extract, home):
    title = 'Use <script>"x"</script> | [y](z)'
    repo.commit(
        "Start",
        {"adr/0001-a.md": write_adr(1, "Old", "Superseded by ADR 2"), "adr/0002-b.md": write_adr(2, "New")},
    )
    repo.revert(repo.commit(title, {"a.txt": "a"}))
    graph = extract()
    text = (locate_files(home, "shop") / "DECISIONS.md").read_text(encoding="utf-8")
    new, old = (graph.find(name)["id"].replace("-", "_") for name in ("New", "Old"))
    assert f"{new} -->|supersedes| {old}" in text.partition("```mermaid")[2]
    assert "<script>" not in text.replace("\\<", "")
    assert "[y](z)" not in text
    assert "**Extracted:** 2024-01-04" in text


def test_files_that_all_change_together_are_one_decision(repo, extract):
    for number in range(6):
        repo.commit(
            "Update", {f"completions/{shell}.sh": f"echo {number}\n" for shell in ("bash", "fish", "zsh")}
        )
    assert extract().titles == [
        "completions/bash.sh, completions/fish.sh and completions/zsh.sh change together"
    ]
