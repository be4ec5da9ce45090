from unittest.mock import Mock

import pytest

from lore_pipelines.catalog.repair import retry_after_damage
from lore_pipelines.errors import DamageError, StorageError


def test_a_run_is_repeated_once_for_each_damaged_file():
    run = Mock(side_effect=[DamageError("a.parquet"), DamageError("b.parquet"), None])
    retry_after_damage(run)
    assert run.call_count == 3


@pytest.mark.parametrize("last", [DamageError("a.parquet"), StorageError("disk full"), KeyboardInterrupt()])
def test_damage_that_comes_back_and_any_other_error_end_the_run(last):
    run = Mock(side_effect=[DamageError("a.parquet"), last, None])
    with pytest.raises(type(last)) as raised:
        retry_after_damage(run)
    assert raised.value is last
