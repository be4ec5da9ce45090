"""The coverage task's definition: its prompt, the check of its answers, and the choice of local solver."""

from pathlib import Path

from lore_pipelines.coverage.model.schema import AnswerReading, Exchange, Finding
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.task import InvalidAnswerError, Item, Solve, Task, make_solver
from lore_pipelines.serialization import to_json
from lore_pipelines.text.sentences import is_quoted_from, squash
from lore_pipelines.text.spreadsheets import to_column_name


def _render(exchange: Exchange) -> str:
    categories = [
        {"name": each.name, "description": each.description}
        | ({"examples": each.examples} if each.examples else {})
        for each in exchange.categories
    ]
    return to_json({"categories": categories, "question": exchange.question, "answer": exchange.answer})


def hash_exchange(exchange: Exchange) -> str:
    """Hashes all that an answer depends on: the prompt, and the hints that only the local solver reads."""
    hints = [[each.question, *each.keywords] for each in exchange.categories]
    return hash_bytes((_render(exchange) + to_json(hints)).encode())


def make_item(id: str, exchange: Exchange, interview: str | None = None) -> Item[Exchange]:
    return Item(id, hash_exchange(exchange), exchange, interview)


def _verify(exchange: Exchange, result: AnswerReading) -> AnswerReading:
    """Keeps one finding for each listed category, if its quotation is in the interview answer."""
    names = {to_column_name(category.name): category.name for category in exchange.categories}
    kept: dict[str, Finding] = {}
    for finding in result.findings:
        name = names.get(to_column_name(finding.category))
        if name and is_quoted_from(finding.quote, exchange.answer):
            verified = Finding(category=name, quote=squash(finding.quote), confidence=finding.confidence)
            kept.setdefault(name, verified)
    if result.findings and not kept:
        # If this were stored without findings, it would look like a verdict that the answer says nothing.
        raise InvalidAnswerError("No finding has both a listed category and words that are in the answer")
    return AnswerReading(findings=tuple(kept[name] for name in names.values() if name in kept))


def _load_solver(_: Home, encoder: Encoder | None) -> Solve[Exchange, AnswerReading]:
    from lore_pipelines.coverage.model.solver import CoverageSolver

    return CoverageSolver.load(encoder).solve


COVERAGE_TASK = Task(
    name="coverage",
    version=1,
    answer_type=AnswerReading,
    instructions=Path(__file__).with_name("prompt.md").read_text(encoding="utf-8"),
    render=_render,
    verify=_verify,
    solver=lambda home: make_solver(home, "coverage-3", _load_solver),
    label=lambda result: "informative" if result.findings else "empty",
)
