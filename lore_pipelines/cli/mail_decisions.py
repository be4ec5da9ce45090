"""The commands under `lore mail` that show and correct what Lore made of a message."""

from typing import Any

import click

from lore_pipelines.actions.mail import Correction, correct_mail
from lore_pipelines.actions.review import decide_rule
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import DAY, NUMBER
from lore_pipelines.cli.output import echo, echo_table, echo_wrapped, respond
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
    """Show how a message was classified, and why it did or did not lead to work."""
    respond(interpret_mail(open_home(), id), _show_interpretation)


@click.command("correct")
@click.argument("id")
@click.option("-p", "--project", metavar="CODE", help="The message belongs to this Project.")
@click.option("--no-project", is_flag=True, help="The message belongs to no Project.")
@click.option("--matter", metavar="CODE", help="The message belongs to this Matter, and to no other.")
@click.option("--relevant/--irrelevant", default=None, help="Whether the message calls for any work.")
@click.option("--type", "matter_type", metavar="TYPE", help="The message's Matter Type.")
@click.option("--deadline", type=DAY, help="The deadline that the message gives.")
@click.option("--no-deadline", is_flag=True, help="The message gives no deadline.")
@click.option("--summary", help="Your own summary of the message.")
@click.option("--note", default="", help="Your reason. With --matter it becomes the Link Rationale.")
def correct(id: str, **fields: Any) -> None:
    """Correct how a message was classified. Later runs keep your correction."""
    home = open_home()
    id = correct_mail(home, id, Correction(**fields))
    respond(interpret_mail(home, id), _show_interpretation)


def _show_interpretation(found: Interpretation) -> None:
    show_mail_lines([found.mail])
    if found.relevant is None:
        echo("\nIt has not been read yet. `lore enrich mail` does that.")
    for topic in found.topics:
        due = f", due {topic.deadline}" if topic.deadline else ""
        echo(f"\n{to_words(topic.matter_type)}: {topic.title}{due}", bold=True)
        for label, quotes in [("Asks", topic.actions), ("Announces", topic.milestones)]:
            for quote in quotes:
                echo_wrapped(f"{label}{f' ({quote.day})' if quote.day else ''}: {quote.text}", 2)
    for place, decision in enumerate(found.decisions):
        prefix = "Earlier: " if place else "\n"
        project = f" in {decision.project_code}" if decision.project_code else ""
        outcome = f"{_OUTCOMES[decision.outcome]}{project} ({decision.correction_status})"
        echo(f"{prefix}{outcome}. {decision.rationale}", dim=place > 0)
        if not place:
            signals = ", ".join(map(to_words, decision.signals))
            model = f"{decision.model_name}, confidence {decision.confidence:.2f}"
            echo(f"Signals: {signals}. Read by {model}.", dim=True)
    for feedback in found.feedback:
        change = f"{to_words(feedback.field)} to {feedback.value or 'none'}"
        echo(f"On {feedback.given_at:%Y-%m-%d} you set {change}. {feedback.note}", dim=True)
    if found.review_items:
        echo()
        show_items(found.review_items)


@click.group("rule")
def rule() -> None:
    """Confirm or dismiss the rules about senders that Lore suggests from your corrections."""


@rule.command("list")
def show_rules() -> None:
    """List the suggested, confirmed and dismissed rules."""
    page = list_rules(open_home())
    rows = ([each.id, each.status, f"{each.action} {each.sender}", each.reason] for each in page.items)
    respond(page, lambda _: echo_table(["id", "status", "rule", "why"], rows))


@rule.command("confirm")
@click.argument("id", type=NUMBER)
def confirm_rule(id: int) -> None:
    """Apply a rule to all mail that you have not decided on yourself."""
    confirmed = decide_rule(open_home(), id, RuleStatus.CONFIRMED)
    respond(confirmed, f"Mail from {confirmed.sender} now makes no work.")


@rule.command("dismiss")
@click.argument("id", type=NUMBER)
def dismiss_rule(id: int) -> None:
    """Reject a suggested rule, or switch off a confirmed one."""
    respond(decide_rule(open_home(), id, RuleStatus.DISMISSED), f"Rule {id} is off.")


COMMANDS = (interpret, correct, rule)
