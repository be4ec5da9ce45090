"""The stages that read each message once, and route the readings against today's Matters."""

from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.matters.classification import build_readings, fingerprint_months, list_mail_items
from lore_pipelines.matters.model.task import MAIL_TASK
from lore_pipelines.matters.records import READINGS
from lore_pipelines.matters.routing.stage import REVIEW_QUEUE
from lore_pipelines.stages.stage import Grain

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

STAGES = (MAIL_CLASSIFICATION, REVIEW_QUEUE)
