import os
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from lore_pipelines.errors import NetworkError
from lore_pipelines.stages.build import build_stage
from lore_pipelines.stages.stage import Grain, Output, Stage
from lore_pipelines.stages.workers import start_workers
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.storage.receipt import Failure


@dataclass(frozen=True)
class Word:
    text: str


WORDS = Table("words", Word)


@pytest.fixture
def inputs():
    return {"2026-01": "one", "2026-02": "two"}


@pytest.fixture
def stage(inputs):
    def build(_, month):
        if inputs[month] == "unreachable":
            raise NetworkError("no answer")
        failures = [Failure("item", "busy", transient=True)] if inputs[month] == "busy" else []
        return Output({WORDS: [Word(inputs[month].upper())]}, failures=failures)

    return Stage("shouting", Grain.MONTH, (), (WORDS,), lambda _: inputs, build)


def run(home, stage, **options):
    return [built.partition for built in build_stage(home, stage, **options) if built.recomputed]


def test_only_what_changed_is_built_again(home, stage, inputs):
    assert run(home, stage) == ["2026-01", "2026-02"]
    assert run(home, stage) == []
    inputs["2026-02"] = "three"
    assert run(home, stage) == ["2026-02"]
    assert run(home, stage, force=True) == run(home, replace(stage, version=2)) == ["2026-01", "2026-02"]


def test_equal_output_keeps_its_version_so_later_stages_stay_fresh(home, stage, inputs):
    run(home, stage)
    before = home.lake.read_versions("shouting")
    inputs.update({"2026-01": "One", "2026-02": "other"})
    run(home, stage)
    after = home.lake.read_versions("shouting")
    assert [after[month] == before[month] for month in inputs] == [True, False]


def test_a_partition_whose_input_is_gone_is_deleted(home, stage, inputs):
    run(home, stage)
    del inputs["2026-01"]
    assert (run(home, stage), run(home, stage)) == (["2026-01"], [])
    assert list(home.lake.read_all(WORDS)) == [Word("TWO")]


def test_a_lost_or_cut_file_is_made_again(home, stage):
    run(home, stage)
    Path(home.lake.locate(WORDS, "2026-01")).unlink()
    Path(home.lake.locate(WORDS, "2026-02")).write_bytes(b"PAR1")
    run(home, stage)
    assert list(home.lake.read_all(WORDS)) == [Word("ONE"), Word("TWO")]


@pytest.mark.parametrize("content", [b"", b"{}", b"[]", b"null", b'{"version": "\xff"}', b'{"version": "1'])
def test_a_partition_with_a_damaged_receipt_is_built_again(home, stage, content):
    run(home, stage)
    home.lake.folder.write("_receipts/shouting/2026-01.json", content)
    assert (run(home, stage), run(home, stage)) == (["2026-01"], [])


def test_a_failing_partition_does_not_hold_up_the_rest_and_a_retry_skips_them(home, stage, inputs):
    inputs["2026-01"] = "unreachable"
    with pytest.raises(NetworkError):
        run(home, stage)
    inputs["2026-01"] = "one"
    assert run(home, stage) == ["2026-01"]


def test_an_item_that_may_work_next_time_is_tried_next_time(home, stage, inputs):
    inputs["2026-01"] = "busy"
    run(home, stage)
    assert run(home, stage) == ["2026-01"]


def list_months(_):
    return {f"2026-0{month}": "" for month in range(1, 7)}


def name_process(_, month):
    if month == "2026-06":
        raise NetworkError("no answer", "Try again.")
    return Output({WORDS: [Word(str(os.getpid()))]})


@pytest.mark.skipif(os.cpu_count() == 1, reason="with one core there are no workers")
def test_workers_share_the_partitions_and_hand_back_their_errors(home):
    stage = Stage("shared", Grain.MONTH, (), (WORDS,), list_months, name_process, parallel=True)
    with start_workers(), pytest.raises(NetworkError) as raised:
        run(home, stage)

    assert raised.value.suggestion == "Try again."
    words = list(home.lake.read_all(WORDS))
    assert len(words) == 5
    assert len(set(words)) > 1
