"""Works out which lines a change wrote. This depends on the change alone, so it is done once."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from zlib import crc32

from lore_pipelines.decisions.anchors.listing import WORD, Listing
from lore_pipelines.decisions.anchors.marks import Imprint, Mark
from lore_pipelines.decisions.anchors.versions import is_release_line, list_versions, lists_versions
from lore_pipelines.decisions.git.diffs import FileDiff
from lore_pipelines.decisions.parsers.paths import Role, classify_path, lies_in
from lore_pipelines.decisions.tokens import join_tokens
from lore_pipelines.decisions.tracing.versions import is_prose_file

MOST_FILES = 40
MOST_MARKS = 1000
_RANKS = {Role.PRODUCT: 0, Role.MANIFEST: 0, Role.AUTOMATION: 2, Role.MANUAL: 3, Role.TEST: 4}
_PROSE, _NEVER = 1, 5
_SMALL_EDIT = 3
# The new place of a few lines may be the point of a change. Many lines are moved to tidy up.
_SMALL_MOVE = 12
_SHORTEST_TELLING = 5
_SHORTEST_REWRAPPED = 25
_VALUE = re.compile(r"\d\S*|(?i:true|false|not)|[!<]|MUST|SHOULD|MAY")
_IMPORT = re.compile(r"(?:import|from|(?:pub )?use|using|require|extern crate|# include) |.* require ")
_REMOVAL = re.compile(r"(?i)(?:[^:]{1,30}: )?\W*(?:drop|remov|delet|stop|revert|get rid|移除|删除|去掉|不再)")
_PLAIN_WORDS = frozenset(
    [
        "add",
        "all",
        "and",
        "any",
        "are",
        "but",
        "can",
        "def",
        "don",
        "else",
        "fix",
        "for",
        "from",
        "has",
        "import",
        "into",
        "its",
        "let",
        "make",
        "new",
        "not",
        "now",
        "off",
        "old",
        "only",
        "out",
        "return",
        "self",
        "set",
        "than",
        "that",
        "the",
        "this",
        "use",
        "when",
        "with",
    ]
)


def hash_line(line: str) -> int:
    return crc32(line.encode())


def rank_path(path: str) -> int:
    """Returns how far a file is from the product, from 0 to `_NEVER`."""
    if lies_in("foreign", path) or lies_in("fixtures", path):
        return _NEVER
    role = classify_path(path)
    return _PROSE if role is Role.PRODUCT and is_prose_file(path) else _RANKS.get(role, _NEVER)


def choose_diffs(diffs: Sequence[FileDiff]) -> Iterator[list[FileDiff]]:
    """Yields the changed files in groups, the product's first. A change is anchored in one such group."""
    for rank in range(_NEVER):
        if chosen := [diff for diff in diffs if diff.hunks and rank_path(diff.path) == rank]:
            yield sorted(chosen, key=lambda diff: -sum(len(hunk.added) for hunk in diff.hunks))[:MOST_FILES]


@dataclass(frozen=True)
class Revision:
    """A file before and after a change."""

    diff: FileDiff
    old: Listing
    new: Listing

    def list_hunks(self) -> Iterator[tuple[range, range]]:
        """Yields the positions of the removed and added lines, where more than the layout changed."""
        for hunk in self.diff.hunks:
            removed, added = self.old.select(hunk.removed), self.new.select(hunk.added)
            if _join(self.old, removed) != _join(self.new, added):
                yield removed, added


def _join(listing: Listing, positions: range) -> str:
    return f" {' '.join(listing.lines[positions.start : positions.stop])} "


class _Edit:
    """The lines that a change removed and added, in all its files."""

    def __init__(self, revisions: Sequence[Revision]) -> None:
        self.hunks = [(each, *hunk) for each in revisions for hunk in each.list_hunks()]
        removed = Counter(each.old.lines[n] for each, positions, _ in self.hunks for n in positions)
        added = Counter(each.new.lines[n] for each, _, positions in self.hunks for n in positions)
        self.lost, self.gained = removed - added, added - removed
        self._copies = Counter(
            (each.new, each.new.lines[n]) for each, _, positions in self.hunks for n in positions
        )

    def list_written(self, names: set[str]) -> list[Mark]:
        marks = [
            _make_mark(each.new, n, former, names, self._copies[each.new, each.new.lines[n]])
            for each, removed, added in self.hunks
            for former in [_join(each.old, removed)]
            for n in added
            if each.new.lines[n] in self.gained and _is_new(each.new.lines[n], former)
        ]
        # An import only serves the other lines, unless the decision is about it.
        return [mark for mark in marks if mark.is_named or not _IMPORT.match(mark.excerpt.text)] or marks

    def list_moved(self) -> list[Mark]:
        lines = [
            (each.new, n)
            for each, _, added in self.hunks
            for n in added
            if each.new.lines[n] not in self.gained
        ]
        chosen = lines if len(lines) <= _SMALL_MOVE else []
        return [replace(_make_mark(*line, "", set()), is_telling=False) for line in chosen]

    def list_deleted(self) -> list[Mark]:
        marks = (
            replace(_make_mark(each.old, n, "", set()), path=each.diff.path)
            for each, removed, added in self.hunks
            for later in [_join(each.new, added)]
            for n in removed[:MOST_MARKS]
            if each.old.lines[n] in self.lost and _is_new(each.old.lines[n], later)
            if f" {each.old.lines[n]} " not in each.new.text
        )
        return [mark for mark in marks if mark.is_telling]


def make_imprint(blank: Imprint, title: str, revisions: Sequence[Revision]) -> Imprint:
    """Fills in an imprint from the files that its change touched."""
    edit, words = _Edit(revisions), _list_title_words(title)
    before, after = (
        set[str]().union(*(getattr(each, side).words for each in revisions)) for side in ("old", "new")
    )
    names = (words & after) - before
    marks = edit.list_written(names)
    is_removal = not marks or (_REMOVAL.match(title) and len(edit.lost) > len(marks))
    deletions = edit.list_deleted() if is_removal else []
    dropped = {
        word for word in words - after if any(is_dependency(word, m.path, m.excerpt.text) for m in deletions)
    }
    deletions.sort(key=lambda mark: not lists_versions(mark.path))
    marks = sorted([*marks, *edit.list_moved()], key=lambda mark: (not mark.is_named, not mark.is_telling))
    return replace(
        blank,
        rank=min((rank_path(each.diff.path) for each in revisions), default=0),
        marks=tuple(marks[:MOST_MARKS]),
        deletions=tuple(deletions[:MOST_MARKS]),
        replaced=tuple(sorted(map(hash_line, edit.lost))),
        words=tuple(sorted(words)),
        names=tuple(sorted(names)),
        subjects=tuple(sorted(name for name in names if any(_is_subject(name, mark) for mark in marks))),
        dropped=tuple(sorted(dropped)),
    )


def renew_imprint(
    imprint: Imprint, revisions: Sequence[Revision], places: Mapping[tuple[str, int], Mark]
) -> Imprint:
    """Moves an imprint to the lines that a commit which keeps its decision put in the place of its own.

    `places` has its marks by their file and position before that commit.
    """
    marks = list(imprint.marks)
    for each in revisions:
        for removed, added in each.list_hunks():
            if own := {places[each.old.path, n] for n in removed if (each.old.path, n) in places}:
                renewed = (
                    _make_mark(each.new, n, "", set()) for n in added if WORD.search(each.new.lines[n])
                )
                marks = [*renewed, *(mark for mark in marks if mark not in own)]
    return replace(imprint, marks=tuple(marks[:MOST_MARKS]), names=(), subjects=())


def _list_title_words(title: str) -> set[str]:
    words = join_tokens(re.sub(r"[#!]\d+", "", title)).lower().split()
    return {word for word in words if WORD.match(word) and len(word) > 2 - word.isdigit()} - _PLAIN_WORDS


def is_dependency(word: str, path: str, line: str) -> bool:
    """Tells whether a line imports the thing with this name, or lists it in a manifest."""
    return word in line.lower().split() and bool(_IMPORT.match(line) or lists_versions(path))


def _is_subject(name: str, mark: Mark) -> bool:
    is_number = name[0].isdigit() and name in mark.excerpt.text.split()
    return is_number or is_dependency(name, mark.path, mark.excerpt.text)


def _is_new(line: str, other_side: str) -> bool:
    """Tells whether a line says something, and is not a part of a paragraph that was wrapped anew."""
    is_rewrapped = _SHORTEST_REWRAPPED <= len(line) < len(other_side) / 3 and f" {line} " in other_side
    return bool(WORD.search(line)) and not is_rewrapped and not is_release_line(line)


def _make_mark(listing: Listing, position: int, former: str, names: set[str], copies: int = 1) -> Mark:
    """`former` is the text that the line replaced, and `copies` how often the change wrote it here."""
    excerpt = listing.quote(position)
    tokens, versions = set(excerpt.text.split()), list_versions(listing.path, excerpt.text)
    named = {token for token in tokens if not names.isdisjoint([token.lower(), *token.lower().split("_")])}
    edit = tokens.difference(former.split()) if former.strip() else set()
    edit = edit.difference(versions) or edit
    values = {token for token in tokens if _VALUE.fullmatch(token) and token not in versions}
    is_unique = len(excerpt.text) >= _SHORTEST_TELLING and listing.text.count(f" {excerpt.text} ") == copies
    essence = named | values | (edit if len(edit) <= _SMALL_EDIT else set())
    return Mark(
        listing.path, excerpt, hash_line(excerpt.text), is_unique, bool(named), tuple(sorted(essence))
    )
