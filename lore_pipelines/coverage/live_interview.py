"""Appends each answer of a live interview to its file, so that the interview can be resumed."""

import json
import os
from pathlib import Path

from lore_pipelines.coverage.transcripts import decode_transcript, read_transcript
from lore_pipelines.errors import InputError, UsageError
from lore_pipelines.serialization import to_json
from lore_pipelines.text.files import read_bytes


def prepare_interview_file(path: Path) -> None:
    """Creates the file, or checks that answers can be appended to it, before the user types any."""
    if path.exists():
        read_transcript(path, path.stem)
    if path.suffix.lower() not in (".jsonl", ".ndjson", "") or not _is_json_lines(path):
        raise UsageError(
            f"--interview adds to JSON Lines, and {path} is something else",
            "Name a file that ends in .jsonl, new or with one question and answer on each line.",
        )
    _append(path, b"")


def record_answer(path: Path, question: str, answer: str) -> None:
    line = to_json({"question": question, "answer": answer}).encode() + b"\n"
    earlier = read_bytes(path)
    _append(path, b"\n" + line if earlier and not earlier.endswith(b"\n") else line)


def _is_json_lines(path: Path) -> bool:
    """Tells whether the file is absent or is JSON Lines in UTF-8, the encoding of the lines to be added."""
    content = read_bytes(path) if path.exists() else b""
    try:
        content.decode()
        lines = [line for line in decode_transcript(content).split("\n") if line.strip()]
        return b"\0" not in content and all(isinstance(json.loads(line), dict) for line in lines)
    except ValueError:
        return False


def _append(path: Path, content: bytes) -> None:
    try:
        with path.open("ab") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        message = f"{path} cannot be written: {error.strerror}"
        raise InputError(message, "Name a file in a folder of your own.") from error
