"""The commands under `lore mail` that show and correct what Lore made of a message."""

from typing import Any

import click

from lore_pipelines.actions.mail import Correction, correct_mail
from lore_pipelines.actions.review import decide_rule
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import DAY
from lore_pipelines.cli.output import respond, say, say_table, say_wrapped
from lore_pipelines.cli.record_options import NUMBER
from lore_pipelines.cli.review_output import show_items, show_mail_lines
from lore_pipelines.matters.enums import Outcome, RuleStatus, to_words
from lore_pipelines.matters.queries.interpretations import Interpretation, interpret_mail
from lore_pipelines.matters.queries.rules import list_rules

_OUTCOMES = {
    Outcome.LINKED: "Goes to a Matter",
    Outcome.INTAKE: "Waits for an answer",
    Outcome.IRRELEVANT: "Makes no work",
}


@click.command("interpret")
@click.argument("id")
def interpret(id: str) -> None:
    """Show how a message was read, and why it did or did not make work."""
    respond(interpret_mail(open_home(), id), _show)


@click.command("correct")
@click.argument("id")
@click.option("-p", "--project", metavar="CODE", help="It belongs to this Project.")
@click.option("--no-project", is_flag=True, help="It belongs to none.")
@click.option("--matter", metavar="CODE", help="It belongs to this Matter, and to no other.")
@click.option("--relevant/--irrelevant", default=None, help="Whether it makes work.")
@click.option("--type", "matter_type", metavar="TYPE", help="Its Matter Type.")
@click.option("--deadline", type=DAY, help="The deadline that it names.")
@click.option("--no-deadline", is_flag=True, help="It names none.")
@click.option("--summary", help="What it says.")
@click.option("--note", default="", help="Why. With --matter it becomes the Link Rationale.")
def correct(id: str, **fields: Any) -> None:
    """Overrule what Lore made of a message. No rerun undoes this."""
    home = open_home()
    id = correct_mail(home, id, Correction(**fields))
    respond(interpret_mail(home, id), _show)


def _show(found: Interpretation) -> None:
    show_mail_lines([found.mail])
    if found.relevant is None:
        say("\nIt has not been read yet. `lore enrich mail` does that.")
    for topic in found.topics:
        due = f", due {topic.deadline}" if topic.deadline else ""
        say(f"\n{to_words(topic.matter_type)}: {topic.title}{due}", bold=True)
        for label, quotes in [("Asks", topic.actions), ("Announces", topic.milestones)]:
            for quote in quotes:
                say_wrapped(f"{label}{f' ({quote.day})' if quote.day else ''}: {quote.text}", 2)
    for place, decision in enumerate(found.decisions):
        lead = "Earlier: " if place else "\n"
        project = f" in {decision.project_code}" if decision.project_code else ""
        outcome = f"{_OUTCOMES[decision.outcome]}{project} ({decision.correction_status})"
        say(f"{lead}{outcome}. {decision.rationale}", dim=place > 0)
        if not place:
            signals = ", ".join(map(to_words, decision.signals))
            say(
                f"Signals: {signals}. Read by {decision.model_name}, confidence {decision.confidence:.2f}.",
                dim=True,
            )
    for told in found.feedback:
        change = f"{to_words(told.field)} to {told.value or 'none'}"
        say(f"On {told.given_at:%Y-%m-%d} you set {change}. {told.note}", dim=True)
    if found.review_items:
        say()
        show_items(found.review_items)


@click.group("rule")
def rule() -> None:
    """Decide on the rules that your corrections suggest."""


@rule.command("list")
def list_all() -> None:
    """List suggested and decided rules."""
    page = list_rules(open_home())
    rows = ([each.id, each.status, f"{each.action} {each.sender}", each.reason] for each in page.items)
    respond(page, lambda _: say_table(["id", "status", "rule", "why"], rows))


@rule.command("confirm")
@click.argument("id", type=NUMBER)
def confirm(id: int) -> None:
    """Apply a rule to all mail that you have not decided on."""
    confirmed = decide_rule(open_home(), id, RuleStatus.CONFIRMED)
    respond(confirmed, lambda _: say(f"Mail from {confirmed.sender} now makes no work."))


@rule.command("dismiss")
@click.argument("id", type=NUMBER)
def dismiss(id: int) -> None:
    """Turn a suggestion down, or switch a rule off."""
    respond(decide_rule(open_home(), id, RuleStatus.DISMISSED), lambda _: say(f"Rule {id} is off."))


COMMANDS = (interpret, correct, rule)
