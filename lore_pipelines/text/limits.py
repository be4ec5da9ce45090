"""How much a person or a program may type, list or upload. docs/limits.md states each limit."""

from collections.abc import Mapping, Sized

from lore_pipelines.errors import UsageError
from lore_pipelines.text.characters import check_storable
from lore_pipelines.text.field_labels import LABELS
from lore_pipelines.text.reasons import phrase

MAX_NAME = 255
MAX_TITLE = 1_000
MAX_PROSE = 100_000
MAX_QUERY = 10_000
MAX_SEARCH_WORDS = 300
MAX_ITEMS = 10_000
MAX_DOCUMENT_MEGABYTES = 1_024

_LENGTHS = {
    **dict.fromkeys(("address", "author", "code", "company", "name", "owner"), MAX_NAME),
    **dict.fromkeys(("filename", "path", "title"), MAX_TITLE),
    **dict.fromkeys(
        ("choice", "context", "description", "note", "notes", "rationale", "reason", "summary"), MAX_PROSE
    ),
    "query": MAX_QUERY,
}


def check_length(field: str, text: str) -> None:
    if len(text) > _LENGTHS[field]:
        message = phrase(
            "{field}: {count} characters are too many. The limit is {limit}",
            field=LABELS[field],
            count=format(len(text), ","),
            limit=format(_LENGTHS[field], ","),
        )
        raise UsageError(message, phrase("Shorten it."))


def check_fields(fields: Mapping[str, object]) -> None:
    """Refuses text that is too long or cannot be stored.

    Pass only the fields that change, so that a longer text from an earlier release may stay.
    """
    for field, value in fields.items():
        if isinstance(value, str) and field in _LENGTHS:
            check_length(field, value)
        check_storable(value)


def check_count(items: Sized) -> None:
    if len(items) > MAX_ITEMS:
        message = phrase(
            "The list has {count} entries. The limit is {limit}",
            count=format(len(items), ","),
            limit=format(MAX_ITEMS, ","),
        )
        raise UsageError(message, phrase("Give fewer at a time."))
