"""Fills a small home so that every store has data: originals, model answers and a person's decision."""

from collections import deque

from lore_pipelines.actions.projects import import_seeds
from lore_pipelines.actions.review import approve
from lore_pipelines.catalog.sources import add_source
from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.config.schema import add_addresses
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.runner import enrich_stage
from lore_pipelines.matters.queries.review import ReviewFilter, list_review
from lore_pipelines.sources import Source
from lore_pipelines.stages.build import build_stage
from lore_pipelines.stages.stage import Stage
from tests.mail.compose import compose, deliver
from tests.tracker.payloads import comment, issue, write_json

RFQ = compose(
    "rfq",
    subject="RFQ for PRJ-26-0001",
    text="Please send us your quotation for the busbar by 20 March.",
    files=[("terms.txt", b"Tin plating only.")],
)
COMPLAINT = compose(
    "complaint",
    "06 Apr 2026",
    subject="Complaint PRJ-26-0002",
    text="We found cracks in the delivered parts. Please send an 8D report by 20 April.",
)


def build_all(home):
    for stage in STAGES:
        if isinstance(stage, Stage):
            deque(build_stage(home, stage))
        elif stage.fingerprint(home):
            deque(enrich_stage(home, stage, choose_backend(home, stage.task), EnrichOptions()))


def fill(home, sources):
    add_addresses(home.config_path, ["me@maker.example"])
    home.seed_path.write_text(
        "code,title,status,responsibility\nPRJ-26-0001,Busbar,confirmed,owned\nPRJ-26-0002,Lug,confirmed,owned\n"
    )
    import_seeds(home, home.seed_path)
    notes = [comment(1, "Rubber or steel?"), comment(2, "We decided on steel, because rubber ages.", "ana")]
    add_source(
        home, Source("tracker", str(write_json(sources / "issues.json", [issue(1, comment_data=notes)])))
    )
    add_source(home, Source("mail", str(deliver(sources / "inbox", rfq=RFQ, complaint=COMPLAINT))))
    build_all(home)
    approve(home, list_review(home, ReviewFilter(project="PRJ-26-0001")).items[0].id)
    build_all(home)
