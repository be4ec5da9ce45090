"""Finds each message's parent: by Bichon's thread and the headers, then Thread-Index, and last by subject."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from lore_pipelines.mail.records import LinkMethod, ThreadClues
from lore_pipelines.mail.threads.forest import Forest

SUBJECT_WINDOW = timedelta(days=30)

# Lengths in hexadecimal digits: in a Thread-Index, 22 bytes identify the thread and each reply adds 5.
_INDEX_ROOT, _INDEX_STEP = 44, 10
_SUBJECT_CANDIDATES = 200


def link_messages(messages: Sequence[ThreadClues]) -> Forest:
    """Links messages, which must be in date order, by each method from the most reliable to the least."""
    forest = Forest(len(messages))
    _link_to_ancestors(messages, forest)
    _link_by_shared_ids(messages, forest)
    _link_by_thread_index(messages, forest)
    _link_by_subject(messages, forest)
    return forest


def _link_to_ancestors(messages: Sequence[ThreadClues], forest: Forest) -> None:
    # Some mailers give unrelated messages the same Message-ID, so the topic decides between them.
    by_id: dict[str | None, dict[str, int]] = defaultdict(dict)
    for number, message in enumerate(messages):
        by_id[message.message_id].setdefault(message.topic, number)
    further = []
    for number, message in enumerate(messages):
        known = [by_id[ancestor] for ancestor in message.ancestors if ancestor in by_id]
        parents = [by_topic.get(message.topic, next(iter(by_topic.values()))) for by_topic in known]
        for parent in parents:
            is_bichon = not set(message.conversation_ids).isdisjoint(messages[parent].conversation_ids)
            if forest.attach(number, parent, LinkMethod.BICHON if is_bichon else LinkMethod.HEADERS):
                break
        further += [(number, parent) for parent in parents[1:]]
        if message.message_id:
            further.append((number, by_id[message.message_id][message.topic]))
    # A reply may name earlier messages that its parent's own headers have lost.
    for number, relative in further:
        _unite(forest, number, relative, LinkMethod.HEADERS)


def _link_by_shared_ids(messages: Sequence[ThreadClues], forest: Forest) -> None:
    """Joins messages that share a Bichon thread, and replies to the same unarchived message."""
    archived = {message.message_id for message in messages}
    first: dict[tuple[LinkMethod, str], int] = {}
    for number, message in enumerate(messages):
        keys = [(LinkMethod.BICHON, conversation) for conversation in message.conversation_ids]
        keys += [(LinkMethod.HEADERS, ancestor) for ancestor in message.ancestors if ancestor not in archived]
        for key in keys:
            _unite(forest, number, first.setdefault(key, number), key[0])


def _unite(forest: Forest, one: int, other: int, method: LinkMethod) -> None:
    earlier, later = sorted([one, other], key=forest.find_root)
    forest.attach(later, earlier, method)


def _link_by_thread_index(messages: Sequence[ThreadClues], forest: Forest) -> None:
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


def _link_by_subject(messages: Sequence[ThreadClues], forest: Forest) -> None:
    earlier: dict[str, list[int]] = defaultdict(list)
    for number, message in enumerate(messages):
        if not (message.topic and message.sent_at):
            continue
        if (message.is_reply or message.is_forward) and not message.ancestors and number not in forest.links:
            for candidate in reversed(earlier[message.topic][-_SUBJECT_CANDIDATES:]):
                if _could_answer(message, messages[candidate]) and forest.attach(
                    number, candidate, LinkMethod.SUBJECT
                ):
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
