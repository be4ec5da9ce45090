"""The project's own resource."""

from pathlib import Path

import dagster as dg
import pandas as pd


class Reports(dg.ConfigurableResource):
    """A folder of CSV files."""

    folder: str

    def write(self, name: str, frame: pd.DataFrame) -> None:
        Path(self.folder).mkdir(parents=True, exist_ok=True)
        frame.to_csv(Path(self.folder, f"{name}.csv"), index=False)
