"""Converts records to and from the JSON values that the index and the ledger keep."""

from typing import Any, TypeVar

import msgspec

from lore_pipelines.text.reasons import Reason, decode_reason, encode_reason

T = TypeVar("T")


def encode_record(record: object) -> Any:
    """Returns a record as JSON values. Unlike the JSON that commands print, they keep each reason's code."""
    return msgspec.to_builtins(record, enc_hook=_encode_text)


def decode_record(record_type: type[T], value: object) -> T:
    return msgspec.convert(value, record_type, dec_hook=_decode_text)


def _encode_text(text: str) -> object:
    coded = encode_reason(text)
    return {"text": str(text), **coded} if coded else str(text)


def _decode_text(_: type, value: Any) -> Reason:
    return Reason(value) if isinstance(value, str) else decode_reason(value["text"], value)
