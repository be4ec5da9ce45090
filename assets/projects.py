"""Projects, and the mail that belongs to them."""

from assets.stage_asset import define_asset
from lore_pipelines.matters.stages import HINTS
from lore_pipelines.projects.stages import MENTIONS, MIRROR

projects = define_asset(
    MIRROR,
    group="projects",
    description="One row per Project that a person confirmed, by `lore seeds import` or `lore project add`.",
)
project_mentions = define_asset(
    MENTIONS, group="projects", description="One row per code or name of a Project in a part of a message."
)
project_hints = define_asset(
    HINTS,
    group="projects",
    description="One row per message with any sign of a Project: which one, by what signal, and who else.",
)
