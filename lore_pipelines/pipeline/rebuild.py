"""Remakes all derived data from Files and the ledger."""

from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.catalog.stored_files import ask_again_for_lost_files
from lore_pipelines.home import Home
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.mail.inventory import forget_read_files
from lore_pipelines.pipeline.enrich import Request, RunReport, run_all
from lore_pipelines.stages.build import lock_stage


def rebuild(home: Home) -> RunReport:
    """Keeps what people decided and what models answered, and asks no model.

    Old rows stay until new ones replace them, so routing never sees an archive with mail missing.
    """
    home.check_stores()
    for stage in STAGES:
        with lock_stage(home, stage.name):
            home.lake.outdate_receipts(stage.name)
    with lock_stage(home, "search_index"):
        home.index.delete()
    ask_again_for_lost_files(home)
    forget_read_files(home)
    return run_all(home, Request(EnrichOptions(max_items=0)))
