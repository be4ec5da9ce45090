"""Tells whether an issue in a table is open or closed. `statuses.toml` lists the usual statuses."""

import tomllib
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from lore_pipelines.tracker.records import State


@lru_cache(maxsize=1024)
def _fold(name: str) -> str:
    """Makes `Won’t Do`, `WONT_DO` and `wont do` the same."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name[:200].casefold())))


_NAMES = {
    group: frozenset(map(_fold, names.split("|")))
    for group, names in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items()
}
_STATES = {"done": State.CLOSED, "dropped": State.CLOSED, "reopened": State.OPEN, "open": State.OPEN}


def find_usual_state(status: str) -> State | None:
    return next((state for group, state in _STATES.items() if _fold(status) in _NAMES[group]), None)


def is_resolution(cell: str) -> bool:
    return bool(_fold(cell)) and _fold(cell) not in _NAMES["unresolved"]


def is_dropped(status: str) -> bool:
    return _fold(status) in _NAMES["dropped"]


class Statuses:
    """The usual statuses, and those that the user has mapped to `open` or `closed`."""

    def __init__(self, mapped: Mapping[str, str]) -> None:
        # A status may be only a symbol, of which folding leaves nothing.
        self._mapped = {_fold(name) or name.strip(): State(state) for name, state in mapped.items()}

    def find_state(self, status: str, category: str, *, is_resolved: bool) -> State | None:
        """Returns None if nothing shows the state. `is_resolved` is for a resolution or its date."""
        if state := self._mapped.get(_fold(status) or status) or find_usual_state(category):
            return state
        if is_resolved and _fold(status) not in _NAMES["reopened"]:
            return State.CLOSED
        return find_usual_state(status)
