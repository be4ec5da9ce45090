"""Tells whether an issue in a table is open or closed. `statuses.toml` lists the usual statuses."""

import tomllib
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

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
_RESOLUTIONS = _NAMES["done"] | _NAMES["dropped"] | _NAMES["resolutions"]


class Verdict(NamedTuple):
    state: State | None
    """None if nothing shows the state."""
    doubts_resolution: bool = False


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

    def find_state(self, status: str, category: str, resolution: str, *, is_dated: bool) -> Verdict:
        """`is_dated` says that the issue has a date of resolution."""
        if state := self._get_mapped(status) or find_usual_state(category):
            return Verdict(state)
        usual = find_usual_state(status)
        if not (resolution or is_dated) or _fold(status) in _NAMES["reopened"]:
            return Verdict(usual)
        if is_dated or usual is State.CLOSED or _fold(resolution) in _RESOLUTIONS:
            return Verdict(State.CLOSED)
        # An unknown resolution may be another language's word for "Unresolved".
        if meaning := self._get_mapped(resolution):
            return Verdict(meaning)
        return Verdict(usual or State.CLOSED, doubts_resolution=True)

    def _get_mapped(self, name: str) -> State | None:
        return self._mapped.get(_fold(name) or name)
