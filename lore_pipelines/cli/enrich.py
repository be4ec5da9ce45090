"""`lore enrich` and `lore run`."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import Any, get_args

import click

from lore_pipelines.cli.enrich_output import describe_enrichment, show_enrichment
from lore_pipelines.cli.invocation import get_invocation, open_home
from lore_pipelines.cli.options import DAY
from lore_pipelines.cli.output import respond, say, show_progress
from lore_pipelines.cli.sync import show_sync
from lore_pipelines.config.enrichment import Provider
from lore_pipelines.errors import UsageError
from lore_pipelines.llm.options import HOSTED_MAX_ITEMS, EnrichOptions
from lore_pipelines.pipeline.enrich import ALL, MODEL_STAGES, EnrichRequest, RunReport, enrich, run_all

_NUMBER = click.IntRange(min=0)
_OPTIONS = [
    click.option("-p", "--project", metavar="NAME", help="Only this project. A part of its name is enough."),
    click.option("--issue", type=_NUMBER, metavar="IID", help="Only this issue."),
    click.option("--mr", type=_NUMBER, metavar="IID", help="Only this merge or pull request."),
    click.option("--since", type=DAY, help="Only this month and later ones."),
    click.option("--until", type=DAY, help="Only this month and earlier ones."),
    click.option("--force", is_flag=True, help="Ask again about items that have an answer."),
    click.option("--retry-failed", is_flag=True, help="Ask again about items set aside after failing."),
    click.option("--dry-run", is_flag=True, help="Give count, tokens and cost. Calls and writes nothing."),
    click.option(
        "--max-threads",
        "--max-items",
        "max_items",
        type=_NUMBER,
        metavar="N",
        help=f"The most to ask about for each target.  [default: {HOSTED_MAX_ITEMS}; no limit for local]",
    ),
    click.option("--max-cost", type=click.FloatRange(min=0), metavar="USD", help="Never spend more."),
    click.option("--batch", is_flag=True, help="Use Anthropic's Message Batches: half price, up to a day."),
    click.option("--provider", type=click.Choice(get_args(Provider)), help="The backend for this run."),
]


def _add_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def _make_request(
    *,
    issue: int | None,
    mr: int | None,
    provider: Provider | None,
    dry_run: bool,
    since: date | None,
    until: date | None,
    **others: Any,
) -> EnrichRequest:
    if issue is not None and mr is not None:
        raise UsageError("--issue and --mr exclude each other", "Give one of them.")
    entity = ("issue", issue) if issue is not None else ("mr", mr) if mr is not None else None
    options = EnrichOptions(entity=entity, **others)
    if not math.isfinite(options.max_cost or 0):
        raise UsageError(f"--max-cost {options.max_cost} is not an amount", "Give US dollars, such as 2.50.")
    return EnrichRequest(options, provider, dry_run, since, until)


@click.command("enrich")
@click.argument("target", type=click.Choice([*(stage.target for stage in MODEL_STAGES), ALL]))
@_add_options
def enrich_command(target: str, **options: Any) -> None:
    """Have a model read what is new or changed, and update what follows from it.

    \b
    Examples:
      lore enrich discussions -p group/repo
      lore enrich discussions --issue 42
      lore enrich all --provider anthropic --dry-run
    """
    request = _make_request(**options)
    with show_progress():
        report = enrich(open_home(), target, request)

    def show(_: object) -> None:
        show_enrichment(report)
        _say_done()

    respond(describe_enrichment(report, target), show)


@click.command("run")
@_add_options
def run_command(**options: Any) -> None:
    """`sync`, then `enrich all`. A dry run does not sync."""
    request = _make_request(**options)
    with show_progress():
        report = run_all(open_home(), request)
    data = {"sync": report.sync, "enrich": describe_enrichment(report.enrich, ALL)}
    respond(data, lambda _: _show_run(report, request.dry_run))


def _show_run(report: RunReport, dry_run: bool) -> None:
    # A model stage's failures are shown with its target.
    of_models = {stage.name for stage in MODEL_STAGES}
    failures = tuple(failure for failure in report.sync.failures if failure.stage not in of_models)
    if not dry_run:
        show_sync(replace(report.sync, failures=failures))
        say()
    show_enrichment(report.enrich)
    _say_done()


def _say_done() -> None:
    say(f"Done in {time.monotonic() - get_invocation().started:.1f} s", dim=True)
