from datetime import UTC, date, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lore_pipelines.hashes import hash_values
from lore_pipelines.search.indexer import update_index
from lore_pipelines.search.queries import Filters, search_index
from lore_pipelines.search.section import Card, Entry, IndexSection

many_in_one_home = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)


def entry(id, text, title="", **more):
    return Entry(more.pop("kind", "mail"), id, title, text, **more)


def fill(home, *contents):
    section = IndexSection(
        "test", (), lambda _: {"all": hash_values(contents)} if contents else {}, lambda *_: contents
    )
    return update_index(home, [section])


def find(home, query, limit=20, **filters):
    return [result.id for result in search_index(home, query, Filters(**filters), limit)]


@pytest.mark.parametrize(
    "query", ["报价", "价", "单", "报价单", "L形硬排", "l形", "PRJ-23-0905", "ｐｒｊ－23－0905", "项目PRJ"]
)
def test_chinese_words_and_codes_are_found_inside_unspaced_text(home, query):
    fill(home, entry("hit", "项目PRJ-23-0905的L形硬排请发报价单"), entry("miss", "报告 PRJ-23-09051 形状"))
    assert find(home, query) == ["hit"]


@pytest.mark.parametrize("cut", ["\n", " \n", "\n> > ", "\u200b"])
def test_a_chinese_word_is_found_and_shown_whole_across_a_line_wrap(home, cut):
    fill(home, entry("hit", f"请确认冲压{cut}模费用"), entry("miss", "冲压\n\n模具，冲压\t模"))
    (result,) = search_index(home, "冲压模", Filters(), 5)
    assert (result.id, result.snippet) == ("hit", "请确认冲压模费用")


def test_chinese_commas_separate_the_words_of_a_query(home):
    fill(home, entry("both", "交期已定，请报价"), entry("one", "报价"))
    assert find(home, "报价，交期") == find(home, "报价、交期") == ["both"]


def test_a_word_that_starts_with_a_dash_is_not_an_option(home, lore):
    fill(home, entry("a", "tested at -40°C"), entry("b", "tested"))
    assert [found["id"] for found in lore("search", "-40°C", "-tested", "-n", "5")["results"]] == ["a"]


@many_in_one_home
@given(
    st.lists(st.text("报价单交，", min_size=1, max_size=8), max_size=6),
    st.text("报价单交", min_size=1, max_size=4),
)
def test_a_chinese_word_finds_exactly_the_texts_that_contain_it(home, texts, word):
    fill(home, *(entry(str(number), text) for number, text in enumerate(texts)))
    assert sorted(find(home, word)) == [str(number) for number, text in enumerate(texts) if word in text]


@many_in_one_home
@given(st.lists(st.sampled_from([*"\"'*^:(){}-+%_\\\0 ", "AND", "OR", "NOT", "NEAR", "text", "\ud800"])))
def test_nothing_typed_is_query_syntax(home, pieces):
    fill(home, entry("a", "copper"))
    assert find(home, "".join(pieces)) == []
    assert find(home, "copper " + "".join(piece for piece in pieces if not piece.isalpha())) == ["a"]


def test_a_quoted_phrase_must_stand_together(home):
    fill(home, entry("together", "the lead time is long"), entry("apart", "time to lead"))
    assert sorted(find(home, "lead time")) == ["apart", "together"]
    assert find(home, '"lead time"') == find(home, "“lead time”") == ["together"]


def test_new_text_ranks_above_quoted_history_and_each_message_shows_once(home):
    long = "burr " + "filler " * 2000 + "burr"
    fill(home, entry("quoted", "ok", quoted="burr burr burr"), entry("new", long, quoted="burr"))
    assert find(home, "burr") == ["new", "quoted"]


def test_words_may_be_spread_over_text_and_attachments(home):
    fill(
        home,
        entry("a", "see the drawing", attachments=(("rev-C.pdf", "flatness 0.2"),)),
        entry("b", "drawing"),
    )
    assert find(home, "drawing flatness") == find(home, "rev-C.pdf") == ["a"]


def test_a_phrase_is_found_wherever_a_long_text_is_cut(home):
    fill(home, *(entry(str(n), "x " * n + "nickel plated copper" + " y" * 500) for n in range(1400, 1520)))
    assert len(find(home, '"nickel plated copper"', limit=500)) == 120


def test_the_snippet_shows_the_match(home):
    fill(
        home,
        entry("a", "无关。" * 300 + "样件交期推迟" + "无关。" * 300),
        entry("b", "so " * 300 + "two cracks"),
    )
    for query, shown in [("交期", "样件交期推迟"), ("cracked", "two cracks")]:
        (result,) = search_index(home, query, Filters(), 5)
        assert shown in result.snippet
        assert len(result.snippet) < 210


@pytest.mark.parametrize(
    "filters",
    [
        {"kinds": ["issue"]},
        {"author": "WEI@"},
        {"until": date(2026, 3, 2)},
        {"project": "g/r"},
        {"ids": ["low"]},
    ],
)
def test_filters_apply_before_the_limit(home, filters):
    day = datetime(2026, 3, 2, 23, 59, tzinfo=UTC)
    low = entry("low", "burr " + "x " * 99, kind="issue", author="wei@x.example", date=day, project="g/r")
    fill(home, low, *(entry(str(n), "burr burr", date=day.replace(day=3)) for n in range(30)))
    assert find(home, "burr", limit=1) != ["low"]
    assert find(home, "burr", limit=1, **filters) == ["low"]


def test_a_filter_that_nothing_passes_finds_nothing(home):
    fill(home, entry("a", "burr"))
    assert find(home, "burr", ids=[]) == []


def test_the_index_follows_edits_and_deletions(home):
    kept = entry("kept", "铜排 copper")
    fill(home, kept, entry("edited", "旧价 old"), Card("item", "1", {"n": 1}, ("key",)))
    assert fill(home, kept, entry("edited", "新价 new"), Card("item", "1", {"n": 2}, ("key",))) == 1
    assert [find(home, word) for word in ("copper", "旧价", "新价")] == [["kept"], [], ["edited"]]
    assert home.index.find_cards("item", "key") == [{"n": 2}]

    fill(home)
    fill(home, entry("other", "tin"))
    assert (find(home, "copper"), home.index.read_card("item", "1")) == ([], None)


def test_days_in_the_wrong_order_are_refused(lore):
    outcome = lore.call("-J", "search", "burr", "--since", "2026-05-01", "--until", "2026-01-01")
    assert (outcome.status, "is after" in outcome.error["message"]) == (2, True)


def test_of_a_very_common_word_the_last_indexed_hits_that_pass_the_filter_are_ranked(home, monkeypatch):
    monkeypatch.setattr("lore_pipelines.search.ranking._MAX_RANKED", 100)
    fill(home, entry("old", "seal", "seal"), *(entry(str(number), "a seal ring") for number in range(100)))
    assert find(home, "seal", limit=1) == ["99"]
    assert find(home, "seal", limit=2)[0] == "old"
    assert find(home, "seal", limit=1, ids={"old", "7"}) == ["old"]
