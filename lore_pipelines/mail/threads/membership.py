"""Builds threads from the links between messages and a person's edits, and marks Thread Drift."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from lore_pipelines.mail.records import Drift, LinkMethod, LinkStrength, ThreadClues, ThreadMember
from lore_pipelines.mail.threads.forest import Forest
from lore_pipelines.mail.threads.parents import link_messages

LONG_GAP = timedelta(days=90)

_LATEST = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class ThreadEdit:
    communication_id: str
    is_split: bool
    joined_to: str | None


def compute_threads(clues: Iterable[ThreadClues], edits: Sequence[ThreadEdit]) -> list[ThreadMember]:
    """Returns one row for each message, in date order. The order of `clues` does not matter."""
    messages = sorted(clues, key=lambda message: (message.sent_at or _LATEST, message.communication_id))
    numbers = {message.communication_id: number for number, message in enumerate(messages)}
    edits = [edit for edit in edits if edit.communication_id in numbers]
    splits = {numbers[edit.communication_id] for edit in edits if edit.is_split}

    automatic = link_messages(messages)
    forest = Forest(len(messages))
    for number, (parent, method) in automatic.links.items():
        if number not in splits:
            forest.attach(number, parent, method)
    for edit in edits:
        if edit.joined_to in numbers:
            forest.attach(numbers[edit.communication_id], numbers[edit.joined_to], LinkMethod.MANUAL)

    members = []
    was_split: set[int] = set()
    for number, message in enumerate(messages):
        thread_id = messages[forest.find_root(number)].communication_id
        if link := forest.links.get(number):
            member = _to_member(
                message, thread_id, messages[link[0]], link[1], automatic.find_root(number) in was_split
            )
        else:
            member = ThreadMember(
                message.communication_id, thread_id, None, None, None, None, message.sent_at
            )
        members.append(member)
        if number in splits and number in automatic.links:
            was_split.add(automatic.find_root(number))
    return members


def _to_member(
    message: ThreadClues, thread_id: str, parent: ThreadClues, method: LinkMethod, follows_split: bool
) -> ThreadMember:
    drift = None
    if method is not LinkMethod.MANUAL:
        if follows_split:
            drift = Drift.SPLIT
        elif message.sent_at and parent.sent_at and message.sent_at - parent.sent_at > LONG_GAP:
            drift = Drift.LONG_GAP
    strength = LinkStrength.WEAK if drift or method is LinkMethod.SUBJECT else LinkStrength.STRONG
    return ThreadMember(
        message.communication_id, thread_id, parent.communication_id, method, strength, drift, message.sent_at
    )
