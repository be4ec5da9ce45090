"""Turns the catalog's data checks into Dagster asset checks. Each covers all partitions of its asset."""

from collections.abc import Callable, Iterable

import dagster as dg

from assets.metadata import describe_violations
from lore_pipelines.catalog.checks import DATA_CHECKS, DataCheck
from lore_pipelines.home import Home
from resources.storage import StorageResource


def _define_check(
    check: DataCheck, asset: str, find_violations: Callable[[Home], Iterable[str]]
) -> dg.AssetChecksDefinition:
    @dg.asset_check(asset=dg.AssetKey(asset), name=check.name, description=check.description)
    def run_check(storage: StorageResource) -> dg.AssetCheckResult:
        violations = list(find_violations(storage.open()))
        return dg.AssetCheckResult(
            passed=not violations,
            severity=dg.AssetCheckSeverity.WARN if check.is_warning else dg.AssetCheckSeverity.ERROR,
            metadata=describe_violations(violations),
        )

    return run_check


CHECKS = [_define_check(check, *finder) for check in DATA_CHECKS for finder in check.finders.items()]

run_checks = dg.define_asset_job(
    "check_promises", dg.AssetSelection.all_asset_checks(), description="Runs every asset check."
)
