"""Reading Rule Suggestions."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.matters.enums import RuleStatus
from lore_pipelines.matters.queries.pagination import ALL, Page, Window, read_page
from lore_pipelines.matters.tables import rule_suggestions


@dataclass(frozen=True)
class Rule:
    id: int
    sender: str
    action: str
    """`ignore`: the sender's mail makes no work."""
    reason: str
    status: RuleStatus
    suggested_at: datetime


def to_rule(row: sa.Row[Any]) -> Rule:
    return Rule(**{**row._asdict(), "status": RuleStatus(row.status)})


def list_rules(home: Home, window: Window = ALL) -> Page[Rule]:
    with home.ledger.read() as connection:
        return read_page(
            connection, sa.select(rule_suggestions).order_by(rule_suggestions.c.id), window, to_rule
        )
