"""Functions with which sensors and commands request Dagster runs and look up their state."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import dagster as dg

from assets.partitions import tag_partitions
from lore_pipelines.catalog.stages import STAGES, STAGES_BY_NAME
from lore_pipelines.home import Home
from lore_pipelines.planner.pacing import MAX_RETRIES
from lore_pipelines.sources import Family
from lore_pipelines.stages.build import is_distributed
from lore_pipelines.stages.stage import Stage
from resources.executor import HOLDS_LOCK

STAGE_TAG = "lore/stage"
"""The run tag that holds the name of the stage that the run builds, or `EVERY_STAGE`."""
EVERY_STAGE = "all"

_Status = dg.DagsterRunStatus
_EXECUTING = [_Status.STARTED, _Status.CANCELING]


def request_runs(
    home: Home, name: str, partitions: Sequence[str], config: Mapping[str, object]
) -> Iterator[dg.RunRequest]:
    """Requests one run per source, so each fails alone. Months share a run (one per year on a cluster)."""
    stage = STAGES_BY_NAME[name]
    by_year = isinstance(stage, Stage) and is_distributed(home, stage)
    # Partitions share a run if their names agree in this many characters. None compares the whole name.
    width = None if isinstance(stage.grain, Family) else 4 if by_year else 0
    for _, group in groupby(sorted(partitions), lambda partition: partition[:width]):
        listed = list(group)
        yield dg.RunRequest(
            asset_selection=[dg.AssetKey(name)],
            asset_check_keys=[],
            run_config={"ops": {name: {"config": {**config, "partitions": listed}}}},
            tags={STAGE_TAG: name, **tag_partitions(stage.grain, listed)},
        )


def find_running_stages(instance: dg.DagsterInstance) -> set[str]:
    """Returns the names of the stages that have a running or queued run, whoever started it."""
    names = set()
    for run in instance.get_runs(dg.RunsFilter(statuses=[_Status.QUEUED, _Status.STARTING, *_EXECUTING])):
        names |= {key.to_user_string() for key in run.asset_selection or ()} | {run.tags.get(STAGE_TAG)}
    return {stage.name for stage in STAGES if names & {stage.name, EVERY_STAGE}}


def read_last_activity(instance: dg.DagsterInstance) -> float:
    """Returns the time at which any run last changed its status."""
    latest = instance.get_run_records(limit=1, order_by="update_timestamp")
    return latest[0].update_timestamp.timestamp() if latest else 0


def count_failures(instance: dg.DagsterInstance, stage: str, partition: str) -> int:
    """Counts the runs of a partition that have failed since it was last built."""
    built = dg.AssetRecordsFilter(dg.AssetKey(stage), asset_partitions=[partition])
    built_at = max((each.timestamp for each in instance.fetch_materializations(built, 1).records), default=0)
    failed = dg.RunsFilter(
        statuses=[_Status.FAILURE], tags={STAGE_TAG: stage, "dagster/partition": partition}
    )
    return sum((run.end_time or 0) > built_at for run in instance.get_run_records(failed, MAX_RETRIES))


def fail_killed_runs(home: Home, instance: dg.DagsterInstance) -> int:
    """Fails the runs whose process is gone, which would block the queue forever. Returns their number."""
    killed = 0
    for run in instance.get_runs(dg.RunsFilter(statuses=_EXECUTING, tags=HOLDS_LOCK)):
        with home.locks.claim(run.run_id) as is_free:
            # The run is looked up again, as it may have ended normally since it was listed.
            still_executing = dg.RunsFilter([run.run_id], statuses=_EXECUTING, tags=HOLDS_LOCK)
            if is_free and instance.get_runs_count(still_executing):
                instance.report_run_failed(run, "The process of this run was killed.")
                killed += 1
    return killed
