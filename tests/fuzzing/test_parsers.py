from itertools import islice

import pytest

from lore_pipelines.errors import InputError
from lore_pipelines.tracker.payloads.formats import read_payload
from tests.fuzzing.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_an_odd_input_is_read_or_refused_and_never_stops_a_run(name):
    for data in islice(TARGETS[name].make_inputs(seed=0), 150):
        TARGETS[name].check(data)


def test_an_export_with_an_endless_number_is_refused():
    with pytest.raises(InputError, match="thousands of digits"):
        read_payload(b'[{"number": %s}]' % (b"1" * 5000), "issues.json")
