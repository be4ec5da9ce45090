"""The Dagster code location, which joins the definitions in `assets/` and `resources/`."""

from collections.abc import Mapping

import dagster as dg

import assets
from assets.alerts import alert_on_failure
from assets.automation import SENSORS
from assets.checks import CHECKS, run_checks
from assets.history import limit_history
from assets.instance_check import check_instance, warn_without_dagster_home
from assets.jobs import import_seed_file, nightly_sweep, sweep, watch_seed_file
from assets.setup import add_source, load_sample
from resources.executor import on_any_host
from resources.models import ModelResource
from resources.storage import StorageResource


def build_definitions(overrides: Mapping[str, object] | None = None) -> dg.Definitions:
    """Builds the definitions. `overrides` replaces resources by key, such as `model` for another backend."""
    return dg.Definitions(
        assets=dg.load_assets_from_package_module(assets),
        asset_checks=CHECKS,
        jobs=[run_checks, import_seed_file, sweep, add_source, load_sample],
        sensors=[*SENSORS, watch_seed_file, alert_on_failure, limit_history, check_instance],
        schedules=[nightly_sweep],
        resources={"storage": StorageResource(), "model": ModelResource(), **(overrides or {})},
        executor=on_any_host,
        # The UI shows every event, so the terminal needs only warnings and errors.
        loggers={"console": dg.colored_console_logger.configured({"log_level": "WARNING"})},
    )


warn_without_dagster_home()
defs = build_definitions()
