"""Says how an item ended, from its last close and the items that it is linked to."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lore_pipelines.tracker.cards import Ending, Related, format_time
from lore_pipelines.tracker.closings import states_outcome
from lore_pipelines.tracker.prose import strip_links
from lore_pipelines.tracker.records import ANSWERED, Closing, Discussion, EntityType, State, TrackerItem

_ITEM_PATH = re.compile(r"/(?:issues|work_items|pulls?|merge_requests)/\d+/?$")


def find_ending(
    item: TrackerItem, closing: Closing | None, threads: Sequence[Discussion], related: Sequence[Related]
) -> Ending | None:
    """Returns the ending, or None for an open item. A merge outranks a commit, and both outrank words."""
    if item.state is State.OPEN:
        return None
    date = format_time(closing.closed_at if closing else item.closed_at)
    plain = Ending("closed", url=item.url, actor=item.closed_by, date=date, resolution=item.resolution)
    if item.state is State.MERGED:
        return replace(plain, how="merged", item_id=item.id, title=item.title)
    if closing is None:
        # The backup of an earlier release is indexed before a sync has read its closings.
        return plain
    note = next((each for thread in threads for each in thread.notes if each.id == closing.note_id), None)
    quoted = plain
    if note:
        quoted = replace(
            plain,
            quote=closing.quote and strip_links(closing.quote),
            actor=note.author,
            note_id=note.id,
            note_url=note.url,
            decides=closing.decides,
        )
    # A note may be the best that there is, and still not speak for a merge or a commit.
    backed = quoted if closing.is_at_close and states_outcome(closing.quote or "") else plain
    request = next((each for each in related if each.relation == "closed_by"), None)
    if request and item.resolution != ANSWERED:
        return _point_to(backed, "merged", request)
    if closing.commit:
        return replace(backed, how="commit", item_id=closing.commit, url=_link_commit(item, closing.commit))
    if closing.is_duplicate:
        original = _find_original(item, note.body if note else "", related)
        return _point_to(quoted, "duplicate", original) if original else replace(quoted, how="duplicate")
    if (sha := closing.named_commit) and not closing.is_declined:
        return replace(quoted, how="commit", item_id=sha, url=_link_commit(item, sha))
    ending = replace(quoted, how="comment", url=note.url or item.url) if note else plain
    successors = [each for each in related if each.relation == "superseded_by"]
    if item.entity_type is EntityType.MR and closing.is_at_close and not successors:
        # "See #12 for a new attempt" has no fixed wording, but names a later request.
        later = [
            each for each in related if each.type == EntityType.MR and each.title and each.iid > item.iid
        ]
        successors = [each for each in later if each.iid in _list_numbers(closing.quote or "")]
    if successor := max(successors, key=lambda each: each.state == State.MERGED, default=None):
        if item.entity_type == successor.type == EntityType.ISSUE:
            return _point_to(replace(ending, decides=False), "duplicate", successor)
        return replace(ending, item_id=successor.id, title=successor.title)
    return ending


def _point_to(ending: Ending, how: str, other: Related) -> Ending:
    return replace(ending, how=how, item_id=other.id, title=other.title, url=other.url or ending.url)


def _find_original(item: TrackerItem, comment: str, related: Sequence[Related]) -> Related | None:
    """Returns the item that is declared the original, or else the first that the closing comment names."""
    numbers = _list_numbers(comment)
    declared = [each for each in related if each.relation == "duplicates"]
    named = [each for each in related if each.iid in numbers]
    # Jira's users draw the link in either direction.
    reverse = [
        each for each in related if each.relation == "duplicated_by" and item.resolution == "duplicate"
    ]

    def rank(other: Related) -> tuple[int, bool]:
        place = numbers.index(other.iid) if other.iid in numbers else len(numbers)
        return place, other.type == EntityType.MR

    return min(declared or named or reverse, key=rank, default=None)


def _list_numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"[#!/-](\d{1,15})\b", text)]


def _link_commit(item: TrackerItem, sha: str) -> str | None:
    return _ITEM_PATH.sub(lambda _: f"/commit/{sha}", item.url) if item.url else None
