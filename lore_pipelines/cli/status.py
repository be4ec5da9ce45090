"""`lore status`."""

import click

from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.models import describe_encoder
from lore_pipelines.cli.output import echo, echo_table, respond
from lore_pipelines.cli.sources import show_sources
from lore_pipelines.cli.sync import format_counts
from lore_pipelines.pipeline.status import StageStatus, Status, read_status


@click.command("status")
def status_command() -> None:
    """Show the sources, what each stage holds, which stages are stale, and what models have cost."""
    respond(read_status(open_home()), _show_status)


def _show_status(status: Status) -> None:
    echo(f"Home: {status.home}\nModel backend: {status.provider or 'none'}")
    echo(f"{describe_encoder(status.encoder)}\n")
    show_sources(status.sources)
    if stages := [stage for stage in status.stages if stage.partitions or (stage.stale and status.sources)]:
        echo()
        echo_table(["stage", "state", "last built", "holds"], map(_describe_stage, stages))
    if failures := sum(stage.failures for stage in stages):
        echo(f'\nFailed items: {failures:,}. `lore sql "FROM failures"` lists them.', color="yellow")
    spend = status.spend
    if spend.input_tokens:
        calls = spend.unpriced_calls
        unpriced = f", besides {calls:,} calls of unknown price" if calls else ""
        tokens = f"{spend.input_tokens:,} tokens in, {spend.output_tokens:,} out"
        echo(f"\nSpent: ${spend.cost_usd:.4f}{unpriced}; {tokens}")


def _describe_stage(stage: StageStatus) -> list[object]:
    state = "unknown" if stage.stale is None else f"{stage.stale} stale" if stage.stale else "fresh"
    return [stage.stage, state, stage.built_at and stage.built_at.astimezone(), format_counts(stage.counts)]
