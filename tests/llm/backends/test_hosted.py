import pytest
from anthropic import transform_schema

from lore_pipelines.catalog.stages import MODEL_STAGES
from lore_pipelines.llm.backends.hosted import parse_answer
from lore_pipelines.llm.task import InvalidAnswerError
from lore_pipelines.matters.model.schema import MailReading
from tests.llm.remarks import Verdict
from tests.llm.servers.anthropic import check_schema


def parse(text, answer_type):
    return parse_answer(text, answer_type, answer_type.model_json_schema())


@pytest.mark.parametrize("stage", MODEL_STAGES, ids=lambda stage: stage.target)
def test_every_tasks_schema_is_within_the_limits_of_structured_outputs(stage):
    schema = transform_schema(stage.task.answer_type.model_json_schema())
    check_schema(schema)
    assert schema["properties"]


def test_the_case_of_a_nested_enum_is_corrected_and_other_text_is_left_alone():
    topic = '{"matter_type": "RFQ", "title": "RFQ", "evidence": "Please quote.", "deadline": "2026-05-01"}'
    rest = '"actions": [], "milestones": [], "asks_recipient": true, "summary": ""'
    [read] = parse(f'{{"relevant": true, "confidence": 1, "topics": [{topic}], {rest}}}', MailReading).topics
    assert (read.matter_type, read.title) == ("rfq", "RFQ")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "```",
        "null",
        '["private"]',
        "[" * 100_000,
        '{"mood": "private", "confidence": 1, "quotations": []}',
        '{"mood": "question", "confidence": NaN, "quotations": []}',
    ],
    ids=lambda text: text[:40],
)
def test_what_is_not_an_answer_is_refused_without_being_repeated(text):
    with pytest.raises(InvalidAnswerError) as raised:
        parse(text, Verdict)
    assert "private" not in str(raised.value)
