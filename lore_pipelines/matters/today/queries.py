"""Queries for Today: what is open on a day, what the user has marked, and what was settled in a period."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np

from lore_pipelines.days import find_day_start, to_local_day, to_local_time
from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.matters.clock import get_today
from lore_pipelines.matters.collector import pause_collector
from lore_pipelines.matters.enums import Standing, StepKind
from lore_pipelines.matters.queries.pagination import ALL, Page, Window, cut_page
from lore_pipelines.matters.today.decided import MARK_ACTS, Act
from lore_pipelines.matters.today.history import ENDINGS, to_number
from lore_pipelines.matters.today.items import Happening, MarkedItem, Section, SettledItem, Today, TodayItem
from lore_pipelines.matters.today.order import Columns
from lore_pipelines.matters.today.rows import ALL_MAIL, CLOSINGS, Row, is_long_closed
from lore_pipelines.matters.today.sheet import UNDATED, Sheet
from lore_pipelines.text.given_days import check_day

_MARKS = {act: mark for mark, act in MARK_ACTS.items()}
_HAPPENINGS = {Act.FINISH: Happening.DONE, Act.CANCEL: Happening.WITHDRAWN, Act.MOVE: Happening.MOVED}


@pause_collector()
def read_today(
    home: Home,
    on: date | None = None,
    *,
    section: Section | None = None,
    window: Window = ALL,
    as_it_was: bool = False,
    sender: str | None = None,
) -> Today:
    """Returns a day's rows, given the mail sent until its end. The window applies to each section.

    With `as_it_was`, the marks, approvals and edits of later days do not count either. With `sender`, it has
    only that address's rows, and none stands for others.
    """
    check_day(on)
    on = on or get_today()
    before = _find_day_end(on)
    sheet = Sheet.read(home, before if as_it_was else None)
    join, history, since = sheet.join, sheet.join.history, _find_start(home)
    rows = [row for row in join.rows if not is_long_closed(row, join.decided.closed_at)]
    join.settle(rows, before)
    rows = [row for row in rows if row.is_open and _is_active(row, since)]
    is_untouched = np.ones(len(history), np.bool_)
    is_untouched[list(join.of_chain)] = False
    is_latest = (history.sent_at < to_number(before)) & (history.next_at >= to_number(before))
    is_open = ~(history.is_among("change", *ENDINGS) | history.is_among("standing", Standing.IGNORED))
    if sender := (sender or "").strip().lower():
        is_open &= history.is_from(sender)
        rows = [row for row in rows if row.steps and row.steps[0].sender == sender]
    is_active = (history.sent_at >= to_number(since)) | (history.sent_at == to_number(UNDATED))
    steps = np.flatnonzero(is_latest & is_open & is_untouched[history.chain_of] & is_active)
    columns = Columns.of_steps(history, steps, before) + Columns.of_rows(rows, on)
    ordered, more = columns.sort(on), dict[int, int]()
    if not sender:
        ordered[Section.UNSURE], more = columns.fold_senders(ordered[Section.UNSURE])
    parts = (
        places[window.offset :][: window.limit] for each, places in ordered.items() if section in (None, each)
    )
    shown = np.concatenate(list(parts))
    plain = join.read_rows(history.chain_of[steps[shown[shown < len(steps)]]].tolist())
    join.settle(plain, before)
    untouched = iter(plain)
    listed = [next(untouched) if at < len(steps) else rows[at - len(steps)] for at in shown.tolist()]
    items = [
        replace(item, more_from_sender=more[at]) if at in more else item
        for at, item in zip(shown.tolist(), sheet.describe(listed, on), strict=True)
    ]
    return Today(on, items, {each: len(places) for each, places in ordered.items()})


def warm_up(home: Home) -> None:
    """Reads what a fetch has changed, so that the next look at Today does not wait for it."""
    with suppress(LoreError):  # That look reports it.
        Sheet.read(home)


@pause_collector()
def list_marked(home: Home, window: Window = ALL) -> Page[MarkedItem]:
    """Lists the rows that have a mark, the one that was marked last first."""
    sheet = Sheet.read(home)
    marks = (
        (max(row.marks, key=lambda each: each.mark_id or 0), row) for row in sheet.join.rows if row.marks
    )
    page = cut_page(sorted(marks, key=lambda each: -(each[0].mark_id or 0)), window)
    rows = [row for _, row in page.items]
    sheet.join.settle(rows, ALL_MAIL)
    pairs = zip(sheet.describe(rows, get_today()), page.items, strict=True)
    return Page(
        [MarkedItem(item, _MARKS[mark.act], mark.at, mark.day) for item, (mark, _) in pairs], page.total
    )


@pause_collector()
def list_settled(home: Home, start: date, end: date, *, as_it_was: bool = False) -> list[SettledItem]:
    """Lists what mail or the user closed or moved from `start` to `end`, both included, oldest first."""
    check_day(start)
    check_day(end)
    after, before = find_day_start(start), _find_day_end(end)
    sheet = Sheet.read(home, before if as_it_was else None)
    join, history, since = sheet.join, sheet.join.history, _find_start(home)
    is_within = (history.sent_at >= to_number(after)) & (history.sent_at < to_number(before))
    join.read_rows(
        history.chain_of[is_within & history.is_among("change", StepKind.MOVED, *ENDINGS)].tolist()
    )
    rows = [row for row in join.rows if row.choices or (row.chain and len(row.chain.steps) > 1)]
    join.settle(rows, before)
    rows = [row for row in rows if _is_reported(row, since) and _has_news(row, after, before)]
    found = [
        each
        for row, item in zip(rows, sheet.describe(rows, end), strict=True)
        for each in _list_happenings(row, item)
        if after <= each.at < before
    ]
    return sorted(found, key=lambda each: each.at)


def _find_day_end(day: date) -> datetime:
    return find_day_start(day + timedelta(1))


def _find_start(home: Home) -> datetime:
    since = home.config.mail.active_since
    return find_day_start(since) if since else datetime.min.replace(tzinfo=UTC)


def _is_active(row: Row, since: datetime) -> bool:
    return not row.steps or row.asks[-1].sent_at >= since or row.asks[-1].sent_at == UNDATED or row.is_kept


def _is_reported(row: Row, since: datetime) -> bool:
    """Leaves out what was never the user's work."""
    if not row.chain:
        return True
    closing = row.find(*CLOSINGS, Act.REOPEN)
    if not row.steps or (closing and closing.act is Act.DISOWN):
        return False
    is_work = row.asks[-1].is_sure and row.asks[-1].standing is Standing.OWN and _is_active(row, since)
    return is_work or row.is_kept or bool(closing)


def _has_news(row: Row, after: datetime, before: datetime) -> bool:
    moments = (*(each.at for each in row.choices), *(each.sent_at for each in row.steps[1:]))
    return any(after <= each < before for each in moments)


def _list_happenings(row: Row, item: TodayItem) -> Iterator[SettledItem]:
    """Yields each move and the ending. What both a mail and the user closed ends the first time."""

    def tell(what: Happening, at: datetime, old: date | None, new: date | None, *source: str) -> SettledItem:
        return SettledItem(item, what, to_local_time(at), to_local_day(at), old, new, *source)

    endings: list[SettledItem] = []
    for earlier, step in zip(row.steps, row.steps[1:], strict=False):
        source = step.communication_id, step.quote
        if step.change is StepKind.MOVED:
            yield tell(Happening.MOVED, step.sent_at, earlier.due, step.due, *source)
        elif step.change in ENDINGS and not row.is_open:
            endings.append(tell(Happening(step.change), step.sent_at, item.due, item.due, *source))
    due = row.steps[-1].due if row.steps else None
    for move in (each for each in row.choices if each.act is Act.MOVE):
        yield tell(Happening.MOVED, move.at, move.was_due or due, move.day)
        due = move.day
    closing = row.find(*CLOSINGS, Act.REOPEN)
    if closing and closing.act in _HAPPENINGS:
        due = closing.was_due or item.due
        endings.append(tell(_HAPPENINGS[closing.act], closing.at, due, due))
    yield from sorted(endings, key=lambda each: each.at)[:1]
