"""What each row of the seed file asks for, or what is wrong with it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import TypeVar

from lore_pipelines.projects.project import Project, Responsibility
from lore_pipelines.projects.seeds.file import SeedFile, SeedRow, looks_converted, split_names
from lore_pipelines.text.codes import fold
from lore_pipelines.text.dates import PLAIN, parse_possible_dates

E = TypeVar("E", bound=StrEnum)

_DATE_COLUMNS = ("delegated_from", "delegated_until")
_LOST_CHARACTERS = re.compile(r"\?\?|\ufffd")
_CODE_SEPARATORS = re.compile("[,;，；、｜]")


class Status(StrEnum):
    CANDIDATE = "candidate"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"


@dataclass(frozen=True, order=True)
class Fault:
    row: int
    text: str


@dataclass(frozen=True)
class Verdict:
    row: int
    status: Status
    project: Project
    """Its Responsibility means nothing unless the row is confirmed and not merged."""
    merge_into: str


def read_verdicts(seed: SeedFile) -> tuple[list[Verdict], list[Fault]]:
    """A row with faults still gives a verdict if it can, so that rows that refer to it are not blamed."""
    orders = _find_date_orders(seed)
    verdicts: list[Verdict] = []
    faults: list[Fault] = []
    for row in seed.rows:
        if any(value for column, value in row.values.items() if column != "occurrences"):
            reader = _RowReader(row, orders)
            verdict = reader.read(seed)
            verdicts.append(verdict)
            faults += (Fault(verdict.row, text) for text in reader.faults)
    return verdicts, faults


def _find_date_orders(seed: SeedFile) -> set[str]:
    """One program wrote all the dates, so 8/31/2026 in any row tells how 6/1/2026 is meant."""
    readings = (parse_possible_dates(row.get(column)) for row in seed.rows for column in _DATE_COLUMNS)
    return {"mdy", "dmy", "ymd"}.intersection(*(days for days in readings if days and PLAIN not in days))


class _RowReader:
    def __init__(self, row: SeedRow, date_orders: Collection[str]) -> None:
        self._row, self._date_orders = row, date_orders
        self.faults: list[str] = []

    def read(self, seed: SeedFile) -> Verdict:
        row = self._row
        status, responsibility = (
            self._choose("status", Status),
            self._choose("responsibility", Responsibility),
        )
        is_project = status is Status.CONFIRMED and not row.get("merge_into")
        if is_project and not row.get("responsibility"):
            self.faults.append("a confirmed Project needs a responsibility: owned, observed or delegated")
        if responsibility and not (row.get("status") or row.get("merge_into")):
            self.faults.append("the status is empty: write candidate, confirmed or rejected")
        first, last = (self._read_day(column) if is_project else None for column in _DATE_COLUMNS)
        project = Project(
            row.get("code"),
            row.get("title"),
            responsibility or Responsibility.OBSERVED,
            first,
            last,
            row.get("company"),
            split_names(row.get("aliases")),
            split_names(row.get("strong_aliases")),
            split_names(_CODE_SEPARATORS.sub("|", row.get("variants"))),
        ).tidy()
        if is_project or row.get("merge_into"):
            self.faults += project.list_faults() if project.code else ["the code is empty"]
            self.faults += self._find_damage(len(seed.header))
        return Verdict(row.number or 0, status or Status.CANDIDATE, project, row.get("merge_into"))

    def _choose(self, column: str, choices: type[E]) -> E | None:
        written = self._row.get(column)
        try:
            return choices(fold(written)) if written else None
        except ValueError:
            *others, last = choices
            self.faults.append(f'{column} "{written}" is not {", ".join(others)} or {last}')
            return None

    def _read_day(self, column: str) -> date | None:
        if not (written := self._row.get(column)):
            return None
        readings = parse_possible_dates(written)
        days = sorted(
            {day for order, day in readings.items() if order in self._date_orders} or {*readings.values()}
        )
        if len(days) == 1:
            return days[0]
        if days:
            self.faults.append(
                f'{column} "{written}" could be {" or ".join(map(str, days))}: write the one you mean'
            )
        else:
            self.faults.append(f'{column} "{written}" is not a date such as 2026-03-31')
        return None

    def _find_damage(self, width: int) -> Iterator[str]:
        row = self._row
        if looks_converted(code := row.get("code")) and f"'{code}" not in row.cells:
            yield f'the code "{code}" looks converted by Excel: type it again after an apostrophe'
        for column, value in row.values.items():
            if _LOST_CHARACTERS.search(value):
                yield f'{column} "{value}" lost characters in saving: retype it, and save as CSV UTF-8'
        if "".join(row.cells[width:]).strip():
            yield "it has more cells than the header: name the extra column, or quote a cell that has a comma"
