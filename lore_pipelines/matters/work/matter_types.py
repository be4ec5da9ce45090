"""Adding, renaming and switching off Matter Types."""

import re
from dataclasses import asdict, replace
from typing import TypedDict, Unpack

from lore_pipelines.errors import UsageError
from lore_pipelines.home import Home
from lore_pipelines.matters.queries.matters import MatterType, read_types
from lore_pipelines.matters.tables import matter_types
from lore_pipelines.storage.ledger.database import upsert
from lore_pipelines.storage.ledger.tables.events import record_event
from lore_pipelines.text.field_changes import select_changes
from lore_pipelines.text.limits import check_fields

_LIMITED_AS = {"key": "code", "label": "name", "label_zh": "name"}


class TypeChanges(TypedDict, total=False):
    label: str
    label_zh: str
    description: str
    enabled: bool
    sort_order: int


def save_type(home: Home, key: str, **changes: Unpack[TypeChanges]) -> MatterType:
    """Changes or adds a Matter Type. A key never changes, and a type is never deleted."""
    if not re.fullmatch(r"[a-z][a-z0-9_]*", key):
        raise UsageError(f'"{key}" cannot be the key of a Matter Type', "Write it like tooling_change.")
    if key == "other" and changes.get("enabled") is False:
        raise UsageError('"other" cannot be switched off', "It stands in for the types that are.")
    with home.ledger.write() as connection:
        known = read_types(connection)
        label = changes.get("label", key.replace("_", " ").capitalize())
        last = max(each.sort_order for each in known.values())
        saved = replace(known.get(key) or MatterType(key, label, label, "", True, last + 10), **changes)
        if saved != (was := known.get(key)):
            changed = select_changes(vars(was), vars(saved)) if was else vars(saved)
            for field, value in changed.items():
                check_fields({_LIMITED_AS.get(field, field): value})
            upsert(connection, matter_types, [asdict(saved)])
            record_event(connection, "matter_type_saved", "matter_type", key, changes)
    return saved
