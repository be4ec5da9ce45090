"""Assets that read the work logs in an Obsidian vault."""

from assets.stage_asset import define_asset
from lore_pipelines.vault.stages import CANDIDATES, LINKS

worklog_links = define_asset(
    LINKS,
    group="vault",
    description="One row per wikilink in a work log, partitioned by the date of the note that contains it.",
)
project_candidates = define_asset(
    CANDIDATES,
    group="vault",
    description="One row per project code that the work logs link to, most frequent first. `lore seeds"
    " extract` offers them for review.",
)
