from dataclasses import replace

import numpy as np
import pytest
from scipy.special import erf, softmax

from lore_pipelines.errors import InputError
from lore_pipelines.llm.encoder import embeddings, graph
from lore_pipelines.llm.encoder.tokens import Vocabulary
from tests.llm.encoders import HEADS, make_tensors


def run_in_numpy(ids):
    """Computes BERT as its paper describes it, in full precision."""
    tensors = {name.removeprefix("encoder.layer.0."): value for name, value in make_tensors().items()}

    def project(x, name):
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def normalise(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * tensors[f"{name}.LayerNorm.weight"] + tensors[f"{name}.LayerNorm.bias"]

    word, position, kind = (
        tensors[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type")
    )
    x = normalise(word[ids] + position[: len(ids)] + kind[0], "embeddings")
    q, k, v = (np.split(project(x, f"attention.self.{n}"), HEADS, axis=1) for n in ("query", "key", "value"))
    attention = np.hstack(
        [softmax(q[h] @ k[h].T / q[h].shape[1] ** 0.5, axis=1) @ v[h] for h in range(HEADS)]
    )
    x = normalise(x + project(attention, "attention.output.dense"), "attention.output")
    inner = project(x, "intermediate.dense")
    mean = normalise(x + project(inner * (1 + erf(inner / 2**0.5)) / 2, "output.dense"), "output").mean(0)
    return mean / np.linalg.norm(mean)


def test_the_graph_computes_what_the_model_does(tiny_encoder):
    cab, bed = tiny_encoder.encode(["cab", "bed"])
    assert cab @ run_in_numpy([0, 4, 2, 3]) > 0.998 > 0.95 > bed @ run_in_numpy([0, 4, 2, 3])


@pytest.mark.slow
def test_the_real_encoder_puts_a_translation_nearest(real_encoder):
    english = real_encoder.encode(["Please send us your best price.", "The parts arrived cracked."])
    chinese = real_encoder.encode(["请给我们报个最低价。", "收到的零件有裂纹。"])
    similarity = english @ chinese.T
    assert similarity.diagonal().min() > 0.6 > 0.3 > np.fliplr(similarity).diagonal().max()


def test_a_text_is_encoded_once_and_alike_in_any_company(tiny_encoder, tmp_path):
    texts = ["seal", "", "密封圈\ud800", "seal", "long " * 1000]
    together = tiny_encoder.encode(texts)
    alone = replace(tiny_encoder, cache_folder=tmp_path / "other").encode(["seal"])
    without_model = replace(tiny_encoder, folder=tmp_path / "gone")

    assert (alone[0] == together[3]).all()
    assert (without_model.encode(texts) == together).all()
    with pytest.raises(InputError, match="cannot be read"):
        without_model.encode(["new"])


def test_the_next_process_uses_the_stored_graph(tiny_encoder, monkeypatch):
    tiny_encoder.encode(["seal"])
    embeddings._load_network.cache_clear()
    monkeypatch.setattr(graph, "build_graph", lambda _: pytest.fail("built the graph again"))
    assert tiny_encoder.encode(["cab"])[0] @ run_in_numpy([0, 4, 2, 3]) > 0.998


@pytest.mark.parametrize("kind", ["tiny_encoder", pytest.param("real_encoder", marks=pytest.mark.slow)])
def test_a_short_batch_gets_the_tokens_of_the_whole_vocabulary(request, kind):
    path = request.getfixturevalue(kind).folder / "tokenizer.json"
    texts = [
        "",
        "Ｐlease conﬁrm\u00a0the price…\n",
        "请给我们报个最低价。",
        "e\u0301 \U0001fae0\x00x",
        "seal " * 300,
    ]
    expected = Vocabulary(path).encode([*texts, "a<mask>b", "x" * 20_000])
    assert Vocabulary(path).encode(texts) == expected[:-2]
    assert Vocabulary(path).encode(["a<mask>b"]) == [expected[-2]]
