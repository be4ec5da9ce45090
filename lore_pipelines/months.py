"""The names of monthly partitions, such as `2026-03`, in UTC."""

from datetime import UTC, date, datetime

UNDATED = "1990-01"
"""The first monthly partition. It also holds everything earlier, and everything without a date."""


def to_month(moment: date | None) -> str:
    if moment is None:
        return UNDATED
    if isinstance(moment, datetime) and moment.tzinfo:
        moment = moment.astimezone(UTC)
    return max(UNDATED, f"{moment.year:04}-{moment.month:02}")
