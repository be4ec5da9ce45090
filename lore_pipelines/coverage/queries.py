"""Reads the coverage of an interview from the lake, without calling a model."""

from lore_pipelines.coverage.categories import choose_categories
from lore_pipelines.coverage.records import ANSWER_CATEGORIES, INTERVIEW_ANSWERS, INTERVIEW_SPEAKERS
from lore_pipelines.coverage.status import Coverage, assess_coverage
from lore_pipelines.errors import NotFoundError
from lore_pipelines.home import Home
from lore_pipelines.text.reasons import phrase


def list_interviews(home: Home) -> list[str]:
    return list(home.lake.list_partitions(INTERVIEW_ANSWERS))


def read_coverage(home: Home, name: str) -> Coverage:
    """Returns an interview's coverage. Answers added since the last `enrich` are matched by keywords."""
    if name not in list_interviews(home):
        raise NotFoundError(
            phrase('There is no interview named "{name}"', name=name),
            "Add one with `lore source add interview FILE`, then `lore run`.",
        )
    rows = home.lake.read(ANSWER_CATEGORIES, name)
    classifications = {row.input_hash: (row.model_id, row.evidence) for row in rows}
    answers = home.lake.read(INTERVIEW_ANSWERS, name)
    speakers = home.lake.read(INTERVIEW_SPEAKERS, name)
    return assess_coverage(name, answers, choose_categories(home), classifications, speakers)
