"""`lore sync`, and how its report is shown."""

from collections.abc import Mapping, Sequence
from datetime import date

import click

from lore_pipelines.catalog.failures import StageFailure
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import DAY
from lore_pipelines.cli.output import echo, echo_table, respond, show_progress
from lore_pipelines.errors import UsageError
from lore_pipelines.pipeline.sync import SyncReport, sweep, sync
from lore_pipelines.storage.receipt import Failure

_LISTED_FAILURES = 10


@click.command("sync")
@click.option("--since", type=DAY, help="Build only this month and later ones.")
@click.option("--until", type=DAY, help="Build only this month and earlier ones.")
@click.option("--index-only", is_flag=True, help="Read no source; only build the index from the lake.")
@click.option(
    "--sweep", "is_sweep", is_flag=True, help="Read every source anew, and renew weights and ranks."
)
def sync_command(since: date | None, until: date | None, index_only: bool, is_sweep: bool) -> None:
    """Read what has changed in the sources, and update what depends on it. No model is called."""
    if is_sweep and (since or until or index_only):
        raise UsageError("--sweep covers everything", "Leave out --since, --until and --index-only.")
    home = open_home()
    with show_progress():
        report = sweep(home) if is_sweep else sync(home, since=since, until=until, index_only=index_only)
    respond(report, show_sync)


def show_sync(report: SyncReport) -> None:
    if report.stages:
        rows = (
            [stage.stage, len(stage.partitions), f"{stage.seconds:.1f} s", format_counts(stage.counts)]
            for stage in report.stages
        )
        echo_table(["stage", "partitions", "time", "result"], rows)
    elif not report.backlogs:
        echo("Nothing has changed.")
    if report.failures:
        echo(f"\nItems that could not be handled: {len(report.failures):,}", color="yellow")
        show_failures(report.failures, "  ")
    for suggestion in report.suggestions:
        echo(f"\n{suggestion}", color="yellow")
    if report.backlogs:
        echo("What has arrived is searchable. `lore sync` fetches more; so do `lore open` and `lore ui`.")


def show_failures(failures: Sequence[Failure | StageFailure], indent: str) -> None:
    for failure in failures[:_LISTED_FAILURES]:
        echo(f"{indent}{failure.item}: {failure.reason}")
    if len(failures) > _LISTED_FAILURES:
        echo(f'{indent}`lore sql "FROM failures"` lists them all.')


def format_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(_format_count(name.replace("_", " "), count) for name, count in counts.items() if count)


def _format_count(name: str, count: int) -> str:
    if count == 1 and name.endswith("s") and not name.startswith("with"):
        name = f"{name[:-3]}y" if name.endswith("ies") else name[:-1]
    return f"{count:,} {name}"
