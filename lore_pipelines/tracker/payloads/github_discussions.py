"""Parses a GitHub Discussion from the GraphQL API. It shares its numbers with issues, and is read as one."""

from collections.abc import Iterator

from pydantic import BaseModel

from lore_pipelines.tracker.drafts import Draft, Post
from lore_pipelines.tracker.payloads.fields import Json, Many, Name, Number, Person, Text, Time, make_field
from lore_pipelines.tracker.records import ANSWERED, EntityType, Event, Note, State, TrackerItem

LABEL = "discussion"


class _Said(BaseModel):
    id: Text = make_field("databaseId", "id", default="")
    node_id: Text = make_field("id", default="")
    author: Person = Person()
    association: Text = make_field("authorAssociation", default="")
    body: Text = ""
    url: Text = ""
    created_at: Time = make_field("createdAt")


class _Reply(_Said):
    is_answer: bool | None = make_field("isAnswer")
    deleted_at: Time = make_field("deletedAt")

    def to_post(self) -> Post:
        url, role = self.url or None, self.association.lower() or None
        author = self.author
        return Post(Note(self.id, author.login, self.created_at, self.body, url, role, by_bot=author.is_bot))


class _Comment(_Reply):
    replies: Many[_Reply] = []


class _Discussion(_Said):
    number: Number
    title: Text
    updated_at: Time = make_field("updatedAt")
    closed_at: Time = make_field("closedAt")
    state_reason: Text = make_field("stateReason", default="")
    category: Name = ""
    labels: Many[Name] = []
    answer_id: Text = make_field("answer.id", default="")
    answered_at: Time = make_field("answerChosenAt")
    answered_by: Person = make_field("answerChosenBy", default=Person())
    comments: Many[_Comment] = []

    def list_replies(self) -> Iterator[_Reply]:
        """A deleted comment stays in the list, without its text, while it has replies."""
        return (each for first in self.comments for each in (first, *first.replies) if not each.deleted_at)


def is_discussion(raw: Json) -> bool:
    return raw.get("__typename") == "Discussion" or "/discussions/" in str(raw.get("url"))


def read_discussion(raw: Json) -> Draft:
    """All comments and replies are one conversation. A chosen answer ends it, as a close ends an issue."""
    payload = _Discussion.model_validate(raw)
    replies = list(payload.list_replies())
    answer = next((e for e in replies if e.is_answer or (e.node_id and e.node_id == payload.answer_id)), None)
    events, closed_at, resolution = [], payload.closed_at, payload.state_reason.lower()
    if answer:
        closed_at, resolution = closed_at or payload.answered_at or answer.created_at, ANSWERED
        events.append(Event("", ANSWERED, payload.answered_by.login, payload.answered_at, answer.id))
    item = TrackerItem(
        id="",
        # The address of an organisation's Discussion does not name its repository.
        project="",
        entity_type=EntityType.ISSUE,
        iid=payload.number,
        title=payload.title,
        body=payload.body,
        state=State.CLOSED if answer or closed_at else State.OPEN,
        author=payload.author.login,
        author_association=payload.association.lower() or None,
        by_bot=payload.author.is_bot,
        url=payload.url or None,
        created_at=payload.created_at,
        updated_at=payload.updated_at,
        closed_at=closed_at,
        closed_by=payload.answered_by.login if answer else None,
        resolution=resolution or None if answer or closed_at else None,
        labels=tuple(filter(None, (LABEL, payload.category, *payload.labels))),
    )
    posts = tuple(each.to_post() for each in replies)
    return Draft(item, payload.id, posts, tuple(events), item_key=f"{LABEL} {item.iid}", shares_numbers=True)
