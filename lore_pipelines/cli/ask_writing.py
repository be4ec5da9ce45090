"""`lore ask --write`: its options and its display. Without the option, no backend is imported."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from lore_pipelines.ask.findings import Findings
from lore_pipelines.cli.invocation import open_home, wants_json
from lore_pipelines.cli.options import check_max_cost, combine, provider_option
from lore_pipelines.cli.output import echo, echo_wrapped, join_facts, respond
from lore_pipelines.errors import LoreError, UsageError
from lore_pipelines.text.sentences import squash

if TYPE_CHECKING:
    from lore_pipelines.ask.answers import WrittenAnswer

write_options = combine(
    click.option("--write", is_flag=True, help="Send the passages to the hosted model, to write an answer."),
    provider_option,
    click.option("--max-cost", type=click.FloatRange(min=0), metavar="USD", help="Spend at most this much."),
)


def check_writing(write: bool, provider: str | None, max_cost: float | None) -> None:
    """Refuses options or settings with which no answer can be written. Call it before searching."""
    check_max_cost(max_cost)
    if write:
        from lore_pipelines.ask.answers import choose_writer

        for warning in choose_writer(open_home(), provider, max_cost).info.warnings:
            echo(f"Warning: {warning}", color="yellow", err=True)
    elif provider or max_cost is not None:
        raise UsageError("--provider and --max-cost need --write", "Add --write, or leave them out.")


def respond_with_answer(
    findings: Findings, show: Callable[[Findings], None], provider: str | None, max_cost: float | None
) -> None:
    """Prints the written answer above the passages. If the call fails, people still get the passages."""
    from lore_pipelines.ask.answers import write_answer

    try:
        answer = write_answer(open_home(), findings, provider=provider, max_cost=max_cost)
    except LoreError:
        if not wants_json():
            show(findings)
        raise

    def show_both(_: object) -> None:
        _show_answer(answer)
        echo()
        show(findings)

    respond(vars(findings) | {"answer": answer}, show_both)


def _show_answer(answer: "WrittenAnswer") -> None:
    echo_wrapped(answer.text)
    if answer.sentences:
        echo()
    for passage, quote in dict.fromkeys((each.passage, squash(each.quote)) for each in answer.sentences):
        echo_wrapped(f"[{passage}] “{quote}”", 2, dim=True)
    if answer.dropped:
        count = "1 sentence was" if answer.dropped == 1 else f"{answer.dropped} sentences were"
        echo(f"{count} dropped for lack of a quotation from the cited passage.", color="yellow")
    if answer.model_id:
        cost = f"${answer.cost_usd:.4f}" if answer.cost_usd else "no charge"
        echo(join_facts(f"Written by {answer.model_id}", cost), dim=True)
