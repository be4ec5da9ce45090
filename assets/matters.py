"""Assets that classify mail and route it to Matters, Intake and the Review Queue."""

import dagster as dg

from assets.model_asset import define_model_asset
from assets.stage_asset import define_asset
from lore_pipelines.matters.routing.facts import read_ledger_version
from lore_pipelines.matters.stages import MAIL_CLASSIFICATION, REVIEW_QUEUE
from resources.storage import StorageResource


@dg.observable_source_asset(
    group_name="people",
    description="The database of people's decisions: Projects, Matters, approvals and corrections. Its data"
    " version is its newest event.",
)
def ledger(storage: StorageResource) -> dg.DataVersion:
    with storage.open().ledger.read() as connection:
        return dg.DataVersion(str(read_ledger_version(connection)))


mail_classification = define_model_asset(
    MAIL_CLASSIFICATION,
    group="matters",
    description="One row per message that a model has classified, with its relevance, topics, requests and"
    " dates.",
)
review_queue = define_asset(
    REVIEW_QUEUE,
    group="matters",
    description="One Classification Decision per message, and one Review Item per thread or Matter that"
    " needs a person's review. Both are written to the ledger. This asset never creates a Project, Matter or"
    " Task.",
)
