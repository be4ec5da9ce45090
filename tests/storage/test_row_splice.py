from dataclasses import dataclass

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lore_pipelines.storage.lake_table import Table
from lore_pipelines.storage.row_splice import RowSplice


@dataclass(frozen=True)
class Line:
    text: str


LINES = Table("lines", Line, rows_per_group=3)


def test_a_splice_gives_the_file_that_its_rows_would(home):
    @given(st.integers(0, 4), st.integers(0, 10), st.randoms())
    def check(new, stored, random):
        rows = [Line(f"line {number}") for number in range(new + stored)]
        places = random.sample(range(len(rows)), random.randint(0, len(rows)))
        expected = home.lake.write(LINES, "all", [rows[place] for place in places])
        home.lake.write(LINES, "all", rows[new:])

        splice = RowSplice(home.lake, LINES, "all", LINES.to_arrow(rows[:new]), np.array(places, "int64"))

        assert home.lake.write(LINES, "all", splice) == expected

    check()
