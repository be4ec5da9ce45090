"""Turns a source's items into the inputs of the intent task."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.llm.task import Item
from lore_pipelines.serialization import to_json
from lore_pipelines.tracker.lookup import read_items, scan_threads
from lore_pipelines.tracker.records import TRACKER_THREADS, Discussion, EntityType, State, TrackerItem
from lore_pipelines.triage.boilerplate import group_boilerplate, group_items, learn_boilerplate
from lore_pipelines.triage.cues import load_cues
from lore_pipelines.triage.labels import LabelReader
from lore_pipelines.triage.model.schema import Reply, Submission
from lore_pipelines.triage.records import INTENT_BOILERPLATE
from lore_pipelines.triage.table_scan import scan
from lore_pipelines.triage.templates import Template, match_form, parse_template, read_template_files

_MAX_REPLIES = 4
_EARLIEST = datetime.min.replace(tzinfo=UTC)


def list_submissions(home: Home, name: str, ids: Collection[str] | None = None) -> list[Item[Submission]]:
    """Returns the inputs with the open items first, and newer ones before older ones.

    If `ids` chooses some of the items, they get the boilerplate that the last full build learnt.
    """
    items, settings = read_items(home, name, ids), home.config.triage
    authors = {item.id: item.author for item in items}
    replies = {
        thread.id: _list_replies(thread, authors[thread.id])
        for thread in scan(TRACKER_THREADS, scan_threads(home, name, TRACKER_THREADS.schema.names, ids))
        if thread.id in authors
    }
    templates = [
        parse_template(*file, LabelReader(settings.labels), load_cues(settings.cues))
        for file in read_template_files(home, name)
    ]
    known_lines = {line for each in templates for line in each.lines}
    groups = group_items(items)
    if ids is None:
        learnt = {key: learn_boilerplate(group) for key, group in groups.items()}
    else:
        learnt = group_boilerplate(home.lake.read(INTENT_BOILERPLATE, name))
    boilerplate = {key: learnt[key] | known_lines for key in groups}
    items.sort(key=lambda item: (item.state is State.OPEN, item.created_at or _EARLIEST), reverse=True)
    return [
        _make_input(item, replies.get(item.id, ()), templates, boilerplate[item.project, item.entity_type])
        for item in items
    ]


def _list_replies(thread: Discussion, author: str | None) -> tuple[Reply, ...]:
    latest = [note for note in thread.notes[1:] if note.is_speech][-_MAX_REPLIES:]
    return tuple(Reply(bool(author) and note.author == author, note.body) for note in latest)


def _make_input(
    item: TrackerItem, replies: tuple[Reply, ...], templates: Sequence[Template], boilerplate: frozenset[str]
) -> Item[Submission]:
    commits = tuple(commit.message for commit in item.commits)
    form = match_form(item.title, item.body, templates) if item.entity_type is EntityType.ISSUE else None
    hashed = (item.entity_type, item.title, item.body, replies, commits, item.files, form)
    # The boilerplate is not hashed: it grows with the project, which is no reason to pay for new answers.
    input_hash = hash_bytes(to_json(hashed).encode())
    submission = Submission(*hashed, boilerplate)
    return Item(item.id, input_hash, submission, item.project, (item.entity_type, item.iid))
