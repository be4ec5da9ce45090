"""`lore sync`: builds the stale partitions of the stages that need no model."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from lore_pipelines.attempts.alerts import list_alerts
from lore_pipelines.catalog.failures import StageFailure, list_failures
from lore_pipelines.catalog.repair import retry_after_damage
from lore_pipelines.catalog.stages import PLAIN_STAGES, SEARCH_INDEX, STAGES
from lore_pipelines.errors import UsageError
from lore_pipelines.home import Home
from lore_pipelines.mail.erased import SKIPPED
from lore_pipelines.months import to_month
from lore_pipelines.pipeline.chains import prepare_home, report_home, run_chain
from lore_pipelines.planner.caller import Caller
from lore_pipelines.planner.chain import EVERYTHING, Scope
from lore_pipelines.tracker.backlog import Backlog, read_remainders

PLAIN = frozenset(stage.name for stage in PLAIN_STAGES)
_LARGE_IMPORT = 200


@dataclass(frozen=True)
class StageReport:
    stage: str
    partitions: tuple[str, ...]
    """The partitions that were built or deleted."""
    counts: Mapping[str, int]
    """The stage's counts, summed over `partitions`."""
    seconds: float


@dataclass(frozen=True)
class SyncReport:
    stages: tuple[StageReport, ...]
    """Only the stages that had work to do."""
    failures: tuple[StageFailure, ...]
    """Every item that is still failing, whether it failed in this run or an earlier one."""
    suggestions: tuple[str, ...] = ()
    backlogs: Mapping[str, Backlog] = field(default_factory=dict)
    """What is left of each tracker that is only partly read."""


def sync(
    home: Home, *, since: date | None = None, until: date | None = None, index_only: bool = False
) -> SyncReport:
    """Builds what is stale. `since` and `until` limit the monthly stages to the months that they touch."""
    stages = run_stages(home, {SEARCH_INDEX.name} if index_only else PLAIN, select_months(since, until))
    return report_sync(home, stages)


def sweep(home: Home) -> SyncReport:
    """Runs the nightly sweep now."""
    from lore_pipelines.pipeline.launch import launch_sweep

    prepare_home(home)
    caller = Caller(home)

    def attempt() -> None:
        caller.errors.clear()
        launch_sweep(caller)

    retry_after_damage(attempt)
    report_home(home)
    caller.raise_first_error()
    return report_sync(home, report_stages(caller))


def select_months(since: date | None, until: date | None) -> Scope:
    """Selects the months that the period touches, and every partition that is not a month."""
    if since and until and since > until:
        raise UsageError(f"--since {since} is after --until {until}", "Swap them.")
    return Scope(to_month(since) if since else None, to_month(until) if until else None)


def report_sync(home: Home, stages: Sequence[StageReport]) -> SyncReport:
    new_mail = sum(stage.counts.get("new", 0) for stage in stages if stage.stage == "mail_inventory")
    suggestions = [f"{alert.message} `lore status` says more." for alert in list_alerts(home)]
    remainders = read_remainders(home)
    suggestions += [note for name, each in remainders.items() for note in each.list_notes(name)]
    backlogs = {name: each.backlog for name, each in remainders.items() if each.backlog}
    if new_mail >= _LARGE_IMPORT and not home.config.mail.active_since:
        suggestions.append(
            f"{new_mail:,} messages are new. To keep the old ones searchable but out of the review queue, "
            f"set mail.activeSince to a date in {home.config_path}."
        )
    if skipped := sum(stage.counts.get(SKIPPED, 0) for stage in stages):
        suggestions.append(
            f"Messages left out because they were erased: {skipped:,}. `lore forget --list` shows the marks."
        )
    return SyncReport(tuple(stages), tuple(list_failures(home)), tuple(suggestions), backlogs)


def run_stages(home: Home, names: Collection[str], scope: Scope = EVERYTHING) -> tuple[StageReport, ...]:
    """Builds what is stale in the named stages. If one fails, the others still run before it is raised."""
    caller = run_chain(home, names, scope)
    caller.raise_first_error()
    return report_stages(caller)


def report_stages(caller: Caller, left_out: Collection[str] = ()) -> tuple[StageReport, ...]:
    reports = []
    for name in (stage.name for stage in STAGES if stage.name not in left_out):
        if built := {each.partition: each.receipt for each in caller.built.get(name, ()) if each.recomputed}:
            counts: Counter[str] = Counter()
            for receipt in filter(None, built.values()):
                counts.update(receipt.counts)
            reports.append(
                StageReport(name, tuple(sorted(built)), dict(counts), round(caller.seconds[name], 2))
            )
    return tuple(reports)
