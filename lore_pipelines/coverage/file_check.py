"""Checks the coverage of an interview file that need not be a source.

The model's answers are stored as they are for a source, so each is paid for once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.config.enrichment import Provider
from lore_pipelines.coverage.categories import Category
from lore_pipelines.coverage.model.task import COVERAGE_TASK
from lore_pipelines.coverage.status import Coverage, assess_coverage, list_items, to_evidence
from lore_pipelines.coverage.transcripts import parse_interview
from lore_pipelines.errors import CheckFailedError
from lore_pipelines.home import Home
from lore_pipelines.llm.ad_hoc import answer_items
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.text.files import read_bytes

# Retries are short, because the user is waiting at the terminal and keywords can stand in for the model.
_RETRY_SECONDS = 10


@dataclass(frozen=True)
class FileCheck:
    coverage: Coverage
    model_id: str | None
    classified: int
    """The number of answers that were sent to the model in this run."""
    warnings: tuple[str, ...]


def check_file(
    home: Home,
    path: Path,
    categories: Sequence[Category],
    provider: Provider | None = None,
    interviewers: Sequence[str] = (),
    *,
    plain_text: bool = False,
) -> FileCheck:
    interview = parse_interview(read_bytes(path), path, path.stem, interviewers, plain_text=plain_text)
    answers, speakers = interview.answers, interview.speakers
    warnings = list(interview.warnings)
    config = home.config.enrichment
    config = config.model_copy(update={"retry_seconds": min(config.retry_seconds, _RETRY_SECONDS)})
    backend = choose_backend(home, COVERAGE_TASK, provider, config)
    if backend is None:
        warning = (
            "Degraded to keywords, because enrichment is off. `--provider local` reads the answers here."
        )
        return FileCheck(
            assess_coverage(path.stem, answers, categories, {}, speakers), None, 0, (warning, *warnings)
        )
    info = backend.info
    answered = answer_items(home, backend, list_items(answers, categories))
    classifications = {key: (info.model_id, to_evidence(result)) for key, result in answered.values.items()}
    coverage = assess_coverage(path.stem, answers, categories, classifications, speakers)
    warnings += info.warnings
    if answered.problem:
        degraded = sum(answer.degraded for answer in coverage.answers)
        warnings.append(
            f"Degraded to keywords for {degraded} of {coverage.answered_count} answers, which are"
            f" asked about again next time: {answered.problem}"
        )
    return FileCheck(coverage, info.model_id, answered.asked, tuple(warnings))


def require_coverage(coverage: Coverage, names: Sequence[str]) -> None:
    """Raises unless a model found each named category. A keyword match is too weak to count."""
    gaps = []
    for name in names:
        support = coverage.list_support(name)
        if all(answer.degraded for answer, _ in support):
            gaps.append(f"{name} (only by a keyword)" if support else name)
    if gaps:
        ask = f"Ask next: {coverage.next_question.question}" if coverage.next_question else ""
        advice = "No model has read some answers; run it again when one can." if coverage.degraded else ask
        raise CheckFailedError(f"Not covered: {', '.join(gaps)}", advice)
