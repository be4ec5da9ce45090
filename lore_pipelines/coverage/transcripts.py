"""Reads the questions and answers of an interview from JSON, a table, text, Word or a transcript."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.coverage.interviewers import (
    guess_interviewers,
    is_conversation,
    list_speakers,
    match_names,
    pair_turns,
)
from lore_pipelines.coverage.records import InterviewAnswer, InterviewerBasis, Speaker
from lore_pipelines.coverage.text_transcripts import Pair, count_labels, parse_prose
from lore_pipelines.coverage.turns import Turn, find_dialogue
from lore_pipelines.errors import InputError, UsageError
from lore_pipelines.text.decoder import decode_text
from lore_pipelines.text.files import read_bytes, strip_fence
from lore_pipelines.text.json_values import split_values, starts_like_json
from lore_pipelines.text.reasons import phrase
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
_MOST_CHARACTERS = 20_000_000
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
    preamble: str = ""
    """What stands before the first speaker, such as a title. It is no answer."""


def read_transcript(path: Path, name: str) -> list[InterviewAnswer]:
    return parse_transcript(read_bytes(path), path, name)


def parse_transcript(content: bytes, path: Path, name: str) -> list[InterviewAnswer]:
    return parse_interview(content, path, name).answers


def parse_interview(content: bytes, path: Path, name: str, interviewers: Sequence[str] = ()) -> Interview:
    """Returns the answers in the order of the file. The format is recognised by content and suffix."""
    found = _parse(strip_fence(content), path, needs_speakers=bool(interviewers))
    if isinstance(found, tuple):
        return _read_by_speaker(found, name, interviewers)
    if interviewers:
        raise UsageError(
            phrase("{path} names no speakers, so it has no interviewer to choose", path=str(path)),
            phrase("Leave the interviewer out."),
        )
    return Interview(_number(found, name))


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
    return Interview(
        _number([(question, answer) for question, _, answer in exchanges], name),
        [
            Speaker(name, each, basis if each in interviewers else None, tuple(positions[each]))
            for each in names
        ],
        "" if turns[0].speaker else turns[0].text,
    )


def decode_transcript(content: bytes) -> str:
    return re.sub(r"\r\n?", "\n", decode_text(content)).replace("\ufeff", "").rstrip("\x1a")


def _clean_text(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).strip().encode(errors="replace").decode()


def _parse(content: bytes, path: Path, *, needs_speakers: bool) -> list[Pair] | tuple[Turn, ...]:
    suffix = path.suffix.lower()
    if (body := read_word_body(content, str(path))) is not None:
        _check_length(body, path)
        if turns := _find_turns(body, path, needs_speakers=needs_speakers):
            return turns
        with suppress(NoHeaderError):
            return _parse_table(body.encode(), path, needs_questions=True)
        return parse_prose(body.replace("\n", "\n\n"), _QUESTION_NAMES, _ANSWER_NAMES)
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
    turns = _find_turns(text, path, needs_speakers=needs_speakers)
    return turns or parse_prose(text, _QUESTION_NAMES, _ANSWER_NAMES)


def _check_length(text: str, path: Path) -> None:
    if len(text) > _MOST_CHARACTERS:
        message = f"{path} has more than {_MOST_CHARACTERS:,} characters, which is too long for an interview"
        raise InputError(message, "Check that it is the right file, or split it.")


def _find_turns(text: str, path: Path, *, needs_speakers: bool) -> tuple[Turn, ...]:
    """Returns nothing unless the text is to be read by speaker."""
    dialogue = find_dialogue(text)
    turns = tuple(dialogue.turns)
    spoken = [turn for turn in turns if turn.speaker]
    if dialogue.is_captions and not spoken:
        raise InputError(
            f"{path} has captions but no speakers, so the questions cannot be told from the answers",
            "Export the transcript with the speakers' names, or put `Name:` where each person starts.",
        )
    if dialogue.is_captions or (spoken and needs_speakers):
        return turns
    # `Q:` and `A:` say more than a name does, and so do headings that ask.
    questions, answers = count_labels(text)
    is_half_labelled = not answers and any(turn.speaker.lower() == "interviewer" for turn in spoken)
    if questions > (len(spoken) / 4 if dialogue.is_timed else 0) and not is_half_labelled:
        return ()
    is_recorded = dialogue.is_timed and len(spoken) > len(list_speakers(turns))
    return turns if is_recorded or is_conversation(turns) else ()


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
