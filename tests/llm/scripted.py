"""A backend for tests of model stages: it answers from a function, and remembers what it was asked."""

from contextlib import nullcontext

from lore_pipelines.config.enrichment import Price
from lore_pipelines.llm.backend import BackendInfo, Estimate, Fault, FaultKind, Reply, Usage
from lore_pipelines.llm.backends.local import LocalBackend
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.runner import enrich_stage
from lore_pipelines.llm.runs import make_run_id, read_run
from lore_pipelines.llm.task import InvalidAnswerError

USAGE = Usage(input=100, output=50)


class Scripted:
    """Answers with `answer`, which takes the task's input and may raise `InvalidAnswerError`."""

    def __init__(self, task, answer, model_id="scripted"):
        self.task, self.answer = task, answer
        self.info = BackendInfo("scripted", model_id, Price(input=1, output=2))
        self.asked = []

    @property
    def calls(self):
        return len(self.asked)

    def estimate(self, question):
        return Estimate(USAGE, USAGE)

    def connect(self):
        return nullcontext(self)

    def ask(self, question):
        self.asked.append(question)
        try:
            return Reply(self.answer(question), USAGE)
        except InvalidAnswerError as error:
            return Fault(FaultKind.INVALID, str(error), USAGE)


def enrich(home, stage, backend=None, **options):
    """Runs a model stage without Dagster, by default with `local`, and returns the run's record."""
    run_id = make_run_id()
    backend = backend or LocalBackend(stage.task, stage.task.solver(home))
    list(enrich_stage(home, stage, backend, EnrichOptions(**options), run_id=run_id))
    return read_run(home, run_id)
