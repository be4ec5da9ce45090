import json

import pytest

from lore_pipelines.coverage.model.schema import AnswerReading, Finding
from lore_pipelines.coverage.queries import list_interviews, read_coverage
from lore_pipelines.coverage.stages import COVERAGE
from lore_pipelines.errors import InputError, NotFoundError
from tests.llm.scripted import Scripted, enrich

STAGES = ("interview_answers", "search_index")


def find_nurses(exchange):
    found = Finding(category="users", quote="nurses", confidence=0.9)
    return AnswerReading(findings=(found,) if "nurses" in exchange.answer else ())


@pytest.fixture
def model():
    return Scripted(COVERAGE.task, find_nurses)


def test_an_interview_reaches_the_views_and_search(home, lore, add, build, write, model):
    add("interview", write(("Who?", "Night nurses."), ("Why?", "No problem."), ("When?", "")))
    build(*STAGES)
    enrich(home, COVERAGE, model)

    assert lore.sql("SELECT category, answers, quote FROM category_coverage WHERE covered") == [
        {"category": "users", "answers": [1], "quote": "nurses"}
    ]
    rows = lore.sql("SELECT categories FROM interview_answers ORDER BY position")
    assert [row["categories"] for row in rows] == [["users"], [], None]
    assert [(each["kind"], each["id"]) for each in lore("search", "nurses")["results"]] == [
        ("interview", "kickoff#1")
    ]
    assert list_interviews(home) == ["kickoff"]
    with pytest.raises(NotFoundError):
        read_coverage(home, "other")


def test_an_edited_answer_is_degraded_until_it_alone_is_read_again(home, add, build, write, model):
    add("interview", write(("Who?", "Night nurses."), ("And?", "Day nurses.")))
    build(*STAGES)
    enrich(home, COVERAGE, model)
    write(("Who?", "Night nurses."), ("And?", "No budget."))
    build(*STAGES)

    before = read_coverage(home, "kickoff").answers
    enrich(home, COVERAGE, model)
    after = read_coverage(home, "kickoff").answers

    assert [(each.categories, each.degraded) for each in before] == [
        (("users",), False),
        (("constraints",), True),
    ]
    assert [(each.categories, each.degraded) for each in after] == [(("users",), False), ((), False)]
    assert model.calls == 3


def test_other_categories_have_the_answers_read_again(home, add, build, write, model):
    add("interview", write(("Who?", "Forty doctors.")))
    build(*STAGES)
    enrich(home, COVERAGE, model)
    home.config_path.write_text(json.dumps({"coverage": {"categories": "rfq"}}))
    del home.config

    assert enrich(home, COVERAGE, model).enriched == 1
    assert "quantity" in read_coverage(home, "kickoff").uncovered_categories


def test_a_file_that_is_gone_is_named_and_its_answers_stay(home, add, build, write):
    path = write(("Who?", "Night nurses."))
    add("interview", path)
    build(*STAGES)
    path.unlink()

    with pytest.raises(InputError, match=r"kickoff\.jsonl cannot be read"):
        build(*STAGES)
    assert read_coverage(home, "kickoff").answered_count == 1
