import json
import math

import pytest

from lore_pipelines.ask.evaluation import Attempt, Question, score_attempts
from lore_pipelines.ask.findings import Findings, Fit, Reach
from lore_pipelines.catalog.question_files import read_questions
from lore_pipelines.errors import InputError
from lore_pipelines.search.section import Entry
from tests.ask.test_answers import passage
from tests.mail.compose import compose, deliver
from tests.search.test_queries import fill


def attempt(expected, *found, words=()):
    """Each of `found` is the IDs of a passage's records, the leading one first."""
    passages = tuple(
        passage("issue", ids[0], "", story=tuple(passage("mr", id, "") for id in ids[1:])) for ids in found
    )
    findings = Findings("?", passages, Fit.GOOD if found else Fit.NONE, (), Reach(True, 0.5))
    return Attempt(Question("?", frozenset(expected), words), findings)


def test_the_scores_follow_the_place_of_the_first_hit():
    answerable = [attempt("a", "a"), attempt("a", "x", "ya"), attempt("a", *"xyza"), attempt("a")]
    scores = score_attempts([*answerable, attempt(""), attempt("", "x")])
    counts = [each.count for each in (scores.top_1, scores.top_3, scores.top_10, scores.top_3_leading)]
    assert (counts, scores.top_3.share, scores.mrr) == ([1, 2, 3, 1], 0.5, (1 + 1 / 2 + 1 / 4) / 4)
    assert scores.ndcg_10 == pytest.approx((1 + 1 / math.log2(3) + 1 / math.log2(5)) / 4, abs=1e-4)
    assert (scores.answerable_nothing_fits.count, scores.unanswerable_nothing_fits.share) == (1, 0.5)
    missed = [(miss.rank, miss.first and miss.first.id) for miss in scores.misses]
    assert missed == [(4, "x"), (None, None), (None, "x")]


@pytest.mark.parametrize(("found", "ndcg"), [(["ab"], 1), (["a", "b"], 1), (["a", "xa"], 0.6131)])
def test_ndcg_counts_each_expected_record_once_and_a_story_as_one(found, ndcg):
    assert score_attempts([attempt("ab", *found)]).ndcg_10 == ndcg


@pytest.mark.parametrize(
    ("words", "is_right"),
    [(["19", "USD"], True), (["9"], False), (["19", "euro"], False), (["冲压模"], True), (["it’s 19"], True)],
)
def test_a_quotation_must_have_all_the_words(words, is_right):
    assert Question("?", words=tuple(words)).accepts("a", "It's\n19 usd, 请确认冲压\n模费用") is is_right


@pytest.fixture
def read(home, tmp_path):
    fill(
        home,
        Entry("issue", "a/shop#1", "Sessions", "Keep sessions in Redis.", project="a/shop"),
        Entry("mr", "b/till!1", "Receipts", "Print receipts on thermal paper.", project="b/till"),
        Entry("commit", "1abc234f", "Round prices", "Round prices to cents.", project="shop"),
    )

    def read_file(text, name="questions.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_questions(home, tmp_path / name)

    return read_file


def test_expected_records_are_given_as_people_see_them(read):
    file = read("Question;Expected;Project\nA?;issue a/shop#1 | 1abc;\nB?;#1;till\nC?;1;a/shop\nD?;;\n")
    expected = [{"a/shop#1", "1abc234f"}, {"b/till!1"}, {"a/shop#1"}, set()]
    assert [each.expected for each in file.questions] == expected


def test_the_code_fence_around_a_pasted_table_is_no_question(read):
    assert len(read("```csv\nquestion,expected\nA?,1abc\n```\n").questions) == 1


def test_a_mail_is_expected_by_its_message_id(tmp_path, home, add, build, lore):
    add("mail", deliver(tmp_path / "inbox", a=compose("a")))
    build()
    (mail,) = lore("mail", "list")["items"]
    rows = [
        {"question": "?", "expected": [id]} for id in ("<a@example.com>", "a@example.com", mail["id"][:10])
    ]
    (tmp_path / "q.json").write_text(json.dumps(rows), encoding="utf-8")
    assert [each.expected for each in read_questions(home, tmp_path / "q.json").questions] == [
        {mail["id"]}
    ] * 3


def test_an_unknown_id_is_reported_with_its_row_and_is_no_miss(read):
    file = read("question,expected\nA?,1abc|#99\nB?,#1\n")
    assert (len(file.questions), file.left_out) == (1, 1)
    assert [(each.where[-5:], each.id, each.problem) for each in file.unknown_ids] == [
        ("row 2", "#99", "is not in the index"),
        ("row 3", "#1", "could be issue a/shop#1 or mr b/till!1"),
    ]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("question,answer\nA?,#1\n", "row 2: expected is missing"),
        ("question,expected\n,1abc\n", "row 2: question is empty"),
        ("question,expected\nA?,#99\n", "No question can be scored"),
        ("question,expected,project\nA?,1abc,nowhere\n", "row 2: .*nowhere"),
        ('{"question": "A?", "expected": [{"id": 1}]}', "expected must be text"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(read, text, problem):
    with pytest.raises(InputError, match=problem):
        read(text)


def test_the_command_scores_ask_beside_search(tmp_path, read, lore):
    rows = [
        {"question": "Why are the sessions in Redis?", "expected": ["a/shop#1"]},
        {"question": "receipts paper", "words": "thermal paper"},
        {"question": "Round prices", "expected": ["a/shop#1", "#99"]},
        {"question": "Who feeds the giraffe?", "expected": []},
    ]
    read("\n".join(map(json.dumps, rows)), "q.jsonl")
    scores = lore("eval", "ask", tmp_path / "q.jsonl")
    counts = [scores[name]["count"] for name in ("top_1", "search_top_3", "unanswerable_nothing_fits")]
    assert counts == [2, 1, 1]
    shown = lore.call("eval", "ask", tmp_path / "q.jsonl")
    assert "First came commit 1abc234f" in shown.out
    assert '"#99" is not in the index' in shown.err
    assert lore.call("eval", "ask").status == 2
