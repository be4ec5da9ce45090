"""`lore rebuild`: rebuilds all derived data from the stored files and the ledger."""

from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.catalog.stored_files import schedule_refetch_of_lost_files
from lore_pipelines.home import Home
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.mail.attachments import forget_extracts
from lore_pipelines.mail.inventory import reset_file_stamps
from lore_pipelines.pipeline.enrich import EnrichRequest, RunReport, run_all
from lore_pipelines.stages.build import lock_stage
from lore_pipelines.vault.survey import forget_survey


def rebuild(home: Home) -> RunReport:
    """Rebuilds the lake and the index without calling a model. People's decisions and model answers stay.

    Old rows stay until new rows replace them, so routing never sees an archive with mail missing.
    """
    home.check_stores()
    for stage in STAGES:
        with lock_stage(home, stage.name):
            home.lake.outdate_receipts(stage.name)
    with lock_stage(home, "search_index"):
        home.index.delete()
    schedule_refetch_of_lost_files(home)
    reset_file_stamps(home)
    forget_extracts(home)
    forget_survey(home)
    return run_all(home, EnrichRequest(EnrichOptions(max_items=0)))
