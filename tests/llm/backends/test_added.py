"""Backends from other packages. test_contract.py also holds the example to every hosted backend's rules."""

import json
import os
import subprocess
import sys

import dagster as dg
import pytest
from uv import find_uv_bin

from lore_pipelines.definitions import build_definitions
from lore_pipelines.discourse.records import ANALYSES
from lore_pipelines.errors import ConfigError
from lore_pipelines.llm.backends.selection import check_backend, choose_backend
from lore_pipelines.llm.daily_budget import read_remaining_budget
from resources.models import ModelResource
from resources.storage import StorageResource
from tests.llm.hosted import ask, configure
from tests.llm.plugins import EXAMPLES
from tests.llm.remarks import TASK, write_remarks
from tests.llm.servers.ollama import OllamaServer
from tests.llm.threads import answer_thread, write_export

PLUGIN = """
from lore_pipelines.plugins import BackendPlugin, Price

class Client:
    def __init__(self, settings): pass
    def complete(self, prompt): {complete}
    def close(self): pass

BACKEND = BackendPlugin(Client, default_model_id="big", prices={{"big": Price(input=3, output=9)}})
"""


@pytest.fixture
def install_acme(home, install):
    write_remarks(home, 2)
    configure(home, provider="acme")
    return lambda code, name="lore-acme": install(
        name, {"lore.backends": {"acme": f"{name.replace('-', '_')}:BACKEND"}}, code
    )


@pytest.fixture
def server(home, serve, add, build, tmp_path):
    add("tracker", write_export(tmp_path / "api.json", 2), name="shop/api")
    build("tracker_items", "discussions", "discussion_staleness")
    server = serve(OllamaServer, answer_thread)
    configure(home, provider="local")
    return server


@pytest.mark.usefixtures("example_backend")
def test_the_provider_option_takes_an_added_backend(lore, server):
    report = lore("enrich", "discussions", "--provider", "ollama", "--max-cost", "1")
    assert (report["provider"], report["model_id"], report["enriched"]) == ("ollama", "small", 2)
    assert report["cost_usd"] == pytest.approx(0.00007)


@pytest.mark.usefixtures("example_backend")
@pytest.mark.parametrize("is_launchpad", [True, False], ids=["launchpad", "resource"])
def test_dagster_takes_an_added_backend(home, server, is_launchpad):
    model = {} if is_launchpad else {"model": ModelResource(provider="ollama")}
    defs = build_definitions({"storage": StorageResource(home=str(home.root)), **model})
    config = {"resources": {"model": {"config": {"provider": "ollama"}}}} if is_launchpad else None
    asset = defs.resolve_assets_def("discussion_analysis")
    dg.materialize([asset], run_config=config, partition_key="2026-01")
    assert [row.model_id for row in home.lake.read_all(ANALYSES)] == ["small"]


@pytest.fixture
def site(tmp_path):
    install = ["pip", "install", "--python", sys.executable, "--no-deps", "--target", tmp_path / "site"]
    subprocess.run([find_uv_bin(), "--quiet", *install, EXAMPLES / "backend"], check=True)
    return tmp_path / "site"


@pytest.mark.slow
def test_the_example_installs_as_a_package(site, home, server):
    lore = [sys.executable, "-c", "from lore_pipelines.cli.main import main; main()", "--home", home.root]
    path = os.pathsep.join(map(str, [site, EXAMPLES.parent]))
    command = [*lore, "-J", "enrich", "discussions", "--provider", "ollama"]
    done = subprocess.run(command, env={**os.environ, "PYTHONPATH": path}, capture_output=True, check=True)
    assert json.loads(done.stdout)["data"]["enriched"] == len(server.asked) == 2


@pytest.mark.usefixtures("example_backend")
@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({}, "enrichment.backends.ollama.modelId is not set"),
        ({"modelId": "small"}, "enrichment.backends.ollama.baseUrl: Field required"),
        ({"modelId": "local:small"}, "would pass for a local model's"),
    ],
)
def test_a_wrong_setting_is_named(home, settings, problem):
    configure(home, provider="ollama", backends={"ollama": settings})
    assert problem in check_backend(home, TASK).problem.message


def test_a_plugins_list_price_holds_until_the_user_gives_one(home, install_acme):
    install_acme(PLUGIN.format(complete="pass"))
    info = choose_backend(home, TASK).info
    assert (info.model_id, info.price.output) == ("big", 9)
    assert read_remaining_budget(home, info) == home.config.automation.daily_budget_usd
    configure(home, prices={"big": {"input": 0, "output": 0}})
    assert read_remaining_budget(home, choose_backend(home, TASK).info) is None


def test_a_missing_plugin_stops_only_enrichment_and_is_named(home, lore):
    configure(home, provider="acme")
    lore("status")
    outcome = lore.call("-J", "enrich", "discussions")
    assert (outcome.status, outcome.error["message"]) == (3, 'There is no model backend "acme"')
    outcome = lore.call("-J", "enrich", "discussions", "--provider", "other")
    assert outcome.status == 2
    assert "local, anthropic, bedrock, openai" in outcome.error["message"]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import acme_sdk", "lore-acme. is broken: ModuleNotFoundError: No module named 'acme_sdk'"),
        ("BACKEND = 7", "lore_acme:BACKEND is not a BackendPlugin"),
        (PLUGIN.format(complete="raise OSError('key-123')"), r"lore_acme.py:6 with OSError$"),
        (PLUGIN.format(complete="return '{}'"), "neither a Completion with text nor a Fault"),
    ],
    ids=["import", "type", "call", "result"],
)
def test_a_broken_plugin_is_named_with_the_cause_and_leaves_other_backends_alone(
    home, install_acme, code, cause
):
    install_acme(code)
    with pytest.raises(ConfigError, match=f'The plugin "acme".*{cause}'):
        ask(home)
    configure(home, provider="local")
    assert ask(home).enriched == 2


def test_two_packages_with_one_name_are_refused(home, install_acme):
    for name in ("lore-acme", "lore-other"):
        install_acme(PLUGIN.format(complete="pass"), name)
    with pytest.raises(ConfigError, match="lore-acme and lore-other each add"):
        ask(home)
