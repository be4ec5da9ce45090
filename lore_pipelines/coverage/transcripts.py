"""Reads the questions and answers of an interview from JSON, a table, text, Word or a transcript."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.coverage.interviewers import (
    guess_interviewers,
    list_speakers,
    match_names,
    pair_turns,
)
from lore_pipelines.coverage.recognition import find_turns, warn_of_unknown
from lore_pipelines.coverage.records import InterviewAnswer, InterviewerBasis, Speaker
from lore_pipelines.coverage.text_transcripts import Pair, parse_prose
from lore_pipelines.coverage.turns import Turn
from lore_pipelines.errors import InputError, UsageError
from lore_pipelines.text.decoder import decode_text
from lore_pipelines.text.files import read_bytes, strip_fence
from lore_pipelines.text.json_values import split_values, starts_like_json
from lore_pipelines.text.reasons import phrase
from lore_pipelines.text.sentences import shorten
from lore_pipelines.text.spreadsheets import WORKBOOK_SIGNATURES, NoHeaderError, parse_table, to_column_name
from lore_pipelines.text.word_files import read_word_body

_QUESTION_NAMES = (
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
_ANSWER_NAMES = (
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
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_MARKDOWN_SUFFIXES = (".md", ".markdown")
MAX_CHARACTERS = 20_000_000
_BINARY_SIGNATURES = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b")
_ADVICE = (
    'Give JSON, JSON Lines or CSV with "question" and "answer", Markdown, Word, or a transcript as VTT, SRT'
    " or text; docs/coverage.md has examples."
)


@dataclass(frozen=True)
class Interview:
    answers: list[InterviewAnswer]
    speakers: Sequence[Speaker] = ()
    """Empty unless the file is read by speaker."""
    warnings: Sequence[str] = ()


def read_transcript(path: Path, name: str) -> list[InterviewAnswer]:
    return parse_transcript(read_bytes(path), path, name)


def parse_transcript(content: bytes, path: Path, name: str) -> list[InterviewAnswer]:
    return parse_interview(content, path, name).answers


def parse_interview(
    content: bytes, path: Path, name: str, interviewers: Sequence[str] = (), *, plain_text: bool = False
) -> Interview:
    """Returns the answers in the order of the file. The format is recognised by content and suffix."""
    if plain_text and interviewers:
        raise UsageError("Plain text has no interviewer", "Give either --plain-text or --interviewer.")
    content = strip_fence(content)
    body = read_word_body(content, str(path))
    found = _parse(content, path) if body is None else body
    warnings: list[str] = []
    if isinstance(found, str):
        _check_length(found, path)
        turns, warnings = ([], []) if plain_text else find_turns(found, path, interviewers)
        if turns:
            return _read_by_speaker(turns, name, interviewers)
        found = (
            parse_prose(found, _QUESTION_NAMES, _ANSWER_NAMES) if body is None else _parse_word(body, path)
        )
    if interviewers:
        raise UsageError(
            phrase("{path} names no speakers, so it has no interviewer to choose", path=str(path)),
            phrase(
                "If it is a transcript, put a name and a colon where each person starts. If not, name nobody."
            ),
        )
    return Interview(_number(found, name), warnings=warnings)


def _number(pairs: Sequence[Pair], name: str) -> list[InterviewAnswer]:
    return [
        InterviewAnswer(name, position, _clean_text(question), _clean_text(answer))
        for position, (question, answer) in enumerate(pairs, 1)
    ]


def _read_by_speaker(turns: Sequence[Turn], name: str, given: Sequence[str]) -> Interview:
    names = list_speakers(turns)
    interviewers, basis = (
        (match_names(given, names), InterviewerBasis.NAMED) if given else guess_interviewers(turns)
    )
    exchanges = list(pair_turns(turns, set(interviewers)))
    positions: dict[str, list[int]] = {each: [] for each in ["", *names]}
    for position, (_, speaker, _) in enumerate(exchanges, 1):
        positions[speaker].append(position)
    speakers = [
        Speaker(name, each, basis if each in interviewers else None, tuple(positions[each])) for each in names
    ]
    left_out = f"What stands before the first speaker does not count: “{shorten(turns[0].text, 80)}”"
    return Interview(
        _number([(question, answer) for question, _, answer in exchanges], name),
        speakers,
        ([] if turns[0].speaker else [left_out]) + warn_of_unknown(speakers),
    )


def decode_transcript(content: bytes) -> str:
    return re.sub(r"\r\n?", "\n", decode_text(content)).replace("\ufeff", "").rstrip("\x1a")


def _clean_text(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).strip().encode(errors="replace").decode()


def _parse_word(body: str, path: Path) -> list[Pair]:
    with suppress(NoHeaderError):
        return _parse_table(body.encode(), path, needs_questions=True)
    return parse_prose(body.replace("\n", "\n\n"), _QUESTION_NAMES, _ANSWER_NAMES)


def _parse(content: bytes, path: Path) -> list[Pair] | str:
    """Returns the pairs of JSON or a table, or else the text."""
    suffix = path.suffix.lower()
    if suffix in (".doc", ".docx") and content.startswith(WORKBOOK_SIGNATURES):
        message = f"{path} is a Word file that is old, damaged or has a password"
        raise InputError(message, "Save it again as .docx, without a password.")
    if content.startswith(WORKBOOK_SIGNATURES):
        return _parse_table(content, path)
    text = decode_transcript(content)
    if content.startswith(_BINARY_SIGNATURES) or "\0" in text:
        raise InputError(f"{path} is not text", _ADVICE)
    if not text.strip():
        return []
    _check_length(text, path)
    has_heading = suffix in _MARKDOWN_SUFFIXES and text.lstrip().startswith("#")
    if suffix in _JSON_SUFFIXES or (starts_like_json(text) and not has_heading):
        values = split_values(text, str(path), _ADVICE)
        return [pair for where, value in values for pair in _read_value(value, where)]
    if suffix in _TABLE_SUFFIXES:
        return _parse_table(content, path)
    if suffix not in _MARKDOWN_SUFFIXES:
        with suppress(NoHeaderError):
            return _parse_table(content, path, needs_questions=True)
    return text


def _check_length(text: str, path: Path) -> None:
    if len(text) > MAX_CHARACTERS:
        message = f"{path} has more than {MAX_CHARACTERS:,} characters, which is too long for an interview"
        raise InputError(message, "Check that it is the right file, or split it.")


def _find_name(names: Collection[str], candidates: tuple[str, ...]) -> str | None:
    return next((name for name in candidates if name in names), None)


def _parse_table(content: bytes, path: Path, *, needs_questions: bool = False) -> list[Pair]:
    def is_header(names: Collection[str]) -> bool:
        has_questions = bool(_find_name(names, _QUESTION_NAMES))
        return bool(_find_name(names, _ANSWER_NAMES)) and (has_questions or not needs_questions)

    sheet = parse_table(content, str(path), is_header, "question and answer")
    names = list(map(to_column_name, sheet.header))
    question = _find_name(names, _QUESTION_NAMES) or "question"
    answer = _find_name(names, _ANSWER_NAMES) or "answer"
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
    """Reads a record, a list of records, an object around such a list, or a map of questions to answers."""
    if isinstance(value, list):
        return [_read_record(each, f"{where}, item {position}") for position, each in enumerate(value, 1)]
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
    keys = {to_column_name(key) for each in value if isinstance(each, dict) for key in each}
    return not keys.isdisjoint(_QUESTION_NAMES + _ANSWER_NAMES)


def _read_record(value: object, where: str) -> Pair:
    if not isinstance(value, dict):
        raise InputError(f'{where} is not an object with "question" and "answer"', _ADVICE)
    fields = {to_column_name(key): each for key, each in value.items()}
    question, answer = _find_name(fields, _QUESTION_NAMES), _find_name(fields, _ANSWER_NAMES)
    # A record with only a question is unanswered. If it has other fields, one is probably a misnamed answer.
    if not answer and (not question or set(fields) - {question, "id", "category", "required"}):
        raise InputError(f'{where} has no "answer"', _ADVICE)
    return _to_text(fields.get(question or ""), where), _to_text(fields.get(answer or ""), where)


def _to_text(value: object, where: str) -> str:
    parts = value if isinstance(value, list) else [value]
    if any(isinstance(part, list | dict) for part in parts):
        raise InputError(f"{where}: a question or an answer must be text", _ADVICE)
    return "\n\n".join(str(part) for part in parts if part is not None)
