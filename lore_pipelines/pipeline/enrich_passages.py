"""What `lore enrich` checks and reports of the passage vectors."""

from dataclasses import dataclass

from lore_pipelines.ask.stages import PASSAGE_VECTORS
from lore_pipelines.errors import ConfigError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.download import read_encoder_status
from lore_pipelines.llm.encoder.embeddings import find_encoder
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.planner.caller import Caller
from lore_pipelines.stages.build import plan_stage


@dataclass(frozen=True)
class PassageReport:
    encoder: str
    """The encoder's state, as in `lore status`. Unless it is `ready`, the other fields are 0."""
    total: int = 0
    """How many passages have a vector, in the months that are up to date."""
    encoded: int = 0
    """How many texts this run encoded."""
    months_left: int = 0


def check_passage_request(home: Home, options: EnrichOptions) -> None:
    if options.is_limited or options.force:
        raise UsageError(
            "Passages are encoded month by month, and each only once",
            "Limit the run with --since and --until. Leave out -p, --issue, --mr, --max-items and --force.",
        )
    if not home.config.enrichment.encoder:
        raise ConfigError(
            "Passage vectors need the sentence encoder", "Turn on enrichment.encoder in config.json."
        )
    if not find_encoder(home):
        raise ConfigError("Passage vectors need the sentence encoder", "Run `lore models fetch`.")


def report_passages(home: Home, caller: Caller | None) -> PassageReport:
    if (state := read_encoder_status(home).state) != "ready":
        return PassageReport(state)
    plan = plan_stage(home, PASSAGE_VECTORS)
    built = caller.built.get(PASSAGE_VECTORS.name, ()) if caller else ()
    return PassageReport(
        encoder=state,
        total=sum(receipt.counts["passages"] for receipt in plan.fresh.values()),
        encoded=sum(each.receipt.counts["encoded"] for each in built if each.recomputed and each.receipt),
        months_left=len(plan.stale),
    )
