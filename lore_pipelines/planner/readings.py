"""Plans and builds a stage, and records the attempt if the stage reads sources.

Commands, sensors, Dagster's runs and the sweep all come through here, so the record is the same for all.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from lore_pipelines.attempts.faults import Cause, Fault
from lore_pipelines.attempts.store import Attempt, attempt
from lore_pipelines.catalog.source_faults import explain_error, find_vault_fault, judge_reading, judge_vault
from lore_pipelines.catalog.stages import READERS
from lore_pipelines.catalog.upgrades import upgrade_inputs
from lore_pipelines.errors import InputError, LoreError, RateLimitedError
from lore_pipelines.home import Home
from lore_pipelines.sources import Family, Source, list_sources
from lore_pipelines.stages.build import Plan, build_stage, plan_stage
from lore_pipelines.stages.stage import BuildResult, Stage
from lore_pipelines.tracker.backlog import list_resumptions

_FAMILIES = {stage.name: family for family, stage in READERS.items()}


def probe_stage(home: Home, stage: Stage, is_selected: Callable[[str], bool]) -> Plan:
    """Works like `plan_stage`. A source with nothing new has worked; any other is left to its build."""
    if not (sources := _list_read(home, stage, is_selected)):
        return plan_stage(home, stage, is_selected)
    with _attempt(home, sources, takes_over=False) as current:
        plan = plan_stage(home, stage, is_selected)
        if isinstance(stage.grain, Family):
            fresh = (each for each in sources if each.name in plan.fresh)
            outcomes = {each: judge_reading(each, plan.fresh[each.name]) for each in fresh}
        else:
            outcomes = {} if plan.stale else {each: judge_vault(each) for each in sources}
        current.conclude(outcomes, [each for each in sources if each not in outcomes])
    return plan


def run_stage(
    home: Home,
    stage: Stage,
    is_selected: Callable[[str], bool] = lambda _: True,
    *,
    force: bool = False,
    fingerprints: Mapping[str, str | None] | None = None,
) -> Iterator[BuildResult]:
    """Works like `build_stage`, after upgrading the stage's inputs, and records each source's outcome."""
    waiting = upgrade_inputs(home, stage)
    yield from _run(home, stage, lambda name: is_selected(name) and name not in waiting, force, fingerprints)
    for name in filter(is_selected, waiting):
        raise waiting[name]


def _run(
    home: Home,
    stage: Stage,
    is_selected: Callable[[str], bool],
    force: bool,
    fingerprints: Mapping[str, str | None] | None,
) -> Iterator[BuildResult]:
    if not (sources := _list_read(home, stage, is_selected)):
        yield from build_stage(home, stage, is_selected, force=force, fingerprints=fingerprints)
        return
    by_partition = {each.name: each for each in sources} if isinstance(stage.grain, Family) else {}
    with _attempt(home, sources, takes_over=True) as current:

        def record_error(partition: str, error: LoreError) -> None:
            if not (source := by_partition.get(partition)):
                return
            # A partly read tracker that was asked before its limit had reset is only waiting.
            is_limited = isinstance(error, RateLimitedError) and source.family is Family.TRACKER
            if is_limited and partition in list_resumptions(home):
                current.conclude({}, [source])
            else:
                current.conclude({source: explain_error(source, error)})

        for result in build_stage(
            home, stage, is_selected, force=force, fingerprints=fingerprints, on_error=record_error
        ):
            if result.receipt and (source := by_partition.get(result.partition)):
                current.conclude({source: judge_reading(source, result.receipt)})
            yield result
        if not by_partition:
            current.conclude({each: judge_vault(each) for each in sources})


def _list_read(home: Home, stage: Stage, is_selected: Callable[[str], bool]) -> list[Source]:
    if (family := _FAMILIES.get(stage.name)) is None:
        return []
    return [
        each for each in list_sources(home, family) if stage.grain is not family or is_selected(each.name)
    ]


@contextmanager
def _attempt(home: Home, sources: Sequence[Source], *, takes_over: bool) -> Iterator[Attempt]:
    """Finds out which vault is at fault, if the stage that reads all of them fails."""
    with attempt(home, sources, takes_over=takes_over) as current:
        try:
            yield current
        except InputError:
            faults = {each: find_vault_fault(each) for each in current.open if each.family is Family.VAULT}
            if any(faults.values()):
                current.conclude({each: fault or Fault(Cause.BLOCKED) for each, fault in faults.items()})
            raise
