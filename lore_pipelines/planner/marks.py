"""Marks that tell, without Dagster, whether Dagster has heard of all that the lake holds.

A stage's mark is a digest of its receipts' stamps and of the marks of what it reads. It is saved beside
Dagster's history once the stage is reported. A lost mark costs only a second look.
"""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lore_pipelines.catalog.stages import STAGES, STAGES_BY_NAME
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.matters.routing.facts import read_ledger_version
from lore_pipelines.planner.span import find_first_month, get_current_month
from lore_pipelines.stages.stage import Grain

LEDGER = "ledger"
ASSETS = (LEDGER, *STAGES_BY_NAME)
_SPAN = "first_month"


class Marks:
    """The marks at one moment. Each is computed once, when it is first needed."""

    def __init__(self, home: Home, instance_folder: Path) -> None:
        self._home, self._folder = home, instance_folder / "history" / "reported"
        self._computed: dict[str, str] = {}

    @cached_property
    def ledger_version(self) -> str:
        with self._home.ledger.read() as connection:
            return str(read_ledger_version(connection))

    @cached_property
    def first_month(self) -> str:
        """The home's first month. It is looked for again only when a source has been read."""
        stamps = [self._home.lake.stamp_receipts(stage.name) for stage in STAGES if not stage.reads]
        digest = hash_values(stamps, get_current_month())
        saved, _, month = self._read(_SPAN).partition(" ")
        if saved != digest or not month:
            month = find_first_month(self._home)
            self._write(_SPAN, f"{digest} {month}")
        return month

    def is_reported(self, asset: str) -> bool:
        return self._read(asset) == self._compute(asset)

    def save(self, asset: str) -> None:
        self._write(asset, self._compute(asset))

    def _compute(self, asset: str) -> str:
        if asset not in self._computed:
            database = self._home.cluster and self._home.cluster.dagster
            self._computed[asset] = hash_values(database, *self._list_parts(asset))
        return self._computed[asset]

    def _list_parts(self, asset: str) -> list[object]:
        if asset == LEDGER:
            return [self.ledger_version]
        stage = STAGES_BY_NAME[asset]
        months = (self.first_month, get_current_month()) if stage.grain is Grain.MONTH else ()
        upstream = [self._compute(name) for name in stage.reads]
        return [stage.version, self._home.lake.stamp_receipts(asset), months, upstream]

    def _read(self, name: str) -> str:
        with suppress(OSError, ValueError):
            return (self._folder / name).read_text(encoding="ascii")
        return ""

    def _write(self, name: str, mark: str) -> None:
        # A worker in a cluster may have no such folder to write to.
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_text(mark, encoding="ascii")


def is_all_reported(home: Home) -> bool:
    return all(map(Marks(home, home.dagster_path).is_reported, ASSETS))
