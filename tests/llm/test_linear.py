import pytest

from lore_pipelines.llm.linear import LinearModel, extract_word_features, fit_score_scale
from lore_pipelines.llm.weights import load_weights, save_weights

EXAMPLES = {
    "please quote 请报价": "rfq",
    "parts are cracked 产品开裂": "quality",
    "see you at lunch": "other",
}


@pytest.mark.parametrize("labels", [2, 3])
def test_a_saved_model_tells_apart_what_it_was_taught(tmp_path, labels):
    texts = list(EXAMPLES)[:labels]
    trained = LinearModel.train([extract_word_features(t) for t in texts], [EXAMPLES[t] for t in texts])
    save_weights(tmp_path, "model", trained.prune())
    model = load_weights(tmp_path, "model", LinearModel)

    for text, label in [("麻烦报价", "rfq"), ("two were CRACKED", "quality")]:
        probabilities = model.predict(extract_word_features(text))
        assert max(probabilities, key=probabilities.get) == label
        assert sum(probabilities.values()) == pytest.approx(1, abs=1e-5)


def test_a_model_that_was_too_sure_is_calibrated_to_how_often_it_is_right():
    examples = [{"hint": 1.0}] * 10 + [{"hint": -1.0}] * 10
    labels = [*"aaaaaaaabb", *"bbbbbbbbaa"]
    overconfident = LinearModel.train(examples, labels).scale_scores(3)
    calibrated = overconfident.scale_scores(
        fit_score_scale([overconfident.predict(each) for each in examples], labels)
    )
    assert overconfident.predict(examples[0])["a"] > 0.95
    assert calibrated.predict(examples[0])["a"] == pytest.approx(0.8, abs=0.02)
