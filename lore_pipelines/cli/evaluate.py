"""`lore eval`."""

from collections.abc import Sequence
from pathlib import Path

import click

from lore_pipelines.catalog.evaluations import EVALUATIONS
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import check_max_cost, provider_option
from lore_pipelines.cli.output import echo, echo_table, respond, show_progress
from lore_pipelines.config.enrichment import Provider
from lore_pipelines.errors import UsageError
from lore_pipelines.llm.evaluation.report import EvaluationReport, Metrics, evaluate
from lore_pipelines.llm.options import HOSTED_MAX_ITEMS

_ASK = "ask"
_CORRECTIONS = "corrections"
_LISTED_FAILURES = 5


@click.command("eval")
@click.argument("task", type=click.Choice([*EVALUATIONS, _ASK]))
@click.argument("data", default=_CORRECTIONS)
@provider_option
@click.option(
    "--max-items",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Score a sample of this size.  [default: {HOSTED_MAX_ITEMS}; no limit for local]",
)
@click.option("--max-cost", type=click.FloatRange(min=0), metavar="USD", help="Spend at most this much.")
def eval_command(
    task: str, data: str, provider: Provider | None, max_items: int | None, max_cost: float | None
) -> None:
    """Score a model backend on labelled examples, beside a baseline of keyword rules.

    DATA is a file of examples, or `corrections` (the default) for what you have decided in this home.

    `lore eval ask FILE` scores `lore ask` on your own questions, beside `lore search`. FILE is CSV or JSON
    with a `question`, and either `expected`, the IDs of the records that answer it, or `words` that the
    answer has. Leave both empty for a question whose answer is not on record.
    """
    if task == _ASK:
        if data == _CORRECTIONS:
            raise UsageError("A file of questions is needed", "See `lore eval --help`.")
        if (provider, max_items, max_cost) != (None, None, None):
            problem = "`lore eval ask` calls no backend, and takes no --provider, --max-items or --max-cost"
            raise UsageError(problem, "Leave the option out.")
        from lore_pipelines.cli.ask_scores import score_file

        score_file(Path(data).expanduser())
        return
    check_max_cost(max_cost)
    path = None if data == _CORRECTIONS else Path(data).expanduser()
    with show_progress():
        evaluation = evaluate(open_home(), EVALUATIONS[task], path, provider, max_items, max_cost)
    fields = {name: value for name, value in vars(evaluation).items() if name != "metrics"}
    respond(fields | vars(evaluation.metrics), lambda _: _show(evaluation))


def _show(evaluation: EvaluationReport) -> None:
    examples, cost = evaluation.metrics.examples, evaluation.cost
    for warning in evaluation.warnings:
        echo(f"Warning: {warning}", color="yellow", err=True)
    echo(f"{evaluation.model_id} on {examples:,} examples of {evaluation.task}", bold=True)
    if evaluation.left_out:
        echo(f"{evaluation.left_out:,} more were left out by --max-items or --max-cost.")
    if evaluation.trained_on:
        seen = evaluation.trained_on
        echo(f"The model was trained on {seen:,} of them, so it will do worse on new ones.", color="yellow")
    show_metrics(evaluation.metrics)
    if evaluation.failures:
        echo(f"\nFailed, and counted as wrong: {sum(evaluation.failures.values()):,}", color="yellow")
        for reason, count in list(evaluation.failures.items())[:_LISTED_FAILURES]:
            echo(f"  {count:,}: {reason}")
    if evaluation.provider == "local":
        price = "nothing"
    elif cost.usd is None:
        price = "unknown (this model has no price under enrichment.prices)"
    else:
        price = f"${cost.usd:.4f}, or ${1000 * cost.usd / examples:.2f} for 1,000 items"
        price += f"; ${cost.usd_spent_now:.4f} was spent now"
    tokens = f"   Tokens: {cost.input_tokens:,} in, {cost.output_tokens:,} out" if cost.input_tokens else ""
    echo(f"\nCost: {price}{tokens}   Time: {evaluation.seconds:.1f} s")


def show_metrics(metrics: Metrics) -> None:
    own, baseline = metrics.scores, metrics.baseline
    totals = [
        ("macro F1", own.macro_f1, baseline.macro_f1),
        ("micro F1", own.micro_f1, baseline.micro_f1),
        ("accuracy", own.accuracy, baseline.accuracy),
        *((name.replace("_", " "), value, None) for name, value in metrics.measures.items()),
    ]
    _show_table(["", "model", "keywords"], totals)
    by_keywords = {label: each.f1 for label, each in baseline.classes.items()}
    _show_table(
        ["label", "examples", "precision", "recall", "F1", "keywords F1"],
        [(label, *vars(each).values(), by_keywords.get(label)) for label, each in own.classes.items()],
    )
    if len(metrics.groups) > 1:
        groups = [(name, *vars(each).values()) for name, each in metrics.groups.items()]
        _show_table(["group", "examples", "macro F1", "keywords"], groups)
    if metrics.confusion:
        given = next(iter(metrics.confusion.values()))
        confusion = [(true, *row.values()) for true, row in metrics.confusion.items()]
        _show_table(["true \\ given", *given], confusion)
    if bands := metrics.calibration.bands:
        rows = [(f"{b.low:.1f}–{b.high:.1f}", b.answers, b.confidence, b.accuracy) for b in bands]
        _show_table(["confidence", "answers", "mean", "right"], rows)
        echo(f"Calibration error: {metrics.calibration.error:.3f}")


def _show_table(header: list[str], rows: Sequence[Sequence[object]]) -> None:
    echo()
    echo_table(header, ([f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row] for row in rows))
