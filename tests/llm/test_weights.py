from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest

import lore_pipelines
from lore_pipelines.coverage.model.topics import TopicModel
from lore_pipelines.llm.linear import LinearModel
from lore_pipelines.llm.weights import (
    AS_DIFFERENCES,
    AS_FLOAT16,
    AS_INT8,
    load_or_train,
    load_weights,
    save_weights,
)
from lore_pipelines.matters.model.asking import SentenceModel
from lore_pipelines.matters.model.classifier import Classifier

PACKAGE = Path(lore_pipelines.__file__).parent
MODEL_TYPES = {
    ("coverage", "topics"): TopicModel,
    ("matters", "topics"): Classifier,
    ("matters", "asking"): SentenceModel,
    ("matters", "asking-promises"): SentenceModel,
}


@dataclass(frozen=True)
class Tables:
    names: tuple[str, ...]
    exact: np.ndarray
    hashes: np.ndarray = field(metadata=AS_DIFFERENCES)
    small: np.ndarray = field(metadata=AS_FLOAT16)
    large: np.ndarray = field(metadata=AS_INT8)


def test_each_kind_of_field_is_loaded_as_it_was_saved(tmp_path):
    values = np.linspace(-1, 1, 12, dtype=np.float32).reshape(4, 3)
    hashes = np.array([0, 7, 2**32 - 1], np.uint32)
    save_weights(tmp_path, "tables", Tables(("报价", "a\nb"), values, hashes, values, values))
    loaded = load_weights(tmp_path, "tables", Tables)

    assert loaded.names == ("报价", "a\nb")
    assert (loaded.exact.tolist(), loaded.hashes.tolist()) == (values.tolist(), hashes.tolist())
    assert loaded.small == pytest.approx(values, abs=2**-11)
    assert loaded.large == pytest.approx(values, abs=0.5 / 127)
    assert loaded.small.dtype == loaded.large.dtype == np.float32


@pytest.mark.parametrize(
    "path", sorted(PACKAGE.rglob("*.npz")), ids=lambda path: f"{path.parts[-4]}-{path.stem}"
)
def test_every_shipped_weights_file_is_in_the_one_format(path):
    subject, name = path.relative_to(PACKAGE).parts[0], path.stem.removesuffix("-minilm")
    folder, model_type = (
        PACKAGE / subject / "model" / "weights",
        MODEL_TYPES.get((subject, name), LinearModel),
    )

    model = load_weights(folder, name, model_type, with_encoder=name != path.stem)

    arrays = [value for value in vars(model).values() if isinstance(value, np.ndarray)]
    assert any(array.size for array in arrays)
    assert all(np.isfinite(array).all() for array in arrays)
    assert (folder / f"{name}.npz").is_file(), "Every model must also work without the encoder"


def test_a_trained_model_is_kept_until_its_key_changes_or_its_file_is_damaged(tmp_path):
    trained = []

    def load(key):
        def train():
            trained.append(key)
            return LinearModel((key,), np.array([1], np.uint32), np.ones((1, 1)), np.zeros(1))

        return load_or_train(tmp_path / "cache", "model", key, LinearModel, train).labels

    assert [load("a"), load("a"), load("b")] == [("a",), ("a",), ("b",)]
    [file] = (tmp_path / "cache").iterdir()
    file.write_bytes(file.read_bytes()[:100])
    assert (load("b"), load("b"), trained) == (("b",), ("b",), ["a", "b", "b"])
