"""Functions with which sensors and commands request Dagster runs and look up their state."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import dagster as dg

from lore_pipelines.catalog.stages import ENRICHED_STAGES, STAGES_BY_NAME, find_downstream
from lore_pipelines.home import Home
from lore_pipelines.planner.chain import PER_SOURCE_STAGES, Step
from lore_pipelines.planner.pacing import MAX_RETRIES
from lore_pipelines.sources import Family
from lore_pipelines.stages.build import is_distributed
from lore_pipelines.stages.stage import Stage
from resources.executor import HOLDS_LOCK

STAGE_TAG = "lore/stage"
"""The run tag that holds the name of the stage that the run begins with, or `EVERY_STAGE`."""
EVERY_STAGE = "all"
SOURCE_TAG = "lore/source"
CHAIN_JOB = "build_chain"
CHAIN = {"dagster/defer_asset_events": "true"}
"""Tags a run whose steps find their own partitions, so that Dagster announces none in advance."""

_Status = dg.DagsterRunStatus
_EXECUTING = [_Status.STARTED, _Status.CANCELING]


def is_chain(run: dg.DagsterRun) -> bool:
    return CHAIN.items() <= run.tags.items()


def configure_steps(chain: Sequence[Step], config: Mapping[str, Mapping[str, object]]) -> dict[str, object]:
    """Returns the `ops` of a chain's run config. `config` has further settings, by stage."""
    ops: dict[str, object] = {}
    for step in chain:
        due = {} if step.due is None else {"partitions": list(step.due)}
        ops[step.stage.name] = {"config": {**config.get(step.stage.name, {}), **due}}
    return ops


def request_runs(
    home: Home, chain: Sequence[Step], config: Mapping[str, Mapping[str, object]]
) -> Iterator[dg.RunRequest]:
    for steps in _divide(home, chain):
        first = steps[0]
        source = {SOURCE_TAG: first.due[0]} if first.due and first.stage in PER_SOURCE_STAGES else {}
        yield dg.RunRequest(
            asset_selection=[dg.AssetKey(step.stage.name) for step in steps],
            run_config={"ops": configure_steps(steps, config)},
            tags={**CHAIN, STAGE_TAG: first.stage.name, **source},
        )


def _divide(home: Home, chain: Sequence[Step]) -> Iterator[Sequence[Step]]:
    """Makes a chain one run, but gives each source its own so that it fails alone."""
    if home.cluster and home.cluster.broker:
        # Workers take the steps of a run in no fixed order, so each stage waits for a sensor's next tick.
        yield from ([part] for step in chain if step.due for part in _divide_among_workers(home, step))
    elif chain and chain[0].stage in PER_SOURCE_STAGES:
        yield from ([Step(chain[0].stage, (source,)), *chain[1:]] for source in chain[0].due or ())
    elif chain:
        yield chain


def _divide_among_workers(home: Home, step: Step) -> Iterator[Step]:
    by_year = isinstance(step.stage, Stage) and is_distributed(home, step.stage)
    # Partitions share a run if their names agree in this many characters. None compares the whole name.
    width = None if isinstance(step.stage.grain, Family) else 4 if by_year else 0
    for _, group in groupby(sorted(step.due or ()), lambda partition: partition[:width]):
        yield Step(step.stage, tuple(group))


def find_running_stages(instance: dg.DagsterInstance) -> set[str]:
    """Returns the names of the stages that have a running or queued run, whoever started it."""
    found: set[str] = set()
    for run in instance.get_runs(dg.RunsFilter(statuses=[_Status.QUEUED, _Status.STARTING, *_EXECUTING])):
        names = {key.to_user_string() for key in run.asset_selection or ()} | {run.tags.get(STAGE_TAG, "")}
        models = [stage.name for stage in ENRICHED_STAGES if stage.name in names]
        # A model may take hours, and the stages that wait for it in the run must not keep new mail waiting.
        found |= (
            STAGES_BY_NAME.keys() if EVERY_STAGE in names else names - find_downstream(*models) | {*models}
        )
    return found & STAGES_BY_NAME.keys()


def read_last_activity(instance: dg.DagsterInstance) -> float:
    """Returns the time at which any run last changed its status."""
    latest = instance.get_run_records(limit=1, order_by="update_timestamp")
    return latest[0].update_timestamp.timestamp() if latest else 0


def count_failures(instance: dg.DagsterInstance, stage: str, source: str) -> int:
    """Counts the runs for a source that have failed since it was last read."""
    built = dg.AssetRecordsFilter(dg.AssetKey(stage), asset_partitions=[source])
    built_at = max((each.timestamp for each in instance.fetch_materializations(built, 1).records), default=0)
    failed = dg.RunsFilter(statuses=[_Status.FAILURE], tags={STAGE_TAG: stage, SOURCE_TAG: source})
    return sum((run.start_time or 0) > built_at for run in instance.get_run_records(failed, MAX_RETRIES))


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
