"""Whether there is an encoder is each test's choice, whatever this machine has fetched."""

import json
import os
import string
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants

from lore_pipelines.llm.encoder import model_files
from lore_pipelines.llm.encoder.embeddings import DIMENSIONS, find_fetched_encoder

MACHINE_CACHE = constants.HF_HUB_CACHE
HEADS, INNER = 4, 32

os.environ["HF_HUB_CACHE"] = constants.HF_HUB_CACHE = str(Path(__file__).with_name("no-such-cache"))


def use_cache(monkeypatch, folder):
    monkeypatch.setenv("HF_HUB_CACHE", str(folder))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(folder))


def expect_model(monkeypatch, folder):
    model = replace(model_files.ENCODER, fingerprint=model_files.take_fingerprint(folder))
    monkeypatch.setattr(model_files, "ENCODER", model)


def make_tensors():
    """A BERT of one layer with random weights."""
    shapes = {
        "embeddings.word_embeddings.weight": (64, DIMENSIONS),
        "embeddings.position_embeddings.weight": (128, DIMENSIONS),
        "embeddings.token_type_embeddings.weight": (2, DIMENSIONS),
    }
    square = ("attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense")
    layer = dict.fromkeys(square, (DIMENSIONS, DIMENSIONS))
    layer |= {"intermediate.dense": (INNER, DIMENSIONS), "output.dense": (DIMENSIONS, INNER)}
    layer |= dict.fromkeys(["attention.output.LayerNorm", "output.LayerNorm"], (DIMENSIONS,))
    parts = {f"encoder.layer.0.{name}": shape for name, shape in layer.items()}
    for name, shape in (parts | {"embeddings.LayerNorm": (DIMENSIONS,)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    random = np.random.default_rng(0)
    return {
        name: random.normal(name.endswith("LayerNorm.weight"), 0.08, shape).astype(np.float32)
        for name, shape in shapes.items()
    }


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A folder with the encoder's files, for a random model that reads letter by letter."""
    from safetensors.numpy import save_file
    from tokenizers import Tokenizer, models, processors

    folder = tmp_path_factory.mktemp("tiny-model")
    save_file(make_tensors(), folder / "model.safetensors")
    shape = {"hidden_size": DIMENSIONS, "num_hidden_layers": 1, "num_attention_heads": HEADS}
    (folder / "config.json").write_text(json.dumps(shape | {"layer_norm_eps": 1e-12}))
    pieces = [(piece, -1.0) for piece in ["<s>", "<unk>", *string.ascii_letters]]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=1))
    tokenizer.post_processor = processors.TemplateProcessing(single=[{"ids": [0]}, {"seq": "A"}])
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture
def tiny_encoder(tiny_model, tmp_path, monkeypatch):
    """The random model stands in the cache as if it had been fetched. Its vectors mean nothing."""
    use_cache(monkeypatch, tmp_path / "hub")
    expect_model(monkeypatch, tiny_model)
    model_files.ENCODER.locate_download().parent.mkdir(parents=True)
    model_files.ENCODER.locate_download().symlink_to(tiny_model)
    return find_fetched_encoder(tmp_path / "vectors")


@pytest.fixture
def real_encoder(tmp_path, monkeypatch):
    """For slow tests: every home finds the real encoder."""
    use_cache(monkeypatch, MACHINE_CACHE)
    encoder = find_fetched_encoder(tmp_path / "vectors")
    if encoder is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Run `lore models fetch` first")
    return encoder
