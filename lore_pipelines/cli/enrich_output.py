"""What `lore enrich` and `lore run` say about a model's work."""

from lore_pipelines.cli.output import say
from lore_pipelines.llm.preview import Preview, Tokens
from lore_pipelines.pipeline.enrich import ALL, EnrichReport
from lore_pipelines.pipeline.enrich_target import TargetReport

_LISTED_FAILURES = 10
_SUMMED = ("total", "stale", "enriched", "skipped_unchanged", "errors", "set_aside", "remaining")
_LIMITS = {"max_items": "--max-threads", "max_cost": "--max-cost"}
_OFF = (
    "Enrichment is not configured. Set enrichment.provider in config.json to "
    '"local", "anthropic", "bedrock" or "openai", or give --provider.'
)


def describe_enrichment(report: EnrichReport, target: str) -> dict[str, object]:
    """One target's fields, or for `all` their sums with each target's under `targets`."""
    targets = report.targets
    if target != ALL:
        return {**_describe_target(targets[0]), "followers": report.followers}
    costs = [each.cost_usd for each in targets]
    return {
        **{name: sum(getattr(each, name) for each in targets) for name in _SUMMED},
        "tokens_used": Tokens(
            sum(each.tokens_used.input for each in targets), sum(each.tokens_used.output for each in targets)
        ),
        "cost_usd": None if None in costs else round(sum(cost or 0 for cost in costs), 8),
        **({} if any(each.provider for each in targets) else {"message": _OFF}),
        "targets": {each.target: _describe_target(each) for each in targets},
        "followers": report.followers,
    }


def _describe_target(report: TargetReport) -> dict[str, object]:
    message = {} if report.provider else {"message": _OFF}
    return {f"total_{report.target}": report.total, **vars(report), **message}


def show_enrichment(report: EnrichReport) -> None:
    if not any(target.provider for target in report.targets):
        say(_OFF)
        return
    for warning in dict.fromkeys(warning for target in report.targets for warning in target.warnings):
        say(f"Warning: {warning}", color="yellow", err=True)
    shown = [target for target in report.targets if target.total or not target.provider]
    for target in shown:
        _show_target(target)
        say()
    if not shown:
        say("There is nothing to enrich. `lore source add` names a source, and `lore sync` reads it.")


def _show_target(report: TargetReport) -> None:
    title = report.target.capitalize()
    if not report.provider:
        say(f"{title}: enrichment is off in config.json")
        return
    say(f"{title}: {report.total:,} total, {report.stale:,} stale", bold=True)
    if report.project:
        say(f"  Project: {report.project}")
    if report.stale:
        say(f"  Model: {report.model_id}")
        if report.estimate:
            _show_estimate(report.estimate, report)
        else:
            _show_work(report)
    if report.failures:
        say(f"  Failed: {len(report.failures):,}", color="yellow")
        for failure in report.failures[:_LISTED_FAILURES]:
            say(f"    {failure.item}: {failure.reason}")
        if len(report.failures) > _LISTED_FAILURES:
            say('    `lore sql "FROM failures"` lists them all.')


def _show_estimate(estimate: Preview, report: TargetReport) -> None:
    say(f"  Would enrich: {estimate.items:,} (a dry run: nothing was sent or written)")
    if report.provider != "local":
        say(f"  Tokens: about {_format_tokens(estimate.tokens)}")
        likely, most = (_format_cost(cost) for cost in (estimate.cost_usd, estimate.cost_usd_at_most))
        say(f"  Cost: {likely}" if estimate.cost_usd is None else f"  Cost: about {likely}, at most {most}")


def _show_work(report: TargetReport) -> None:
    say(f"  Enriched: {report.enriched:,} of {report.stale:,}")
    if report.results:
        counts = (f"{count:,} {label.replace('_', ' ')}" for label, count in report.results.items())
        say(f"  Results: {', '.join(counts)}")
    if report.provider != "local":
        say(f"  Tokens: {_format_tokens(report.tokens_used)}")
        say(f"  Cost: {_format_cost(report.cost_usd)}")
    if report.stopped == "max_cost" and not report.tokens_used.input:
        say("  Stopped: --max-cost does not cover another call at its dearest.", color="yellow")
    elif report.stopped in _LIMITS:
        limit = _LIMITS[report.stopped]
        say(f"  Stopped at {limit} with {report.remaining:,} left. Run it again to go on.", color="yellow")
    elif report.stopped:
        say("  A batch is still under way. Run again to collect it, or add --batch to wait.", color="yellow")


def _format_tokens(tokens: Tokens) -> str:
    def abbreviate(count: int) -> str:
        return (
            f"{count / 1e6:.1f}M" if count >= 1e6 else f"{count / 1e3:.1f}K" if count >= 1e3 else str(count)
        )

    return f"{abbreviate(tokens.input)} input, {abbreviate(tokens.output)} output"


def _format_cost(cost: float | None) -> str:
    if cost is None:
        return "unknown (this model has no price under enrichment.prices)"
    return f"${cost:,.2f}" if cost >= 1 or not cost else f"${cost:.4f}"
