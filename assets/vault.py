"""Obsidian work logs."""

from assets.stage_asset import define_asset
from lore_pipelines.vault.stages import CANDIDATES, LINKS

worklog_links = define_asset(
    LINKS,
    group="vault",
    description="One row per wikilink in a work log, by the month of its note's own date.",
)
project_candidates = define_asset(
    CANDIDATES,
    group="vault",
    description="One row per linked code, most frequent first. `lore seeds extract` offers them for review.",
)
