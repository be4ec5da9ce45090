"""What `lore enrich` and `lore run` say about a model's work."""

from lore_pipelines.cli.output import echo
from lore_pipelines.cli.sync import show_failures
from lore_pipelines.llm.preview import Preview, Tokens
from lore_pipelines.pipeline.enrich import ALL, EnrichReport
from lore_pipelines.pipeline.enrich_target import TargetReport

_SUMMED_FIELDS = ("total", "stale", "enriched", "skipped_unchanged", "errors", "set_aside", "remaining")
_LIMIT_OPTIONS = {"max_items": "--max-threads", "max_cost": "--max-cost"}
_NOT_CONFIGURED = (
    "Enrichment is not configured. Set enrichment.provider in config.json to "
    '"local", "anthropic", "bedrock" or "openai", or give --provider.'
)


def describe_enrichment(report: EnrichReport, target: str) -> dict[str, object]:
    """Returns the JSON data: one target's fields, or for `all` the sums and each target under `targets`."""
    targets = report.targets
    if target != ALL:
        return {**_describe_target(targets[0]), "followers": report.followers}
    costs, tokens = [each.cost_usd for each in targets], [each.tokens_used for each in targets]
    return {
        **{name: sum(getattr(each, name) for each in targets) for name in _SUMMED_FIELDS},
        "tokens_used": Tokens(sum(each.input for each in tokens), sum(each.output for each in tokens)),
        "cost_usd": None if None in costs else round(sum(cost or 0 for cost in costs), 8),
        **({} if any(each.provider for each in targets) else {"message": _NOT_CONFIGURED}),
        "targets": {each.target: _describe_target(each) for each in targets},
        "followers": report.followers,
    }


def _describe_target(report: TargetReport) -> dict[str, object]:
    message = {} if report.provider else {"message": _NOT_CONFIGURED}
    return {f"total_{report.target}": report.total, **vars(report), **message}


def show_enrichment(report: EnrichReport) -> None:
    if not any(target.provider for target in report.targets):
        echo(_NOT_CONFIGURED)
        return
    for warning in dict.fromkeys(warning for target in report.targets for warning in target.warnings):
        echo(f"Warning: {warning}", color="yellow", err=True)
    shown = [target for target in report.targets if target.total or not target.provider]
    for target in shown:
        _show_target(target)
        echo()
    if not shown:
        echo("There is nothing to enrich. `lore source add` names a source, and `lore sync` reads it.")


def _show_target(report: TargetReport) -> None:
    title = report.target.capitalize()
    if not report.provider:
        echo(f"{title}: enrichment is off in config.json")
        return
    echo(f"{title}: {report.total:,} total, {report.stale:,} stale", bold=True)
    if report.project:
        echo(f"  Project: {report.project}")
    if report.stale:
        echo(f"  Model: {report.model_id}")
        if report.estimate:
            _show_estimate(report.estimate, report)
        else:
            _show_work(report)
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
