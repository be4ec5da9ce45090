"""Assets for the Projects, and for which Project each message belongs to."""

from assets.stage_asset import define_asset
from lore_pipelines.matters.stages import HINTS
from lore_pipelines.projects.stages import MENTIONS, MIRROR

projects = define_asset(
    MIRROR,
    group="projects",
    description="One row per Project that a person confirmed, by `lore seeds import` or `lore project add`.",
)
project_mentions = define_asset(
    MENTIONS,
    group="projects",
    description="One row per mention of a Project's code or name in a part of a message.",
)
project_hints = define_asset(
    HINTS,
    group="projects",
    description="One row per message that may belong to a Project, with that Project, the evidence for it,"
    " and the other candidates.",
)
