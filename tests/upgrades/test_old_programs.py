import shutil

import pytest

from lore_pipelines.home import Home
from tests.upgrades.surface import SURFACES, list_surface, load_surface


@pytest.fixture(scope="module")
def now(tmp_path_factory, empty_home):
    return list_surface(Home.open(shutil.copytree(empty_home, tmp_path_factory.mktemp("surface") / "home")))


@pytest.mark.parametrize("release", sorted(SURFACES.glob("*.txt")), ids=lambda path: path.stem)
def test_all_that_a_release_offered_to_programs_is_still_there(now, release):
    then = load_surface(release)
    assert then.keys() - now.keys() == set()
    assert {name: gone for name, parts in then.items() if (gone := parts - now[name])} == {}
