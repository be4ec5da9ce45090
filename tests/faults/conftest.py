import shutil

import pytest

from benchmarks.faults import compare, read_data
from lore_pipelines.catalog.repair import repair_stage
from lore_pipelines.errors import LoreError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.pipeline import chains
from lore_pipelines.planner.chain import list_model_inputs
from lore_pipelines.stages.build import build_stage
from tests.faults.filling import fill


@pytest.fixture(scope="session")
def filled(tmp_path_factory, empty_home):
    folder = tmp_path_factory.mktemp("filled")
    home = Home.open(shutil.copytree(empty_home, folder / "home"))
    fill(home, folder / "sources")
    home.ledger.close()
    return folder, read_data(home.root)


@pytest.fixture
def home(tmp_path, filled, monkeypatch):
    """A copy of the filled home, in which `sync` skips Dagster. `test_trials.py` covers runs with Dagster."""

    def build_directly(caller, chain, scope, models):
        if models:
            return launch(caller, chain, scope, models)
        for step in chain:
            caller.begun.add(step.stage.name)
            for upstream in list_model_inputs(step.stage):
                caller.add(upstream.name, repair_stage(caller.home, upstream), 0)
            try:
                caller.add(step.stage.name, list(build_stage(caller.home, step.stage)), 0)
            except StorageError:
                raise
            except LoreError as error:
                caller.errors.append(error)
        return None

    launch = chains._launch
    monkeypatch.setattr(chains, "_launch", build_directly)
    monkeypatch.setattr(chains, "report_home", lambda _: None)
    home = Home.open(shutil.copytree(filled[0] / "home", tmp_path / "home"))
    with home.index.update():
        return home


@pytest.fixture
def sources(filled):
    """The folder of sources. If a test renames it to `away`, it is moved back afterwards."""
    yield filled[0] / "sources"
    if (filled[0] / "away").exists():
        (filled[0] / "away").rename(filled[0] / "sources")


@pytest.fixture
def differences(filled):
    """A function that lists how a home's data differs from the undamaged home's."""
    return lambda home: compare(filled[1], read_data(home.root))
