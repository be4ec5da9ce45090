import json
import re

from lore_pipelines.catalog.sample import SAMPLE
from lore_pipelines.triage.enums import PatternKind
from tests.triage.items import crash, issue, pull

LOSS = "When I press save on 2.1 it fails, and all my records are gone."
ITEMS = [
    issue(1, "Typo in the help text", "It says recieve where it should say receive."),
    issue(2, "Error on saving", LOSS),
    crash(3),
    crash(4),
    issue(5, "Old fault", LOSS.replace("save", "load"), state="closed"),
    pull(6, "Fix the crash at pump start", "Fixes #3", ["seal.py"]),
]


def test_the_list_is_ranked_and_each_priority_is_the_sum_of_its_reasons(triage, lore):
    triage.configure(cues={"critical": ["records are gone"]})
    rows = triage.run(ITEMS)
    items = lore("triage")["items"]
    assert (items[0]["iid"], items[-1]["iid"], len(items)) == (2, 4, 5)
    assert items[0]["priority"] == sum(reason["points"] for reason in items[0]["reasons"])
    assert (rows[5].severity, rows[5].priority, rows[5].rank) == ("critical", 0, None)
    assert [each["iid"] for each in lore("triage", "--kind", "mr")["items"]] == [6]
    assert "critical severity" in lore.call("triage", "--limit", 1).out
    assert LOSS in lore.call("triage", "show", "pump#2").out
    assert "#4 Pump crashes" in lore.call("triage", "duplicates").out


def test_a_guessed_severity_is_unknown_and_moves_no_rank_but_words_of_harm_are_shown(triage, lore, tmp_path):
    plain = issue(
        7, "Error on printing", "When I press print on 2.1 it fails, and the page stays in the queue."
    )
    rows = triage.run([*ITEMS, plain, crash(8, "Gauge crashes", labels=["P1"])])
    assert [rows[n].severity for n in (1, 2, 3, 7, 8)] == ["low", None, None, None, "high"]
    assert rows[2].priority == rows[7].priority
    assert lore("triage", "--out", tmp_path / "out")["unrated_harm"] == {"acme/pump#2": LOSS}
    assert LOSS in (tmp_path / "out/SUMMARY.md").read_text(encoding="utf-8")
    assert "Severity: unknown" in lore.call("triage", "show", 2).out

    lore("triage", "set", 2, "--severity", "critical")
    overview = lore("triage")
    assert (overview["items"][0]["iid"], overview["unrated_harm"]) == (2, {})


def test_an_approval_counts_only_for_the_commit_that_it_names(triage):
    def approved(number, words, **more):
        return pull(number, f"Step{number}", "", replies=[("lee", words)], head={"sha": "abc1234f"}, **more)

    rows = triage.run(
        [
            issue(9, "Plans", by="lee", author_association="OWNER"),
            *(approved(1, "ACK abc1234"), approved(2, "ACK fed4321"), approved(3, "Concept ACK")),
            approved(4, "LGTM", draft=True),
        ]
    )
    assert [rows[n].next_action == "merge" for n in (1, 2, 3, 4)] == [True, False, False, False]
    assert rows[1].priority > rows[2].priority > rows[4].priority


def test_an_approval_lapses_after_a_quiet_year_and_a_maintainers_note_needs_no_details(triage):
    def triage_on(day):
        note = issue(9, "Broken", "", ["bug"], by="lee", author_association="OWNER", at=f"{day}T09:00:00Z")
        return triage.run(
            [note, issue(8, "Broken too", "", ["bug"]), pull(1, "Step", replies=[("lee", "LGTM")])]
        )

    rows = triage_on("2026-11-01")
    assert (rows[1].next_action, rows[8].actionability, rows[9].actionability) == (
        "merge",
        "needs_info",
        "actionable",
    )
    lapsed = triage_on("2027-11-01")[1]
    assert (lapsed.next_action, "approved" in {each.key for each in lapsed.reasons}) == ("ping", False)


def test_reports_link_up_keep_text_as_text_and_spare_the_users_files(triage, lore, tmp_path):
    out, hostile = tmp_path / "out", issue(7, "<script>x</script> | [a](javascript:b)\n# c")
    triage.run([*ITEMS, hostile])
    lore("triage", "--out", out)
    pages = {path: path.read_text(encoding="utf-8") for path in out.rglob("*.md")}
    assert "## Relationships\n\n- Duplicate of [ISSUE:3]" in pages[out / "items/issue-4.md"]
    assert "Addressed by [PR:6]" in pages[out / "briefs/issue-3.md"]
    for path, text in pages.items():
        assert not re.search(r"(?<!\\)<script|[^\\]\]\(javascript|^# c", text, re.MULTILINE)
        assert all((path.parent / link).exists() for link in re.findall(r"\]\(([\w./-]+\.md)\)", text))

    (out / "items/mine.md").write_text("Notes")
    triage.run([*ITEMS, hostile | {"state": "closed"}])
    lore("triage", "--out", out)
    assert [(out / "items" / name).exists() for name in ("issue-7.md", "mine.md")] == [False, True]
    (out / "SUMMARY.md").write_text("Mine")
    assert (lore.call("triage", "--out", out).status, (out / "SUMMARY.md").read_text()) == (2, "Mine")


def test_delta_shows_what_changed_since_the_last_look_once(triage, lore):
    def look():
        (delta,) = lore("triage", "--delta")["delta"]
        return [
            [each["id"].removeprefix("acme/pump") for each in delta[name]]
            for name in ("new", "changed", "closed")
        ]

    triage.run(ITEMS[:2])
    assert look() == [["#2", "#1"], [], []]
    triage.run([ITEMS[0] | {"labels": [{"name": "P0"}]}, ITEMS[1] | {"state": "closed"}, ITEMS[2]])
    assert look() == [["#3"], ["#1"], ["#2"]]
    assert "nothing has changed" in lore.call("triage", "--delta").out


def test_before_a_model_has_read_them_items_are_listed_and_said_to_be_unread(triage, lore):
    assert lore.call("triage").status == 17
    triage.sync(ITEMS)
    assert "No model has read 5 of them" in lore.call("triage").out


def test_a_request_that_cannot_be_met_names_the_cause(triage, lore):
    triage.sync(ITEMS)
    for arguments, status, words in [
        (["-p", "valve"], 17, "valve"),
        (["show", "99"], 17, "99"),
        (["show", "!3"], 17, "!3"),
        (["show", "three"], 2, "three"),
        (["set", "3"], 2, "Nothing"),
        (["duplicate", "3", "3"], 2, "twice"),
        (["duplicate", "3", "6"], 2, "two issues"),
        (["reset", "3"], 2, "Nobody"),
    ]:
        outcome = lore.call("-J", "triage", *arguments)
        assert (outcome.status, words in outcome.error["message"]) == (status, True), arguments


def test_enrich_issues_reads_the_items_and_brings_triage_up_to_date(triage, lore):
    triage.sync(ITEMS)
    assert lore("enrich", "issues")["enriched"] == 6
    assert lore.sql("SELECT item_type, tone, tests FROM triage_items WHERE iid IN (2, 6) ORDER BY iid") == [
        {"item_type": "bug", "tone": "neutral", "tests": None},
        {"item_type": "bug", "tone": "neutral", "tests": "none"},
    ]


def test_the_sample_tracker_shows_each_pattern(triage):
    rows = triage.run(json.loads((SAMPLE / "tracker" / "issues.json").read_bytes()))
    assert (rows[21].rank, rows[21].item_type, rows[19].next_action, rows[23].next_action) == (
        1,
        "bug",
        "close_duplicate",
        "ask",
    )
    assert set(triage.patterns) == set(PatternKind)
    assert (
        triage.relationships["chengyue/eol-tester!21 fixes chengyue/eol-tester#15"].fit,
        rows[22].change.problem,
    ) == ("strong", rows[15].title)
