"""An interview's coverage as the lake has it. No model is called."""

from lore_pipelines.coverage.categories import choose_categories
from lore_pipelines.coverage.records import ANSWER_CATEGORIES, INTERVIEW_ANSWERS
from lore_pipelines.coverage.status import Coverage, assess
from lore_pipelines.errors import NotFoundError
from lore_pipelines.home import Home


def list_interviews(home: Home) -> list[str]:
    return list(home.lake.list_partitions(INTERVIEW_ANSWERS))


def read_coverage(home: Home, name: str) -> Coverage:
    """Answers that are new since the last `enrich` are degraded."""
    if name not in list_interviews(home):
        raise NotFoundError(
            f'There is no interview named "{name}"',
            "Add one with `lore source add interview FILE`, then `lore run`.",
        )
    readings = {
        row.input_hash: (row.model_id, row.evidence) for row in home.lake.read(ANSWER_CATEGORIES, name)
    }
    return assess(name, home.lake.read(INTERVIEW_ANSWERS, name), choose_categories(home), readings)
