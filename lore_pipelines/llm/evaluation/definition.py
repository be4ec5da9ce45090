"""What a subject supplies so that `lore eval` can score its task, and the reader of its labelled files.

A labelled file is JSON Lines, a JSON array, CSV or a workbook.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic

from lore_pipelines.errors import InputError
from lore_pipelines.home import Home
from lore_pipelines.llm.task import In, Out, Solver, Task
from lore_pipelines.text.decoder import decode_text
from lore_pipelines.text.files import read_bytes
from lore_pipelines.text.json_values import split_values, starts_like_json
from lore_pipelines.text.spreadsheets import parse_table, to_column_name

_ADVICE = "docs/local-models.md shows the fields that each task needs."


@dataclass(frozen=True)
class Example(Generic[In]):
    input: In
    labels: frozenset[str]
    """The true labels. There is exactly one, unless the evaluation is `multi_label`."""
    group: str = ""
    """The example's project, writer or language. Each group is also scored separately."""
    detail: Any = None
    """Anything else that the task needs to know about the example, such as the true deadline."""


@dataclass(frozen=True)
class Prediction:
    labels: frozenset[str]
    confidence: float | None = None
    """The backend's estimate of the probability that the labels are right."""


@dataclass(frozen=True)
class Evaluation(Generic[In, Out]):
    """How one task is scored: where its examples come from, and what its answers are compared with."""

    name: str
    """The TASK argument of `lore eval`."""
    task: Task[In, Out]
    labels: tuple[str, ...]
    read_examples: Callable[[Path], Sequence[Example[In]]]
    """Reads a labelled file, usually with `read_rows`."""
    to_prediction: Callable[[In, Out], Prediction]
    """Reduces a verified answer to the labels that are scored."""
    baseline: Callable[[In], frozenset[str]]
    """Predicts labels by a keyword rule, which the backend is compared with."""
    weights: Path
    """The folder of the shipped weights, which also lists the inputs that they were trained on."""
    multi_label: bool = False
    measure: Callable[[Sequence[tuple[Example[In], Out | None]]], Mapping[str, float | None]] | None = None
    """Computes the task's own metrics, such as `deadline_f1`. An answer is None if it failed."""
    read_corrections: Callable[[Home], Sequence[Example[In]]] | None = None
    """Reads, as examples, what the user has labelled or corrected in a home."""
    make_held_out_solver: Callable[[Home, Sequence[Example[In]]], Solver[In, Out]] | None = None
    """For a task that learns from its user: makes a solver that answers without seeing the label."""


@dataclass(frozen=True)
class LabelledRow:
    where: str
    """The row's place, for error messages, such as `labels.csv row 14`."""
    fields: Mapping[str, Any]
    """The values, under keys normalised by `to_column_name`. In CSV or a workbook they are all text."""
    advice: str = _ADVICE

    def make_error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}", self.advice)

    def get_text(self, name: str) -> str:
        value = self.fields.get(name)
        if isinstance(value, list | dict):
            raise self.make_error(f"{name} must be text")
        return "" if value is None else str(value)

    def get_labels(
        self, name: str, known: Collection[str], aliases: Mapping[str, str] = {}
    ) -> frozenset[str]:
        """Returns a field's labels, which may be a JSON list or text separated by `|`, `,` or `;`."""
        value = self.fields.get(name)
        given = map(str, value) if isinstance(value, list) else re.split("[|,;]", self.get_text(name))
        labels = frozenset(aliases.get(label, label) for label in map(to_column_name, given) if label)
        if unknown := sorted(labels.difference(known)):
            raise self.make_error(f'{name} "{unknown[0][:60]}" is not one of {", ".join(known)}')
        return labels

    def get_label(self, name: str, known: Collection[str], aliases: Mapping[str, str] = {}) -> str:
        labels = self.get_labels(name, known, aliases)
        if len(labels) != 1:
            raise self.make_error(f"{name} must be one of {', '.join(known)}")
        return next(iter(labels))


def read_rows(path: Path, required: Sequence[str], advice: str = _ADVICE) -> list[LabelledRow]:
    """Returns the file's rows. Raises `InputError` if there are none, or if one lacks a required field."""
    content = read_bytes(path)
    is_json = path.suffix.lower() in (".json", ".jsonl") or starts_like_json(decode_text(content))
    found = _read_json(path, content, advice) if is_json else _read_table(path, content, required)
    rows = [replace(row, advice=advice) for row in found]
    if not rows:
        raise InputError(f"{path} has no examples", advice)
    for row in rows:
        if missing := [name for name in required if name not in row.fields]:
            raise row.make_error(f"{missing[0]} is missing")
    return rows


def _read_table(path: Path, content: bytes, required: Sequence[str]) -> Iterator[LabelledRow]:
    if content.strip():
        sheet = parse_table(content, str(path), set(required).issubset, " and ".join(required))
        for row in sheet.rows:
            # A table that was copied from a chat or from Markdown ends with its code fence.
            if "".join(row.cells).strip() == "```":
                continue
            yield LabelledRow(f"{path} row {row.number}", {name: row.get(name) for name in row.places})


def _read_json(path: Path, content: bytes, advice: str) -> Iterator[LabelledRow]:
    for where, value in split_values(decode_text(content), str(path), advice):
        for position, each in enumerate(value if isinstance(value, list) else [value], 1):
            name = f"{path} item {position}" if isinstance(value, list) else where
            if not isinstance(each, dict):
                raise InputError(f"{name} is not a JSON object", advice)
            yield LabelledRow(name, {to_column_name(key): field for key, field in each.items()})
