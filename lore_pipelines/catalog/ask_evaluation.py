"""`lore eval ask`: puts questions whose answers are known to `ask`, and to `search` as the baseline."""

from collections.abc import Sequence

from lore_pipelines.ask.evaluation import DEPTH, TOP, Attempt, Question, Scores, score_attempts
from lore_pipelines.catalog.ask import ask
from lore_pipelines.catalog.search import search
from lore_pipelines.errors import InputError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.progress import track
from lore_pipelines.search.queries import Filters


def score_questions(home: Home, questions: Sequence[Question]) -> Scores:
    return score_attempts([_attempt(home, each) for each in track(questions, "questions", len(questions))])


def _attempt(home: Home, question: Question) -> Attempt:
    filters = Filters(project=question.project)
    try:
        findings = ask(home, question.text, filters, limit=DEPTH)
    except UsageError as error:
        raise InputError(f"{question.where or question.text}: {error.message}", error.suggestion) from error
    return Attempt(question, findings, search(home, question.text, filters, limit=TOP))
