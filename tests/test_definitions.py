import dagster as dg

from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.definitions import defs

EXPECTED_PARTITIONS = {
    "worklog_links": dg.MonthlyPartitionsDefinition,
    "mail_archive": dg.MonthlyPartitionsDefinition,
    "mail_threads": dg.MonthlyPartitionsDefinition,
    "mail_classification": dg.MonthlyPartitionsDefinition,
    "discussion_staleness": dg.MonthlyPartitionsDefinition,
    "discussion_analysis": dg.MonthlyPartitionsDefinition,
    "decision_graph": dg.DynamicPartitionsDefinition,
}


def test_the_code_location_loads_with_one_described_asset_for_each_stage():
    dg.Definitions.validate_loadable(defs)
    nodes = {node.key.to_user_string(): node for node in defs.resolve_asset_graph().asset_nodes}

    assert set(nodes) == {"ledger", *(stage.name for stage in STAGES)}
    assert all(node.description for node in nodes.values())
    assert {name: type(nodes[name].partitions_def) for name in EXPECTED_PARTITIONS} == EXPECTED_PARTITIONS


def test_all_automation_starts_running_except_the_sensor_that_may_cost_money():
    statuses = {each.name: each.default_status.value for each in (*defs.sensors, *defs.schedules)}
    assert [name for name, status in statuses.items() if status != "RUNNING"] == ["enrich_within_budget"]
    readers = ("mail_inventory", "worklog_links", "seed_file", "decision_sources", "tracker_items")
    assert statuses.keys() > {"nightly_sweep", *(f"watch_{name}" for name in readers)}


def test_only_the_model_stages_take_the_model():
    with_model = {
        asset.key.to_user_string() for asset in defs.assets if "model" in asset.required_resource_keys
    }
    assert with_model == {
        "mail_classification",
        "discussion_analysis",
        "extracted_decisions",
        "item_intent",
        "category_coverage",
    }


def test_each_stage_comes_after_those_that_it_reads():
    seen = {"ledger"}
    for stage in STAGES:
        assert seen.issuperset(stage.reads), stage.name
        seen.add(stage.name)
