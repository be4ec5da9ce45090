"""Parses items from GitLab's REST API. An item may hold sub-resources under the names of their endpoints."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pydantic import BaseModel

from lore_pipelines.tracker import records
from lore_pipelines.tracker.drafts import Draft, Post, Reference
from lore_pipelines.tracker.links import find_project
from lore_pipelines.tracker.payloads.fields import Json, Many, Name, Number, Person, Text, Time, make_field
from lore_pipelines.tracker.records import DiscussionKind, EntityType, Event, Relation, State, TrackerItem

_STATES = {"closed": State.CLOSED, "merged": State.MERGED}
_EVENTS_BY_SYSTEM_NOTE = {
    "closed": "closed",
    "reopened": "reopened",
    "merged": "merged",
    "approved this merge request": "approved",
    "requested changes": "changes_requested",
}
_CLOSED_VIA = re.compile(r"closed via (?:commit ([0-9a-f]{7,64})|merge request \S+)")
_MENTIONED_IN = re.compile(r"mentioned in commit ([0-9a-f]{7,64})")


class _Note(BaseModel):
    id: Text = ""
    type: Text = ""
    author: Person = Person()
    body: Text = make_field("body", "note", default="")
    created_at: Time = None
    system: bool | None = None
    resolvable: bool | None = None
    resolved: bool | None = None
    discussion_id: Text = ""
    noteable_type: Text = ""
    noteable_id: Text = ""
    path: Text = make_field("position.new_path", default="")

    @property
    def item_key(self) -> str:
        return f"{re.sub('(?i)merge ?request', 'mr', self.noteable_type).lower()} {self.noteable_id}"


class _Discussion(BaseModel):
    id: Text = ""
    individual_note: bool | None = None
    notes: Many[_Note] = []

    @classmethod
    def from_note(cls, note: _Note) -> "_Discussion":
        """Wraps a single note. A project export names the note's thread, but the notes endpoint does not."""
        is_threaded = bool(note.type and note.discussion_id) or bool(note.path)
        return cls(id=note.discussion_id or note.id, individual_note=not is_threaded, notes=[note])

    def list_posts(self, item_url: str = "") -> Iterator[Post]:
        """Yields the notes as posts. A comment that starts no thread joins the item's own conversation."""
        path = next((note.path for note in self.notes if note.path), None)
        is_inline = bool(path) or any(note.type == "DiffNote" for note in self.notes)
        kind = DiscussionKind.REVIEW if is_inline else DiscussionKind.CONVERSATION
        resolved = [bool(note.resolved) for note in self.notes if note.resolvable]
        for payload in self.notes:
            note = records.Note(
                payload.id,
                payload.author.login,
                payload.created_at,
                payload.body,
                f"{item_url}#note_{payload.id}" if item_url and payload.id else None,
                system=bool(payload.system),
                by_bot=payload.author.is_bot,
            )
            if self.individual_note and not is_inline:
                yield Post(note)
            else:
                yield Post(note, self.id or self.notes[0].id, kind, path, all(resolved) if resolved else None)


class _Event(BaseModel):
    user: Person = Person()
    created_at: Time = None
    state: Text = ""
    action: Text = ""
    detail: Name = make_field("label", "source_commit", default="")

    def to_event(self) -> Event:
        kind = self.state or ("labeled" if self.action == "add" else "unlabeled")
        kind = "reopened" if kind == "opened" else kind
        return Event("", kind, self.user.login, self.created_at, self.detail or None)


class _Commit(BaseModel):
    id: Text = ""
    message: Text = make_field("message", "title", default="")


class _Numbered(BaseModel):
    iid: Number
    web_url: Text = ""
    full_reference: Text = make_field("references.full", default="")

    @property
    def project(self) -> str:
        return self.full_reference.rstrip("0123456789")[:-1] or find_project(self.web_url)


class _Linked(_Numbered):
    link_type: Text = ""


class _Item(_Numbered):
    id: Text = ""
    title: Text
    description: Text = ""
    state: Text = ""
    author: Person = Person()
    created_at: Time = None
    updated_at: Time = None
    closed_at: Time = None
    closed_by: Person = Person()
    merged_at: Time = None
    merged_by: Person = Person()
    merge_user: Person = Person()
    merge_commit_sha: Text = ""
    squash_commit_sha: Text = ""
    sha: Text = make_field("sha", "diff_refs.head_sha", default="")
    draft: bool | None = make_field("draft", "work_in_progress")
    labels: Many[Name] = []
    assignees: Many[Person] = []
    milestone: Name = ""
    discussions: Many[_Discussion] = []
    notes: Many[_Note] = []
    resource_state_events: Many[_Event] = []
    resource_label_events: Many[_Event] = []
    commits: Many[_Commit] = []
    files: Many[Name] = make_field("diffs", "changes", default=[])
    links: Many[_Linked] = []
    closes_issues: Many[Json] = []


def read_gitlab_notes(raw: Json) -> list[Post]:
    """Reads a discussion or a note that is listed separately from its item."""
    thread = _Discussion.model_validate(raw) if "notes" in raw else _Discussion.from_note(_Note(**raw))
    return [replace(post, item_key=thread.notes[0].item_key) for post in thread.list_posts()]


def read_gitlab_item(raw: Json, *, is_request: bool) -> Draft:
    payload = _Item.model_validate(raw)
    is_request |= "source_branch" in raw or payload.state == "merged"
    is_request |= "/merge_requests/" in payload.web_url or "!" in payload.full_reference
    item = _to_item(payload, EntityType.MR if is_request else EntityType.ISSUE)
    threads = [*payload.discussions, *map(_Discussion.from_note, payload.notes)]
    posts = tuple(post for thread in threads for post in thread.list_posts(payload.web_url))
    events = [each.to_event() for each in (*payload.resource_state_events, *payload.resource_label_events)]
    recorded = {event.kind for event in events}
    system_notes = [post.note for post in posts if post.note.system]
    events += [event for note in system_notes if (event := _to_event(note)) and event.kind not in recorded]
    commits = tuple(found[1] for note in system_notes if (found := _MENTIONED_IN.fullmatch(note.body)))
    references, key = tuple(_list_references(payload)), f"{item.entity_type} {payload.id}"
    return Draft(item, payload.id, posts, tuple(events), references, key, mentioning_commits=commits)


def _to_event(note: records.Note) -> Event | None:
    if found := _CLOSED_VIA.fullmatch(note.body):
        return Event("", "closed", note.author, note.created_at, found[1])
    kind = _EVENTS_BY_SYSTEM_NOTE.get(note.body)
    return Event("", kind, note.author, note.created_at) if kind else None


def _to_item(payload: _Item, entity_type: EntityType) -> TrackerItem:
    state = _STATES.get(payload.state, State.OPEN)
    merger = payload.merge_user.login or payload.merged_by.login
    # A fast-forward merge makes no commit of its own.
    merge_commit = payload.merge_commit_sha or payload.squash_commit_sha or payload.sha
    return TrackerItem(
        id="",
        project=payload.project,
        entity_type=entity_type,
        iid=payload.iid,
        title=payload.title,
        body=payload.description,
        state=state,
        author=payload.author.login,
        by_bot=payload.author.is_bot,
        url=payload.web_url or None,
        created_at=payload.created_at,
        updated_at=payload.updated_at,
        closed_at=None if state is State.OPEN else payload.merged_at or payload.closed_at,
        closed_by={State.MERGED: merger, State.CLOSED: payload.closed_by.login}.get(state),
        labels=tuple(payload.labels),
        assignees=tuple(person.name for person in payload.assignees),
        milestone=payload.milestone or None,
        draft=bool(payload.draft),
        merge_commit=merge_commit or None if state is State.MERGED else None,
        head_commit=payload.sha or None,
        commits=tuple(records.Commit(commit.id, commit.message) for commit in payload.commits),
        files=tuple(payload.files),
    )


def _list_references(payload: _Item) -> Iterator[Reference]:
    for link in payload.links:
        relation = Relation.BLOCKS if "block" in link.link_type else Relation.RELATES_TO
        yield Reference(relation, link.project, EntityType.ISSUE, link.iid, link.link_type == "is_blocked_by")
    # An issue in an external tracker, such as Jira, has no number.
    for issue in (_Numbered(**each) for each in payload.closes_issues if "iid" in each):
        yield Reference(Relation.CLOSES, issue.project, EntityType.ISSUE, issue.iid)
