"""Works out which lines a change wrote. This depends on the change alone, so it is done once."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated
from zlib import crc32

from lore_pipelines.decisions.anchors.listing import WORD, Excerpt, Listing
from lore_pipelines.decisions.anchors.versions import is_release_line, list_versions, lists_versions
from lore_pipelines.decisions.git.diffs import FileDiff
from lore_pipelines.decisions.parsers.paths import Role, classify_path, lies_in
from lore_pipelines.decisions.tokens import join_tokens

MOST_FILES = 40
MOST_MARKS = 1000
_RANKS = {Role.PRODUCT: 0, Role.MANIFEST: 0, Role.AUTOMATION: 1, Role.MANUAL: 2, Role.TEST: 3}
_NEVER = 4
_SMALL_EDIT = 3
# The new place of a few lines may be the point of a change. Many lines are moved to tidy up.
_SMALL_MOVE = 12
_SHORTEST_TELLING = 5
_SHORTEST_REWRAPPED = 25
_VALUE = re.compile(r"(?i)\d\S*|true|false|not|[!<]")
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


@dataclass(frozen=True)
class Mark:
    """One line that a change wrote."""

    path: Annotated[str, "The file, as it was named then."]
    excerpt: Excerpt
    digest: Annotated[int, "A checksum of the line's tokens."]
    is_telling: Annotated[bool, "Whether it can be recognised without its neighbours."]
    is_named: Annotated[bool, "Whether it has a word that the change brought in and its title names."]
    essence: Annotated[tuple[str, ...], "The tokens without which an edited line is no longer this line."]


@dataclass(frozen=True)
class Imprint:
    """What one change did to the code."""

    key: Annotated[str, "The source that states the decision, or `file:` and the path of a deleted file."]
    basis: Annotated[str, "A hash of all that it was made from."]
    commit: Annotated[str, "The change's last commit."]
    rank: Annotated[int, "What its files are for: 0 the product, 1 automation, 2 manuals or 3 tests."] = 0
    marks: Annotated[tuple[Mark, ...], "The lines that it wrote."] = ()
    deletions: Annotated[tuple[Mark, ...], "The lines that it deleted, if it is a removal."] = ()
    replaced: Annotated[tuple[int, ...], "The checksums of all the lines that it deleted or changed."] = ()
    words: Annotated[tuple[str, ...], "The words of its title."] = ()
    names: Annotated[tuple[str, ...], "Those of `words` that it brought into the code."] = ()
    subjects: Annotated[tuple[str, ...], "Those of `names` that are a library or a number."] = ()

    @property
    def is_deleted_file(self) -> bool:
        return self.key.startswith("file:")


def hash_line(line: str) -> int:
    return crc32(line.encode())


def rank_path(path: str) -> int:
    """Returns how far a file is from the product, from 0 to `_NEVER`."""
    is_foreign = lies_in("foreign", path) or lies_in("fixtures", path)
    return _NEVER if is_foreign else _RANKS.get(classify_path(path), _NEVER)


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


def make_imprint(blank: Imprint, title: str, revisions: Sequence[Revision]) -> Imprint:
    """Fills in an imprint from the files that its change touched."""
    hunks = [(each, *hunk) for each in revisions for hunk in each.list_hunks()]
    removed = {each.old.lines[position] for each, positions, _ in hunks for position in positions}
    added = {each.new.lines[position] for each, _, positions in hunks for position in positions}
    copies = Counter((each.new, each.new.lines[n]) for each, _, positions in hunks for n in positions)
    names = {word for word in _list_title_words(title) if _is_brought_in(word, revisions)}
    marks = [
        _make_mark(
            each.new, position, _join(each.old, former), names, copies[each.new, each.new.lines[position]]
        )
        for each, former, positions in hunks
        for position in positions
        if _is_new(each.new.lines[position], removed, _join(each.old, former))
    ]
    is_removal = not marks or (_REMOVAL.match(title) and len(removed - added) > len(marks))
    deletions = [
        replace(_make_mark(each.old, position, "", set()), path=each.diff.path)
        for each, positions, later in (hunks if is_removal else ())
        for position in positions[:MOST_MARKS]
        if _is_new(each.old.lines[position], added, _join(each.new, later))
        and f" {each.old.lines[position]} " not in each.new.text
    ]
    moved = [(each.new, n) for each, _, positions in hunks for n in positions if each.new.lines[n] in removed]
    if len(moved) <= _SMALL_MOVE:
        marks += [replace(_make_mark(*line, "", set()), is_telling=False) for line in moved]
    marks.sort(key=lambda mark: (not mark.is_named, not mark.is_telling))
    return replace(
        blank,
        rank=min((rank_path(each.diff.path) for each in revisions), default=0),
        marks=tuple(marks[:MOST_MARKS]),
        deletions=tuple([mark for mark in deletions if mark.is_telling][:MOST_MARKS]),
        replaced=tuple(sorted(map(hash_line, removed - added))),
        words=tuple(sorted(_list_title_words(title))),
        names=tuple(sorted(names)),
        subjects=tuple(sorted(name for name in names if any(_is_subject(name, mark) for mark in marks))),
    )


def _list_title_words(title: str) -> set[str]:
    words = join_tokens(re.sub(r"[#!]\d+", "", title)).lower().split()
    return {word for word in words if WORD.match(word) and len(word) > 2 - word.isdigit()} - _PLAIN_WORDS


def _is_brought_in(word: str, revisions: Sequence[Revision]) -> bool:
    return any(word in each.new.words for each in revisions) and not any(
        word in each.old.words for each in revisions
    )


def _is_subject(name: str, mark: Mark) -> bool:
    text = mark.excerpt.text
    is_dependency = _IMPORT.match(text) or lists_versions(mark.path)
    return name in text.lower().split() and bool(is_dependency or name[0].isdigit())


def _is_new(line: str, others: set[str], other_side: str) -> bool:
    """Tells whether a line is more than moved or wrapped anew. `others` are all lines of the other side."""
    is_rewrapped = (
        len(line) >= _SHORTEST_REWRAPPED and f" {line} " in other_side and len(other_side) > 3 * len(line)
    )
    return bool(WORD.search(line)) and line not in others and not is_rewrapped and not is_release_line(line)


def _make_mark(listing: Listing, position: int, former: str, names: set[str], copies: int = 1) -> Mark:
    """`former` is the text that the line replaced, and `copies` how often the change wrote it here."""
    excerpt = listing.quote(position)
    tokens, versions = set(excerpt.text.split()), list_versions(listing.path, excerpt.text)
    named = {token for token in tokens if not names.isdisjoint([token.lower(), *token.lower().split("_")])}
    edit = tokens.difference(former.split()) if former.strip() else set()
    values = {token for token in tokens if _VALUE.fullmatch(token) and token not in versions}
    is_unique = len(excerpt.text) >= _SHORTEST_TELLING and listing.text.count(f" {excerpt.text} ") == copies
    essence = named | values | (edit if len(edit) <= _SMALL_EDIT else set())
    return Mark(
        listing.path, excerpt, hash_line(excerpt.text), is_unique, bool(named), tuple(sorted(essence))
    )


def list_revisions(diffs: Sequence[FileDiff], contents: Mapping[str, bytes]) -> list[Revision]:
    return [
        Revision(
            diff,
            Listing(diff.old_path, contents.get(diff.old_blob or "", b"")),
            Listing(diff.path, contents.get(diff.blob or "", b"")),
        )
        for diff in diffs
    ]
