"""Turns the catalog's data checks into Dagster asset checks. Each covers all partitions of its asset."""

from collections.abc import Callable, Iterable

import dagster as dg

from assets.metadata import describe_breaches
from lore_pipelines.catalog.checks import DATA_CHECKS, DataCheck
from lore_pipelines.home import Home
from resources.storage import StorageResource


def _define_check(
    promise: DataCheck, asset: str, find_breaches: Callable[[Home], Iterable[str]]
) -> dg.AssetChecksDefinition:
    @dg.asset_check(asset=dg.AssetKey(asset), name=promise.name, description=promise.description)
    def check(storage: StorageResource) -> dg.AssetCheckResult:
        breaches = list(find_breaches(storage.open()))
        return dg.AssetCheckResult(
            passed=not breaches,
            severity=dg.AssetCheckSeverity.WARN if promise.is_warning else dg.AssetCheckSeverity.ERROR,
            metadata=describe_breaches(breaches),
        )

    return check


CHECKS = [_define_check(promise, *finder) for promise in DATA_CHECKS for finder in promise.finders.items()]

check_promises = dg.define_asset_job(
    "check_promises", dg.AssetSelection.all_asset_checks(), description="Runs every asset check."
)
