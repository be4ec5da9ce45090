"""Builds threads from the links between messages and a person's edits, and marks Thread Drift.

A copy goes under the mail that it repeats. Any other message's parent is found by Bichon's thread and the
headers, then by its meeting, then by Thread-Index, and last by subject.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from lore_pipelines.mail.records import Drift, LinkMethod, LinkStrength, ThreadClues, ThreadMember

LONG_GAP = timedelta(days=90)
SUBJECT_WINDOW = timedelta(days=30)

_LATEST = datetime.max.replace(tzinfo=UTC)
# Lengths in hexadecimal digits: in a Thread-Index, 22 bytes identify the thread and each reply adds 5.
_INDEX_ROOT, _INDEX_STEP = 44, 10
_SUBJECT_CANDIDATES = 200


@dataclass(frozen=True)
class ThreadEdit:
    communication_id: str
    is_split: bool
    joined_to: str | None


def list_link_names(message: ThreadClues) -> list[str]:
    """Returns every ID and topic that the rules below can link a message by. Clusters are made from these."""
    index = message.thread_index and message.thread_index[:_INDEX_ROOT]
    names = (message.message_id, *message.ancestors, *message.conversation_ids, index, message.topic)
    return [name for name in (*names, *message.calendar_uids, message.copy_key) if name]


def compute_threads(clues: Iterable[ThreadClues], edits: Sequence[ThreadEdit]) -> list[ThreadMember]:
    """Returns one row for each message, in date order. The order of `clues` does not matter."""
    messages = sorted(clues, key=lambda message: (message.sent_at or _LATEST, message.communication_id))
    numbers = {message.communication_id: number for number, message in enumerate(messages)}
    edits = [edit for edit in edits if edit.communication_id in numbers]
    splits = {numbers[edit.communication_id] for edit in edits if edit.is_split}

    automatic = _link_messages(messages)
    forest = _Forest(len(messages))
    for number, link in automatic.links.items():
        if number not in splits:
            forest.attach(number, *link)
    for edit in edits:
        if edit.joined_to in numbers:
            forest.attach(numbers[edit.communication_id], numbers[edit.joined_to], LinkMethod.MANUAL)

    members = []
    # The roots of the automatic threads that a person split before the current message was sent.
    was_split: set[int] = set()
    for number, message in enumerate(messages):
        id, thread_id = message.communication_id, messages[forest.find_root(number)].communication_id
        parent_id = method = strength = drift = None
        if number in forest.links:
            parent, method = forest.links[number]
            parent_id = messages[parent].communication_id
            if method not in (LinkMethod.MANUAL, LinkMethod.COPY):
                drift = _find_drift(message, messages[parent], automatic.find_root(number) in was_split)
            strength = LinkStrength.WEAK if drift or method is LinkMethod.SUBJECT else LinkStrength.STRONG
        members.append(ThreadMember(id, thread_id, parent_id, method, strength, drift, message.sent_at))
        if number in splits and number in automatic.links:
            was_split.add(automatic.find_root(number))
    return members


def _find_drift(message: ThreadClues, parent: ThreadClues, follows_split: bool) -> Drift | None:
    if follows_split:
        return Drift.SPLIT
    if not set(message.calendar_uids).isdisjoint(parent.calendar_uids):
        return None
    is_late = message.sent_at and parent.sent_at and message.sent_at - parent.sent_at > LONG_GAP
    return Drift.LONG_GAP if is_late else None


class _Forest:
    """Trees of messages, as a union-find structure. A message is represented by its index in date order."""

    def __init__(self, size: int) -> None:
        self.links: dict[int, tuple[int, LinkMethod]] = {}
        """Each message's parent, and the method that found it."""
        self._shortcuts = list(range(size))

    def find_root(self, message: int) -> int:
        shortcuts = self._shortcuts
        while shortcuts[message] != message:
            shortcuts[message] = shortcuts[shortcuts[message]]
            message = shortcuts[message]
        return message

    def attach(self, message: int, parent: int, method: LinkMethod) -> bool:
        """Puts the tree that contains `message` under `parent`. Returns False if they are in one tree."""
        root = self.find_root(message)
        if root == self.find_root(parent):
            return False
        self.links[root] = (parent, method)
        self._shortcuts[root] = parent
        return True


def _link_messages(messages: Sequence[ThreadClues]) -> _Forest:
    """Links messages, which must be in date order, by each method from the most reliable to the least."""
    forest = _Forest(len(messages))
    _link_copies(messages, forest)
    _link_to_ancestors(messages, forest)
    _link_by_shared_ids(messages, forest)
    _link_by_meeting(messages, forest)
    _link_by_thread_index(messages, forest)
    _link_by_subject(messages, forest)
    return forest


def _link_copies(messages: Sequence[ThreadClues], forest: _Forest) -> None:
    first: dict[str, int] = {}
    for number, message in enumerate(messages):
        if message.copy_key:
            forest.attach(number, first.setdefault(message.copy_key, number), LinkMethod.COPY)


def _link_by_meeting(messages: Sequence[ThreadClues], forest: _Forest) -> None:
    """Puts each update, answer and cancellation under the latest mail about the same meeting."""
    latest: dict[str, int] = {}
    for number, message in enumerate(messages):
        for uid in message.calendar_uids:
            _unite(forest, number, latest.get(uid, number), LinkMethod.CALENDAR)
            latest[uid] = number


def _link_to_ancestors(messages: Sequence[ThreadClues], forest: _Forest) -> None:
    # Some mailers give unrelated messages the same Message-ID, so the topic decides between them.
    by_id: dict[str | None, dict[str, int]] = defaultdict(dict)
    for number, message in enumerate(messages):
        by_id[message.message_id].setdefault(message.topic, number)
    relatives = []
    for number, message in enumerate(messages):
        known = [by_id[ancestor] for ancestor in message.ancestors if ancestor in by_id]
        parents = [by_topic.get(message.topic, next(iter(by_topic.values()))) for by_topic in known]
        for parent in parents:
            is_bichon = not set(message.conversation_ids).isdisjoint(messages[parent].conversation_ids)
            if forest.attach(number, parent, LinkMethod.BICHON if is_bichon else LinkMethod.HEADERS):
                break
        relatives += [(number, parent) for parent in parents[1:]]
        if message.message_id:
            relatives.append((number, by_id[message.message_id][message.topic]))
    # A reply may name earlier messages that its parent's own headers have lost.
    for number, relative in relatives:
        _unite(forest, number, relative, LinkMethod.HEADERS)


def _link_by_shared_ids(messages: Sequence[ThreadClues], forest: _Forest) -> None:
    """Joins messages that share a Bichon thread, and replies to the same unarchived message."""
    archived = {message.message_id for message in messages}
    first: dict[tuple[LinkMethod, str], int] = {}
    for number, message in enumerate(messages):
        keys = [(LinkMethod.BICHON, conversation) for conversation in message.conversation_ids]
        keys += [(LinkMethod.HEADERS, ancestor) for ancestor in message.ancestors if ancestor not in archived]
        for key in keys:
            _unite(forest, number, first.setdefault(key, number), key[0])


def _unite(forest: _Forest, one: int, other: int, method: LinkMethod) -> None:
    """Joins the trees of two messages, by putting the tree that began later under the other message."""
    earlier, later = sorted([one, other], key=forest.find_root)
    forest.attach(later, earlier, method)


def _link_by_thread_index(messages: Sequence[ThreadClues], forest: _Forest) -> None:
    by_index = {message.thread_index: number for number, message in reversed(list(enumerate(messages)))}
    first: dict[str, int] = {}
    for number, message in enumerate(messages):
        if not (index := message.thread_index):
            continue
        sibling = first.setdefault(index[:_INDEX_ROOT], number)
        if message.ancestors or number in forest.links or len(index) <= _INDEX_ROOT:
            continue
        prefixes = (index[:end] for end in range(len(index) - _INDEX_STEP, _INDEX_ROOT - 1, -_INDEX_STEP))
        parent = next((by_index[prefix] for prefix in prefixes if prefix in by_index), sibling)
        forest.attach(number, parent, LinkMethod.THREAD_INDEX)


def _link_by_subject(messages: Sequence[ThreadClues], forest: _Forest) -> None:
    earlier: dict[str, list[int]] = defaultdict(list)
    for number, message in enumerate(messages):
        if not (message.topic and message.sent_at):
            continue
        if (message.is_reply or message.is_forward) and not message.ancestors and number not in forest.links:
            for candidate in reversed(earlier[message.topic][-_SUBJECT_CANDIDATES:]):
                is_plausible = _could_answer(message, messages[candidate])
                if is_plausible and forest.attach(number, candidate, LinkMethod.SUBJECT):
                    break
        earlier[message.topic].append(number)


def _could_answer(reply: ThreadClues, original: ThreadClues) -> bool:
    if not (reply.sent_at and original.sent_at) or reply.sent_at - original.sent_at > SUBJECT_WINDOW:
        return False
    if reply.list_id and reply.list_id == original.list_id:
        return True
    # The mailbox's owner is on every message, so one shared participant proves nothing about a reply.
    participants = {original.sender, *original.recipients}
    writes_back = not participants.isdisjoint(set(reply.recipients) - {reply.sender})
    return reply.sender in participants and (reply.is_forward or writes_back)
