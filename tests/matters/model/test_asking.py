"""The shipped models of whether a sentence asks or promises, and their training."""

import pytest
from sklearn.metrics import f1_score

from lore_pipelines.errors import UsageError
from lore_pipelines.llm.training import EXAMPLES
from lore_pipelines.matters.model.asking import AskingModel
from lore_pipelines.matters.model.asking_features import MAX_CHARACTERS
from lore_pipelines.matters.model.asking_training import (
    LabelledSentence,
    assign_sentence_folds,
    read_real_sentences,
    read_written_sentences,
    train_asking_model,
)

REQUESTS = [
    "Could you send me the gasket drawing?",
    "Mira, call the plant before noon.",
    "Pls adv",
    "Kindly revert",
    "Need 500 pcs by Friday",
    "Please find attached the order, and confirm the date by Monday.",
    "Please see the drawing and confirm.",
    "图纸请查收并确认。",
    "Please find out why the valve leaks.",
    "请把垫片的图纸发给我。",
    "你跟一下",
    "给我个准信",
    "阀门什么时候能到？",
    "附件请查收，并请周五前回复交期。",
]
STATEMENTS = [
    "Please find attached the gasket drawing.",
    "Please find attached the drawing and quote.",
    "See attached.",
    "The valve is rated for 16 bar.",
    "Thanks for the quick answer.",
    "垫片图纸见附件，请查收。",
    "请知悉。",
    "阀体材料为316不锈钢。",
]
PROMISES = [
    "I'll send the breakdown by Friday",
    "We will ship the valves on Monday.",
    "模具费我下周二前再单独发您",
]


@pytest.fixture(scope="module")
def model():
    return AskingModel.load()


@pytest.mark.parametrize("sentence", REQUESTS)
def test_a_request_asks_and_promises_nothing(model, sentence):
    assert model.score([sentence])[0] > 0.5 > model.score_promise(sentence)


@pytest.mark.parametrize("sentence", STATEMENTS)
def test_a_statement_neither_asks_nor_promises(model, sentence):
    assert max(*model.score([sentence]), model.score_promise(sentence)) < 0.5


@pytest.mark.parametrize("sentence", PROMISES)
def test_a_promise_asks_nothing(model, sentence):
    assert model.score_promise(sentence) > 0.5 > model.score([sentence])[0]


def test_a_score_does_not_depend_on_the_batch(model):
    assert model.score(REQUESTS + STATEMENTS) == [model.score([each])[0] for each in REQUESTS + STATEMENTS]


def test_traditional_characters_and_capitals_score_like_the_usual_forms(model):
    assert model.score(["麻煩確認閥門的報價", "DON’T SHIP YET"]) == model.score(
        ["麻烦确认阀门的报价", "Don't ship yet"]
    )


def test_text_without_letters_asks_nothing(model):
    assert model.score(["", "???", "12 -- 14", "\ud800"]) == [0, 0, 0, 0]


def test_the_end_of_a_very_long_sentence_is_read(model):
    start = "the valve body is cast and " * MAX_CHARACTERS
    plain, asking = model.score([start, f"{start} could you please send me the drawing?"])
    assert plain < 0.5 < asking


def test_the_shipped_models_read_a_style_that_they_were_not_trained_on(model):
    sentences = read_written_sentences(EXAMPLES / "asking-held-out")
    texts = [each.text for each in sentences]
    assert not set(texts) & {each.text for each in read_written_sentences(EXAMPLES / "asking")}
    assert f1_score([each.asks for each in sentences], [score >= 0.5 for score in model.score(texts)]) > 0.75
    promises = [model.score_promise(text) >= 0.5 for text in texts]
    assert f1_score([each.promises for each in sentences], promises) > 0.7


def test_training_learns_both_labels():
    things = ["valve", "pump", "gasket", "seal", "flange", "hose", "nozzle", "filter", "shaft", "rotor"]
    sentences = [
        LabelledSentence(form.format(thing), asks, promises, is_real=True)
        for thing in things
        for form, asks, promises in [
            ("Please send {0} {0}s.", True, False),
            ("I will send {0} {0}s.", False, True),
            ("They sent {0} {0}s.", False, False),
        ]
    ]
    trained = train_asking_model(sentences)
    request, promise = "Please send bolts.", "I will send bolts."
    assert trained.score([request])[0] > 0.5 > trained.score([promise])[0]
    assert trained.score_promise(promise) > 0.5 > trained.score_promise(request)


def test_near_duplicates_are_held_out_together():
    texts = ["Send the valve drawing today.", "The pump leaks.", "Send the valve drawing today, please."]
    first, other, copy = assign_sentence_folds([LabelledSentence(text, False, False) for text in texts])
    assert first == copy != other


def test_a_line_without_a_label_is_named(tmp_path):
    path = tmp_path / "requests.tsv"
    path.write_text("Yes\tCall me.\n\nMaybe\tIt rains.\n", encoding="utf-8")
    with pytest.raises(UsageError, match=r"requests\.tsv line 3"):
        read_real_sentences(path)
