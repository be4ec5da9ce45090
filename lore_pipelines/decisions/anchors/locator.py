"""Finds an imprint's lines in other versions of the files, and judges whether its decision lives on."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from lore_pipelines.decisions.anchors.imprints import is_dependency
from lore_pipelines.decisions.anchors.listing import WORD, Listing, Match
from lore_pipelines.decisions.anchors.marks import Imprint, Mark
from lore_pipelines.decisions.graph import Span

_SHORTEST_MOVABLE = 9
_LEAST_LIKENESS = 0.7
_SHORTEST_SENTENCE = 8
_STRANGER = 0.1
_MOST_CANDIDATES = 60
_ASSIGNMENT = re.compile(r"(?:\w+ ){1,4}= (?!=)(.+)")
_TRACE = 0.1
_REMNANT = 0.25
_HALF = 0.5
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\x00-\x7f]")

Place = tuple[str, int, int]
"""A file, a line's position in it, and the checksum of a mark there. Joined lines share a position."""


@dataclass(frozen=True)
class Sighting:
    """A place where a mark is now."""

    mark: Mark
    listing: Listing
    match: Match

    @property
    def place(self) -> Place:
        return self.listing.path, self.match.first, self.mark.digest


def locate_marks(
    marks: Iterable[Mark], homes: Mapping[str, Listing], others: Sequence[Listing]
) -> list[Sighting]:
    """Looks for each mark in its own file, then in the others, and last among lines that were edited.

    `homes` has each mark's file under the mark's path, unless the file is gone.
    """
    found, lost, taken = list[Sighting](), list[Mark](), set[Place]()
    for mark in marks:
        is_movable = len(mark.excerpt.text) >= _SHORTEST_MOVABLE
        places = [*([homes[mark.path]] if mark.path in homes else []), *(others if is_movable else ())]
        if sighting := next(filter(None, (_find_same(mark, listing, taken) for listing in places)), None):
            found.append(sighting)
            taken.add(sighting.place)
        else:
            lost.append(mark)
    claimed = {(each.listing.path, each.match.first) for each in found}
    moved_to = [listing for listing, count in Counter(each.listing for each in found).items() if count > 1]
    for mark in (mark for mark in lost if mark.is_telling):
        places = [*([homes[mark.path]] if mark.path in homes else []), *moved_to]
        edited = (
            find(mark, listing, claimed) for listing in places for find in (_find_edited, _find_library)
        )
        if sighting := next(filter(None, edited), None):
            found.append(sighting)
            claimed.add((sighting.listing.path, sighting.match.first))
    return [*found, *_find_adjoining([mark for mark in lost if not mark.is_telling], found)]


def _find_adjoining(marks: Sequence[Mark], found: Sequence[Sighting]) -> Iterator[Sighting]:
    """Finds common lines, such as `return False`, by their place beside a line that was found."""
    missing = {mark.excerpt.text: mark for mark in marks}
    held = {(each.listing, n) for each in found for n in range(each.match.first, each.match.last + 1)}
    for each in found if missing else ():
        for step, start in ((1, each.match.last), (-1, each.match.first)):
            lines, place = each.listing.lines, start + step
            while 0 <= place < len(lines) and lines[place] in missing and (each.listing, place) not in held:
                held.add((each.listing, place))
                yield Sighting(missing[lines[place]], each.listing, Match(place, place, 0))
                place += step


def _find_same(mark: Mark, listing: Listing, taken: Container[Place] = ()) -> Sighting | None:
    """Finds the line itself. One that is not telling needs both its neighbours, or one that no copy has."""
    free = (
        each for each in listing.find(mark.excerpt) if (listing.path, each.first, mark.digest) not in taken
    )
    if not (matches := sorted(free, key=lambda match: -match.context)):
        return None
    best, *others = matches
    is_singled_out = best.context > (others[0].context if others else 0)
    return Sighting(mark, listing, best) if mark.is_telling or best.context == 2 or is_singled_out else None


def _find_edited(mark: Mark, listing: Listing, claimed: set[tuple[str, int]]) -> Sighting | None:
    """Finds a line that differs a little, as after a rename, and that kept all that was essential."""
    excerpt = mark.excerpt
    words = [word for word in excerpt.text.split() if WORD.match(word) and word in listing.positions]
    rarest = sorted(words, key=lambda word: len(listing.positions[word]))[:2]
    candidates = sorted({place for word in rarest for place in listing.positions[word][:_MOST_CANDIDATES]})
    if listing.is_prose and len(excerpt.text.split()) >= _SHORTEST_SENTENCE:
        return _find_reworded(mark, listing, candidates)
    likeness = {}
    for place in (place for place in candidates if (listing.path, place) not in claimed):
        other = listing.quote(place)
        context = (other.before == excerpt.before) + (other.after == excerpt.after)
        if context == 2 and _assigns_same(excerpt.text, other.text):
            likeness[place] = 1.0
        elif set(mark.essence).issubset(other.text.split()):
            # A look-alike among other neighbours is likelier to be another line.
            likeness[place] = _measure_likeness(excerpt.text, other.text) - _STRANGER * (not context)
    best = max(likeness, key=likeness.__getitem__, default=None)
    if best is None or likeness[best] < _LEAST_LIKENESS:
        return None
    return Sighting(mark, listing, Match(best, best, 0))


def _find_library(mark: Mark, listing: Listing, claimed: set[tuple[str, int]]) -> Sighting | None:
    """Finds the line that still imports or requires a library which the decision brought in by name."""
    numbers = {token for token in mark.essence if token[0].isdigit()}
    for word in (token for token in mark.essence if mark.is_named and token[0].isalpha()):
        if is_dependency(word.lower(), mark.path, mark.excerpt.text):
            for place in listing.positions.get(word, ()):
                line, is_free = listing.lines[place], (listing.path, place) not in claimed
                if (
                    is_free
                    and is_dependency(word.lower(), listing.path, line)
                    and numbers.issubset(line.split())
                ):
                    return Sighting(mark, listing, Match(place, place, 0))
    return None


def _find_reworded(mark: Mark, listing: Listing, candidates: Sequence[int]) -> Sighting | None:
    """Finds a line of prose that was edited and wrapped anew, by its pairs of words."""
    pairs = set(pairwise(mark.excerpt.text.split()))
    shares = {}
    for first in sorted({max(place - back, 0) for place in candidates for back in (0, 1)}):
        tokens = " ".join(listing.lines[first : first + 2]).split()
        if set(mark.essence).issubset(tokens):
            shares[first] = len(pairs.intersection(pairwise(tokens))) / len(pairs)
    best = max(shares, key=shares.__getitem__, default=None)
    if best is None or shares[best] < _HALF:
        return None
    lines = enumerate(listing.lines[best : best + 2], best)
    own = [place for place, line in lines if not pairs.isdisjoint(pairwise(line.split()))] or [best]
    return Sighting(mark, listing, Match(own[0], own[-1], 0))


def _assigns_same(one: str, other: str) -> bool:
    """Tells whether two lines give the same value to names that may differ."""
    first, second = (_ASSIGNMENT.fullmatch(line) for line in (one, other))
    return bool(first and second and first[1] == second[1])


def _measure_likeness(one: str, other: str) -> float:
    """Returns the Dice coefficient over the parts of words, so that a longer name is a small change."""
    first, second = (Counter(part.lower() for part in _PART.findall(line)) for line in (one, other))
    return 2 * (first & second).total() / max(first.total() + second.total(), 1)


def measure_share(marks: Sequence[Mark], sightings: Iterable[Sighting]) -> float:
    """Returns the share of the marks that were found. Lines such as `return 0` count only if all are such."""
    telling = any(mark.is_telling for mark in marks)
    found = sum(each.mark.is_telling is telling for each in sightings)
    return min(found / sum(mark.is_telling is telling for mark in marks), 1)


def is_gone(imprint: Imprint, sightings: Sequence[Sighting], homes: Mapping[str, Listing]) -> bool:
    """Tells whether a decision's code is gone, although a few of its lines may be left.

    A removal holds until what it removed is back, whatever becomes of the lines that it wrote.
    """
    if imprint.deletions:
        return bool(find_restored(imprint, homes))
    share = measure_share(imprint.marks, sightings)
    if imprint.is_deleted_file:
        return share < _TRACE
    files = {*homes.values(), *(each.listing for each in sightings)}

    def have_left(words: Sequence[str]) -> bool:
        return all(file.words.isdisjoint(words) for file in files)

    if imprint.subjects and have_left(imprint.subjects) and share < 1:
        return True
    if any(each.mark.is_named for each in sightings):
        return False
    return share < (_HALF if imprint.names and have_left(imprint.names) else _REMNANT)


def find_restored(imprint: Imprint, homes: Mapping[str, Listing]) -> list[tuple[Listing, int]]:
    """Returns the lines that bring back a dropped library, or most of the lines that were deleted."""
    files = [homes[path] for path in sorted({mark.path for mark in imprint.deletions}) if path in homes]
    libraries = [
        (file, place)
        for word in imprint.dropped
        for file in files
        if word in file.words
        for place, line in enumerate(file.lines)
        if is_dependency(word, file.path, line)
    ]
    found = (_find_same(mark, homes[mark.path]) for mark in imprint.deletions if mark.path in homes)
    lines = [(each.listing, each.match.first) for each in found if each]
    return libraries or (lines if len(lines) > _HALF * len(imprint.deletions) else [])


def list_spans(sightings: Iterable[Sighting]) -> tuple[Span, ...]:
    """Joins the sightings into spans. Blank lines and comments do not end a span."""
    runs: list[tuple[Listing, int, int]] = []
    for each in sorted(sightings, key=lambda each: (each.listing.path, each.match.first)):
        if runs and runs[-1][0] is each.listing and each.match.first <= runs[-1][2] + 1:
            runs[-1] = each.listing, runs[-1][1], max(runs[-1][2], each.match.last)
        else:
            runs.append((each.listing, each.match.first, each.match.last))
    return tuple(Span(file.path, file.numbers[first], file.numbers[last]) for file, first, last in runs)


def list_destinations(sightings: Sequence[Sighting], homes: Mapping[str, Listing]) -> tuple[str, ...]:
    """Returns the other files to which a fair part of the lines has moved."""
    moved = Counter(each.listing.path for each in sightings if each.listing not in homes.values())
    return tuple(sorted(path for path, count in moved.items() if count >= _TRACE * len(sightings)))
