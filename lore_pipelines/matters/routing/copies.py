"""Recognises copies of one mail, which differ only in headers such as the Message-ID."""

from collections import defaultdict
from collections.abc import Iterable

from lore_pipelines.matters.records import Reading


def group_copies(mail: Iterable[tuple[str, Reading]]) -> list[list[Reading]]:
    """Takes each uncorrected reading with its thread's ID, and returns a group for each mail, in order."""
    groups = defaultdict(list)
    for thread, each in mail:
        said = tuple(request.quote for request in each.requests) or (each.summary, each.remarks)
        groups[thread, each.sender, each.sent_at, each.subject, each.to, each.attachments, said].append(each)
    return list(groups.values())
