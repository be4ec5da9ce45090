"""Assets that show which categories of a checklist an interview covers. Each interview is a partition."""

from assets.model_asset import define_model_asset
from assets.stage_asset import define_asset
from lore_pipelines.coverage.stages import ANSWERS, COVERAGE

interview_answers = define_asset(
    ANSWERS,
    group="answers",
    description="One row per question of an interview, with its answer. The source file is archived first.",
)
category_coverage = define_model_asset(
    COVERAGE,
    group="answers",
    description="One row per checklist category, with the answers that cover it and quotations from them.",
)
