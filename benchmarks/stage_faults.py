"""Interrupts every stage again and again, damages its files, and compares the home with a clean one.

    python benchmarks/stage_faults.py [kill] [disk] [damage]

kill    SIGKILL before a stage's first write to the lake or the ledger, in the next attempt before its second,
        and so on until it finishes. Then the next stage has its turn, so an error is carried to the end.
disk    The same, but from that write on no file can grow, and the stage must end with a storage error.
damage  The files of one stage are cut short in a finished home, which is then repaired.

`faults.py` strikes whole commands at random moments, and so seldom hits a quick stage. This leaves out
Dagster instead. It fails if a stage writes nothing, or if a table that is not listed here gets no rows.
It needs Linux.
"""

import argparse
import os
import resource
import shutil
import signal
import sys
import tempfile
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.faults import STORAGE_ERROR, find_faults, read_data, set_up, start, wait, warm_up
from lore_pipelines.catalog.repair import repair_stage
from lore_pipelines.catalog.stages import STAGES, AnyStage
from lore_pipelines.errors import StorageError
from lore_pipelines.home import Home
from lore_pipelines.llm.backends.selection import choose_backend
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.runner import enrich_stage
from lore_pipelines.planner.readings import run_stage
from lore_pipelines.stages import workers
from lore_pipelines.stages.stage import Stage
from lore_pipelines.storage.folder import Folder
from lore_pipelines.storage.ledger.database import Ledger

MAY_BE_EMPTY = {
    "decision_conflicts",
    "decision_orphans",
    "dismissed_decisions",
    "duplicate_boilerplate",
    "intent_boilerplate",
    "repository_releases",
    "repository_sites",
    "revised_threads",
    "triage_opportunities",
}
"""The tables for which the sample has no rows. Their files are still written, cut and compared."""

STRIKES = {
    "kill": (lambda: os.kill(os.getpid(), signal.SIGKILL), -signal.SIGKILL),
    "disk": (lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)), STORAGE_ERROR),
}
"""Each fault, and the status with which it must end the process."""


def build(home: Home, stage: AnyStage) -> None:
    if isinstance(stage, Stage):
        deque(run_stage(home, stage))
    else:
        deque(enrich_stage(home, stage, choose_backend(home, stage.task), EnrichOptions()))


def build_all(root: Path) -> int:
    home = Home.open(root)
    for stage in STAGES:
        repair_stage(home, stage)
    for stage in STAGES:
        build(home, stage)
    home.ledger.close()
    return 0


def build_until(root: Path, stage: AnyStage, write: int, strike: Callable[[], None]) -> int:
    """Builds a stage, and strikes before the write with that number."""
    home, writes = Home.open(root), count()

    def watch(method: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*arguments: Any) -> Any:
            if next(writes) == write:
                strike()
            return method(*arguments)

        return watched

    Folder.write, Ledger.write = watch(Folder.write), watch(Ledger.write)
    try:
        repair_stage(home, stage)
        build(home, stage)
    except StorageError:
        return STORAGE_ERROR
    return 0


def interrupt(root: Path, stage: AnyStage, fault: str) -> int:
    """Returns how often the stage was interrupted before it finished."""
    strike, expected = STRIKES[fault]
    write = 0
    while (status := wait(start(partial(build_until, root, stage, write, strike)))) == expected:
        write += 1
    if status or not write:
        sys.exit(f"FAILED: {fault} at write {write} of {stage.name} ended with {status}")
    return write


def damage(root: Path, clean: Path, stage: AnyStage) -> int:
    """Cuts the stage's files one kind at a time: its tables, its receipts, and what it keeps elsewhere."""
    tables = [f"lake/{table.name}/*" for table in stage.tables] or ["index.sqlite"]
    for patterns in ([*tables, f"lake/_keys/{stage.name}/*"], [f"lake/_receipts/{stage.name}/*"]):
        if not (paths := [path for pattern in patterns for path in root.glob(pattern)]):
            print(f"{stage.name} has no files {patterns}", file=sys.stderr)
            return 1
        for path in paths:
            os.truncate(path, path.stat().st_size // 2)
        build_all(root)
        if find_faults(root, clean, with_doctor=False):
            return 1
    return 0


def check_coverage(clean: Path) -> int:
    rows = read_data(clean)
    empty = {table.name for stage in STAGES for table in stage.tables if not rows[f"lake.{table.name}"]}
    if untried := sorted(empty - MAY_BE_EMPTY):
        print(f"Give tests/faults/company.py something that fills {', '.join(untried)}", file=sys.stderr)
    return int(bool(untried))


def copy_home(source: Path, target: Path) -> Path:
    shutil.rmtree(target, ignore_errors=True)
    return shutil.copytree(source, target, ignore=shutil.ignore_patterns("sample"))


def run_trials(fault: str, installed: Path, clean: Path, root: Path) -> bool:
    if fault == "damage":
        failed = [
            stage.name
            for stage in STAGES
            if wait(start(partial(damage, copy_home(clean, root), clean, stage)))
        ]
        print(f"damage {len(STAGES) - len(failed)} of {len(STAGES)} stages are repaired", *failed)
        return not failed
    copy_home(installed, root)
    strikes = sum(interrupt(root, stage, fault) for stage in STAGES)
    is_clean = not wait(start(partial(find_faults, root, clean)))
    verdict = "the data is that of a clean run" if is_clean else "FAILED"
    print(f"{fault:6} {strikes} times in {len(STAGES)} stages: {verdict}")
    return is_clean


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", metavar="FAULT")
    known = [*STRIKES, "damage"]
    faults = parser.parse_args().faults or known
    if unknown := set(faults) - set(known):
        parser.error(f"{min(unknown)} is not one of {', '.join(known)}")
    warm_up()
    # A worker process would not count its writes.
    workers._SPARE_CORES = 0
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        installed = set_up(Path(scratch))
        clean = copy_home(installed, Path(scratch, "clean"))
        if wait(start(partial(build_all, clean))) or wait(start(partial(check_coverage, clean))):
            sys.exit("The clean run does not cover every stage")
        results = [run_trials(fault, installed, clean, Path(scratch, "trial")) for fault in faults]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
