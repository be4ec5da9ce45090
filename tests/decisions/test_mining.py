"""Which messages become decisions, and which of their words become reasons, alternatives and costs."""

import pytest

from lore_pipelines.decisions.git.history import Commit, FileChange, parse_timestamp
from lore_pipelines.decisions.model.evaluation import to_message
from lore_pipelines.decisions.model.facts import weigh_change
from lore_pipelines.decisions.model.solver import DecisionSolver
from lore_pipelines.decisions.parsers.messages import parse_message
from lore_pipelines.decisions.parsers.prose import list_sentences
from lore_pipelines.decisions.parsers.rationale import find_alternatives, find_trade_offs

SWAP = """Replace libfoam with slimzip

This commit touches every reader. The old library is no longer maintained, and it crashes on archives
above 4 GB. I also renamed two helpers.

    $ make check
    ok 41/41

Thanks to Ida for the review!

Signed-off-by: Ada <ada@example.com>"""
PROOFREADING = """Proofread the whole draft

We decided to use "that" instead of "which" throughout, because it reads better."""


def read(title, body):
    return DecisionSolver.load().solve([to_message(title, body)])[0].decision


def weigh(*paths):
    changes = tuple(FileChange("M", path) for path in paths)
    return weigh_change(0.7, "Change", [Commit("a" * 40, (), "Ada", parse_timestamp("0"), "Change", changes)])


def test_a_change_of_library_is_a_decision_with_its_reason_and_proofreading_is_none(repo, extract):
    repo.commit(SWAP, {"Cargo.toml": "slimzip", "src/reader.rs": "a"})
    repo.commit(PROOFREADING, {"draft-pump.md": "a"})
    (decision,) = extract()["decisions"]
    assert (
        decision["context"]
        == "The old library is no longer maintained, and it crashes on archives above 4 GB."
    )
    assert [each["option"] for each in decision["alternatives"]] == ["libfoam"]


@pytest.mark.parametrize(
    ("path", "is_found"), [("src/feed.py", True), ("draft-feed.md", True), ("tests/feed.py", False)]
)
def test_the_same_words_count_for_the_product_and_not_for_its_tests(repo, extract, path, is_found):
    repo.commit("Time the feed\n\nWe count frames instead of seconds, because clocks drift.", {path: "a"})
    assert bool(extract().titles) is is_found


@pytest.mark.parametrize(
    "path", ["README.md", "docs/usage.rst", ".github/workflows/ci.yml", "pump_test.go", "CHANGELOG.md"]
)
def test_a_change_to_supporting_files_alone_is_less_likely_a_decision(path):
    assert weigh(path) < weigh("pump.go") == weigh("docs/spec/frames.md") == weigh() == 0.7


def test_a_wide_change_or_one_to_the_dependencies_is_more_likely_a_decision():
    assert weigh("a.go", "b.go", "c.go", "d.go") > 0.7 < weigh("a.go", "go.mod")


def test_the_list_of_a_squashed_commit_gives_no_reason():
    steps = ["Drop support for the serial port", "Fix lint", "Update docs", "Apply suggestions from review"]
    assert read(steps[0], "\n\n".join(f"* {step}" for step in steps)).reasons == []


def test_a_chinese_reason_is_quoted_without_the_thanks():
    decision = read(
        "改用 SQLite 保存结果", "因为车间网络经常中断，远程数据库无法写入。感谢小李帮忙测试这个改动。"
    )
    assert decision.reasons == ["因为车间网络经常中断，远程数据库无法写入。"]


@pytest.mark.parametrize(
    "text",
    [
        "Should we drop this because nobody uses it?",
        "Alternatively we could keep both, because they are small.",
        "error: the build failed because a header is missing",
        "See https://example.com/why-we-did-this-because-of-that",
        "p50=12ms p99=48ms rps=9100 cpu=71% because=1 rss=20MB",
    ],
)
def test_questions_options_links_and_pasted_output_are_never_reasons(text):
    assert not list_sentences("Title", text)[1].may_be_reason


def test_a_reason_that_starts_in_a_wrapped_subject_is_quoted_whole():
    sentence = list_sentences("Send the hash first. This saves the", "client a round trip.")[1]
    assert sentence.text == "This saves the client a round trip."


@pytest.mark.parametrize(
    ("sentence", "options"),
    [
        ("Fail at once instead of trying to reconnect", []),
        ("We fail instead of trying.", []),
        ("We raise an error rather than ignoring it.", []),
        ("We wrap the socket instead of the other way around.", []),
        ("The old code printed 3 instead of 4.", []),
        ("We raise instead of trying to reconnect, because the peer is gone.", ["trying to reconnect"]),
        ("Use `poll()` instead of `select()`.", ["`select()`"]),
        ("Use Redis instead of cookies for sessions", ["cookies"]),
        ("Switch from Spring to Quarkus", ["Spring"]),
        ("A cron job was considered, but it runs too seldom.", ["A cron job"]),
        ("使用队列而不是定时任务。", ["定时任务"]),
    ],
)
def test_an_alternative_is_a_named_option(sentence, options):
    assert [each.option for each in find_alternatives([sentence])] == options


def test_a_cost_says_what_is_paid():
    vague = ["The cost is small.", "The drawbacks are as follows:", "The trade-off is worth it."]
    costs = find_trade_offs([*vague, "The downside is a larger binary."])
    assert [each.cost for each in costs] == ["a larger binary"]


@pytest.mark.parametrize(
    "body", ["Breaking change: No", "Alternatives: N/A", "It is slow for one\nreason: the lock is global."]
)
def test_an_unfilled_template_or_a_wrapped_sentence_declares_nothing(body):
    assert not parse_message("Tidy the pool", body).trailers


def test_a_breaking_change_quotes_only_what_argues_for_it(repo, extract):
    repo.commit("feat!: rename open\n\n* Rename open\n\n* Fix the failing lint job", {"a.py": "a"})
    repo.commit("feat!: close on drop\n\nAdds a finalizer to it. Otherwise sockets leak.", {"b.py": "b"})
    assert [each["context"] for each in extract()["decisions"]] == ["", "Otherwise sockets leak."]


def test_only_the_projects_own_settings_are_decisions_and_they_give_no_reason(repo, extract):
    repo.commit("Start", {"go.mod": "go 1.22\n", "ci/Dockerfile": "FROM debian\n"})
    assert [(d["title"], d["context"]) for d in extract()["decisions"]] == [("Go 1.22 is required", "")]
