"""Reads questions and answers from a file, whose format is told by its content."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from lore_pipelines.coverage.files import read_bytes, unfence
from lore_pipelines.coverage.records import InterviewAnswer
from lore_pipelines.coverage.text_transcripts import Pair, parse_prose
from lore_pipelines.errors import InputError
from lore_pipelines.text.decoder import decode_text
from lore_pipelines.text.json_values import split_values, starts_like_json
from lore_pipelines.text.spreadsheets import NoHeaderError, parse_table, to_column_name

_QUESTION = (
    "question",
    "question_text",
    "questions",
    "q",
    "prompt",
    "问题",
    "问",
    "提问",
    "frage",
    "pregunta",
    "質問",
)
_ANSWER = (
    "answer",
    "answer_text",
    "answers",
    "a",
    "response",
    "reply",
    "回答",
    "答案",
    "答",
    "antwort",
    "respuesta",
    "réponse",
)
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_JSON = (".json", ".jsonl", ".ndjson")
_MARKDOWN = (".md", ".markdown")
_BINARY = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b")
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ADVICE = (
    'Give JSON, JSON Lines or CSV with "question" and "answer", or Markdown; docs/coverage.md has examples.'
)


def read_transcript(path: Path, name: str) -> list[InterviewAnswer]:
    return parse_transcript(read_bytes(path), path, name)


def parse_transcript(content: bytes, path: Path, name: str) -> list[InterviewAnswer]:
    """One for each record, in the file's order."""
    return [
        InterviewAnswer(name, position, _tidy(question), _tidy(answer))
        for position, (question, answer) in enumerate(_parse(unfence(content), path), 1)
    ]


def decode(content: bytes) -> str:
    return re.sub(r"\r\n?", "\n", decode_text(content)).replace("\ufeff", "").rstrip("\x1a")


def _tidy(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).strip().encode(errors="replace").decode()


def _parse(content: bytes, path: Path) -> list[Pair]:
    suffix = path.suffix.lower()
    if content.startswith(_WORKBOOK):
        return _parse_table(content, path)
    text = decode(content)
    if content.startswith(_BINARY) or "\0" in text:
        raise InputError(f"{path} is not text", _ADVICE)
    if not text.strip():
        return []
    has_heading = suffix in _MARKDOWN and text.lstrip().startswith("#")
    if suffix in _JSON or (starts_like_json(text) and not has_heading):
        values = split_values(text, str(path), _ADVICE)
        return [pair for where, value in values for pair in _read_value(value, where)]
    if suffix in _TABLES:
        return _parse_table(content, path)
    if suffix not in _MARKDOWN:
        with suppress(NoHeaderError):
            return _parse_table(content, path, beside_questions=True)
    return parse_prose(text, _QUESTION, _ANSWER)


def _find(names: Collection[str], wanted: tuple[str, ...]) -> str | None:
    return next((name for name in wanted if name in names), None)


def _parse_table(content: bytes, path: Path, *, beside_questions: bool = False) -> list[Pair]:
    def is_header(names: Collection[str]) -> bool:
        return bool(_find(names, _ANSWER) and (_find(names, _QUESTION) or not beside_questions))

    sheet = parse_table(content, str(path), is_header, "question and answer")
    names = list(map(to_column_name, sheet.header))
    question, answer = _find(names, _QUESTION) or "question", _find(names, _ANSWER) or "answer"
    pairs = []
    for row in sheet.rows:
        if any(cell.strip() for cell in row.cells[len(names) :]):
            raise InputError(
                f"{path} row {row.number} has more cells than the header",
                "Put quotation marks around text that has the separator in it.",
            )
        pairs.append((row.get(question), row.get(answer)))
    return pairs


def _read_value(value: object, where: str) -> list[Pair]:
    """A record, a list of them, an object around such a list, or an object from question to answer."""
    if isinstance(value, list):
        return [_read_record(each, f"{where}, item {place}") for place, each in enumerate(value, 1)]
    if isinstance(value, dict) and not {"question", "answer", "q", "a"} & set(map(to_column_name, value)):
        inner = [each for each in value.values() if isinstance(each, list | dict) and _holds_records(each)]
        if len(inner) == 1:
            return _read_value(inner[0], where)
        if value and all(key.rstrip().endswith(("?", "？")) for key in value):
            return [(key, _to_text(each, where)) for key, each in value.items()]
    return [_read_record(value, where)]


def _holds_records(value: list[object] | dict[str, object]) -> bool:
    if isinstance(value, dict):
        return any(isinstance(each, list) and _holds_records(each) for each in value.values())
    return any(
        isinstance(each, dict) and _find(list(map(to_column_name, each)), _QUESTION + _ANSWER)
        for each in value
    )


def _read_record(value: object, where: str) -> Pair:
    if not isinstance(value, dict):
        raise InputError(f'{where} is not an object with "question" and "answer"', _ADVICE)
    fields = {to_column_name(key): each for key, each in value.items()}
    question, answer = _find(fields, _QUESTION), _find(fields, _ANSWER)
    # A question alone is still open. Beside other text, its answer is likelier to be under a wrong name.
    if not answer and (not question or set(fields) - {question, "id", "category", "required"}):
        raise InputError(f'{where} has no "answer"', _ADVICE)
    return _to_text(fields.get(question or ""), where), _to_text(fields.get(answer or ""), where)


def _to_text(value: object, where: str) -> str:
    parts = value if isinstance(value, list) else [value]
    if any(isinstance(part, list | dict) for part in parts):
        raise InputError(f"{where}: a question or an answer must be text", _ADVICE)
    return "\n\n".join(str(part) for part in parts if part is not None)
