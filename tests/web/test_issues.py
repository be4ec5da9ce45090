"""An issue's page: how it ended, its whole text and its duplicates."""

import pytest

from lore_pipelines.actions.triage import rule_on_duplicate
from lore_pipelines.tracker.item_text import read_item_text
from lore_pipelines.triage.queries import read_item
from lore_pipelines.triage.stages import ITEM_INTENT
from lore_pipelines.web.links import link
from tests.llm.scripted import enrich
from tests.tracker.payloads import write_json
from tests.triage.items import issue, pull
from tests.web.test_decisions import follow, list_texts
from tests.web.test_pages import read

REPORT = (
    "The valve sticks.\n\n" + "It does so every morning. " * 40 + "\n\n| Valve | Bar |\n|-|-|\n| V2 | 7 |"
)
CLOSED = {"state": "closed", "closed_at": "2026-03-03T09:00:30Z", "closed_by": {"login": "bo"}}


@pytest.fixture
def pump(home, add, build, tmp_path):
    items = [
        issue(1, "The valve sticks", f"{REPORT}\n\n![gauge](https://pictures.example/gauge.png) See #2."),
        issue(2, "Morning trouble", "Nothing flows before nine."),
        issue(3, "Cold start", "No water at dawn.", replies=[("bo", "Duplicate of #1")], **CLOSED),
        issue(4, "Paint it red", replies=[("bo", "We will not do this, as red means fire.")], **CLOSED),
        issue(5, "The seal leaks", **CLOSED),
        pull(6, "Replace the seal", "Fixes #5", merged_at=CLOSED["closed_at"], **CLOSED),
        issue(7, "Which hose?", replies=[("cy", f"Hose number {each}.") for each in range(55)]),
        issue(8, "Fix a typo in the README", "It says pmup.", labels=["editorial"]),
    ]
    add("tracker", write_json(tmp_path / "export.json", items))
    build()
    enrich(home, ITEM_INTENT, None)
    build("triage")
    return home


def open_issue(client, number, **query):
    return read(client.get(link("issues", f"acme/pump#{number}", **query)))


def test_the_whole_description_is_shown_and_loads_no_picture(pump, open_page):
    page, asked = open_page(pump, "/issues", viewport={"width": 360, "height": 700}), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(link("issues", "acme/pump#1"))
    description = page.locator("#description")
    assert description.locator("td").all_inner_texts() == ["V2", "7"]
    assert description.get_by_role("link", name="gauge").get_attribute("href").endswith("/gauge.png")
    assert all(url.startswith("http://127.0.0.1:") for url in asked)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    description.get_by_role("link", name="#2").click()
    assert page.locator("h1").inner_text() == "Morning trouble"


def test_duplicates_include_those_that_a_person_marked(pump, connect):
    second, first = (read_item(pump, f"acme/pump#{number}").item for number in (2, 1))
    rule_on_duplicate(pump, second, first, is_duplicate=True)
    client = connect(pump)
    assert sorted(list_texts(open_issue(client, 1), "#duplicates li > div")) == [
        "Cold start #3 A repeat of this issueMarked in the tracker",
        "Morning trouble #2 A repeat of this issueMarked by a person",
    ]
    assert list_texts(open_issue(client, 2), "#duplicates .title") == ["The valve sticks", "Cold start"]


def test_a_link_to_a_note_opens_the_page_that_has_it(pump, connect):
    client = connect(pump)
    assert len(open_issue(client, 7).css(".notes > li")) == 50
    opening = read_item_text(pump, "acme/pump#2").opening_id
    assert list_texts(open_issue(client, 2, note=opening), "#note") == ["Nothing flows before nine."]
    page = open_issue(client, 7, note=752)
    assert list_texts(page, "#note .markdown") == ["Hose number 52."]
    assert list_texts(follow(client, page.css_first("[rel=prev]")), ".notes .markdown")[0] == "Hose number 0."


def test_upkeep_is_named_and_can_be_left_out(pump, connect):
    client = connect(pump)
    assert list_texts(read(client.get("/issues?upkeep=true")), ".ranked .tag")[0] == "Upkeep"
    assert "typo" in read(client.get("/issues?upkeep=")).text()
    assert "typo" not in read(client.get("/issues?upkeep=false")).text()
    assert [each["iid"] for each in client.get("/api/triage?upkeep=true").json()["items"]] == [8]


def test_a_closed_item_opens_with_how_it_ended(pump, connect):
    client = connect(pump)
    pages = {number: open_issue(client, number) for number in (1, 3, 4, 5, 6)}
    assert {number: list_texts(page, ".heading + #ending .headline") for number, page in pages.items()} == {
        1: [],
        3: ["Closed as a duplicate of #1 The valve sticks"],
        4: ["Closed with this comment:"],
        5: ["Closed by the merged pull request #6 Replace the seal"],
        6: ["It was merged."],
    }
    assert follow(client, pages[5].css_first("#ending a")).css_first("h1").text() == "Replace the seal"
    comment = follow(client, pages[4].css_first("#ending a"))
    assert list_texts(comment, "#note .markdown") == ["We will not do this, as red means fire."]


@pytest.mark.parametrize(("words", "labels"), [("Closing in favour of #1.", []), ("See #1.", ["duplicate"])])
def test_an_issue_that_ended_as_a_duplicate_is_one_everywhere(
    home, add, build, tmp_path, lore, connect, words, labels
):
    others = [issue(number, f"Hose {number}") for number in (1, *range(3, 40))]
    add("tracker", write_json(tmp_path / "export.json", [*others, issue(2, "Cold start")]))
    build()
    write_json(
        tmp_path / "export.json", [*others, issue(2, "Cold start", "", labels, [("bo", words)], **CLOSED)]
    )
    build()
    ending = lore("explain", "issues", 2)["ending"]
    assert (ending["how"], ending["item_id"]) == ("duplicate", "acme/pump#1")
    assert lore("triage", "show", 2)["item"]["duplicate_of"] == "acme/pump#1"
    assert "#2 Cold start" in lore.call("triage", "duplicates").out
    assert list_texts(open_issue(connect(home), 1), "#duplicates .title") == ["Cold start"]
    assert list_texts(open_issue(connect(home), 2), "#duplicates .title") == ["Hose 1"]


def test_explain_lists_a_duplicate_that_a_person_marked_until_it_is_reset(pump, lore):
    def list_related(number):
        return {each["iid"]: each["relation"] for each in lore("explain", "issues", number)["related"]}

    lore("triage", "duplicate", 7, 8)
    assert (list_related(7), list_related(8)) == ({8: "duplicates"}, {7: "duplicated_by"})
    lore("triage", "reset", 7)
    assert list_related(8) == {}


def test_the_triage_page_has_the_lists_of_the_command_and_one_name_for_a_pull_request(sample, connect):
    page = read(connect(sample).get("/issues"))
    assert "bad parts ship" in list_texts(page, "#harm blockquote")[0]
    assert list_texts(page, "#patterns strong") == [
        "Same bug, many reports",
        "Competing pull requests",
        "Feature creep",
        "XY problem",
    ]
    assert "Compare it with PR #22" in page.text()
    assert "!22" not in page.text()
    chinese = read(connect(sample, "zh").get("/issues")).text()
    assert "合并请求 #22" in chinese
    assert "PR #" not in chinese
