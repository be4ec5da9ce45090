"""Injects a fault into a command, runs it again, and compares the home with a clean run's, row by row.

    python benchmarks/faults.py [--kill 200] [--disk 30] [--twice 12] [--backfill 10] [--seed 0]

kill      SIGKILL after a random share of the CPU time that the command needs, so that it lands in the work
          however busy the machine is. One trial in four is killed a second time.
disk      The home is on a tmpfs with a random share of the room that the command needs. Where mounting is
          not allowed, the size of a file is limited instead.
twice     The same command starts again at a random moment of the first.
backfill  Everything is approved at a random moment of `lore rebuild`.

The home has the sample sources, a chat and a tiny encoder, and each command is forked from a process that has
done the imports. This needs Linux. `stage_faults.py` aims at each stage in turn.
"""

import argparse
import gc
import importlib
import io
import math
import os
import pkgutil
import random
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import closing, redirect_stderr, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import cycle
from pathlib import Path

import lore_pipelines

COMMANDS = {"sync": ("sync",), "enrich": ("enrich", "all"), "approval": ("review", "approve", "--all")}
_SETTLED = "approval and run"
STORAGE_ERROR = 9
_KEPT_TABLES = ("mail_sightings", "tracker_payloads", "model_answers", "events", "matters", "tasks")
# A table (None) or column that only records how the work was split into runs, or the order of reading.
_NOT_COMPARED = {
    "model_runs": None,
    "source_attempts": None,
    "backend_attempts": None,
    "mail_sightings": "id",
    "mail_months": "version",
}

Data = dict[str, list[str]]


def read_data(root: Path) -> Data:
    """Returns all rows of the ledger, lake and index, and the stored files' hashes, without write times."""
    import numpy as np
    import sqlalchemy as sa

    from lore_pipelines.ask.vector_store import LISTING
    from lore_pipelines.catalog.stages import STAGES
    from lore_pipelines.home import Home
    from lore_pipelines.search.shards import list_shards
    from lore_pipelines.storage.ledger.schema import load_metadata

    home = Home(root)
    rows: dict[str, object] = {"files": home.files.list_hashes()}
    for table in (table for stage in STAGES for table in stage.tables):
        rows[f"lake.{table.name}"] = list(home.lake.read_all(table))
    with home.ledger.read() as connection:
        for name, declared in load_metadata().tables.items():
            if left_out := _NOT_COMPARED.get(name, "nothing"):
                query = sa.select(*(column for column in declared.c if column.name != left_out))
                rows[f"ledger.{name}"] = connection.execute(query).all()
    home.ledger.close()
    with home.index.connect() as index:
        rows["index.cards"] = index.execute("SELECT kind, id, body FROM cards").fetchall()
        indexed = " UNION ALL ".join(f"SELECT rowid chunk FROM {shard.table}" for shard in list_shards(index))
        rows["index.text"] = index.execute(
            f"SELECT id, title, label, heading, text FROM ({indexed}) JOIN chunk_texts USING (chunk)"
            " JOIN chunks ON chunks.number = chunk JOIN entries ON entries.number = entry"
        ).fetchall()
    for path in sorted(root.glob("vectors/passages-*.sqlite")):
        with closing(sqlite3.connect(path)) as store:
            # A month lists its passages in the order in which they were indexed, which may vary.
            rows[f"vectors.{path.stem}"] = [
                (month, checksum, passage.tobytes())
                for month, checksum, listing in store.execute("SELECT month, checksum, listing FROM months")
                for passage in np.frombuffer(listing, LISTING)
            ]
    days = [datetime.now(UTC) - timedelta(days=ago) for ago in (0, 1)]
    now = re.compile(
        "|".join(rf"{d:%F}T[\d:.+Z]+|datetime\({d.year}, {d.month}, {d.day}, [^)]*" for d in days)
    )
    return {name: sorted(now.sub("now", repr(row)) for row in found) for name, found in rows.items()}


def compare(clean: Data, found: Data) -> list[str]:
    return [
        f"{name}: {[*sorted(set(rows) ^ set(found.get(name, ()))), 'a row is doubled'][0][:400]}"
        for name, rows in clean.items()
        if rows != found.get(name)
    ]


def read_committed_rows(root: Path) -> set[str]:
    """Returns the rows that an interrupted run committed, which the next run must keep unchanged."""
    # A copy is read, because opening the ledger itself would make SQLite recover from the fault.
    with tempfile.TemporaryDirectory() as copy:
        for file in root.glob("ledger.sqlite*"):
            shutil.copy(file, copy)
        with closing(sqlite3.connect(Path(copy, "ledger.sqlite"))) as ledger:
            return {
                f"{name} {row}" for name in _KEPT_TABLES for row in ledger.execute(f"SELECT * FROM {name}")
            }


def start(work: Callable[[], int]) -> int:
    sys.stdout.flush()
    if pid := os.fork():
        return pid
    try:
        os._exit(work())
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def wait_for_cpu(pid: int, until: float = math.inf) -> float:
    """Waits until a child has ended or has used `until` CPU seconds, and returns the seconds used."""
    while True:
        has_ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        seconds = int(Path(f"/proc/{pid}/schedstat").read_bytes().split()[0]) / 1e9
        if has_ended or seconds >= until:
            return seconds
        time.sleep(min(max((until - seconds) / 2, 0.0003), 0.05))


def wait(pid: int) -> int:
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def call(root: Path, *arguments: str) -> int:
    from lore_pipelines.cli.main import run

    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return run(["--home", str(root), *arguments])


def set_up(scratch: Path) -> Path:
    """Returns a home that has its sources, and has built nothing."""
    import pytest

    from lore_pipelines.home import Home
    from tests.faults import company

    def install() -> int:
        company.write_encoder(scratch)
        company.install_company(home := Home.open(scratch / "home"))
        home.ledger.close()
        return 0

    company.use_chat_plugin(scratch, pytest.MonkeyPatch())
    if wait(start(install)):
        sys.exit("The sample could not be installed")
    company.use_encoder(scratch, pytest.MonkeyPatch())
    return scratch / "home"


def find_faults(root: Path, clean: Path, *, with_doctor: bool = True) -> int:
    """Prints how a home differs from the clean one and what `lore doctor` finds. Returns 1 if anything."""
    from lore_pipelines.home import Home
    from lore_pipelines.operations.doctor import check_home

    faults = compare(read_data(clean), read_data(root))
    if with_doctor:
        faults += [f"doctor: {check.message}" for check in check_home(Home(root)) if not check.ok]
    return report(faults)


def report(faults: list[str]) -> int:
    print(*faults, sep="\n", end="\n" if faults else "", file=sys.stderr, flush=True)
    return int(bool(faults))


@dataclass(frozen=True)
class Step:
    arguments: tuple[str, ...]
    before: Path
    after: Path
    """The home as a clean run leaves it."""
    seconds: float

    def prepare(self, root: Path) -> None:
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(self.before, root)

    def start(self, root: Path) -> int:
        return start(lambda: call(root, *self.arguments))

    def check_recovery(self, root: Path) -> int:
        from lore_pipelines.stages import workers

        # Starting workers would double the cost of a trial. The run with the fault did use workers.
        workers._SPARE_CORES = 0
        kept = read_committed_rows(root)
        if status := call(root, *self.arguments) or finish_index(root, self.arguments):
            return status
        lost = [f"lost: {row[:400]}" for row in kept - read_committed_rows(root)]
        return report(lost) | find_faults(root, self.after)


def kill(step: Step, root: Path, rng: random.Random) -> bool:
    """Kills the command at a random point. Each fault returns whether its commands ended as they should."""

    def run_until(seconds: float) -> int:
        wait_for_cpu(pid := step.start(root), seconds)
        os.kill(pid, signal.SIGKILL)
        return wait(pid)

    status = share = 0.0
    # If the command finishes before it is killed, the trial starts over.
    while not status:
        step.prepare(root)
        status = run_until(step.seconds * (share := rng.random()))
    if status < 0 and rng.random() < 0.25:
        status = run_until(step.seconds * (1 - share) * rng.random())
    return status <= 0


def fill_disk(step: Step, root: Path, rng: random.Random) -> bool:
    def measure(folder: Path) -> int:
        return sum(-(-file.stat().st_size // 4096) * 4096 for file in folder.rglob("*") if file.is_file())

    def run_limited(limit: int | None, home: Path) -> int:
        if limit is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        # The command's error message is expected and hidden. A traceback still shows.
        with redirect_stderr(io.StringIO()):
            return call(home, *step.arguments)

    disk, status = root.with_name("disk"), 0
    disk.mkdir(exist_ok=True)
    while not status:
        room = int(rng.random() * (max(measure(step.after) - measure(step.before), 0) + 2**19))
        mount = ["mount", "-t", "tmpfs", "-o", f"size={measure(step.before) + room + 4096}", "tmpfs", disk]
        is_mounted = subprocess.run(mount, capture_output=True).returncode == 0
        try:
            step.prepare(disk / "home")
            status = wait(start(partial(run_limited, None if is_mounted else room // 8, disk / "home")))
            shutil.rmtree(root, ignore_errors=True)
            shutil.copytree(disk / "home", root)
        finally:
            if is_mounted:
                subprocess.run(["umount", "--lazy", disk], check=True)
    return status == STORAGE_ERROR


def run_twice(step: Step, root: Path, rng: random.Random) -> bool:
    step.prepare(root)
    wait_for_cpu(first := step.start(root), step.seconds * rng.random() ** 3)
    return [wait(step.start(root)), wait(first)] == [0, 0]


def run_in_backfill(step: Step, root: Path, rng: random.Random) -> bool:
    step.prepare(root)
    wait_for_cpu(backfill := start(lambda: call(root, "rebuild")), 4 * rng.random())
    return [wait(step.start(root)), wait(backfill), wait(start(lambda: call(root, "run")))] == [0, 0, 0]


FAULTS = {
    "kill": (kill, 200),
    "disk": (fill_disk, 30),
    "twice": (run_twice, 12),
    "backfill": (run_in_backfill, 10),
}


def finish_index(root: Path, arguments: tuple[str, ...]) -> int:
    """An approval indexes its Matters only if that needs no waiting, and otherwise leaves them to a sync."""
    return call(root, "sync", "--index-only") if arguments == COMMANDS["approval"] else 0


def run_cleanly(scratch: Path) -> dict[str, Step]:
    def keep(name: str) -> Path:
        return shutil.copytree(home, scratch / name, ignore=shutil.ignore_patterns("sample"))

    home, steps = set_up(scratch), {}
    before = keep("installed")
    for name, arguments in COMMANDS.items():
        seconds = wait_for_cpu(pid := start(partial(call, home, *arguments)))
        if status := wait(pid) or wait(start(partial(finish_index, home, arguments))):
            sys.exit(f"The clean {name} ended with {status}")
        steps[name] = Step(arguments, before, before := keep(name), seconds)
    # An approval leaves the Project Hints to the next run, and a backfill trial ends with such a run.
    wait(start(partial(call, home, "run")))
    steps[_SETTLED] = replace(steps["approval"], after=keep("settled"))
    return steps


def warm_up() -> None:
    """Imports what the commands need. It opens nothing, as forking is unsafe with threads or databases."""
    os.environ.update(LORE_DEBUG="1", DAGSTER_DISABLE_TELEMETRY="1", HF_HUB_OFFLINE="1")
    # Hides the warnings about semaphores that a killed run could not remove.
    os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"
    preloaded = re.compile(
        r"lore_pipelines\.(?!web|mcp|train|llm\.backends|.*(?:migrations|training|evaluation))"
    )
    for module in pkgutil.walk_packages(lore_pipelines.__path__, "lore_pipelines."):
        if preloaded.match(module.name) and not module.name.startswith("lore_pipelines.cli."):
            importlib.import_module(module.name)
    for name in ("lore_pipelines.cli.enrich", "lore_pipelines.cli.review", "pandas", "alembic.command"):
        importlib.import_module(name)
    gc.set_threshold(100_000)
    gc.freeze()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for fault in FAULTS:
        parser.add_argument(f"--{fault}", type=int, metavar="TRIALS")
    parser.add_argument("--seed", type=int, default=0)
    options = vars(parser.parse_args())
    counts = {fault: options[fault] for fault in FAULTS if options[fault]}
    tried, passed = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    warm_up()
    # After Ctrl-C, the results so far are still printed.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, suppress(KeyboardInterrupt):
        steps, root = run_cleanly(Path(scratch)), Path(scratch, "trial")
        for fault, count in (counts or {fault: default for fault, (_, default) in FAULTS.items()}).items():
            for number, name in zip(range(count), cycle([_SETTLED] if fault == "backfill" else COMMANDS)):
                rng = random.Random(f"{options['seed']} {number}")
                ended_properly = FAULTS[fault][0](steps[name], root, rng)
                has_passed = ended_properly and not wait(start(partial(steps[name].check_recovery, root)))
                tried[fault, name] += 1
                passed[fault, name] += has_passed
                if not has_passed:
                    print(f"FAILED {'after' if ended_properly else 'in'} the fault: {fault} {number}, {name}")
    for (fault, name), count in tried.items():
        print(f"{fault:9} {name:16} {passed[fault, name]:4} of {count} end with the data of a clean run")
    sys.exit(passed != tried)


if __name__ == "__main__":
    main()
