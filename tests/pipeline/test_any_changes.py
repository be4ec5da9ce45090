"""Any sequence of changes, and then a sweep, leaves a home as a clean rebuild does.

Each subject has such a test for its own stages. This one runs the commands, and so covers what lies between
the subjects. `LORE_TEST_SEEDS=20` tries more sequences.
"""

import os
import shutil
from collections import Counter

import pytest

from lore_pipelines.catalog.search import search
from lore_pipelines.catalog.sql import connect_views, read_views
from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.home import Home
from lore_pipelines.search.queries import Filters
from lore_pipelines.stages import build, workers
from lore_pipelines.triage.stages import ISSUE_VECTORS
from tests.assets.record import Record
from tests.conftest import Lore
from tests.pipeline.office import CHANGES, CODES, PARTS, TRACKER, Office

SEEDS = range(int(os.environ.get("LORE_TEST_SEEDS", "3")))
ROUNDS = 6
INCREMENTAL = {stage.name for stage in STAGES if stage.increment and stage is not ISSUE_VECTORS}
"""`issue_vectors` is built only with an encoder. The tests of triage cover its updates."""
INEXACT = {stage.name for stage in STAGES if stage.increment and not stage.increment.is_exact}
DRIFTING = INEXACT - {"tracker_items"}
"""`tracker_items` has no keys to count. The sweep always builds it in full, as it reads a source."""
WORDS = [*PARTS, *CODES, "plating", "redis", "steel rubber", "quotation friday", "leaks", "queue"]


@pytest.fixture
def updated(monkeypatch):
    """The names of the stages that have updated a partition instead of building it in full."""
    names, find_changes = set(), build.find_changes

    def record(home, stage, *more):
        if changes := find_changes(home, stage, *more):
            names.add(stage.name)
        return changes

    monkeypatch.setattr(build, "find_changes", record)
    monkeypatch.setattr(workers, "_SPARE_CORES", 0)
    return names


def list_drifted(home):
    return {name for name in INEXACT if any(each.drift for each in home.lake.read_receipts(name).values())}


def read_everything(home):
    """Returns the rows of each view and lake table, the index's answers, and the decision files' lines."""
    found = {f"lake.{each.name}": home.lake.read_all(each) for stage in STAGES for each in stage.tables}
    with connect_views(home, "SHOW TABLES") as views:
        # `spend` is the log of model runs.
        names = (name for name in read_views() if name != "spend")
        found |= {name: views.sql(f"FROM {name}").to_arrow_table().to_pylist() for name in names}
    with home.index.connect() as index:
        found["cards"] = index.execute("SELECT kind, id, body FROM cards").fetchall()
    for project in (None, *CODES[:2], TRACKER, "pump"):
        for words in WORDS:
            # Results with equal scores come in the order of indexing, so only the scores are compared.
            found[f"search for {words} in {project}"] = search(
                home, words, Filters(project=project), limit=1000
            )
    for file in home.root.glob("decisions/*/*"):
        found[str(file.relative_to(home.root))] = enumerate(file.read_bytes().splitlines())
    return {name: Counter(map(repr, rows)) for name, rows in found.items()}


def list_differences(found, clean):
    return [
        f"{name}, only in the {side} home: {row}"
        for side, one, other in (("updated", found, clean), ("rebuilt", clean, found))
        for name, rows in one.items()
        for row in sorted(rows - other.get(name, Counter()))[:2]
    ]


def rebuild(lore, root):
    """Returns a copy of the home in which all that can be derived was deleted and built again."""
    derived = shutil.ignore_patterns("lake", "index.sqlite*", "decisions", "dagster")
    clean = Home.open(shutil.copytree(lore.home.root, root, ignore=derived))
    Lore(clean, lore.capsys)("run")
    return clean


@pytest.mark.parametrize("seed", [pytest.param(n, marks=[pytest.mark.slow] if n else []) for n in SEEDS])
def test_any_changes_and_then_a_sweep_equal_a_clean_rebuild(home, lore, tmp_path, updated, seed):
    office, drifted = Office(lore, tmp_path, seed), set()
    lore("run")
    changes = office.random.sample(CHANGES, len(CHANGES))
    for turn in range(ROUNDS):
        for change in changes[turn::ROUNDS]:
            getattr(office, change)()
        since = ("--since", office.pick_day())
        lore(*office.random.choice([("run",), ("run",), ("sync",), ("run", *since), ("sync", *since)]))
        drifted |= list_drifted(home)
    lore("run")
    assert (updated, drifted | list_drifted(home)) == (INCREMENTAL, DRIFTING)

    lore("sync", "--sweep")
    lore("run")

    assert not list_drifted(home)
    differences = list_differences(read_everything(home), read_everything(rebuild(lore, tmp_path / "clean")))
    assert not differences, "\n".join(differences)
    record = Record(home)
    assert (record.find("MISSING"), record.find("STALE")) == ({}, {})
