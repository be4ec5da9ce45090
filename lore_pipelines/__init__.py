"""Lore: mail, work logs, issue threads and git history as a record you can ask.

The public Python API is `query`, `lore_pipelines.errors`, `lore_pipelines.definitions`,
`lore_pipelines.plugins`, the resource classes in `resources.models` and `resources.storage`, and
`get_asset_spec`, `LakeIOManager` and `LakeResource` in `lore_pipelines.downstream`. Everything else may
change.
"""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas

__all__ = ["query"]


def query(sql: str, home: str | Path | None = None) -> "pandas.DataFrame":
    """Runs read-only SQL over the views of `lore sql`. `home` defaults to `LORE_HOME` or the default home."""
    from lore_pipelines.catalog.sql import query_arrow
    from lore_pipelines.home import Home

    frame: pandas.DataFrame = query_arrow(Home.open(home), sql).to_pandas()
    return frame
