"""A lake table is declared by a frozen dataclass, which gives its Arrow schema and its rows' type."""

import dataclasses
import types
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import Enum
from functools import cache
from typing import Annotated, Any, Generic, TypeVar

import pyarrow as pa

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


def _keep(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class _Codec:
    type: pa.DataType
    encode: Callable[[Any], Any] = _keep
    decode: Callable[[Any], Any] = _keep
    description: str = ""


def _or_none(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return _keep if convert is _keep else lambda value: None if value is None else convert(value)


def _make_codec(hint: Any) -> _Codec:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        return dataclasses.replace(_make_codec(arguments[0]), description=arguments[1])
    if origin in (types.UnionType, typing.Union):
        present = _make_codec(next(argument for argument in arguments if argument is not type(None)))
        return _Codec(present.type, _or_none(present.encode), _or_none(present.decode))
    if origin is tuple:
        each = _make_codec(arguments[0])
        return _Codec(
            pa.list_(each.type),
            lambda values: list(map(each.encode, values)),
            lambda values: tuple(map(each.decode, values)),
        )
    if hint in SCALARS:
        return _Codec(SCALARS[hint])
    if issubclass(hint, Enum):
        return _Codec(pa.string(), lambda member: member.value, hint)
    fields = _make_codecs(hint)
    return _Codec(
        pa.struct([(name, codec.type) for name, codec in fields.items()]),
        lambda record: {name: codec.encode(getattr(record, name)) for name, codec in fields.items()},
        lambda values: hint(**{name: codec.decode(values[name]) for name, codec in fields.items()}),
    )


@cache
def _make_codecs(record: type) -> dict[str, _Codec]:
    hints = typing.get_type_hints(record, include_extras=True)
    return {field.name: _make_codec(hints[field.name]) for field in dataclasses.fields(record)}


def _scrub(value: Any) -> Any:
    """Replaces lone surrogates, which JSON and file names can hold and UTF-8 cannot."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, dict):
        return {name: _scrub(inner) for name, inner in value.items()}
    return list(map(_scrub, value)) if isinstance(value, list) else value


@dataclass(frozen=True)
class Table(Generic[R]):
    """A field is a scalar, a string enum, a dataclass, `tuple[X, ...]` or `X | None`; datetimes are aware.

    `Annotated[X, "text"]` describes a column in the Dagster UI.
    """

    name: str
    record: type[R]

    @property
    def _codecs(self) -> dict[str, _Codec]:
        return _make_codecs(typing.cast(type, self.record))

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(name, codec.type) for name, codec in self._codecs.items()])

    def describe(self, column: str) -> str:
        return self._codecs[column].description

    def to_arrow(self, rows: Sequence[R]) -> pa.Table:
        columns = {
            name: [codec.encode(getattr(row, name)) for row in rows] for name, codec in self._codecs.items()
        }
        try:
            return pa.Table.from_pydict(columns, self.schema)
        except UnicodeEncodeError:
            return pa.Table.from_pydict(_scrub(columns), self.schema)

    def to_tuples(self, data: pa.Table, columns: Sequence[str]) -> list[tuple[Any, ...]]:
        values = (map(self._codecs[name].decode, data[name].to_pylist()) for name in columns)
        return list(zip(*values, strict=True))

    def to_records(self, data: pa.Table) -> list[R]:
        return [self.record(*values) for values in self.to_tuples(data, list(self._codecs))]
