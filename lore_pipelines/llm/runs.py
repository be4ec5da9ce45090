"""The stored record of each model run: what it asked, skipped and spent."""

import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.llm.tables import model_runs
from lore_pipelines.storage.ledger.database import upsert


def make_run_id() -> str:
    return uuid.uuid4().hex


@dataclass
class Run:
    """One run of a task. Most counts are of items, and items with the same input share one call."""

    id: str
    task: str
    provider: str
    model_id: str
    stale: int
    skipped_unchanged: int
    set_aside: int
    cost_usd: float | None
    """None if the price is unknown."""
    enriched: int = 0
    errors: int = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    results: dict[str, int] = field(default_factory=dict)
    stopped: str | None = None
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    finished_at: datetime | None = None


@dataclass(frozen=True)
class Spend:
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float
    """The cost of the calls whose price was known."""
    unpriced_calls: int


def save_run(connection: sa.Connection, run: Run) -> None:
    upsert(connection, model_runs, [vars(run)])


def read_run(home: Home, run_id: str) -> Run | None:
    with home.ledger.read() as connection:
        row = connection.execute(sa.select(model_runs).where(model_runs.c.id == run_id)).mappings().first()
    return Run(**row) if row else None


def read_spend(home: Home, since: datetime | None = None) -> Spend:
    """Sums the home's calls to hosted backends, over all runs or the runs that started since a time."""
    runs = model_runs.c
    unpriced = sa.case((runs.cost_usd.is_(None), runs.calls), else_=0)
    columns = (runs.calls, runs.input_tokens, runs.output_tokens, runs.cost_usd, unpriced)
    query = sa.select(*(sa.func.coalesce(sa.func.sum(column), 0) for column in columns))
    query = query.where(runs.started_at >= since) if since else query
    with home.ledger.read() as connection:
        calls, tokens_in, tokens_out, cost, unknown = connection.execute(
            query.where(runs.provider != "local")
        ).one()
    return Spend(int(calls), int(tokens_in), int(tokens_out), round(cost, 6), int(unknown))
