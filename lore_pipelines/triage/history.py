"""What a tracker's history shows: each author's standing, and the activity on each item."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum, auto
from itertools import chain

from lore_pipelines.tracker.prose import to_prose
from lore_pipelines.tracker.records import Discussion, EntityType, Event, State, TrackerItem
from lore_pipelines.triage.cues import Cues
from lore_pipelines.triage.enums import Standing
from lore_pipelines.triage.records import Participant

_EARLIEST = datetime.min.replace(tzinfo=UTC)
_WRITE_ACCESS = ("owner", "member", "collaborator")
_SILENT_DAYS = 14
_HASH = re.compile(r"\b(?=\d*[a-f])[0-9a-f]{7,40}\b")


class WaitingFor(Enum):
    UNKNOWN = auto()
    FIRST_REPLY = auto()
    """Nobody but the author has written."""
    PROJECT = auto()
    """The author has answered."""
    AUTHOR = auto()


@dataclass(frozen=True)
class Activity:
    active_at: datetime | None
    idle_days: int | None
    age_days: int | None
    """Like `idle_days`, this counts until the project's latest activity, and is None without dates."""
    waiting_for: WaitingFor
    participants: int
    """How many people besides the author have written."""
    approvers: tuple[str, ...]
    objectors: tuple[str, ...]
    has_trusted_approval: bool
    """Whether a maintainer or a past contributor is among the approvers."""
    reopened: bool


@dataclass(frozen=True, slots=True)
class Comment:
    """The part of a note that the history needs. A tracker's notes are too large to keep in memory whole."""

    author: str | None
    author_association: str | None
    created_at: datetime | None
    body: str
    """The text is kept only for open merge requests, where it may approve or object."""


def collect_comments(items: Iterable[TrackerItem], threads: Iterable[Discussion]) -> dict[str, list[Comment]]:
    """Returns the comments of each item by its ID, oldest first."""
    in_review = {item.id for item in items if _is_in_review(item)}
    comments: dict[str, list[Comment]] = defaultdict(list)
    for thread in threads:
        comments[thread.item_id] += [
            Comment(
                note.author and sys.intern(note.author),
                note.author_association and sys.intern(note.author_association),
                note.created_at,
                note.body if thread.item_id in in_review else "",
            )
            for note in (thread.notes if thread.root_note_id else thread.notes[1:])
            if note.is_speech
        ]
    return {id: sorted(each, key=lambda one: one.created_at or _EARLIEST) for id, each in comments.items()}


@dataclass(frozen=True)
class Background:
    """What the rest of a project's history shows, when only some of its items are triaged."""

    as_of: datetime | None = None
    has_replies: bool = False
    participants: Sequence[Participant] = ()


class History:
    """The history of one project. `activities` has each item's activity, by ID."""

    def __init__(
        self,
        items: Sequence[TrackerItem],
        comments: Mapping[str, Sequence[Comment]],
        events: Iterable[Event],
        cues: Cues,
        background: Background,
    ) -> None:
        self._cues = cues
        self._notes = {item.id: comments.get(item.id, ()) for item in items}
        self._events: defaultdict[str, list[Event]] = defaultdict(list)
        for event in events:
            self._events[event.item_id].append(event)

        notes = [note for each in self._notes.values() for note in each]
        self._has_replies = background.has_replies or bool(notes)
        self.participants = _merge_participants(
            chain(background.participants, _list_appearances(items, notes))
        )
        self._trusted = {
            name for name, each in self.participants.items() if each.is_maintainer or each.first_merged_at
        }
        moments = [background.as_of, *(note.created_at for note in notes)]
        moments += [moment for item in items for moment in (item.created_at, item.closed_at)]
        moments += [] if self._has_replies else [item.updated_at for item in items]
        self.as_of = max(filter(None, moments), default=None)
        self.activities = {item.id: self._describe(item) for item in items}

    def assess_standing(self, item: TrackerItem) -> Standing:
        author, opened, activity = item.author, item.created_at, self.activities[item.id]
        person = self.participants[author]
        if author and person.is_maintainer:
            return Standing.MAINTAINER
        if not (author and opened):
            return Standing.UNKNOWN
        if (person.first_merged_at or opened) < opened:
            return Standing.EXPERIENCED
        first = person.first_mr_at if item.entity_type is EntityType.MR else person.first_item_at
        if first != opened:
            return Standing.RETURNING
        has_left = (
            item.entity_type is EntityType.MR
            and activity.waiting_for is WaitingFor.AUTHOR
            and all(note.author != author for note in self._notes[item.id])
            and (activity.idle_days or 0) > _SILENT_DAYS
        )
        is_stranger = person.first_seen_at == opened
        is_drive_by = is_stranger and has_left and item.state is not State.MERGED
        return Standing.DRIVE_BY if is_drive_by else Standing.FIRST_TIME

    def _count_days(self, since: datetime | None) -> int | None:
        return max((self.as_of - since).days, 0) if self.as_of and since else None

    def _describe(self, item: TrackerItem) -> Activity:
        notes = self._notes[item.id]
        others = {note.author for note in notes} - {item.author}
        if not self._has_replies:
            waiting_for = WaitingFor.UNKNOWN
        elif not others:
            waiting_for = WaitingFor.FIRST_REPLY
        else:
            waiting_for = WaitingFor.PROJECT if notes[-1].author == item.author else WaitingFor.AUTHOR
        # A label or a bot changes `updated_at` too, so it is used only if the source has no replies.
        moments = [item.created_at, *(note.created_at for note in notes)]
        moments += [] if self._has_replies else [item.updated_at]
        verdicts = self._collect_verdicts(item) if _is_in_review(item) else {}
        active_at = max(filter(None, moments), default=None)
        approvers = tuple(name for name, approves in verdicts.items() if approves)
        return Activity(
            active_at=active_at,
            idle_days=self._count_days(active_at),
            age_days=self._count_days(item.created_at),
            waiting_for=waiting_for,
            participants=len(others),
            approvers=approvers,
            has_trusted_approval=not self._trusted.isdisjoint(approvers),
            objectors=tuple(name for name, approves in verdicts.items() if approves is False),
            reopened=any(event.kind == "reopened" for event in self._events[item.id]),
        )

    def _collect_verdicts(self, item: TrackerItem) -> dict[str, bool | None]:
        """Returns whether each reviewer's last review approves, or None if it approved an older commit."""
        reviews: list[tuple[datetime, str | None, bool | None]] = [
            (event.created_at or _EARLIEST, event.actor, event.kind == "approved")
            for event in self._events[item.id]
            if event.kind in ("approved", "changes_requested")
        ]
        for note in self._notes[item.id]:
            prose = to_prose(note.body)
            found = self._cues.find(prose)
            if "objection" in found:
                reviews.append((note.created_at or _EARLIEST, note.author, False))
            elif "approval" in found:
                cited = _HASH.findall(prose) if item.head_commit else []
                is_current = not cited or any((item.head_commit or "").startswith(each) for each in cited)
                reviews.append((note.created_at or _EARLIEST, note.author, is_current or None))
        reviews.sort(key=lambda each: each[0])
        return {name: approves for _, name, approves in reviews if name and name != item.author}


def _is_in_review(item: TrackerItem) -> bool:
    return item.entity_type is EntityType.MR and item.state is State.OPEN


def _list_appearances(items: Sequence[TrackerItem], notes: Iterable[Comment]) -> Iterator[Participant]:
    """Yields what each item, merge and comment of one project shows of the person behind it."""
    project = items[0].project
    for item in items:
        opened, is_member = item.created_at, item.author_association in _WRITE_ACCESS
        requested = opened if item.entity_type is EntityType.MR else None
        is_merged = item.entity_type is EntityType.MR and item.state is State.MERGED
        merged = item.closed_at if is_merged else None
        yield Participant(project, item.author, is_member, False, opened, opened, requested, merged)
        if is_merged:
            yield Participant(project, item.closed_by, is_maintainer=True, has_replied=False)
    for note in notes:
        is_member = note.author_association in _WRITE_ACCESS
        yield Participant(project, note.author, is_member, has_replied=True, first_seen_at=note.created_at)


def _merge_participants(appearances: Iterable[Participant]) -> dict[str | None, Participant]:
    by_name = defaultdict(list)
    for each in appearances:
        by_name[each.name].append(each)
    return {
        name: Participant(
            own[0].project,
            name,
            any(each.is_maintainer for each in own),
            any(each.has_replied for each in own),
            _find_earliest(each.first_seen_at for each in own),
            _find_earliest(each.first_item_at for each in own),
            _find_earliest(each.first_mr_at for each in own),
            _find_earliest(each.first_merged_at for each in own),
        )
        for name, own in by_name.items()
    }


def _find_earliest(moments: Iterable[datetime | None]) -> datetime | None:
    return min(filter(None, moments), default=None)
