"""The pages about decisions: where their links lead, and what became of a decision."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest

from lore_pipelines.decisions.queries.cards import open_graph
from lore_pipelines.decisions.stages import EXTRACTED_DECISIONS
from lore_pipelines.text.sentences import squash
from lore_pipelines.web.pages import decisions as decision_pages
from tests.decisions.repositories import REASONED, Repo, write_adr
from tests.llm.scripted import enrich
from tests.web.test_pages import MARKUP, read

ADRS = [
    ("Keep carts in files", "Superseded by ADR 2", "We will do so."),
    ("Keep carts in a table", "Accepted", "We will do so."),
    ("Keep carts in memory", "Proposed\n\nSupersedes ADR 2", "We will do so."),
    ("Mail the invoices", "Accepted", "We will do so in `mail.py` and `post.py`."),
    ("Print foreign invoices", "Accepted\n\nPartially supersedes ADR 4", "We will do so."),
    ("Use Redis for sessions", "Accepted", f"We will do so. {MARKUP}"),
    ("Use Memcached for sessions", "Accepted", "We will do so."),
    ("Drop every session", "Proposed", "If accepted, this supersedes ADR 7."),
]


@pytest.fixture
def shop(home, tmp_path, add, build):
    repo = Repo(tmp_path / "shop")
    repo.git("remote", "add", "origin", "https://git.example/acme/shop.git")
    repo.commit("Start", {"mail.py": "RETRIES = 1\n", "post.py": "STAMPS = 2\n"})
    for number, (title, status, decision) in enumerate(ADRS, 1):
        repo.commit(
            "Write", {f"docs/adr/000{number}-x{number}.md": write_adr(number, title, status, decision)}
        )
    message = "Try three times\n\nThe relay drops the first two.\n\nFixes #41"
    repo.commit(message, {"mail.py": "# The relay is slow to wake.\nRETRIES = 3\n", "post.py": None})
    repo.commit("Tidy", {"mail.py": "# The relay is slow to wake.\nRETRIES=3\n"})
    add("git", repo.path)
    build("decision_sources")
    enrich(home, EXTRACTED_DECISIONS, None)
    build("decision_threads", "decision_anchors", "decision_graph", "search_index")
    return repo


def find_id(home, words):
    (id,) = [each.id for each in open_graph(home, name(home)).list_decisions() if words in each.title]
    return id


def name(home):
    return home.lake.read_versions("decision_graph").popitem()[0]


def list_texts(page, selector):
    return [squash(each.text()) for each in page.css(selector)]


def follow(client, link):
    return read(client.get(link.attributes["href"].partition("#")[0]))


SUCCESSORS = {
    "in files": ("Superseded by “Keep carts in a table”", "已被“Keep carts in a table”取代"),
    "in a table": (
        "Proposed successor, not in effect: “Keep carts in memory”",
        "提议中的后继决策（未生效）：“Keep carts in memory”",
    ),
    "Mail the": ("Partly superseded by “Print foreign invoices”", "部分内容已被“Print foreign invoices”取代"),
    "Memcached": (
        "Proposed successor, not in effect: “Drop every session”",
        "提议中的后继决策（未生效）：“Drop every session”",
    ),
}


def test_a_successor_is_named_wherever_a_decision_appears(shop, home, connect):
    for place, language in enumerate(("en", "zh")):
        client = connect(home, language)
        for words, sentences in SUCCESSORS.items():
            id = find_id(home, words)
            for path in ("/decisions", f"/decisions/why?target={id}", f"/search?q={id}"):
                assert sentences[place] in list_texts(read(client.get(path)), ".successor"), path
            page = read(client.get(f"/decisions/{id}"))
            assert list_texts(page, ".card.successor > p") == [sentences[place]]
            assert sentences[place] in list_texts(page, ".node.start small")
            assert not re.search(r"\d%", page.css_first("main").text())


def test_the_later_decision_says_what_it_does_to_the_earlier(shop, home, connect):
    for words, sentence in {
        "in a table": "Supersedes “Keep carts in files”",
        "in memory": "Proposes to supersede “Keep carts in a table”",
        "Print foreign": "Supersedes part of “Mail the invoices”",
    }.items():
        page = read(connect(home).get(f"/decisions/{find_id(home, words)}"))
        assert any(text.startswith(sentence) for text in list_texts(page, ".prose dd"))


def test_a_decisions_page_has_its_own_conflicts_and_drift(shop, home, connect):
    client = connect(home)
    redis, mail = (read(client.get(f"/decisions/{find_id(home, each)}")) for each in ("Redis", "Mail the"))
    assert {each.partition(" Proposed")[0] for each in list_texts(redis, "#conflicts .numbered li")} == {
        "This decision",
        "Use Memcached for sessions",
    }
    assert list_texts(mail, "#drift .path") == ["post.py"]
    assert not redis.css("#drift") + mail.css("#conflicts")
    situation = client.get(f"/api/decisions/{find_id(home, 'Mail the')}/situation").json()
    assert [(tie["effect"], tie["is_later"]) for tie in situation["ties"]] == [("supersedes_part", True)]


def test_only_a_decisions_own_source_files_can_be_opened(shop, home, connect):
    client, address = connect(home), f"/decisions/{find_id(home, 'Redis')}/source"
    page = read(client.get(address, params={"name": "doc:docs/adr/0006-x6.md"}))
    assert page.css_first(".markdown h3").text() == "6. Use Redis for sessions"
    assert not page.css("#injected")
    outside = page.css_first("a.outside").attributes["href"]
    assert outside == "https://git.example/acme/shop/blob/HEAD/docs/adr/0006-x6.md"
    for other in ("doc:mail.py", "doc:../home/config.json", "nothing"):
        assert client.get(address, params={"name": other}).status_code == 404
    shop.path.rename(shop.path.with_name("moved"))
    assert (
        "cannot be read from the clone"
        in client.get(address, params={"name": "doc:docs/adr/0006-x6.md"}).text
    )


def test_each_source_of_a_decision_opens_its_own_place(sample, connect):
    client = connect(sample)

    def open_sources(words):
        page = read(client.get(f"/decisions/{find_id(sample, words)}"))
        return {link.text(): follow(client, link) for link in page.css("#sources a")}

    fourth, third = open_sources("Correct resistance to 20"), open_sources("Keep results in SQLite")
    assert "Correct resistance" in fourth["docs/adr/0004-correct-resistance-to-20c.md"].css_first("h3").text()
    assert fourth["eol/limits.py:13"].css_first("#line a").text() == "13"
    assert "#issuecomment-" in fourth["the thread of #6"].css_first("#note a.outside").attributes["href"]
    assert "Pull request #9" in fourth["PR #9"].css_first(".heading").text()
    assert "f84dea7" in third["commit f84dea7"].css_first(".heading").text()


def test_a_trail_stays_in_lore(sample, connect):
    client = connect(sample)
    page = read(client.get(f"/decisions/{find_id(sample, 'Keep results in SQLite')}"))
    links = page.css(".timeline a")
    assert {urlsplit(each.attributes["href"]).path.split("/")[1] for each in links} >= {"read", "issues"}
    assert all(follow(client, each).css("h1") for each in links)
    assert not page.css(".timeline a.outside")


def test_a_hash_is_found_by_search(shop, home, connect):
    client, sha = connect(home), shop.git("rev-parse", "HEAD~")
    first = read(client.get("/search", params={"q": sha[:8].upper()})).css_first(".results .title")
    assert (first.text(), parse_qs(urlsplit(first.attributes["href"]).query)["id"]) == (
        "Try three times",
        [sha],
    )
    assert "Nowhere on record" not in client.get("/search", params={"q": sha, "closest": True}).text
    assert not read(client.get("/search", params={"q": sha, "author": "nobody"})).css(".results")


def test_why_leads_with_the_origin_and_not_with_the_last_commit(shop, home, connect):
    client = connect(home)
    page = read(client.get("/decisions/why?target=mail.py:2"))
    assert list_texts(page, "#comment blockquote") == ["The relay is slow to wake."]
    assert list_texts(page, "#origin .headline") == ["Try three times"]
    assert "The relay drops the first two." in page.css_first("#origin").text()
    # There is no tracker, so the issue is at the remote, and its link says so.
    assert page.css_first("#origin a.outside").attributes["href"] == "https://git.example/acme/shop/issues/41"
    assert list_texts(page, "#history .tag") == ["Formatted it", "Changed it", "Wrote it"]
    assert not page.css("#later")
    assert "No decision" not in page.text()
    assert follow(client, page.css_first("#origin .headline a")).css_first("h1").text() == "Try three times"


def test_a_hash_can_be_asked_even_if_no_sync_has_read_it(shop, home, connect):
    client, sha = connect(home), shop.commit("Wait between tries", {"mail.py": "RETRIES=3\nPAUSE=9\n"})
    page = read(client.get("/decisions/why?target=mail.py:2"))
    address = page.css_first("#origin .headline a").attributes["href"]
    assert parse_qs(urlsplit(address).query)["target"] == [sha]
    for path in (address, f"/decisions/why?target={sha[:7]}"):
        assert list_texts(read(client.get(path)), "#origin .headline") == ["Wait between tries"]


def test_a_decisions_lines_lead_to_why_until_they_are_gone(shop, home, connect, build):
    def open_decision():
        build("decision_sources")
        enrich(home, EXTRACTED_DECISIONS, None)
        build("decision_threads", "decision_anchors", "decision_graph", "search_index")
        return read(client.get(f"/decisions/{find_id(home, 'instead of cookies')}"))

    client = connect(home)
    shop.commit(REASONED, {"session.py": "import redis\n\nSTORE = redis.Redis(port=6380)\n"})
    lines = follow(client, open_decision().css_first("#anchors a"))
    assert list_texts(lines, "#origin .headline") == [REASONED.partition("\n")[0]]
    shop.commit("Go without", {"session.py": "def load_user(request):\n    return None\n"})
    page = open_decision()
    assert list_texts(page, ".heading .tag") == ["Code gone"]
    assert "no longer in force" in page.css_first(".card.successor").text()
    assert not page.css("#anchors a")


def test_a_long_list_opens_with_what_a_newcomer_needs(sample, connect, monkeypatch):
    monkeypatch.setattr(decision_pages, "_NEEDED", 3)
    weights = {each.title: each.weight for each in open_graph(sample, name(sample)).list_decisions()}
    shown = list_texts(read(connect(sample).get("/decisions")), "#needed .title")
    assert [weights[title] for title in shown] == sorted(weights.values(), reverse=True)[:3]


@pytest.mark.parametrize("command", [("decisions", "show"), ("impact",)])
def test_the_commands_show_the_successors_conflicts_and_drift_of_the_page(shop, home, lore, command):
    def show(words):
        return squash(lore.call(*command, find_id(home, words), "--repo", shop.path).out)

    assert f"Proposed successor, not in effect {find_id(home, 'in memory')}" in show("in a table")
    assert f"Partly superseded by {find_id(home, 'foreign')}" in show("Mail the")
    assert "post.py" in show("Mail the").partition("The code has moved on")[2]
    assert find_id(home, "Memcached") in show("Redis").partition("Conflicts")[2]
    data = lore("impact", find_id(home, "in a table"), "--repo", shop.path)
    assert data["situation"]["ties"][0]["effect"] == "proposes"


def test_the_evidence_of_a_tie_says_whose_words_it_is(shop, home, connect):
    def list_speakers(words):
        return list_texts(read(connect(home).get(f"/decisions/{find_id(home, words)}")), ".speaker")

    assert "“Keep carts in files” says, in docs/adr/0001-x1.md:" in list_speakers("in a table")
    assert list_speakers("in files") == ["This decision says, in docs/adr/0001-x1.md:"]


def test_a_commits_own_decisions_are_told_apart_from_their_successors(shop, home, connect, lore):
    own, later = find_id(home, "in files"), find_id(home, "in a table")
    sha = open_graph(home, name(home)).get_decision(own).commits[0]
    page = read(connect(home).get(f"/decisions/why?target={sha}"))
    assert list_texts(page, "#decisions .title") == ["Keep carts in files"]
    assert list_texts(page, "#successors .title") == ["Keep carts in a table"]
    why = lore("why", sha, "--repo", shop.path)
    assert ([each["id"] for each in why["decisions"]], why["successors"]) == ([own, later], [later])
    before, _, after = lore.call("why", sha, "--repo", shop.path).out.partition("Later decisions")
    assert "Keep carts in files" in before
    assert "Keep carts in a table" in after
