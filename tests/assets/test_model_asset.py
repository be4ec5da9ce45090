import re
from pathlib import Path

import dagster as dg
import pytest
import yaml
from dagster._core.op_concurrency_limits_counter import GlobalOpConcurrencyLimitsCounter

from lore_pipelines.definitions import build_definitions
from lore_pipelines.discourse.records import ANALYSES
from lore_pipelines.pipeline.launch import prepare_instance
from resources.models import AnthropicResource, BedrockResource, LocalResource, OpenAIResource
from resources.storage import StorageResource
from tests.llm.hosted import configure
from tests.llm.servers.anthropic import AnthropicServer
from tests.llm.servers.bedrock import BedrockServer
from tests.llm.servers.openai import OpenAIServer
from tests.llm.threads import answer_thread, write_export

MANUAL = Path(__file__).parents[2] / "docs" / "models.md"


@pytest.fixture(autouse=True)
def threads(add, build, tmp_path):
    add("tracker", write_export(tmp_path / "api.json", 4), name="shop/api")
    build("tracker_items", "discussions", "discussion_staleness")


def materialize(home, run_config=None, **resources):
    defs = build_definitions({"storage": StorageResource(home=str(home.root)), **resources})
    return dg.materialize(
        [defs.resolve_assets_def("discussion_analysis")],
        run_config=run_config,
        tags={
            "dagster/asset_partition_range_start": "2026-01",
            "dagster/asset_partition_range_end": "2026-02",
        },
        raise_on_error=False,
    )


def read_models(home):
    return [analysis.model_id for analysis in home.lake.read_all(ANALYSES)]


def test_the_manuals_launchpad_settings_change_the_backend_for_one_run(home, serve):
    serve(AnthropicServer, answer_thread)
    configure(home, provider="local")
    settings = re.search(r"```yaml\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    result = materialize(home, yaml.safe_load(settings))
    assert read_models(home) == ["claude-haiku-4-5-20251001"] * 4
    months = {
        event.partition: event.materialization.metadata for event in result.get_asset_materialization_events()
    }
    assert {month: shown["input_tokens"].value for month, shown in months.items()} == {
        "2026-01": 200,
        "2026-02": 200,
    }
    [observation] = result.asset_observations_for_node("discussion_analysis")
    assert observation.metadata["cost_usd"].value == pytest.approx(0.0014)


@pytest.mark.parametrize(
    ("kind", "make_resource", "model_id"),
    [
        (AnthropicServer, lambda _: AnthropicResource(), "claude-haiku-5-5"),
        (BedrockServer, lambda _: BedrockResource(region="eu-west-1"), "global.anthropic.claude-haiku-5-5"),
        (OpenAIServer, lambda server: OpenAIResource(base_url=f"{server.url}/v1", model_id="small"), "small"),
        (OpenAIServer, lambda _: LocalResource(), "local:"),
    ],
)
def test_each_backend_is_a_resource(home, serve, kind, make_resource, model_id):
    server = serve(kind, answer_thread)
    configure(home, provider=None, bedrock={}, openai={})
    assert materialize(home, model=make_resource(server)).success
    assert [name[: len(model_id)] for name in read_models(home)] == [model_id] * 4


def test_a_misspelt_provider_fails_the_run_and_lists_the_real_ones(home):
    result = materialize(home, {"resources": {"model": {"config": {"provider": "antropic"}}}})
    assert "anthropic, bedrock" in str(result.failure_data_for_node("discussion_analysis").error)


def test_a_second_model_run_waits_in_the_queue_while_others_pass(home):
    prepare_instance(home)
    job = build_definitions().resolve_implicit_global_asset_job_def()
    with dg.DagsterInstance.from_config(str(home.dagster_path)) as instance:

        def add_run(asset, status=None):
            selection = {dg.AssetKey(asset)}
            subset = job.get_subset(asset_selection=selection, asset_check_selection=set())
            return instance.create_run_for_job(subset, asset_selection=selection, status=status)

        add_run("item_intent", dg.DagsterRunStatus.STARTED)
        waiting = [add_run(asset) for asset in ("discussion_analysis", "search_index")]
        # The daemon makes this check before it takes a run from the queue.
        pools = GlobalOpConcurrencyLimitsCounter(
            instance,
            waiting,
            instance.get_run_records(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])),
            instance.event_log_storage.get_concurrency_keys(),
            instance.event_log_storage.get_pool_limits(),
            pool_granularity=instance.get_concurrency_config().pool_config.pool_granularity,
        )
        assert [pools.is_blocked(run) for run in waiting] == [True, False]
