import shutil

import pytest

from benchmarks.faults import compare, read_data
from lore_pipelines.home import Home
from tests.faults.direct import skip_dagster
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
    skip_dagster(monkeypatch)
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
