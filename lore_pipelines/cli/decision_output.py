"""How the commands show a decision."""

import click

from lore_pipelines.cli.fields import echo_field, echo_styled
from lore_pipelines.cli.output import echo, get_terminal_width, join_facts
from lore_pipelines.decisions.graph import Decision
from lore_pipelines.decisions.source_names import describe_sources
from lore_pipelines.text.sentences import shorten

repo_option = click.option("--repo", metavar="PATH|NAME", help="The repository, if not the current one.")

_MAX_TEXT = 330


def show_decision(decision: Decision, *, whole: bool = False) -> None:
    limit = 10_000 if whole else _MAX_TEXT
    echo(decision.title, bold=True, color="green" if decision.is_in_force else "yellow")
    echo(
        f"  {join_facts(decision.id, _describe_standing(decision), decision.author, decision.date)}", dim=True
    )
    if decision.choice not in (decision.title, decision.context) and decision.choice not in decision.context:
        echo_field("Decided", shorten(decision.choice, limit))
    echo_field("Because", shorten(decision.context, limit))
    for place, each in enumerate(decision.alternatives[: None if whole else 3]):
        reason = f": {each.rejected_because}" if each.rejected_because else ""
        echo_field("" if place else "Instead of", shorten(each.option + reason, limit // 2))
    costs = [each.cost for each in decision.trade_offs if each.cost]
    for place, cost in enumerate(costs if whole else costs[:1]):
        echo_field("" if place else "At a cost", shorten(cost, limit // 2))
    echo_field("Source" if decision.kind.tier < 3 else "Inferred", describe_sources(decision))


def show_in_brief(decision: Decision) -> None:
    standing = "" if decision.standing == "active" else f" ({_describe_standing(decision)})"
    title = shorten(decision.title, max(get_terminal_width() - 30 - len(standing), 30))
    echo_styled((f"  {decision.id}  {decision.date or ''!s:10}  ", "dim"), (title, ""), (standing, "yellow"))


def _describe_standing(decision: Decision) -> str:
    successors = [decision.superseded_by] if decision.superseded_by else decision.partly_superseded_by
    is_replaced = successors and "superseded" in decision.standing
    return f"{decision.standing} by {', '.join(successors)}" if is_replaced else decision.standing
