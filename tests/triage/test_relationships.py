import pytest

from lore_pipelines.triage.descriptions import list_similar
from lore_pipelines.triage.duplicates.signatures import find_signatures
from lore_pipelines.triage.queries import ItemTriage, Nearby
from tests.triage.items import TRACE, crash, issue, pull

MERGED = {"state": "closed", "merged_at": "2026-03-02T10:00:00Z", "closed_at": "2026-03-02T10:00:00Z"}
TOPICS = ["gauge", "filter", "hose", "motor", "relay", "rotor", "dial", "tank", "fuse", "belt"]


def test_every_issue_has_ten_candidates_without_a_model_and_chinese_finds_its_match(triage, lore):
    others = [issue(n, f"Paint the {topic}", state="closed") for n, topic in enumerate(TOPICS, 3)]
    chinese = [issue(1, "导出报表时日期变成乱码"), issue(2, "报表导出后日期是乱码")]
    triage.sync([*chinese, *others, pull(20, "导出报表")])
    counts = lore.sql("SELECT count(*) AS n, max(rank) AS last FROM duplicate_candidates GROUP BY iid")
    assert counts == [{"n": 10, "last": 10}] * 12
    assert lore.sql("SELECT other_iid FROM duplicate_candidates WHERE iid = 1 AND rank = 1") == [
        {"other_iid": 2}
    ]
    assert lore.sql("SELECT count(*) AS n, count(tone) AS read FROM triage_items") == [{"n": 13, "read": 0}]


def test_a_signature_is_the_same_whatever_the_path_and_address():
    assert (
        find_signatures(TRACE.format("a")) == find_signatures(TRACE.format("b").replace("7f3a", "11")) != []
    )
    assert find_signatures("java.lang.NullPointerException\n  at org.acme.Seal.press(Seal.java:4)") == [
        "NullPointerException at Seal.press"
    ]


def test_reports_of_one_bug_gather_under_the_oldest_and_a_series_does_not(triage):
    series = [issue(n, f"Upgrade the parser to 2.{n}", "It has fixes that we need.") for n in (4, 5)]
    rows = triage.run([crash(1), crash(2, "Cannot start the pump"), crash(3), *series])
    assert [rows[n].duplicate_of for n in range(1, 6)] == [None, "acme/pump#1", "acme/pump#1", None, None]
    assert triage.patterns["same_bug_many_reports"] == ["#1", "#2", "#3"]
    assert (rows[1].rank, rows[2].next_step) == (1, "Close it as a duplicate of #1.")


def test_a_person_outranks_the_texts_and_the_tracker_through_every_rerun(triage, lore):
    items = [crash(1), crash(2), crash(3), issue(4, "Noise"), issue(5, "Hum", "Duplicate of #4")]
    assert triage.run(items)[5].duplicate_of == "acme/pump#4"
    lore("triage", "distinct", 3, 1)
    lore("triage", "duplicate", 4, 5)
    lore("triage", "set", 2, "--severity", "low")
    rows = triage.run([*items, issue(6, "Paint")])
    assert (rows[3].duplicate_of, rows[4].duplicate_of, rows[5].duplicate_of) == (None, "acme/pump#5", None)
    assert (rows[2].severity, rows[2].corrected) == ("low", ("severity",))
    assert not lore.sql("FROM duplicate_candidates WHERE iid = 3 AND other_iid = 1 AND is_duplicate")
    assert lore("triage", "reset", 3)["item"]["duplicate_of"] == "acme/pump#1"


def test_pull_requests_for_one_issue_compete_and_the_better_fit_comes_first(triage):
    creeping = "Fixes #1 with a temporary workaround. While I was at it I redid the logo."
    rows = triage.run(
        [
            crash(1),
            pull(2, "Catch everything", creeping, ["logo.svg"]),
            pull(3, "Fix the crash at pump start", "Fixes #1", ["seal.py", "tests/test_seal.py"]),
        ]
    )
    assert [triage.relationships[f"!{n} fixes #1"].fit for n in (2, 3)] == ["weak", "strong"]
    assert triage.patterns == {"competing_prs": ["!3", "!2"], "feature_creep": ["!2"]}
    assert (rows[1].next_action, rows[3].next_action) == ("review_fix", "choose")


def test_an_issue_is_blocked_only_while_its_blocker_is_open(triage):
    waiting = issue(2, "Add a night mode to the panel", "It would be nice for the late shift. Blocked by #1.")
    rows = triage.run([issue(1, "Replace the panel"), waiting])
    assert (rows[2].actionability, rows[2].next_step) == ("blocked", "Settle #1 first.")
    assert (
        triage.run([issue(1, "Replace the panel", state="closed"), waiting])[2].actionability == "actionable"
    )


def test_issues_that_one_change_fixes_share_a_root_cause(triage):
    triage.run([issue(1, "Slow start"), issue(2, "Loud hum"), pull(3, "Balance", "Fixes #1, fixes #2")])
    assert triage.relationships["#1 shares_root_cause #2"].detail == "!3 fixes both"


def test_standing_comes_from_the_history_before_each_item(triage):
    later, latest = "2026-03-05T09:00:00Z", "2026-05-01T09:00:00Z"
    rows = triage.run(
        [
            pull(1, "First", by="kim", merged_by={"login": "lee"}, **MERGED),
            pull(2, "Second", by="kim", at=later),
            pull(3, "Third", by="lee", at=latest),
            pull(4, "Fourth", replies=[("lee", "Please add a test.")]),
            pull(5, "Fifth", user=None),
        ]
    )
    expected = ["first_time", "experienced", "maintainer", "drive_by", "unknown"]
    assert [rows[n].standing for n in range(1, 6)] == expected


def test_questions_on_one_topic_point_to_a_gap_in_the_documentation(triage, lore):
    titles = [
        "How do I calibrate the gauge?",
        "Is it possible to calibrate a gauge twice?",
        "Who makes hoses?",
    ]
    triage.run([issue(n, title, labels=["question"]) for n, title in enumerate(titles, 1)])
    assert lore.sql("SELECT kind, topic, len(item_ids) AS n FROM triage_opportunities") == [
        {"kind": "documentation_gap", "topic": "calibrate, gauge", "n": 2}
    ]


def test_each_member_of_a_group_shows_all_its_duplicates_whoever_marked_them(triage, lore):
    elsewhere = issue(5, "Rattle", "Duplicate of acme/valve#9")
    pulls = [pull(6, "Oil it"), pull(7, "Grease it", "Duplicate of #6")]
    triage.sync([issue(1, "Noise"), issue(2, "Hum", "Duplicate of #1"), issue(3, "Buzz"), elsewhere, *pulls])
    lore("triage", "duplicate", 3, 2)

    def show(number):
        found = lore("triage", "show", number)["duplicates"]
        return {(each["relation"], each["id"].removeprefix("acme/pump"), each["basis"]) for each in found}

    assert show(1) == {("duplicated_by", "#2", "tracker"), ("duplicated_by", "#3", "person")}
    assert show(2) == {("duplicate_of", "#1", "tracker"), ("duplicate_with", "#3", "person")}
    assert show(3) == {("duplicate_of", "#1", "person"), ("duplicate_with", "#2", "tracker")}
    assert show(5) == {("duplicate_of", "acme/valve#9", "tracker")}
    assert (show(6), show(7)) == ({("duplicated_by", "!7", "tracker")}, {("duplicate_of", "!6", "tracker")})
    assert "#3 Buzz" in lore.call("triage", "show", 2).out


def test_alike_tasks_are_candidates_but_only_the_same_title_or_error_makes_a_duplicate(triage, lore):
    body = "The old helper is deprecated, so call the standard constructor wherever it appears."
    titles = ["Replace the helper in the valve module", "Replace the helper in the gauge module"]
    triage.sync([issue(n, title, body) for n, title in enumerate([*titles, f"{titles[0]}s"], 1)])
    pairs = lore.sql("FROM duplicate_candidates WHERE iid = 1 AND similarity > 0.6 ORDER BY other_iid")
    assert [(each["other_iid"], each["is_duplicate"]) for each in pairs] == [(2, False), (3, True)]


def test_of_two_equally_similar_issues_the_one_that_was_still_open_comes_first(triage, lore):
    old = {"at": "2024-01-01T09:00:00Z", "state": "closed", "closed_at": "2024-01-02T09:00:00Z"}
    triage.sync([issue(1, "Gauge drifts", **old), issue(2, "Gauge sticks"), issue(3, "Gauge fogs")])
    assert lore.sql("SELECT other_iid FROM duplicate_candidates WHERE iid = 3 AND rank = 1") == [
        {"other_iid": 2}
    ]


@pytest.mark.slow
def test_with_the_encoder_a_report_in_other_words_is_the_nearest(triage, lore, real_encoder):
    others = [issue(n, f"Paint the {topic}") for n, topic in enumerate(TOPICS, 1)]
    triage.sync([*others, issue(20, "Screen is too dim to read"), issue(21, "Display brightness very low")])
    nearest = "SELECT other_iid FROM duplicate_candidates WHERE iid = 21 AND rank = 1"
    assert lore.sql(nearest) != [{"other_iid": 20}]
    lore("enrich", "issues")
    assert lore.sql(nearest) == [{"other_iid": 20}]


def test_similar_items_are_listed_by_the_percentage_that_is_shown(triage):
    (row,) = triage.run([issue(1, "The valve sticks")]).values()
    scores = {2: (0.5, 0.3), 3: (0.4, 0.7)}
    near = [
        Nearby(f"acme/pump#{iid}", row.entity_type, iid, score=score, similarity=words, is_duplicate=False)
        for iid, (score, words) in scores.items()
    ]
    assert [each.iid for each in list_similar(ItemTriage(row, (), tuple(near), ()))] == [3, 2]
