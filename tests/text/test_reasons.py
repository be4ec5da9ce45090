"""A reason survives every store with its code, and is worded when it is read."""

import json
import pickle
from dataclasses import dataclass, replace
from datetime import date

import pytest

from lore_pipelines.matters import reasons
from lore_pipelines.storage.json_records import decode_record, encode_record
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.text.reasons import (
    ITEMS,
    SENTENCES,
    WORDINGS,
    Reason,
    Term,
    decode_reason,
    define,
    encode_reason,
    join,
)

MIXED = join(
    [
        reasons.DUE.by_sender(sender="ann@buyer.example", day=date(2026, 3, 4)),
        reasons.SAME_TOPIC(project="P-1", matter='"{0} 5%"', type=Term("rfq", "RFQ")),
        reasons.TASK_ADDED(id=7, title="Call"),
        "Ann said so.",
    ],
    SENTENCES,
)


@dataclass(frozen=True)
class Note:
    reasons: tuple[Reason, ...]
    other: Reason | None = None


NOTES = Table("notes", Note)


def through_json(note):
    return decode_record(Note, json.loads(json.dumps(encode_record(note))))


def through_lake(note):
    return NOTES.to_records(NOTES.to_arrow([note]))[0]


@pytest.mark.parametrize("store", [through_json, through_lake, lambda note: pickle.loads(pickle.dumps(note))])
def test_a_stored_reason_keeps_its_code_and_parameters(store):
    note = Note((MIXED, Reason("It names no Project.")))
    stored = store(note)
    assert stored == note
    assert list(map(encode_reason, stored.reasons)) == [encode_reason(MIXED), None]


def test_a_rewording_changes_what_an_old_row_of_the_lake_shows(monkeypatch):
    data = NOTES.to_arrow([Note((reasons.CREATED(title="Bar"),))])
    monkeypatch.setitem(WORDINGS, "matters.created", replace(reasons.CREATED, english="Opened {title}"))
    assert NOTES.to_records(data) == [Note(("Opened Bar",))]


def test_a_row_without_codes_and_an_unknown_code_show_the_stored_text():
    old = NOTES.to_arrow([Note((MIXED,))]).drop_columns("coded_reasons")
    assert NOTES.to_records(old) == [Note((MIXED,))]
    for code in ("matters.removed", "removed.subject"):
        assert decode_reason("As it was.", {"code": code, "parameters": {}}) == "As it was."


def test_a_long_list_is_joined_and_stored():
    numbers = list(map(str, range(5000)))
    assert decode_reason("", encode_reason(join(numbers, ITEMS))) == ", ".join(numbers)


def test_a_code_is_declared_once():
    with pytest.raises(ValueError, match="Two reasons"):
        define("matters.created", "Again")
