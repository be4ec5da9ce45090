"""Points a home's configuration and the environment at a stand-in service."""

import json
import os
from contextlib import ExitStack
from functools import cache

import pytest
from botocore.loaders import JSONFileLoader

from lore_pipelines.llm.backends.selection import choose_backend
from tests.llm.remarks import STAGE, TASK, solve
from tests.llm.scripted import enrich

_PREFIXES = ("ANTHROPIC_", "AWS_", "OLLAMA_", "OPENAI_")


@cache
def _make_caching_loader():
    loader = JSONFileLoader()
    loader.load_file = cache(loader.load_file)
    return loader


def answer_remark(text):
    return solve(json.loads(text)["remark"]).model_dump(mode="json")


def configure(home, **settings):
    """Adds to the `enrichment` section."""
    config = json.loads(home.config_path.read_text(encoding="utf-8"))
    config["enrichment"] |= settings
    home.config_path.write_text(json.dumps(config), encoding="utf-8")
    vars(home).pop("config", None)


def ask(home, **options):
    """Enriches the remarks with the configured backend."""
    return enrich(home, STAGE, choose_backend(home, TASK), **options)


@pytest.fixture
def serve(home, monkeypatch, tmp_path):
    """`serve(AnthropicServer)` starts one. The developer's own keys and profiles are out of reach."""
    for name in [name for name in os.environ if name.startswith(_PREFIXES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "aws-config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "aws-credentials"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    # Nothing here uses TLS, and loading the certificates and AWS's catalogue would be most of each test.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    monkeypatch.setattr("botocore.loaders.Loader.FILE_LOADER_CLASS", staticmethod(_make_caching_loader))

    def start(kind, answer=answer_remark):
        server = servers.enter_context(kind(answer))
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        configure(home, **server.settings, retrySeconds=0.3)
        return server

    with ExitStack() as servers:
        yield start
