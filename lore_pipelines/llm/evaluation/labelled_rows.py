"""Reads a file of labelled examples: JSON Lines, a JSON array, CSV or a workbook."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lore_pipelines.errors import InputError
from lore_pipelines.text.decoder import decode_text
from lore_pipelines.text.json_values import split_values, starts_like_json
from lore_pipelines.text.spreadsheets import parse_table, to_column_name

_ADVICE = "docs/local-models.md shows the fields that each task needs."


@dataclass(frozen=True)
class LabelledRow:
    where: str
    """The row's place, for error messages, such as `labels.csv row 14`."""
    fields: Mapping[str, Any]
    """The values, under keys normalised by `to_column_name`. In CSV or a workbook they are all text."""

    def make_error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}", _ADVICE)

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


def read_rows(path: Path, required: Sequence[str]) -> list[LabelledRow]:
    """Returns the file's rows. Raises `InputError` if there are none, or if one lacks a required field."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}", "Check the path.") from error
    is_json = path.suffix.lower() in (".json", ".jsonl") or starts_like_json(decode_text(content))
    rows = list(_read_json(path, content) if is_json else _read_table(path, content, required))
    if not rows:
        raise InputError(f"{path} has no examples", _ADVICE)
    for row in rows:
        if missing := [name for name in required if name not in row.fields]:
            raise row.make_error(f"{missing[0]} is missing")
    return rows


def _read_table(path: Path, content: bytes, required: Sequence[str]) -> Iterator[LabelledRow]:
    if content.strip():
        sheet = parse_table(content, str(path), set(required).issubset, " and ".join(required))
        for row in sheet.rows:
            yield LabelledRow(f"{path} row {row.number}", {name: row.get(name) for name in row.places})


def _read_json(path: Path, content: bytes) -> Iterator[LabelledRow]:
    for where, value in split_values(decode_text(content), str(path), _ADVICE):
        for position, each in enumerate(value if isinstance(value, list) else [value], 1):
            name = f"{path} item {position}" if isinstance(value, list) else where
            if not isinstance(each, dict):
                raise InputError(f"{name} is not a JSON object", _ADVICE)
            yield LabelledRow(name, {to_column_name(key): field for key, field in each.items()})
