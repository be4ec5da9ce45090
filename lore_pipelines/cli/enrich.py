"""`lore enrich` and `lore run`."""

import time
from dataclasses import replace
from typing import Any, get_args

import click

from lore_pipelines.cli.enrich_output import describe_enrichment, show_enrichment
from lore_pipelines.cli.invocation import get_invocation, open_home
from lore_pipelines.cli.options import DAY, check_max_cost, combine
from lore_pipelines.cli.output import echo, respond, show_progress
from lore_pipelines.cli.sync import show_sync
from lore_pipelines.config.enrichment import Provider
from lore_pipelines.errors import UsageError
from lore_pipelines.llm.options import HOSTED_MAX_ITEMS, EnrichOptions
from lore_pipelines.pipeline.enrich import ALL, MODEL_STAGES, EnrichReport, EnrichRequest, enrich, run_all

_COUNT = click.IntRange(min=0)
_enrich_options = combine(
    click.option("-p", "--project", metavar="NAME", help="Only the project with NAME in its name."),
    click.option("--issue", type=_COUNT, metavar="IID", help="Only the issue with this number."),
    click.option("--mr", type=_COUNT, metavar="IID", help="Only this merge or pull request."),
    click.option("--since", type=DAY, help="Only items of this month and later ones."),
    click.option("--until", type=DAY, help="Only items of this month and earlier ones."),
    click.option("--force", is_flag=True, help="Ask the model again about items that have an answer."),
    click.option("--retry-failed", is_flag=True, help="Ask again about items set aside after failing."),
    click.option("--dry-run", is_flag=True, help="Estimate items, tokens and cost; send and write nothing."),
    click.option(
        "--max-threads",
        "--max-items",
        "max_items",
        type=_COUNT,
        metavar="N",
        help=f"Send at most N items of each target.  [default: {HOSTED_MAX_ITEMS}; no limit for local]",
    ),
    click.option("--max-cost", type=click.FloatRange(min=0), metavar="USD", help="Spend at most this much."),
    click.option("--batch", is_flag=True, help="Use Anthropic's Message Batches: half price, up to a day."),
    click.option("--provider", type=click.Choice(get_args(Provider)), help="Use this model backend."),
)


def _make_request(issue: int | None, mr: int | None, **options: Any) -> EnrichRequest:
    if issue is not None and mr is not None:
        raise UsageError("--issue and --mr exclude each other", "Give one of them.")
    check_max_cost(options["max_cost"])
    entity = ("issue", issue) if issue is not None else ("mr", mr) if mr is not None else None
    of_request = {name: options.pop(name) for name in ("provider", "dry_run", "since", "until")}
    return EnrichRequest(EnrichOptions(entity=entity, **options), **of_request)


@click.command("enrich")
@click.argument("target", type=click.Choice([*(stage.target for stage in MODEL_STAGES), ALL]))
@_enrich_options
def enrich_command(target: str, **options: Any) -> None:
    """Have a model read the new and changed items, and update what depends on its answers.

    \b
    Examples:
      lore enrich discussions -p group/repo
      lore enrich discussions --issue 42
      lore enrich all --provider anthropic --dry-run
    """
    request = _make_request(**options)
    with show_progress():
        report = enrich(open_home(), target, request)
    respond(describe_enrichment(report, target), lambda _: _show_timed(report))


@click.command("run")
@_enrich_options
def run_command(**options: Any) -> None:
    """Run `lore sync`, then `lore enrich all`. A dry run skips the sync."""
    request = _make_request(**options)
    with show_progress():
        report = run_all(open_home(), request)

    def show(_: object) -> None:
        # A model stage's failures are shown with its target.
        model_stages = {stage.name for stage in MODEL_STAGES}
        failures = tuple(failure for failure in report.sync.failures if failure.stage not in model_stages)
        if not request.dry_run:
            show_sync(replace(report.sync, failures=failures))
            echo()
        _show_timed(report.enrich)

    respond({"sync": report.sync, "enrich": describe_enrichment(report.enrich, ALL)}, show)


def _show_timed(report: EnrichReport) -> None:
    show_enrichment(report)
    echo(f"Done in {time.monotonic() - get_invocation().started:.1f} s", dim=True)
