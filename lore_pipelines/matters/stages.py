"""The stages that find each mail's Project, read the mail with a model, and route it to Matters."""

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import ModelIncrement, ModelStage
from lore_pipelines.matters import classification, index
from lore_pipelines.matters.model.task import MAIL_TASK, is_current
from lore_pipelines.matters.queries.matters import read_linked_projects
from lore_pipelines.matters.records import (
    MAIL_REQUESTS,
    READINGS,
    REQUEST_STEPS,
    ROUTING_INPUTS,
    ROUTING_SEARCHES,
    ROUTING_TARGETS,
)
from lore_pipelines.matters.routing.facts import find_active, read_ledger_version
from lore_pipelines.matters.routing.keys import list_keys
from lore_pipelines.projects.queries.projects import read_projects
from lore_pipelines.projects.stages import define_hints_stage
from lore_pipelines.stages.stage import WHOLE, Changes, Grain, Increment, Output, Stage

HINTS = define_hints_stage(read_linked_projects)

MAIL_CLASSIFICATION = ModelStage(
    name="mail_classification",
    target="mail",
    grain=Grain.MONTH,
    # Project Hints only order the mail and select it for `-p`. No reading depends on them.
    reads=("mail_archive", "ledger"),
    tables=(READINGS,),
    task=MAIL_TASK,
    fingerprint=classification.fingerprint_months,
    list_items=classification.list_mail_items,
    build=classification.build_readings,
    version=5,
    fits=is_current,
    increment=ModelIncrement(
        classification.list_mail_keys, classification.list_mail_items, classification.update_readings
    ),
)


_QUEUE_INPUTS = ("mail_classification", "thread_membership", "project_hints", "project_candidates")


def _fingerprint_queue(home: Home) -> dict[str, str]:
    versions = [home.lake.read_versions(name) for name in _QUEUE_INPUTS]
    if not versions[0]:
        return {}
    with home.ledger.read() as connection:
        decided = read_ledger_version(connection), sorted(find_active(read_projects(connection)))
    return {WHOLE: hash_values(versions, decided, home.config.mail)}


def _build_queue(home: Home, _: str) -> Output:
    from lore_pipelines.matters.routing.run import route_all

    return route_all(home, HINTS)


def _update_queue(home: Home, _: str, changes: Changes) -> Output:
    from lore_pipelines.matters.routing.run import route_changes

    return route_changes(home, changes, HINTS)


REVIEW_QUEUE = Stage(
    name="review_queue",
    grain=Grain.WHOLE,
    reads=(*_QUEUE_INPUTS, "ledger"),
    tables=(ROUTING_TARGETS, ROUTING_SEARCHES, ROUTING_INPUTS, MAIL_REQUESTS, REQUEST_STEPS),
    fingerprint=_fingerprint_queue,
    build=_build_queue,
    version=7,
    increment=Increment(list_keys, _update_queue),
)

STAGES = (HINTS, MAIL_CLASSIFICATION, REVIEW_QUEUE)
SECTIONS = (index.WORK, index.DOCUMENTS)
