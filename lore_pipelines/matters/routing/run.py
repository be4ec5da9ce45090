"""One pass of routing: read the stores, route, and bring the ledger's queue in line."""

import gc
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.mail.tables import mail_sightings
from lore_pipelines.matters.records import READINGS
from lore_pipelines.matters.routing.decisions import decide
from lore_pipelines.matters.routing.facts import Facts, find_active, read_decided, read_ledger_version
from lore_pipelines.matters.routing.inputs import gather_mail, load_mail
from lore_pipelines.matters.routing.proposals import propose
from lore_pipelines.matters.routing.questions import ask
from lore_pipelines.matters.routing.queue_writer import OvertakenError, QueueWriter
from lore_pipelines.matters.routing.router import route
from lore_pipelines.matters.tables import classification_decisions
from lore_pipelines.stages.build import plan_stage
from lore_pipelines.stages.stage import Output, Stage
from lore_pipelines.text.codes import to_key
from lore_pipelines.vault.records import PROJECT_CANDIDATES

_POSTPONED = Output(counts={"postponed": 1}, complete=False)


def route_all(home: Home, hints: Stage) -> Output:
    """Routes all mail. If the `hints` stage is stale, the pass is postponed and nothing is written."""
    return _route(home, None, lambda: bool(plan_stage(home, hints).stale))


def route_project(home: Home, code: str) -> Output:
    """Routes one Project's mail, which is enough after a decision that concerns only that Project."""
    return _route(home, code, lambda: False)


@contextmanager
def _pause_collector() -> Iterator[None]:
    """A pass makes millions of objects and no cycles, which Python would search through again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@retry(
    retry=retry_if_exception_type(OvertakenError),
    stop=stop_after_attempt(3),
    retry_error_callback=lambda _: _POSTPONED,
)
@_pause_collector()
def _route(home: Home, project: str | None, are_hints_stale: Callable[[], bool]) -> Output:
    """Makes one pass, and starts again if a person decides something in the meantime."""
    with home.ledger.read() as connection:
        version, decided = read_ledger_version(connection), read_decided(connection)
    if are_hints_stale():
        return _POSTPONED
    loaded = load_mail(home.lake, decided, project)
    if any(reading.communication_id not in loaded.links for reading in loaded.readings) or _is_refilling(
        home
    ):
        return _POSTPONED
    candidates = home.lake.read_columns(PROJECT_CANDIDATES, ["code"])
    facts = Facts(
        mail=gather_mail(loaded, decided, home.config.mail),
        decided=decided,
        config=home.config.mail,
        active=find_active(decided.projects),
        candidates=frozenset(to_key(code) for (code,) in candidates),
    )
    routes = route(facts)
    strands = (strand for strand in routes.strands if project in (None, strand.project_code))
    proposals = [proposal for strand in strands if (proposal := propose(strand, decided))]
    questions = ask((doubt for doubt in routes.doubts if project in (None, doubt.mail.project_code)), facts)
    writer = QueueWriter(home.ledger, version, project)
    stored = writer.store_items(proposals, questions)
    decisions = [
        each
        for each in decide(facts, stored, questions, routes.dismissals)
        if project in (None, each.project_code)
    ]
    digests = writer.store_decisions(decisions)
    counts = Counter(decision.outcome.value for decision in decisions)
    waiting = len(proposals) + sum(1 for question in questions if question.review_type)
    return Output(
        counts={**counts, "review_items": waiting, "intake_items": len(questions)},
        version=hash_values(digests),
    )


def _is_refilling(home: Home) -> bool:
    """Whether months of readings are missing that were there before, as in the middle of a rebuild."""
    decisions = classification_decisions.c
    with home.ledger.read() as connection:
        months = set(connection.scalars(sa.select(mail_sightings.c.month).distinct()))
        if months <= home.lake.list_partitions(READINGS).keys():
            return False
        read = {id for (id,) in home.lake.read_columns(READINGS, ["communication_id"])}
        return not read.issuperset(
            connection.scalars(sa.select(decisions.communication_id).where(decisions.is_current))
        )
