"""A source's items as the intent task's inputs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.llm.task import Item
from lore_pipelines.serialization import to_json
from lore_pipelines.tracker.records import (
    TRACKER_ITEMS,
    TRACKER_THREADS,
    Discussion,
    EntityType,
    State,
    TrackerItem,
)
from lore_pipelines.triage.boilerplate import learn_boilerplate
from lore_pipelines.triage.cues import load_cues
from lore_pipelines.triage.labels import LabelReader
from lore_pipelines.triage.model.schema import Reply, Submission
from lore_pipelines.triage.table_scan import scan
from lore_pipelines.triage.templates import Template, match_form, parse_template, read_template_files

_REPLIES = 4
_EARLIEST = datetime.min.replace(tzinfo=UTC)


def group_alike(items: Sequence[TrackerItem]) -> Mapping[tuple[str, EntityType], Sequence[TrackerItem]]:
    """By project and kind, since one export can hold several projects."""
    groups = defaultdict(list)
    for item in items:
        groups[item.project, item.entity_type].append(item)
    return groups


def list_submissions(home: Home, name: str) -> list[Item[Submission]]:
    """Open items first, and the newer before the older."""
    items, settings = list(scan(home.lake, TRACKER_ITEMS, name)), home.config.triage
    authors = {item.id: item.author for item in items}
    replies = {
        thread.id: _list_replies(thread, authors[thread.id])
        for thread in scan(home.lake, TRACKER_THREADS, name)
        if thread.id in authors
    }
    templates = [
        parse_template(*file, LabelReader(settings.labels), load_cues(settings.cues))
        for file in read_template_files(home, name)
    ]
    given = {line for each in templates for line in each.lines}
    boilerplate = {key: learn_boilerplate(group) | given for key, group in group_alike(items).items()}
    items.sort(key=lambda item: (item.state is State.OPEN, item.created_at or _EARLIEST), reverse=True)
    return [
        _submit(item, replies.get(item.id, ()), templates, boilerplate[item.project, item.entity_type])
        for item in items
    ]


def _list_replies(thread: Discussion, author: str | None) -> tuple[Reply, ...]:
    latest = [note for note in thread.notes[1:] if note.is_speech][-_REPLIES:]
    return tuple(Reply(bool(author) and note.author == author, note.body) for note in latest)


def _submit(
    item: TrackerItem, replies: tuple[Reply, ...], templates: Sequence[Template], boilerplate: frozenset[str]
) -> Item[Submission]:
    commits = tuple(commit.message for commit in item.commits)
    form = match_form(item.title, item.body, templates) if item.entity_type is EntityType.ISSUE else None
    own = (item.entity_type, item.title, item.body, replies, commits, item.files, form)
    # The boilerplate is not hashed: it grows with the project, and that is no reason to pay again.
    input_hash = hash_bytes(to_json(own).encode())
    return Item(
        item.id, input_hash, Submission(*own, boilerplate), item.project, (item.entity_type, item.iid)
    )
