import pytest
from hypothesis import given, settings, strategies

from lore_pipelines.config.coverage import CategoryConfig
from lore_pipelines.coverage.categories import define_categories, load_checklist
from lore_pipelines.coverage.model.passages import split_passages
from lore_pipelines.coverage.model.schema import Exchange
from lore_pipelines.coverage.model.solver import CoverageSolver
from lore_pipelines.text.sentences import is_quoted_from

DISCOVERY = load_checklist("discovery")


def find_quotes(encoder, answer, question="", categories=DISCOVERY):
    (result,) = CoverageSolver.load(encoder).solve([Exchange(question, answer, categories)])
    return {finding.category: finding.quote for finding in result.findings}


@pytest.mark.parametrize("category", DISCOVERY, ids=lambda category: category.name)
def test_the_question_alone_proves_nothing(category):
    for answer in ("I really could not say.", "这个我还没想好。", "?!"):
        assert find_quotes(None, answer, category.question) == {}


def test_each_category_of_an_answer_is_given_its_own_words():
    stack, money = "We write everything in Kotlin and Postgres.", "We cannot spend more than 9,000 euros."
    assert find_quotes(None, f"Good question. {stack} {money}") == {"tech_stack": stack, "constraints": money}


def test_one_sentence_is_found_at_the_end_of_a_long_answer():
    assert "tech_stack" in find_quotes(None, "I am not sure. " * 40 + "We build on React and MySQL.")


@settings(max_examples=60)
@given(strategies.text("ab 。，.,:\n-é問", max_size=900))
def test_every_span_can_be_quoted_and_no_letter_is_left_out(answer):
    passages = split_passages(answer)
    assert all(is_quoted_from(span, answer) for passage in passages for span in passage.spans)
    assert sum(passage.whole.count("a") for passage in passages) == answer.count("a")


def test_with_an_encoder_the_model_is_named_for_it(tiny_encoder, lore, write):
    status = lore("coverage", write(("Who?", "Nurses, and doctors.")), "--categories", "rfq")
    assert (status["model_id"].endswith("minilm"), status["degraded"]) == (True, False)


@pytest.mark.slow
def test_the_encoder_reads_languages_and_categories_that_no_example_has(real_encoder):
    assert list(
        find_quotes(real_encoder, "Het moet voor 1 maart klaar zijn en mag hooguit 8000 euro kosten.")
    ) == ["constraints"]
    assert find_quotes(real_encoder, "Nie mam żadnego problemu z obecnym systemem.") == {}
    descriptions = {"pets": "Animals that would live in the flat", "income": "What the tenant earns"}
    categories = define_categories(
        {name: CategoryConfig(description=text) for name, text in descriptions.items()}
    )
    assert list(find_quotes(real_encoder, "我养了两只猫。", categories=categories)) == ["pets"]
    assert find_quotes(real_encoder, "I would rather not discuss my income.", categories=categories) == {}


def test_each_line_of_a_form_is_judged_by_itself():
    form = "Material: brass\nQuantity: 900 pcs"
    assert find_quotes(None, form, categories=load_checklist("rfq")) == {
        "material": "Material: brass",
        "quantity": "Quantity: 900 pcs",
    }
