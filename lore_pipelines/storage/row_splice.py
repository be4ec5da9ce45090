"""Merges new rows into a large stored partition without having all of it in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from lore_pipelines.storage.lake import Lake
from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class RowSplice(Sequence[Any]):
    """Stored rows and new ones. It gives only slices, which are what the lake asks for when it writes."""

    lake: Lake
    table: Table[Any]
    partition: str
    new: pa.Table
    places: npt.NDArray[np.int64]
    """Each row's number, counting the new rows first and the stored ones after them."""

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, part: int | slice) -> Any:
        places, first = self.places[part], len(self.new)
        numbers, rows = places[places >= first] - first, self.new
        if len(numbers):
            span = range(numbers.min(), numbers.max() + 1)
            stored = self.lake.read_arrow(self.table, self.partition, match=span)
            rows = pa.concat_tables([rows, stored.cast(rows.schema)])
            places = np.where(places < first, places, places - span.start)
        # Neighbouring rows are sliced together, which copies nothing.
        runs = np.split(places, np.flatnonzero(np.diff(places) != 1) + 1)
        return pa.concat_tables([rows.slice(run[0] if len(run) else 0, len(run)) for run in runs])
