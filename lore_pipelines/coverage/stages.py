"""The stages that read and classify interviews, and their section of the search index."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from lore_pipelines.coverage import records
from lore_pipelines.coverage.categories import choose_categories
from lore_pipelines.coverage.model.schema import AnswerReading, Exchange
from lore_pipelines.coverage.model.task import COVERAGE_TASK, hash_exchange
from lore_pipelines.coverage.records import AnswerCategories, CategoryCoverage
from lore_pipelines.coverage.sources import PLAIN_TEXT, list_interviewers
from lore_pipelines.coverage.status import Coverage, assess_coverage, list_items, to_evidence
from lore_pipelines.coverage.transcripts import parse_interview
from lore_pipelines.errors import InputError
from lore_pipelines.hashes import hash_bytes, hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import Answer, ModelStage
from lore_pipelines.llm.task import Item
from lore_pipelines.search.section import Entry, IndexSection
from lore_pipelines.sources import Family, Source, get_source, list_sources
from lore_pipelines.stages.stage import Output, Stage
from lore_pipelines.text.files import read_bytes


def _fingerprint_file(source: Source) -> str | None:
    """Returns None for an unreadable file, which forces a build that reports the error."""
    try:
        return hash_values(hash_bytes(read_bytes(Path(source.location))), source.scope)
    except InputError:
        return None


def _build_answers(home: Home, name: str) -> Output:
    source = get_source(home, name, Family.INTERVIEW)
    path = Path(source.location)
    content = read_bytes(path, f"Put it back, or run `lore source remove {name}`.")
    home.files.put_originals([content])
    interview = parse_interview(
        content, path, name, list_interviewers(source), plain_text=source.scope == PLAIN_TEXT
    )
    return Output(
        {records.INTERVIEW_ANSWERS: interview.answers, records.INTERVIEW_SPEAKERS: interview.speakers}
    )


def _fingerprint_coverage(home: Home) -> dict[str, str]:
    versions = home.lake.read_versions(ANSWERS.name)
    return {name: hash_values(version, choose_categories(home)) for name, version in versions.items()}


def _list_items(home: Home, name: str) -> list[Item[Exchange]]:
    return list_items(home.lake.read(records.INTERVIEW_ANSWERS, name), choose_categories(home))


def _build_coverage(
    home: Home, name: str, answered: Sequence[tuple[Item[Exchange], Answer[AnswerReading]]]
) -> Output:
    categories = choose_categories(home)
    classifications = {each.input_hash: (each.model_id, to_evidence(each.value)) for _, each in answered}
    answers = home.lake.read(records.INTERVIEW_ANSWERS, name)
    coverage = assess_coverage(name, answers, categories, classifications)
    by_answer = [
        AnswerCategories(
            name,
            each.position,
            each.question,
            each.answer,
            each.evidence,
            each.model_id,
            hash_exchange(Exchange(each.question, each.answer, categories)),
        )
        for each in coverage.answers
        if each.model_id
    ]
    by_category = [_to_category_row(coverage, each.name, required=each.required) for each in categories]
    counts = {"covered": sum(each.covered for each in by_category)}
    return Output({records.CATEGORY_COVERAGE: by_category, records.ANSWER_CATEGORIES: by_answer}, counts)


def _to_category_row(coverage: Coverage, category: str, *, required: bool) -> CategoryCoverage:
    support = coverage.list_support(category)
    answer, best = support[0] if support else (None, None)
    return CategoryCoverage(
        interview=coverage.name,
        category=category,
        covered=bool(support),
        required=required,
        answers=tuple(sorted(each.position for each, _ in support)),
        quote=best.quote if best else None,
        confidence=best.confidence if best else None,
        degraded=answer.degraded if answer else coverage.degraded,
    )


def _read_index_entries(home: Home, name: str) -> Iterator[Entry]:
    for each in home.lake.read(records.INTERVIEW_ANSWERS, name):
        if each.answer:
            yield Entry("interview", each.id, each.question or name, each.answer, project=name)


ANSWERS = Stage(
    name="interview_answers",
    grain=Family.INTERVIEW,
    reads=(),
    tables=(records.INTERVIEW_ANSWERS, records.INTERVIEW_SPEAKERS),
    fingerprint=lambda home: {
        each.name: _fingerprint_file(each) for each in list_sources(home, Family.INTERVIEW)
    },
    build=_build_answers,
    version=4,
)
COVERAGE = ModelStage(
    name="category_coverage",
    target="interviews",
    grain=Family.INTERVIEW,
    reads=(ANSWERS.name,),
    tables=(records.CATEGORY_COVERAGE, records.ANSWER_CATEGORIES),
    task=COVERAGE_TASK,
    fingerprint=_fingerprint_coverage,
    list_items=_list_items,
    build=_build_coverage,
)
STAGES = (ANSWERS, COVERAGE)
SECTIONS = (
    IndexSection(
        "interviews", (ANSWERS.name,), lambda home: home.lake.read_versions(ANSWERS.name), _read_index_entries
    ),
)
