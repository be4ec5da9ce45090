"""Every task that `lore eval` can score."""

from collections.abc import Mapping
from typing import Any

from lore_pipelines.coverage.model import evaluation as coverage
from lore_pipelines.decisions.model import evaluation as commits
from lore_pipelines.discourse.model import evaluation as discourse
from lore_pipelines.llm.evaluation.definition import Exam
from lore_pipelines.matters.model import evaluation as mail
from lore_pipelines.triage.model import evaluation as issues

_EXAMS: tuple[Exam[Any, Any], ...] = (
    discourse.EXAM,
    commits.EXAM,
    issues.EXAM,
    coverage.EXAM,
    mail.EXAM,
)
EXAMS: Mapping[str, Exam[Any, Any]] = {exam.name: exam for exam in _EXAMS}
