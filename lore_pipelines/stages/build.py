"""Finds a stage's stale partitions and builds them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from lore_pipelines.errors import LoreError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.progress import track
from lore_pipelines.stages.stage import BuildResult, Output, Stage
from lore_pipelines.stages.workers import map_in_workers
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.storage.receipt import Receipt


@dataclass(frozen=True)
class Plan:
    fingerprints: Mapping[str, str | None]
    """The current fingerprint of every partition that has input."""
    fresh: Mapping[str, Receipt]
    stale: tuple[str, ...]
    """The partitions to build, and the partitions to delete because their input is gone."""


def plan_stage(home: Home, stage: Stage, is_selected: Callable[[str], bool] = lambda _: True) -> Plan:
    """Finds which selected partitions are stale. Others are skipped, as a fingerprint may ask a server."""
    found = stage.fingerprint(home)
    fingerprints = {
        partition: None if (inputs := found[partition]) is None else hash_values(stage.version, inputs)
        for partition in filter(is_selected, found)
    }
    receipts = home.lake.read_receipts(stage.name)
    stored = {table.name: home.lake.list_partitions(table) for table in stage.tables}
    is_intact = stage.is_intact is None or stage.is_intact(home)
    damaged = home.lake.find_damage(stage.name, receipts) if is_intact else receipts
    fresh = {
        partition: receipt
        for partition, receipt in receipts.items()
        if receipt.fingerprint is not None
        and receipt.fingerprint == fingerprints.get(partition)
        and receipt.sizes.keys() == stored.keys()
        and partition not in damaged
    }
    known = set(filter(is_selected, set(fingerprints).union(receipts, *stored.values())))
    return Plan(fingerprints, fresh, tuple(sorted(known.difference(fresh))))


def lock_stage(home: Home, name: str) -> AbstractContextManager[object]:
    """Returns the lock that lets one run at a time build a stage. It is released if the run is killed."""
    return home.locks.hold(name)


def is_distributed(home: Home, stage: Stage) -> bool:
    """Returns whether several machines build the stage together, locking one partition each."""
    return stage.parallel and bool(home.cluster and home.cluster.broker)


def build_stage(
    home: Home, stage: Stage, is_selected: Callable[[str], bool] = lambda _: True, *, force: bool = False
) -> Iterator[BuildResult]:
    """Brings the selected partitions up to date, and yields each one, including those already fresh.

    A partition that fails does not stop the others. The first error is raised after they are built.
    """
    with home.locks.hold(stage.name, shared=is_distributed(home, stage)):
        plan = plan_stage(home, stage, is_selected)
        if not force:
            yield from (BuildResult(name, receipt, False) for name, receipt in plan.fresh.items())
        due = sorted([*plan.stale, *plan.fresh]) if force else plan.stale
        if due:
            home.lake.check(*stage.reads)
        for partition in due:
            if partition not in plan.fingerprints:
                delete_partition(home, stage.name, stage.tables, partition)
                yield BuildResult(partition, None, True)
        jobs = [(name, plan.fingerprints[name]) for name in due if name in plan.fingerprints]
        yield from _build_all(home, stage, jobs)


def _build_all(home: Home, stage: Stage, jobs: list[tuple[str, str | None]]) -> Iterator[BuildResult]:
    """Builds each job, which is a partition with the fingerprint of its inputs."""
    build = partial(_build_one, stage)
    results = map_in_workers(build, home, jobs) if stage.parallel else (build(home, job) for job in jobs)
    errors = []
    for result in track(results, stage.name, len(jobs)):
        if isinstance(result, LoreError):
            errors.append(result)
        else:
            yield result
    if errors:
        raise errors[0]


def _build_one(stage: Stage, home: Home, job: tuple[str, str | None]) -> BuildResult | LoreError:
    partition, fingerprint = job
    try:
        with lock_stage(home, f"{stage.name}/{partition}") if is_distributed(home, stage) else nullcontext():
            output = stage.build(home, partition)
            receipt = _store(home, stage, partition, fingerprint, output)
    except LoreError as error:
        return error
    return output.error or BuildResult(partition, receipt, True)


def _store(home: Home, stage: Stage, partition: str, fingerprint: str | None, output: Output) -> Receipt:
    # The receipt goes first and comes back last, so that a crash in between leaves the partition stale.
    home.lake.delete_receipt(stage.name, partition)
    rows = {table: output.rows.get(table, ()) for table in stage.tables}
    files = {table.name: home.lake.write(table, partition, records) for table, records in rows.items()}
    is_done = output.complete and not (output.error or any(failure.transient for failure in output.failures))
    receipt = Receipt(
        fingerprint=fingerprint if is_done else None,
        version=hash_values(output.version, *files.values()),
        sizes={name: size for name, (_, size) in files.items()},
        hashes={name: sha256 for name, (sha256, _) in files.items()},
        counts={**{table.name: len(records) for table, records in rows.items()}, **output.counts},
        failures=tuple(output.failures),
        built_at=datetime.now(UTC),
    )
    home.lake.write_receipt(stage.name, partition, receipt)
    return receipt


def delete_partition(home: Home, stage: str, tables: Iterable[Table[Any]], partition: str) -> None:
    home.lake.delete_receipt(stage, partition)
    for table in tables:
        home.lake.delete(table, partition)
