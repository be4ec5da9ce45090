"""`lore enrich` and `lore run`, and how they report a model's work."""

import time
from dataclasses import replace
from typing import Any

import click

from lore_pipelines.catalog.stages import ENRICH_TARGETS, MODEL_STAGES
from lore_pipelines.cli.invocation import get_invocation, open_home
from lore_pipelines.cli.options import DAY, check_max_cost, combine, provider_option
from lore_pipelines.cli.output import echo, respond, show_progress
from lore_pipelines.cli.sync import show_failures, show_sync
from lore_pipelines.errors import RateLimitedError, UsageError
from lore_pipelines.llm.answer_stage import count_kept
from lore_pipelines.llm.options import HOSTED_MAX_ITEMS, EnrichOptions
from lore_pipelines.llm.preview import Preview, Tokens
from lore_pipelines.pipeline.enrich import ALL, EnrichReport, EnrichRequest, enrich, run_all
from lore_pipelines.pipeline.enrich_passages import PassageReport
from lore_pipelines.pipeline.enrich_target import TargetReport

_COUNT = click.IntRange(min=0)
_enrich_options = combine(
    click.option("-p", "--project", metavar="NAME", help="Only the project with NAME in its name."),
    click.option("--issue", type=_COUNT, metavar="IID", help="Only the issue with this number."),
    click.option("--mr", type=_COUNT, metavar="IID", help="Only the merge request with this number."),
    click.option("--since", type=DAY, help="Only items of this month and later ones."),
    click.option("--until", type=DAY, help="Only items of this month and earlier ones."),
    click.option("--force", is_flag=True, help="Ask again about items that have an answer, even a paid one."),
    click.option("--replace", is_flag=True, help="Also answer the items that another hosted model answered."),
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
    provider_option,
)
_SUMMED_FIELDS = ("total", "stale", "enriched", "skipped_unchanged", "errors", "set_aside", "remaining")
_LIMIT_OPTIONS = {"max_items": "--max-threads", "max_cost": "--max-cost"}
_NOT_CONFIGURED = (
    "Enrichment is not configured. Set enrichment.provider in config.json to "
    '"local", "anthropic", "bedrock" or "openai", or give --provider.'
)


def _make_request(issue: int | None, mr: int | None, **options: Any) -> EnrichRequest:
    if issue is not None and mr is not None:
        raise UsageError("--issue and --mr exclude each other", "Give one of them.")
    check_max_cost(options["max_cost"])
    entity = ("issue", issue) if issue is not None else ("mr", mr) if mr is not None else None
    of_request = {name: options.pop(name) for name in ("provider", "dry_run", "since", "until")}
    return EnrichRequest(EnrichOptions(entity=entity, **options), **of_request)


@click.command("enrich")
@click.argument("target", type=click.Choice([*ENRICH_TARGETS, ALL]))
@_enrich_options
def enrich_command(target: str, **options: Any) -> None:
    """Have a model read the new and changed items, and update what depends on its answers.

    \b
    Examples:
      lore enrich discussions -p group/repo
      lore enrich discussions --issue 42
      lore enrich all --provider anthropic --dry-run
      lore enrich passages --since 2026-01-01
    """
    request = _make_request(**options)
    with show_progress():
        report = enrich(open_home(), target, request)
    respond(_describe_report(report, target), lambda _: _show_timed(report))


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

    respond({"sync": report.sync, "enrich": _describe_report(report.enrich, ALL)}, show)


def _show_timed(report: EnrichReport) -> None:
    _show_report(report)
    echo(f"Done in {time.monotonic() - get_invocation().started:.1f} s", dim=True)


def _describe_report(report: EnrichReport, target: str) -> dict[str, object]:
    """Returns the JSON data: one target's fields, or for `all` the sums and each target under `targets`."""
    targets = report.targets
    if not targets:
        return {"passages": report.passages}
    if target != ALL:
        return {**_describe_target(targets[0]), "followers": report.followers}
    costs, tokens = [each.cost_usd for each in targets], [each.tokens_used for each in targets]
    return {
        **{name: sum(getattr(each, name) for each in targets) for name in _SUMMED_FIELDS},
        "tokens_used": Tokens(sum(each.input for each in tokens), sum(each.output for each in tokens)),
        "cost_usd": None if None in costs else round(sum(cost or 0 for cost in costs), 8),
        **({} if any(each.provider for each in targets) else {"message": _NOT_CONFIGURED}),
        "targets": {each.target: _describe_target(each) for each in targets},
        "passages": report.passages,
        "followers": report.followers,
    }


def _describe_target(report: TargetReport) -> dict[str, object]:
    message = {} if report.provider else {"message": _NOT_CONFIGURED}
    return {f"total_{report.target}": report.total, **vars(report), **message}


def _show_report(report: EnrichReport) -> None:
    if report.targets and not any(target.provider for target in report.targets):
        echo(_NOT_CONFIGURED)
        return
    for warning in dict.fromkeys(warning for target in report.targets for warning in target.warnings):
        echo(f"Warning: {warning}", color="yellow", err=True)
    shown = [target for target in report.targets if target.total or not target.provider]
    for target in shown:
        _show_target(target)
        echo()
    passages = report.passages
    if passages and (passages.total or passages.months_left):
        _show_passages(passages)
    elif not shown:
        echo("There is nothing to enrich. `lore source add` names a source, and `lore sync` reads it.")


def _show_passages(report: PassageReport) -> None:
    echo(f"Passages: {report.total:,} with vectors, {report.encoded:,} encoded now", bold=True)
    if report.months_left:
        echo(f"  Months still to encode: {report.months_left:,}. `lore enrich passages` does that.")
    echo()


def _show_target(report: TargetReport) -> None:
    title = report.target.capitalize()
    if not report.provider:
        echo(f"{title}: enrichment is off in config.json")
        return
    echo(f"{title}: {report.total:,} total, {report.stale:,} stale or new", bold=True)
    if report.project:
        echo(f"  Project: {report.project}")
    if report.stale:
        echo(f"  Model: {report.model_id}")
        if report.estimate:
            _show_estimate(report.estimate, report)
        else:
            _show_work(report)
    stage = next(stage for stage in MODEL_STAGES if stage.target == report.target)
    if report.model_id and (kept := count_kept(open_home(), stage, report.model_id)):
        echo(f"  Answered by another hosted model: {kept:,} in this home, kept until --replace.")
    if report.failures:
        echo(f"  Failed: {len(report.failures):,}", color="yellow")
        show_failures(report.failures, "    ")


def _show_estimate(estimate: Preview, report: TargetReport) -> None:
    echo(f"  Would enrich: {estimate.items:,} (a dry run: nothing was sent or written)")
    if report.provider != "local":
        echo(f"  Tokens: about {_format_tokens(estimate.tokens)}")
        likely, most = (_format_cost(cost) for cost in (estimate.cost_usd, estimate.cost_usd_at_most))
        echo(f"  Cost: {likely}" if estimate.cost_usd is None else f"  Cost: about {likely}, at most {most}")


def _show_work(report: TargetReport) -> None:
    echo(f"  Enriched: {report.enriched:,} of {report.stale:,}")
    if report.results:
        counts = (f"{count:,} {label.replace('_', ' ')}" for label, count in report.results.items())
        echo(f"  Results: {', '.join(counts)}")
    if report.provider != "local":
        echo(f"  Tokens: {_format_tokens(report.tokens_used)}")
        echo(f"  Cost: {_format_cost(report.cost_usd)}")
    if report.stopped == "max_cost" and not report.tokens_used.input:
        echo("  Stopped: --max-cost does not cover another call at its dearest.", color="yellow")
    elif report.stopped in _LIMIT_OPTIONS:
        limit = _LIMIT_OPTIONS[report.stopped]
        echo(f"  Stopped at {limit} with {report.remaining:,} left. Run it again to go on.", color="yellow")
    elif report.stopped == RateLimitedError.code:
        left = f"{report.remaining:,} left. Run it again later to go on"
        echo(f"  Stopped at the service's rate limit with {left}.", color="yellow")
    elif report.stopped:
        echo("  A batch is still under way. Run again to collect it, or add --batch to wait.", color="yellow")


def _format_tokens(tokens: Tokens) -> str:
    return f"{_abbreviate(tokens.input)} input, {_abbreviate(tokens.output)} output"


def _abbreviate(count: int) -> str:
    return f"{count / 1e6:.1f}M" if count >= 1e6 else f"{count / 1e3:.1f}K" if count >= 1e3 else str(count)


def _format_cost(cost: float | None) -> str:
    if cost is None:
        return "unknown (this model has no price under enrichment.prices)"
    return f"${cost:,.2f}" if cost >= 1 or not cost else f"${cost:.4f}"
