"""What the index holds of each month, by the dates of its entries."""

import sqlite3
from typing import NamedTuple


class Month(NamedTuple):
    chunks: int
    checksum: str
    """Changes whenever one of the month's chunks is added, changed or deleted."""


def read_months(connection: sqlite3.Connection) -> dict[str, Month]:
    rows = connection.execute("SELECT month, chunks, checksum FROM months WHERE chunks > 0")
    return {month: Month(chunks, f"{chunks}-{checksum}") for month, chunks, checksum in rows}
