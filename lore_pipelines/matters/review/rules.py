"""Rule Suggestions. Feedback only suggests a rule; a person makes it one."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from lore_pipelines.errors import NotFoundError
from lore_pipelines.home import Home
from lore_pipelines.matters.enums import RuleStatus
from lore_pipelines.matters.queries.pagination import ALL, Page, Window, read_page
from lore_pipelines.matters.routing.refresh import refresh_queue
from lore_pipelines.matters.tables import classification_feedback, rule_suggestions
from lore_pipelines.storage.ledger.database import insert_new
from lore_pipelines.storage.ledger.tables.events import record_event

_ENOUGH = 3


@dataclass(frozen=True)
class Rule:
    id: int
    sender: str
    action: str
    """`ignore`: the sender's mail makes no work."""
    reason: str
    status: RuleStatus
    suggested_at: datetime


def _to_rule(row: sa.Row[Any]) -> Rule:
    return Rule(**{**row._asdict(), "status": RuleStatus(row.status)})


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


def list_rules(home: Home, window: Window = ALL) -> Page[Rule]:
    with home.ledger.read() as connection:
        return read_page(
            connection, sa.select(rule_suggestions).order_by(rule_suggestions.c.id), window, _to_rule
        )


def decide_rule(home: Home, id: int, status: RuleStatus) -> Rule:
    """A confirmed rule leaves alone the mail that a person has decided on."""
    change = sa.update(rule_suggestions).where(rule_suggestions.c.id == id).values(status=status)
    with home.ledger.write() as connection:
        if not (row := connection.execute(change.returning(rule_suggestions)).first()):
            raise NotFoundError(f"There is no rule {id}", "`lore mail rule list` shows them.")
        record_event(connection, f"rule_{status}", "rule", id)
    refresh_queue(home)
    return _to_rule(row)
