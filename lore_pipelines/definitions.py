"""The Dagster code location, which joins the definitions in `assets/` and `resources/`."""

from collections.abc import Mapping

import dagster as dg

from assets.alerts import alert_on_failure
from assets.automation import SENSORS
from assets.chain_job import define_chain_job
from assets.checks import CHECKS, run_checks
from assets.first_month import announce_first_month
from assets.graph import define_stage_asset, ledger
from assets.history import limit_history
from assets.instance_check import check_instance, warn_without_dagster_home
from assets.jobs import BACKFILLS, import_seed_file, nightly_sweep, sweep, watch_seed_file
from assets.setup import add_source, load_sample
from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.planner.span import find_first_month
from lore_pipelines.specs import find_home
from resources.executor import on_any_host
from resources.models import ModelResource
from resources.storage import StorageResource


def build_definitions(overrides: Mapping[str, object] | None = None) -> dg.Definitions:
    """Builds the definitions. `overrides` replaces resources by key, such as `model` for another backend."""
    resources = {"storage": StorageResource(), "model": ModelResource(), **(overrides or {})}
    storage = resources["storage"]
    first_month = find_first_month(find_home(storage.home if isinstance(storage, StorageResource) else None))
    assets = [define_stage_asset(stage, first_month) for stage in STAGES]
    # The UI shows every event, so the terminal needs only warnings and errors.
    loggers = {"console": dg.colored_console_logger.configured({"log_level": "WARNING"})}
    chain = define_chain_job(assets, resources, on_any_host, loggers)
    return dg.Definitions(
        assets=[ledger, *assets],
        asset_checks=CHECKS,
        jobs=[chain, *BACKFILLS, run_checks, import_seed_file, sweep, add_source, load_sample],
        sensors=[
            *SENSORS,
            watch_seed_file,
            alert_on_failure,
            limit_history,
            check_instance,
            announce_first_month,
        ],
        schedules=[nightly_sweep],
        resources=resources,
        executor=on_any_host,
        loggers=loggers,
    )


warn_without_dagster_home()
defs = build_definitions()
