"""Makes one pass of routing: reads the ledger and the lake, routes the mail, and stores the result."""

import gc
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.mail.tables import mail_sightings
from lore_pipelines.matters.records import READINGS
from lore_pipelines.matters.routing.decisions import list_decisions
from lore_pipelines.matters.routing.facts import Facts, find_active, read_ledger_version, read_snapshot
from lore_pipelines.matters.routing.inputs import load_mail
from lore_pipelines.matters.routing.proposals import propose
from lore_pipelines.matters.routing.questions import list_questions
from lore_pipelines.matters.routing.queue_writer import ConcurrentWriteError, QueueWriter
from lore_pipelines.matters.routing.router import route
from lore_pipelines.matters.tables import classification_decisions
from lore_pipelines.stages.build import plan_stage
from lore_pipelines.stages.stage import Output, Stage
from lore_pipelines.text.codes import to_key
from lore_pipelines.vault.records import PROJECT_CANDIDATES

_POSTPONED = Output(counts={"postponed": 1}, complete=False)


@contextmanager
def _pause_collector() -> Iterator[None]:
    """Pauses garbage collection, which would keep scanning the millions of acyclic objects of a pass."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@retry(
    retry=retry_if_exception_type(ConcurrentWriteError),
    stop=stop_after_attempt(3),
    retry_error_callback=lambda _: _POSTPONED,
)
@_pause_collector()
def route_mail(home: Home, *, project: str | None = None, hints: Stage | None = None) -> Output:
    """Routes all mail, or one Project's. It starts again if a person decides something meanwhile.

    The pass is postponed, and writes nothing, if the `hints` stage is stale or other inputs are missing.
    """
    with home.ledger.read() as connection:
        version, snapshot = read_ledger_version(connection), read_snapshot(connection)
    if hints and plan_stage(home, hints).stale:
        return _POSTPONED
    mail = load_mail(home.lake, snapshot, home.config.mail, project)
    if mail is None or _are_readings_missing(home):
        return _POSTPONED
    candidates = home.lake.read_columns(PROJECT_CANDIDATES, ["code"])
    facts = Facts(
        mail=mail,
        snapshot=snapshot,
        config=home.config.mail,
        active=find_active(snapshot.projects),
        candidates=frozenset(to_key(code) for (code,) in candidates),
    )
    routes = route(facts)
    targets = (target for target in routes.targets if project in (None, target.project_code))
    proposals = [proposal for target in targets if (proposal := propose(target, snapshot))]
    unplaced = (each for each in routes.unplaced if project in (None, each.mail.project_code))
    questions = list_questions(unplaced, facts)
    writer = QueueWriter(home.ledger, version, project)
    stored = writer.store_items(proposals, questions)
    all_decisions = list_decisions(facts, stored, questions, routes.dismissals)
    decisions = [each for each in all_decisions if project in (None, each.project_code)]
    digests = writer.store_decisions(decisions)
    counts = Counter(decision.outcome.value for decision in decisions)
    counts["review_items"] = len(proposals) + sum(1 for question in questions if question.review_type)
    counts["intake_items"] = len(questions)
    return Output(counts=dict(counts), version=hash_values(digests))


def _are_readings_missing(home: Home) -> bool:
    """Tells whether the lake lacks readings that were routed before, as in the middle of a rebuild."""
    decisions = classification_decisions.c
    with home.ledger.read() as connection:
        months = set(connection.scalars(sa.select(mail_sightings.c.month).distinct()))
        if months <= home.lake.list_partitions(READINGS).keys():
            return False
        read = {id for (id,) in home.lake.read_columns(READINGS, ["communication_id"])}
        routed = connection.scalars(sa.select(decisions.communication_id).where(decisions.is_current))
        return not read.issuperset(routed)
