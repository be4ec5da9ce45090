"""Finds the lines by which a change goes against a decision. What counts depends on the decision's source."""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.decisions.anchors.locator import find_restored, is_gone, locate_marks
from lore_pipelines.decisions.anchors.marks import Imprint
from lore_pipelines.decisions.check.comparison import Comparison
from lore_pipelines.decisions.graph import Decision, make_id
from lore_pipelines.decisions.parsers.paths import Role, classify_path

_SETTINGS = Path(__file__).parents[1] / "parsers" / "conventions.toml"
UNREAD = "/unread"
"""The key of the imprints that git lacked the content for. No path starts with a slash."""
_QUOTED = 40
_LONGEST_BLOCK = 60


@dataclass(frozen=True)
class Anchored:
    """An imprint as the index has it, with the files in which its lines were last looked for."""

    imprint: Imprint
    files: tuple[str, ...]


@dataclass(frozen=True)
class Touch:
    path: str
    line: int
    """Where it is after the change."""
    was: str = ""
    """The decision's line before the change. Empty if the decision governs the whole file."""


def _tell(decision: Decision) -> str:
    return f"{decision.title} {decision.choice} {decision.context}"


def _touch(comparison: Comparison, path: str, position: int) -> Touch:
    number = comparison.old.list(path).numbers[position]
    was = comparison.old.read(path).split(b"\n")[number - 1].decode(errors="replace").strip()
    return Touch(path, comparison.find_new_number(path, position), was)


def touch_file(comparison: Comparison, decision: Decision, path: str) -> Iterator[Touch]:
    """A written record governs whole files."""
    is_incidental = classify_path(path) is Role.INCIDENTAL and path not in decision.affects.files
    if not is_incidental and comparison.changes_behaviour(path, _tell(decision)):
        numbers, place = comparison.new.list(path).numbers, comparison.find_first_difference(path)
        yield Touch(path, numbers[min(place, len(numbers) - 1)] if numbers else 1)


def touch_lines(
    comparison: Comparison, decision: Decision, anchored: Anchored, follow: Callable[[str], str]
) -> Iterator[Touch]:
    """A mined decision holds the lines that it wrote, and keeps out those that it removed.

    `follow` gives a file's latest name.
    """
    imprint, old = anchored.imprint, comparison.old
    written = {mark.path for mark in (*imprint.marks, *imprint.deletions)}
    present = {follow(path): path for path in (*written, *anchored.files, *comparison.paths) if old.has(path)}
    homes = {path: old.list(present[follow(path)]) for path in sorted(written) if follow(path) in present}
    others = [old.list(present[path]) for path in anchored.files if path in present]
    sightings = locate_marks(imprint.marks, homes, others)
    # The graph may be newer than the change, so that only the old version tells whether the decision held.
    if decision.is_code_gone and is_gone(imprint, sightings, homes):
        return
    if not find_restored(imprint, homes):
        later = {path: comparison.new.list(present.get(follow(path), path)) for path in written}
        yield from (Touch(file.path, file.numbers[place]) for file, place in find_restored(imprint, later))
    places = {(s.listing.path, n) for s in sightings for n in range(s.match.first, s.match.last + 1)}
    for path, position in sorted(places):
        if comparison.is_altered(path, position, _tell(decision)):
            yield _touch(comparison, path, position)


def touch_comment(comparison: Comparison, decision: Decision, path: str) -> Iterator[Touch]:
    """A marked comment governs the code beside it or the block below it, and the file if it stands apart."""
    lines = comparison.old.read(path).decode(errors="replace").split("\n")
    opening = " ".join(decision.choice.split()[:3])[:_QUOTED]
    stated = [int(each.rpartition(":")[2]) - 1 for each in decision.sources if each.startswith("comment:")]
    found = [number for number, line in enumerate(lines) if opening in " ".join(line.split())]
    start = min(found or stated, key=lambda number: min(abs(number - each) for each in stated))
    listing = comparison.old.list(path)
    below = listing.select(range(start + 1, len(lines) + 1))
    if not below or not all(map(str.strip, lines[start : listing.numbers[below.start]])):
        yield from touch_file(comparison, decision, path)
        return
    first = listing.numbers[below.start] - 1
    end = first + 1 if first == start else _find_block_end(lines, first)
    for position in listing.select(range(first + 1, end + 1)):
        if comparison.is_altered(path, position, _tell(decision)):
            yield _touch(comparison, path, position)


def _find_block_end(lines: list[str], first: int) -> int:
    """A block ends at a line that is indented less, or at one indented the same after a blank line."""
    depths = [
        len(line) - len(line.lstrip()) if line.strip() else None
        for line in lines[first : first + _LONGEST_BLOCK]
    ]
    top = depths[0] or 0
    for offset, depth in enumerate(depths[1:], 1):
        if depth is not None and (depth < top or (depth == top and depths[offset - 1] is None)):
            return first + offset
    return first + len(depths)


def touch_setting(comparison: Comparison, decision: Decision, path: str) -> Iterator[Touch]:
    """A setting is touched when its value changes, and not when the rest of its file does."""
    old, new = (
        side.read(path).decode(errors="replace").replace("\r", "")
        for side in (comparison.old, comparison.new)
    )
    for name, setting in tomllib.loads(_SETTINGS.read_text(encoding="utf-8"))["settings"].items():
        before, after = (re.search(setting["pattern"], text, re.M) for text in (old, new))
        is_own = before and make_id(f"config:{name}:{before[1]}") == decision.id
        if before and is_own and (not after or after[1] != before[1]):
            line = new.count("\n", 0, after.start(1)) + 1 if after else 1
            yield Touch(path, line, old.split("\n")[old.count("\n", 0, before.start(1))].strip())
