"""What a tracker's history shows: who is who, and whose turn it is on an item."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum, auto

from lore_pipelines.tracker.prose import to_prose
from lore_pipelines.tracker.records import Discussion, EntityType, Event, State, TrackerItem
from lore_pipelines.triage.cues import Cues
from lore_pipelines.triage.enums import Standing

_EARLIEST = datetime.min.replace(tzinfo=UTC)
_WRITE_ACCESS = ("owner", "member", "collaborator")
_SILENT_DAYS = 14
_HASH = re.compile(r"\b(?=\d*[a-f])[0-9a-f]{7,40}\b")


class Turn(Enum):
    UNKNOWN = auto()
    FIRST_REPLY = auto()
    """Nobody but the author has written."""
    PROJECT = auto()
    """The author has answered."""
    AUTHOR = auto()


@dataclass(frozen=True)
class Activity:
    active_at: datetime | None
    turn: Turn
    voices: int
    """How many people besides the author have written."""
    approvers: tuple[str, ...] = ()
    objectors: tuple[str, ...] = ()
    reopened: bool = False


@dataclass(frozen=True, slots=True)
class Remark:
    """What history needs of a reply. A tracker's notes are too large to keep whole."""

    author: str | None
    author_association: str | None
    created_at: datetime | None
    body: str
    """Empty unless its item is in review."""


def collect_remarks(items: Iterable[TrackerItem], threads: Iterable[Discussion]) -> dict[str, list[Remark]]:
    """By item, the oldest first."""
    in_review = {item.id for item in items if _is_in_review(item)}
    remarks: dict[str, list[Remark]] = defaultdict(list)
    for thread in threads:
        remarks[thread.item_id] += [
            Remark(
                note.author and sys.intern(note.author),
                note.author_association and sys.intern(note.author_association),
                note.created_at,
                note.body if thread.item_id in in_review else "",
            )
            for note in (thread.notes if thread.root_note_id else thread.notes[1:])
            if note.is_speech
        ]
    return {id: sorted(each, key=lambda one: one.created_at or _EARLIEST) for id, each in remarks.items()}


class History:
    """Of one project."""

    def __init__(
        self,
        items: Sequence[TrackerItem],
        remarks: Mapping[str, Sequence[Remark]],
        events: Iterable[Event],
        cues: Cues,
    ) -> None:
        self._cues = cues
        self._notes = {item.id: remarks.get(item.id, ()) for item in items}
        self._events: defaultdict[str, list[Event]] = defaultdict(list)
        for event in events:
            self._events[event.item_id].append(event)

        notes = [note for each in self._notes.values() for note in each]
        pulls = [item for item in items if item.entity_type is EntityType.MR]
        merged = [item for item in pulls if item.state is State.MERGED]
        posts: list[TrackerItem | Remark] = [*items, *notes]
        self._shows_replies = bool(notes)
        self._maintainers = {each.author for each in posts if each.author_association in _WRITE_ACCESS}
        self._maintainers |= {item.closed_by for item in merged}
        self._first_seen = _find_earliest((each.author, each.created_at) for each in posts)
        self._first_pull = _find_earliest((each.author, each.created_at) for each in pulls)
        self._first_issue = _find_earliest((each.author, each.created_at) for each in items)
        self._first_merge = _find_earliest((each.author, each.closed_at) for each in merged)
        moments = [each.created_at for each in posts] + [item.closed_at for item in items]
        moments += [] if notes else [item.updated_at for item in items]
        self.as_of = max(filter(None, moments), default=None)

    def is_trusted(self, person: str) -> bool:
        return person in self._maintainers or person in self._first_merge

    def assess_standing(self, item: TrackerItem, activity: Activity) -> Standing:
        author, opened = item.author, item.created_at
        if author and author in self._maintainers:
            return Standing.MAINTAINER
        if not (author and opened):
            return Standing.UNKNOWN
        if self._first_merge.get(author, opened) < opened:
            return Standing.EXPERIENCED
        firsts = self._first_pull if item.entity_type is EntityType.MR else self._first_issue
        if firsts[author] < opened:
            return Standing.RETURNING
        has_left = (
            item.entity_type is EntityType.MR
            and activity.turn is Turn.AUTHOR
            and all(note.author != author for note in self._notes[item.id])
            and (self.count_days(activity.active_at) or 0) > _SILENT_DAYS
        )
        is_stranger = self._first_seen[author] == opened
        return (
            Standing.DRIVE_BY
            if is_stranger and has_left and item.state is not State.MERGED
            else Standing.FIRST_TIME
        )

    def count_days(self, since: datetime | None) -> int | None:
        """Until the project's latest activity."""
        return max((self.as_of - since).days, 0) if self.as_of and since else None

    def describe(self, item: TrackerItem) -> Activity:
        notes = self._notes[item.id]
        others = {note.author for note in notes} - {item.author}
        if not self._shows_replies:
            turn = Turn.UNKNOWN
        elif not others:
            turn = Turn.FIRST_REPLY
        else:
            turn = Turn.PROJECT if notes[-1].author == item.author else Turn.AUTHOR
        # A label or a bot changes `updated_at` too, so it stands in only where the replies are not known.
        moments = [item.created_at, *(note.created_at for note in notes)]
        moments += [] if self._shows_replies else [item.updated_at]
        verdicts = self._collect_verdicts(item) if _is_in_review(item) else {}
        return Activity(
            active_at=max(filter(None, moments), default=None),
            turn=turn,
            voices=len(others),
            approvers=tuple(name for name, approves in verdicts.items() if approves),
            objectors=tuple(name for name, approves in verdicts.items() if approves is False),
            reopened=any(event.kind == "reopened" for event in self._events[item.id]),
        )

    def _collect_verdicts(self, item: TrackerItem) -> dict[str, bool | None]:
        """Each reviewer's last word. An approval of a commit that has been replaced is None."""
        said: list[tuple[datetime, str | None, bool | None]] = [
            (event.created_at or _EARLIEST, event.actor, event.kind == "approved")
            for event in self._events[item.id]
            if event.kind in ("approved", "changes_requested")
        ]
        for note in self._notes[item.id]:
            prose = to_prose(note.body)
            found = self._cues.find(prose)
            if "objection" in found:
                said.append((note.created_at or _EARLIEST, note.author, False))
            elif "approval" in found:
                cited = _HASH.findall(prose) if item.head_commit else []
                is_current = not cited or any((item.head_commit or "").startswith(each) for each in cited)
                said.append((note.created_at or _EARLIEST, note.author, is_current or None))
        said.sort(key=lambda each: each[0])
        return {name: approves for _, name, approves in said if name and name != item.author}


def _is_in_review(item: TrackerItem) -> bool:
    return item.entity_type is EntityType.MR and item.state is State.OPEN


def _find_earliest(dated: Iterable[tuple[str | None, datetime | None]]) -> dict[str, datetime]:
    earliest: dict[str, datetime] = {}
    for name, moment in dated:
        if name and moment:
            earliest[name] = min(moment, earliest.get(name, moment))
    return earliest
