"""The stages that read each message once, and route the readings against today's Matters."""

from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.matters.classification import build_readings, fingerprint_months, list_mail_items
from lore_pipelines.matters.model.task import MAIL_TASK
from lore_pipelines.matters.records import READINGS
from lore_pipelines.matters.routing.facts import find_active, read_ledger_version
from lore_pipelines.projects.queries.projects import read_projects
from lore_pipelines.stages.stage import WHOLE, Grain, Output, Stage

MAIL_CLASSIFICATION = ModelStage(
    name="mail_classification",
    target="mail",
    grain=Grain.MONTH,
    reads=("mail_archive", "project_hints", "ledger"),
    tables=(READINGS,),
    task=MAIL_TASK,
    fingerprint=fingerprint_months,
    list_items=list_mail_items,
    build=build_readings,
)


_READS = ("mail_classification", "thread_membership", "project_hints", "project_candidates")


def _fingerprint(home: Home) -> dict[str, str]:
    versions = [home.lake.read_versions(name) for name in _READS]
    if not versions[0]:
        return {}
    with home.ledger.read() as connection:
        decided = read_ledger_version(connection), sorted(find_active(read_projects(connection)))
    return {WHOLE: hash_values(versions, decided, home.config.mail)}


def _build(home: Home, _: str) -> Output:
    from lore_pipelines.matters.routing.run import route_mail

    return route_mail(home)


REVIEW_QUEUE = Stage(
    name="review_queue",
    grain=Grain.WHOLE,
    reads=(*_READS, "ledger"),
    tables=(),
    fingerprint=_fingerprint,
    build=_build,
)

STAGES = (MAIL_CLASSIFICATION, REVIEW_QUEUE)
