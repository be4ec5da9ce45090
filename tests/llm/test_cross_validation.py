from lore_pipelines.llm.cross_validation import predict_held_out, train_per_fold
from lore_pipelines.llm.linear import LinearModel
from lore_pipelines.llm.task import answer_each


def train_solver(rows):
    model = LinearModel.train([features for features, _ in rows], [label for _, label in rows])
    return answer_each(model.predict)


def test_a_held_out_prediction_knows_nothing_of_its_own_fold():
    # The two folds give opposite labels to the same features.
    inputs, folds = [{"x": 1.0}, {"x": 1.0}, {"y": 1.0}, {"y": 1.0}], [0, 1, 0, 1]
    solvers = train_per_fold(list(zip(inputs, "abba", strict=True)), folds, train_solver)
    assert [max(each, key=each.get) for each in predict_held_out(solvers, inputs, folds)] == [*"baab"]


def test_an_example_without_a_fold_is_never_held_out():
    assert train_per_fold("abcd", ["pump", None, "valve", "pump"], "".join) == {"pump": "bc", "valve": "abd"}


def test_no_examples_give_no_models():
    assert train_per_fold([], [], list) == {}
