"""Rule Suggestions. Feedback only suggests a rule; a person makes it one."""

from datetime import UTC, datetime

import sqlalchemy as sa

from lore_pipelines.errors import NotFoundError
from lore_pipelines.home import Home
from lore_pipelines.matters.enums import RuleStatus
from lore_pipelines.matters.queries.rules import Rule, to_rule
from lore_pipelines.matters.tables import classification_feedback, rule_suggestions
from lore_pipelines.storage.ledger.database import insert_new
from lore_pipelines.storage.ledger.tables.events import record_event

_ENOUGH = 3


def suggest_rule(connection: sa.Connection, sender: str) -> None:
    """Once, when enough of a sender's mail has been marked irrelevant."""
    feedback = classification_feedback.c
    marked = sa.select(sa.func.count(feedback.communication_id.distinct())).where(
        feedback.sender == sender, feedback.field == "relevant", feedback.value == str(False)
    )
    if sender and (count := connection.scalar(marked) or 0) >= _ENOUGH:
        row = {
            "sender": sender,
            "action": "ignore",
            "reason": f"You marked {count} of its mails as irrelevant.",
            "status": RuleStatus.SUGGESTED,
            "suggested_at": datetime.now(UTC),
        }
        insert_new(connection, rule_suggestions, [row])


def decide_rule(home: Home, id: int, status: RuleStatus) -> Rule:
    """A confirmed rule leaves alone the mail that a person has decided on."""
    change = sa.update(rule_suggestions).where(rule_suggestions.c.id == id).values(status=status)
    with home.ledger.write() as connection:
        if not (row := connection.execute(change.returning(rule_suggestions)).first()):
            raise NotFoundError(f"There is no rule {id}", "`lore mail rule list` shows them.")
        record_event(connection, f"rule_{status}", "rule", id)
    return to_rule(row)
