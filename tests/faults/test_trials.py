import subprocess
import sys
from pathlib import Path

import pytest

from lore_pipelines.catalog.stages import STAGES

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "faults.py"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="The trials fork, and read /proc")
def test_after_a_kill_a_full_disk_or_a_second_run_the_next_run_ends_with_the_clean_data():
    trials = ["--kill", "6", "--disk", "3", "--twice", "3", "--backfill", "1", "--seed", "1"]
    done = subprocess.run([sys.executable, SCRIPT, *trials], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("end with the data of a clean run") == 10


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="The trials fork")
def test_every_stage_survives_kills_a_full_disk_and_damage():
    """This also fails if the trials' home gives a new stage, or a new table, nothing to build."""
    command = [sys.executable, SCRIPT.with_name("stage_faults.py")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(f" {len(STAGES)} stages") == 3
