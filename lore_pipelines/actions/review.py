"""Actions on the Review Queue, Intake and Rule Suggestions."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from lore_pipelines.actions import refresh
from lore_pipelines.actions.refresh import add_indexing, add_refresh
from lore_pipelines.errors import LoreError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.matters.enums import ReviewType
from lore_pipelines.matters.queries.review import ReviewItem, list_open_items
from lore_pipelines.matters.review import (
    approval,
    corrections,
    item_corrections,
    lifecycle,
    reopening,
    resolution,
    suggestions,
)
from lore_pipelines.matters.review.effects import describe_effects
from lore_pipelines.text.limits import check_count
from lore_pipelines.text.reasons import Reason

Verdict = approval.Verdict
Resolution = resolution.Resolution
ItemCorrection = item_corrections.ItemCorrection
Suggestion = suggestions.Suggestion
NewMatter = suggestions.NewMatter


@dataclass(frozen=True)
class Refusal:
    id: str
    reason: str


@dataclass
class Verdicts:
    decided: list[Verdict] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)


@dataclass(frozen=True)
class Resolved:
    id: str
    matter_code: str | None
    review_items: list[ReviewItem]
    """The items that are open for the same mail after it has been routed again."""
    mail_count: int
    """How many mails the answer placed."""
    also_resolved: list[str]
    """The sender's other Intake Items that got the same answer."""
    left_waiting: list[str]
    """The sender's Intake Items that did not get it, as they are deferred or name a Project or a code."""


@dataclass(frozen=True)
class Revised:
    """An item that was corrected or reopened."""

    id: str
    review_items: list[ReviewItem]
    """The items that are open for its mail now. As a rule that is the item itself."""
    effects: list[Reason]
    """What has changed in Matters and in the queue, or why nothing has."""
    resolved: Resolved | None = None
    """Set if the correction has given the mail another place, which closes the item."""


@add_indexing
def approve(
    home: Home, id: str, only: Collection[int] | None = None, change_set: int | None = None
) -> Verdict:
    """Carries out an item's changes. With `only`, its other changes are rejected.

    `change_set` is the set that the person saw. If later mail has replaced it, the approval is refused.
    """
    verdict = _approve(home, id, only, change_set)
    refresh.refresh_routing(home)
    _carry_marks(home, [verdict])
    return verdict


def reject(
    home: Home, id: str, only: Collection[int] | None = None, change_set: int | None = None
) -> Verdict:
    """Rejects an item. With `only`, it stays open for the changes that do not depend on the rejected ones."""
    verdict = approval.reject(home, id, only, change_set)
    refresh.refresh_routing(home)
    return verdict


@add_indexing
def approve_all(home: Home, ids: Sequence[str]) -> Verdicts:
    verdicts = _decide_all(home, ids, _approve)
    _carry_marks(home, verdicts.decided)
    return verdicts


def reject_all(home: Home, ids: Sequence[str]) -> Verdicts:
    return _decide_all(home, ids, approval.reject)


def resolve_item(home: Home, id: str, answer: Resolution) -> Resolved:
    return _route_placed_mail(home, resolution.resolve_item(home, id, answer))


def resolve_intake_item(home: Home, id: str, answer: Resolution) -> Resolved:
    return _route_placed_mail(home, resolution.resolve_intake_item(home, id, answer))


def correct_item(home: Home, id: str, correction: ItemCorrection, *, is_intake: bool = False) -> Revised:
    """Corrects the deadline and the type that an item shows, and places its mail, all or nothing."""
    done = item_corrections.correct_item(home, id, correction, is_intake=is_intake)
    resolved = _route_placed_mail(home, done.placement) if done.placement else None
    if not resolved:
        refresh.refresh_queue_and_search(home)
    dates = corrections.Correction(deadline=correction.deadline, no_deadline=correction.no_deadline)
    given = replace(dates, matter_type=correction.answer.matter_type)
    effects = [] if given.is_empty else describe_effects(home, done.mail, given, done.effects)
    return Revised(done.id, list_open_items(home, done.mail), effects, resolved)


def reopen_item(home: Home, id: str, *, is_intake: bool = False) -> Revised:
    """Takes back a rejection or an archiving. The item keeps its ID, unless later mail has overtaken it."""
    id, mail = (reopening.reopen_intake_item if is_intake else reopening.reopen_item)(home, id)
    refresh.refresh_queue(home)
    items = list_open_items(home, mail)
    is_back = any(id in (item.id, item.intake_item) for item in items)
    return Revised(id, items, [] if is_back else describe_effects(home, mail, corrections.Correction(), []))


archive_intake_items = add_refresh(resolution.archive_intake_items, refresh.refresh_routing)
decide_rule = add_refresh(corrections.decide_rule, refresh.refresh_queue)

# These write the queue's own rows, so nothing has to be rebuilt.
defer_item = lifecycle.defer_item
defer_intake_item = lifecycle.defer_intake_item
suggest = suggestions.suggest


def _approve(home: Home, id: str, only: Collection[int] | None = None, seen: int | None = None) -> Verdict:
    verdict, placed = approval.approve(home, id, only, seen)
    if placed is None:
        return verdict
    refresh.refresh_queue_and_search(home)
    # Approving a question also approves what is then proposed for its mail, so the person is asked only once.
    for item in list_open_items(home, placed):
        if item.type is ReviewType.PROPOSED_CHANGE_SET and item.mail_count <= len(placed):
            done = _approve(home, item.id)
            changes = verdict.changes + done.changes
            verdict = replace(done, id=verdict.id, status=verdict.status, changes=changes)
    return verdict


def _carry_marks(home: Home, verdicts: Sequence[Verdict]) -> None:
    """Lets a new Task follow the mark that a person put on its row of Today before approving it."""
    from lore_pipelines.matters.today.marks import carry_marks

    carry_marks(home, {verdict.matter_code for verdict in verdicts if verdict.matter_code})


def _decide_all(home: Home, ids: Sequence[str], decide: Callable[[Home, str], Verdict]) -> Verdicts:
    """Decides each item in its own transaction, so that one refusal does not stop the rest."""
    check_count(ids)
    verdicts = Verdicts()
    for id in dict.fromkeys(ids):
        try:
            verdicts.decided.append(decide(home, id))
        except StorageError:
            raise
        except LoreError as error:
            verdicts.refused.append(Refusal(id, error.message))
    # The Project Hints too, so that repeating an interrupted command gives the same data.
    refresh.refresh_queue(home)
    return verdicts


def _route_placed_mail(home: Home, placement: resolution.Placement) -> Resolved:
    refresh.refresh_queue_and_search(home)
    mail = placement.communication_ids
    items = list_open_items(home, mail)
    return Resolved(
        placement.id, placement.matter_code, items, len(mail), placement.also_resolved, placement.left_waiting
    )
