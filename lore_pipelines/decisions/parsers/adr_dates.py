"""Reads the dates of ADRs. Whether 02/03/2026 is in February or March is learnt from the other ADRs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import accumulate

from dateutil import parser

from lore_pipelines.decisions.parsers.adr_index import AdrIndex
from lore_pipelines.decisions.parsers.documents import DATE, Adr, get_stem

_FIGURES = re.compile(r"(?<![\w./-])(\d\d?)([./-]) ?(\d\d?)\2 ?((?:19|20)\d\d|\d\d)(?![\w/-]|\.\d)")
_DAYS_TO_COMMIT = 7


@dataclass(frozen=True)
class StatedDate:
    day: date
    doubt: str | None = None
    """Says what was assumed, if nothing shows the order of day and month."""


@dataclass(frozen=True)
class _Written:
    text: str
    day_first: date | None = None
    month_first: date | None = None

    @property
    def certain(self) -> date | None:
        readings = {self.day_first, self.month_first} - {None}
        return readings.pop() if len(readings) == 1 else None

    @property
    def orders(self) -> set[bool]:
        """Whether the day comes first, if only one reading is a date."""
        return set() if self.day_first and self.month_first else {bool(self.day_first)}


def parse_dates(adr_index: AdrIndex) -> dict[str, StatedDate]:
    """Returns the date of each ADR that states one, by its name."""
    folders: dict[str, list[tuple[Adr, _Written]]] = defaultdict(list)
    for record in sorted(adr_index.records, key=lambda record: record.number or 0):
        if written := _find_written(record):
            folders[posixpath.dirname(record.path)].append((record, written))
    everywhere = {order for dated in folders.values() for _, written in dated for order in written.orders}
    return dict(pair for dated in folders.values() for pair in _settle(dated, everywhere, adr_index))


def _settle(
    dated: Sequence[tuple[Adr, _Written]], everywhere: set[bool], adr_index: AdrIndex
) -> Iterator[tuple[str, StatedDate]]:
    orders = {order for _, written in dated for order in written.orders} or everywhere
    certain = [written.certain for _, written in dated]
    before, after = (
        list(accumulate(certain, _prefer_next)),
        list(accumulate(certain[::-1], _prefer_next))[::-1],
    )
    for (record, written), earlier, later in zip(dated, before, after, strict=True):
        if written.certain:
            yield record.name, StatedDate(written.certain)
            continue
        # Dots are the custom of countries that put the day first.
        is_day_first = next(iter(orders)) if len(orders) == 1 else "." in written.text
        pair = [day for day in (written.month_first, written.day_first) if day]
        committed = adr_index.paths.lineage[record.path].first_commit.authored_at.date()
        clues = (
            [pair[is_day_first]] if len(orders) == 1 else [],
            [day for day in pair if abs((day - committed).days) <= _DAYS_TO_COMMIT],
            [day for day in pair if earlier and later and earlier <= day <= later],
        )
        if shown := next((days[0] for days in clues if len(days) == 1), None):
            yield record.name, StatedDate(shown)
        else:
            doubt = (
                f"nothing shows whether the day or the month comes first in {written.text}, so it is read as"
                f" {pair[is_day_first]}; write it as YYYY-MM-DD"
            )
            yield record.name, StatedDate(pair[is_day_first], doubt)


def _prefer_next(last: date | None, day: date | None) -> date | None:
    return day or last


def _find_written(record: Adr) -> _Written | None:
    stated = record.outline.read("date")[:1]
    heading = [record.title] if record.anchor else []
    for text in [*stated, *record.outline.read("status")[:1], *heading, get_stem(record.path)]:
        # Outside a date field, three short numbers are more likely a version.
        if (found := _FIGURES.search(text)) and (text in stated or len(found[4]) == 4):
            first, second, year = int(found[1]), int(found[3]), int(found[4])
            year += 2000 if year < 100 else 0
            readings = _make_date(year, second, first), _make_date(year, first, second)
            if any(readings):
                return _Written(found[0], *readings)
        with suppress(ValueError, OverflowError):
            if found := DATE.search(text):
                day = date(*map(int, found.groups()))
                return _Written(text, day, day)
            if text in stated and re.search(r"\d{4}", text):
                day = parser.parse(text, default=datetime(2000, 1, 1, tzinfo=UTC), ignoretz=True).date()
                return _Written(text, day, day)
    return None


def _make_date(year: int, month: int, day: int) -> date | None:
    with suppress(ValueError):
        return date(year, month, day)
    return None
