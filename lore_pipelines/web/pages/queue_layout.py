"""What Review and Intake share: a queue beside one item's mail, and the form that places that mail."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from lore_pipelines.actions.review import Resolution
from lore_pipelines.mail.queries import read_threads
from lore_pipelines.matters.queries.intake import IntakeItem
from lore_pipelines.matters.queries.mail_lines import MailLine
from lore_pipelines.matters.queries.matters import list_matters
from lore_pipelines.matters.queries.review import ReviewItem
from lore_pipelines.projects.queries.projects import list_projects
from lore_pipelines.web.pages.page_context import PAGE_SIZE, Maybe, Visit
from lore_pipelines.web.parameters import Body

T = TypeVar("T", ReviewItem, IntakeItem)


@dataclass(frozen=True)
class Queue(Generic[T]):
    """The stretch of a list that has the item in hand."""

    items: Sequence[T]
    total: int
    previous: T | None
    next: T | None
    earlier: T | None
    """The last before the stretch."""
    later: T | None


class Answer(Body):
    project: Maybe[str] = None
    matter: Maybe[str] = None
    new_matter: Maybe[str] = None
    matter_type: Maybe[str] = None
    irrelevant: bool = False
    note: str = ""

    def to_resolution(self) -> Resolution:
        return Resolution(**dict(self))


def cut_queue(items: Sequence[T], id: str | None) -> Queue[T]:
    def get(place: int) -> T | None:
        return items[place] if 0 <= place < len(items) else None

    here = next((place for place, item in enumerate(items) if item.id == id), -1)
    start = max(here, 0) // PAGE_SIZE * PAGE_SIZE
    end = start + PAGE_SIZE
    return Queue(items[start:end], len(items), get(here - 1), get(here + 1), get(start - 1), get(end))


def gather_evidence(
    visit: Visit, mail: Sequence[MailLine], quotations: Iterable[str] = ()
) -> dict[str, object]:
    """The values of `desk.html` for an item with this mail."""
    ids = [line.id for line in mail]
    return {
        "thread": read_threads(visit.home, ids),
        "own_mail": ids,
        "quotations": list(quotations),
        "enabled_types": visit.name_types(only_enabled=True),
        "matters": list_matters(visit.home).items,
    }


def list_choices(visit: Visit) -> dict[str, object]:
    """The values of `desk.html` that do not depend on the item."""
    return {"projects": list_projects(visit.home), "types": visit.name_types()}
