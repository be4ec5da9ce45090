"""Counts a project's discussions by analysis type over time. It reads only the search index."""

from collections import Counter
from dataclasses import dataclass

from lore_pipelines.discourse.cards import THREAD
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.home import Home

_MAX_PERIODS = 40
_COUNTS = """
    SELECT substr(json_extract(body, '$.first.timestamp'), 1, 7), json_extract(body, '$.finding.type'),
        count(*)
    FROM cards
    WHERE kind = :kind AND substr(id, 1, length(:project) + 1) IN (:project || '#', :project || '!')
    GROUP BY 1, 2
"""


@dataclass(frozen=True)
class Period:
    name: str
    """A month, quarter or year, such as `2026-03`, `2026 Q1` or `2026`."""
    counts: dict[AnalysisType, int]
    """The number of analysed discussions of each type that began in the period."""


def count_discourse(home: Home, project: str) -> list[Period]:
    """Returns every period from the first discussion to the last, including empty ones.

    A period is a month, a quarter or a year: the shortest that keeps the chart to about 40 periods.
    """
    with home.index.connect() as connection:
        rows = connection.execute(_COUNTS, {"kind": THREAD, "project": project}).fetchall()
    found = [(int(month[:4]) * 12 + int(month[5:]) - 1, kind, n) for month, kind, n in rows if month and kind]
    if not found:
        return []
    first, last = min(found)[0], max(found)[0]
    length = next((months for months in (1, 3) if last - first < months * _MAX_PERIODS), 12)
    counts: Counter[tuple[int, str]] = Counter()
    for month, kind, count in found:
        counts[month // length, kind] += count
    return [
        Period(_name_period(number * length, length), {kind: counts[number, kind] for kind in AnalysisType})
        for number in range(first // length, last // length + 1)
    ]


def _name_period(start: int, length: int) -> str:
    year, month = divmod(start, 12)
    return {1: f"{year}-{month + 1:02}", 3: f"{year} Q{month // 3 + 1}", 12: str(year)}[length]
