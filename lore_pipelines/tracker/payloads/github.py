"""Parses GitHub's items from the REST API, `gh --json`, backup tools and the IETF's archive."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pydantic import BaseModel

from lore_pipelines.tracker import records
from lore_pipelines.tracker.drafts import Draft, Post, Reference
from lore_pipelines.tracker.links import ITEM_URL, find_project, is_merge_request
from lore_pipelines.tracker.payloads.fields import Json, Many, Name, Number, Person, Text, Time, make_field
from lore_pipelines.tracker.payloads.github_discussions import is_discussion, read_discussion
from lore_pipelines.tracker.records import DiscussionKind, EntityType, Event, Relation, State, TrackerItem

_PULL_KEYS = {
    *("pull", "pull_request", "head", "base", "diff_url", "merged_at", "commit_data", "comment_regular_data"),
    *("mergedAt", "headRefName", "baseRefName", "isDraft", "reviews", "reviewDecision", "files", "commits"),
}
_COMMENT_KEYS = ("comment_regular_data", "comment_data", "comments", "review_comments")
_VERDICTS = ("approved", "changes_requested")
_EVENTS = {
    *(
        "closed",
        "reopened",
        "merged",
        "renamed",
        "ready_for_review",
        "marked_as_duplicate",
        "unmarked_as_duplicate",
    ),
    *("labeled", "unlabeled", "assigned", "unassigned", "milestoned", "demilestoned"),
}
_NAMES_IN_REST = {"renamed_title": "renamed", "cross_referenced": "cross-referenced"}
_MERGE_KEYS = ("merged_at", "merged_by", "merge_commit_sha")


class _Authored(BaseModel):
    id: Text = make_field("id", "fullDatabaseId", "databaseId", default="")
    author: Person = make_field("user", "author", "actor", default=Person())
    association: Text = make_field("author_association", "authorAssociation", default="")
    body: Text = ""
    url: Text = make_field("html_url", "url", default="")
    created_at: Time = make_field("submitted_at", "submittedAt", "created_at", "createdAt")

    @property
    def by_bot(self) -> bool:
        # An app is never an owner, a member or a collaborator.
        is_insider = self.association.lower() in ("owner", "member", "collaborator")
        return self.author.is_bot or (self.author.may_be_app and not is_insider)

    def to_note(self, verdict: str | None = None) -> records.Note:
        return records.Note(
            self.id,
            self.author.login,
            self.created_at,
            self.body,
            self.url or None,
            self.association.lower() or None,
            by_bot=self.by_bot,
            verdict=verdict,
        )


class _Comment(_Authored):
    path: Text = ""
    in_reply_to_id: Text = ""
    position: Text = make_field("originalPosition", default="")
    item_url: Text = make_field("pull_request_url", "issue_url", default="")
    hunk: object = make_field("diff_hunk", "pull_request_review_id")

    def to_post(self) -> Post:
        if not (self.path or self.in_reply_to_id or self.hunk):
            return Post(self.to_note())
        return Post(self.to_note(), self.in_reply_to_id or self.id, DiscussionKind.REVIEW, self.path or None)


class _Review(_Authored):
    state: Text = ""
    comments: Many[_Comment] = []

    @property
    def verdict(self) -> str | None:
        return self.state.lower() if self.state.lower() in _VERDICTS else None

    def list_posts(self) -> Iterator[Post]:
        if self.state.lower() == "pending":
            return
        if self.body.strip():
            yield Post(self.to_note(self.verdict))
        for comment in self.comments:
            # The IETF's archive gives an inline comment no author, ID or file, only a line of the diff.
            note = comment.model_copy(update={"author": self.author, "association": self.association})
            thread = comment.in_reply_to_id or comment.id or f"@{comment.position}"
            yield Post(note.to_note(), thread, DiscussionKind.REVIEW, comment.path or None)


class _Commit(BaseModel):
    sha: Text = make_field("sha", "oid", "commit.oid", default="")
    message: Text = make_field("commit.message", "message", "messageHeadline", default="")
    rest: Text = make_field("messageBody", default="")


class _Event(BaseModel):
    event: str
    actor: Person = Person()
    created_at: Time = make_field("created_at", "createdAt")
    detail: Text = make_field(
        *("label.name", "milestone.title", "assignee.login", "rename.to", "commit_id"),
        *("milestoneTitle", "currentTitle", "commit.oid", "closer.oid"),
        default="",
    )


class _Linked(BaseModel):
    url: Text = make_field("source.issue.html_url", "source.url", "html_url", "url", default="")


class _Item(_Authored):
    number: Number
    title: Text
    state: Text = ""
    state_reason: Text = make_field("state_reason", "stateReason", default="")
    repository_url: Text = ""
    updated_at: Time = make_field("updated_at", "updatedAt")
    closed_at: Time = make_field("closed_at", "closedAt")
    closed_by: Person = Person()
    merged_at: Time = make_field("merged_at", "mergedAt", "pull_request.merged_at")
    merged_by: Person = make_field("merged_by", "mergedBy", default=Person())
    merge_commit: Name = make_field("merge_commit_sha", "mergeCommit", default="")
    head_commit: Text = make_field("head.sha", "headRefOid", default="")
    draft: bool | None = make_field("draft", "isDraft")
    labels: Many[Name] = []
    assignees: Many[Person] = []
    milestone: Name = ""
    comments: Many[_Comment] = []
    reviews: Many[_Review] = make_field("review_data", "reviews", default=[])
    commits: Many[_Commit] = make_field("commit_data", "commits", default=[])
    files: Many[Name] = make_field("file_data", "files", default=[])
    events: Many[Json] = make_field("event_data", "events", default=[])
    timeline: Many[Json] = make_field("timeline_data", "timeline", "timelineItems", default=[])
    type: Name = make_field("type", "issueType", default="")
    parent_url: Text = make_field("parent_issue_url", "parent.html_url", "parent.url", default="")
    sub_issues: Many[_Linked] = make_field("sub_issues", "subIssues", default=[])
    closes: Many[_Linked] = make_field("closingIssuesReferences", default=[])
    closed_through: Many[_Linked] = make_field("closedByPullRequestsReferences", default=[])

    def select_events(self, *kinds: str) -> list[Json]:
        """An event may be among both the events and the timeline."""
        entries = map(_name_event, (*self.events, *self.timeline))
        return [entry for entry in entries if entry.get("event") in kinds]


def _name_event(entry: Json) -> Json:
    """Gives an event from GraphQL the name that it has in the REST API."""
    if "event" in entry:
        return entry
    name = "_".join(re.findall("[A-Z][a-z]+", str(entry.get("__typename")))[:-1]).lower()
    return {**entry, "event": _NAMES_IN_REST.get(name, name)}


def unwrap_item(raw: Json) -> Json:
    """Merges an item with the comments and events that are stored beside it.

    Both github-metadata-backup and Lore's own archive nest the item under `issue` or `pull`.
    """
    inner = [raw[key] for key in ("issue", "pull") if isinstance(raw.get(key), dict)]
    if not inner or "number" in raw or "event" in raw:
        return raw
    if len(inner) == 2 and str(inner[1].get("updated_at") or "") < str(inner[0].get("updated_at") or ""):
        # The issue's copy is the newer one. Until a request is merged, its merge commit is only a trial.
        issue, pull = inner
        kept = {key: value for key, value in pull.items() if pull.get("merged_at") or key not in _MERGE_KEYS}
        inner = [kept, issue, {"id": pull.get("id", issue.get("id"))}]
    return {key: value for part in (*inner, raw) for key, value in part.items()}


def read_github_comment(raw: Json) -> Post:
    comment = _Comment.model_validate(raw)
    found = ITEM_URL.match(comment.item_url) or ITEM_URL.match(comment.url)
    item_key = f"{found['project']}#{found['iid']}" if found else comment.item_url
    return replace(comment.to_post(), item_key=item_key)


def read_github_item(raw: Json, *, is_pull: bool) -> Draft:
    if is_discussion(raw):
        return read_discussion(raw)
    comments = [each for key in _COMMENT_KEYS if isinstance(raw.get(key), list) for each in raw[key]]
    payload = _Item.model_validate({**raw, "comments": comments})
    own_url = ITEM_URL.match(payload.url)
    is_pull = is_merge_request(own_url) if own_url else is_pull
    is_pull |= any(raw.get(key) is not None for key in _PULL_KEYS) or payload.state == "MERGED"
    item = _to_item(payload, EntityType.MR if is_pull else EntityType.ISSUE)
    reviews = [*payload.reviews, *map(_Review.model_validate, payload.select_events("reviewed"))]
    commented = [*payload.comments, *map(_Comment.model_validate, payload.select_events("commented"))]
    events = [
        Event("", event.event, event.actor.login, event.created_at, event.detail or None)
        for event in map(_Event.model_validate, payload.select_events(*_EVENTS))
    ]
    events += [
        Event("", each.verdict, each.author.login, each.created_at) for each in reviews if each.verdict
    ]
    posts = [each.to_post() for each in commented] + [post for each in reviews for post in each.list_posts()]
    references, key = tuple(_list_references(payload)), f"{item.project}#{item.iid}"
    commits = tuple(_Event.model_validate(each).detail for each in payload.select_events("referenced"))
    return Draft(
        item,
        payload.id,
        tuple(posts),
        tuple(events),
        references,
        key,
        shares_numbers=True,
        mentioning_commits=commits,
    )


def _to_item(payload: _Item, entity_type: EntityType) -> TrackerItem:
    is_merged = bool(payload.merged_at) or payload.state.lower() == "merged"
    state = State.MERGED if is_merged else State.CLOSED if payload.state.lower() == "closed" else State.OPEN
    commits = payload.commits or map(_Commit.model_validate, payload.select_events("committed"))
    type_labels = [] if payload.type in ("", "issue", "pull", "pull_request", "pr") else [payload.type]
    return TrackerItem(
        id="",
        project=find_project(payload.url, f"{payload.repository_url}/issues/0"),
        entity_type=entity_type,
        iid=payload.number,
        title=payload.title,
        body=payload.body,
        state=state,
        author=payload.author.login,
        author_association=payload.association.lower() or None,
        by_bot=payload.by_bot,
        url=payload.url or None,
        created_at=payload.created_at,
        updated_at=payload.updated_at,
        closed_at=payload.merged_at or payload.closed_at,
        closed_by=None if state is State.OPEN else payload.merged_by.login or payload.closed_by.login,
        resolution=None if state is State.OPEN else payload.state_reason.lower() or None,
        # The type is a label, as in a table from Jira. Some tools write the kind of item under that name.
        labels=tuple(dict.fromkeys([*type_labels, *payload.labels])),
        assignees=tuple(person.name for person in payload.assignees),
        milestone=payload.milestone or None,
        draft=bool(payload.draft),
        # Until a pull request is merged, GitHub gives the hash of a trial merge.
        merge_commit=payload.merge_commit or None if is_merged else None,
        head_commit=payload.head_commit or None,
        commits=tuple(records.Commit(each.sha, f"{each.message}\n\n{each.rest}".strip()) for each in commits),
        files=tuple(payload.files),
    )


def _list_references(payload: _Item) -> Iterator[Reference]:
    mentions = [_Linked.model_validate(each) for each in payload.select_events("cross-referenced")]
    closers = [
        _Linked.model_validate(each["closer"])
        for each in payload.select_events("closed")
        if each.get("closer")
    ]
    for relation, inward, others in [
        (Relation.CLOSES, False, payload.closes),
        (Relation.CLOSES, True, [*payload.closed_through, *closers]),
        (Relation.SUB_ISSUE_OF, False, [_Linked.model_validate({"url": payload.parent_url})]),
        (Relation.SUB_ISSUE_OF, True, payload.sub_issues),
        (Relation.MENTIONS, True, mentions),
    ]:
        for found in filter(None, (ITEM_URL.match(other.url) for other in others)):
            entity_type = EntityType.MR if is_merge_request(found) else EntityType.ISSUE
            yield Reference(relation, found["project"], entity_type, int(found["iid"]), inward)
