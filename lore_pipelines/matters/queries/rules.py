"""Queries for Rule Suggestions."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.matters.enums import RuleStatus
from lore_pipelines.matters.queries.pagination import ALL, Page, Window, read_page, to_record
from lore_pipelines.matters.tables import rule_suggestions


@dataclass(frozen=True)
class Rule:
    id: int
    sender: str
    action: str
    """Always `ignore`, which means that the sender's mail makes no work."""
    reason: str
    status: RuleStatus
    suggested_at: datetime


def to_rule(row: sa.Row[Any]) -> Rule:
    return to_record(Rule, row, status=RuleStatus(row.status))


def list_rules(home: Home, window: Window = ALL) -> Page[Rule]:
    query = sa.select(rule_suggestions).order_by(rule_suggestions.c.id)
    with home.ledger.read() as connection:
        return read_page(connection, query, window, to_rule)
