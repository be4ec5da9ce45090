"""The evaluation of every task that `lore eval` can score, by its name on the command line."""

from collections.abc import Mapping
from typing import Any

from lore_pipelines.coverage.model import evaluation as coverage
from lore_pipelines.decisions.model import evaluation as commits
from lore_pipelines.discourse.model import evaluation as discourse
from lore_pipelines.llm.evaluation.definition import Evaluation
from lore_pipelines.matters.model import evaluation as mail
from lore_pipelines.triage.model import evaluation as issues

_ALL: tuple[Evaluation[Any, Any], ...] = (
    discourse.EVALUATION,
    commits.EVALUATION,
    issues.EVALUATION,
    coverage.EVALUATION,
    mail.EVALUATION,
)
EVALUATIONS: Mapping[str, Evaluation[Any, Any]] = {evaluation.name: evaluation for evaluation in _ALL}
