"""A column type for a short list of records."""

from typing import Any

import sqlalchemy as sa

from lore_pipelines.storage.json_records import decode_record, encode_record


class RecordList(sa.TypeDecorator[tuple[Any, ...]]):
    """A tuple of records of one type, stored as JSON. Null is read as an empty tuple."""

    impl = sa.JSON
    cache_ok = True

    def __init__(self, record_type: type) -> None:
        super().__init__(none_as_null=True)
        self.record_type = record_type

    def process_bind_param(self, value: tuple[Any, ...] | None, dialect: sa.Dialect) -> Any:
        return encode_record(value) if value else None

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> tuple[Any, ...]:
        return tuple(decode_record(self.record_type, each) for each in value or ())
