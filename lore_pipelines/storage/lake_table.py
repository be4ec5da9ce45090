"""A lake table is declared by a frozen dataclass, which gives its Arrow schema and its rows' type."""

import dataclasses
import json
import types
import typing
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import Enum
from functools import cache, lru_cache, partial
from typing import Annotated, Any, Generic, TypeVar

import msgspec
import pyarrow as pa

from lore_pipelines.text.reasons import Reason, decode_reason, encode_reason

R = TypeVar("R")

SCALARS = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    bytes: pa.binary(),
    date: pa.date32(),
    datetime: pa.timestamp("us", "UTC"),
}
_CODES = "coded_reasons"
_CODES_HINT = Annotated[str | None, "JSON: the code and parameters of each reason in this row, by its text."]


@cache
def _list_fields(record: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(record, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(record)}


@cache
def _to_arrow_type(hint: Any) -> pa.DataType:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (Annotated, types.UnionType, typing.Union):
        return _to_arrow_type(next(argument for argument in arguments if argument is not type(None)))
    if origin is tuple:
        return pa.list_(_to_arrow_type(arguments[0]))
    if hint in SCALARS:
        return SCALARS[hint]
    if issubclass(hint, Enum | Reason):
        return pa.string()
    return pa.struct([(name, _to_arrow_type(field)) for name, field in _list_fields(hint).items()])


@cache
def _has_reasons(hint: Any) -> bool:
    is_record = dataclasses.is_dataclass(hint)
    parts = _list_fields(hint).values() if is_record else typing.get_args(hint)
    return hint is Reason or any(map(_has_reasons, parts))


@cache
def _list_columns(record: Any) -> dict[str, Any]:
    return _list_fields(record) | ({_CODES: _CODES_HINT} if _has_reasons(record) else {})


def _encode(rows: object, codes: dict[str, object]) -> Any:
    """Turns records into dictionaries for Arrow, and adds the codes of their reasons to `codes`."""

    def simplify(value: Any) -> object:
        if coded := encode_reason(value):
            codes[value] = coded
        # msgspec calls this for the types that it does not know: subclasses of `str`, and NumPy's numbers.
        return str(value) if isinstance(value, str) else value.item()

    return msgspec.to_builtins(rows, builtin_types=(bytes, date, datetime), enc_hook=simplify)


def _encode_with_codes(row: object) -> Any:
    codes: dict[str, object] = {}
    return _encode(row, codes) | {_CODES: json.dumps(codes) if codes else None}


def _decode(values: object, hint: Any, codes: str | None = None) -> Any:
    return msgspec.convert(values, hint, dec_hook=partial(_decode_text, codes))


def _decode_text(codes: str | None, _: type, text: str) -> Reason:
    return (codes and _read_codes(codes).get(text)) or Reason(text)


@lru_cache(maxsize=4096)
def _read_codes(codes: str) -> dict[str, Reason]:
    """Returns a row's reasons by their text. It is cached, as wording is slow and many rows share reasons."""
    return {text: decode_reason(text, coded) for text, coded in json.loads(codes).items()}


def _scrub(value: Any) -> Any:
    """Replaces lone surrogates, which JSON and file names can hold and UTF-8 cannot."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, dict):
        return {name: _scrub(inner) for name, inner in value.items()}
    return list(map(_scrub, value)) if isinstance(value, list | tuple) else value


@dataclass(frozen=True)
class Table(Generic[R]):
    """A lake table, with one row for each `record` and one column for each of the record's fields.

    A field is a scalar, a string enum, a `Reason`, a dataclass, `tuple[X, ...]` or `X | None`.
    Datetimes are aware. `Annotated[X, "text"]` describes a column in the Dagster UI. A reason is stored as
    English text, and a table that has any gets one more column, `coded_reasons`, which older files lack.
    A view's column with the same name shares the description; see `catalog/view_descriptions.py`.
    """

    name: str
    record: type[R]
    rows_per_group: int | None = None
    """The size of Parquet's row groups. Small ones make it cheap to read a few rows of a large file."""

    @property
    def _columns(self) -> dict[str, Any]:
        return _list_columns(typing.cast(type, self.record))

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(name, _to_arrow_type(hint)) for name, hint in self._columns.items()])

    def describe(self, column: str) -> str:
        hint = self._columns[column]
        return typing.get_args(hint)[1] if typing.get_origin(hint) is Annotated else ""

    def to_arrow(self, rows: Sequence[R] | pa.Table) -> pa.Table:
        """Returns the rows in the table's schema. The same rows give the same file, in either form."""
        if isinstance(rows, pa.Table):
            return rows.select(self.schema.names).cast(self.schema).combine_chunks()
        plain = list(map(_encode_with_codes, rows)) if _CODES in self._columns else _encode(list(rows), {})
        try:
            return pa.Table.from_pylist(plain, self.schema)
        except UnicodeEncodeError:
            return pa.Table.from_pylist(_scrub(plain), self.schema)

    def to_tuples(self, data: pa.Table, columns: Sequence[str]) -> list[tuple[Any, ...]]:
        """Returns the named columns of each row. Their reasons have no codes; `to_records` restores those."""
        hints = self._columns
        values = (_decode(data[name].to_pylist(), types.GenericAlias(list, hints[name])) for name in columns)
        return list(zip(*values, strict=True))

    def to_records(self, data: pa.Table) -> list[R]:
        if _CODES in self._columns:
            return [_decode(row, self.record, row.get(_CODES)) for row in data.to_pylist()]
        if self._columns.keys() - data.column_names:
            # An earlier release wrote the file. The fields that were added since get their defaults.
            return [_decode(row, self.record) for row in data.to_pylist()]
        return [self.record(*values) for values in self.to_tuples(data, list(self._columns))]
