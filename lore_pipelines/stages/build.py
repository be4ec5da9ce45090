"""Finds a stage's stale partitions and builds them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

import pyarrow as pa

from lore_pipelines.errors import LoreError, StorageError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.progress import track
from lore_pipelines.stages.changes import find_changes, list_keys, save_keys
from lore_pipelines.stages.stage import BuildResult, Changes, Output, Stage
from lore_pipelines.stages.workers import map_in_workers
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.storage.receipt import FAILED, Receipt


@dataclass(frozen=True)
class Plan:
    fingerprints: Mapping[str, str | None]
    """The current fingerprint of every partition that has input."""
    fresh: Mapping[str, Receipt]
    stale: tuple[str, ...]
    """The partitions to build, and the partitions to delete because their input is gone."""
    outdated: Mapping[str, Receipt]
    """The stale partitions that are complete and undamaged, and so can be updated instead of rebuilt."""


@dataclass(frozen=True)
class _Job:
    partition: str
    fingerprint: str | None
    previous: Receipt | None
    """The receipt of the content to update. None asks for a full build."""


@dataclass(frozen=True)
class _FailedJob:
    partition: str
    error: LoreError


def plan_stage(home: Home, stage: Stage, is_selected: Callable[[str], bool] = lambda _: True) -> Plan:
    """Finds which selected partitions are stale. Others are skipped, as a fingerprint may ask a server."""
    found = stage.fingerprint(home)
    fingerprints = {
        partition: None if (inputs := found[partition]) is None else hash_values(stage.version, inputs)
        for partition in filter(is_selected, found)
    }
    return _compare(home, stage, is_selected, fingerprints)


def _compare(
    home: Home, stage: Stage, is_selected: Callable[[str], bool], fingerprints: Mapping[str, str | None]
) -> Plan:
    receipts = home.lake.read_receipts(stage.name)
    stored = {table.name: home.lake.list_partitions(table) for table in stage.tables}
    is_intact = stage.is_intact is None or stage.is_intact(home)
    damaged = home.lake.find_damage(stage.name, receipts) if is_intact else receipts
    can_resume = stage.increment and not stage.increment.list_keys
    whole = {
        partition: receipt
        for partition, receipt in receipts.items()
        if receipt.fingerprint or can_resume
        if receipt.sizes.keys() == stored.keys() and partition not in damaged
    }
    fresh = {
        name: receipt
        for name, receipt in whole.items()
        if receipt.fingerprint and receipt.fingerprint == fingerprints.get(name)
        if receipt.stage_version == stage.version
    }
    stale = sorted(filter(is_selected, set(fingerprints).union(receipts, *stored.values()) - fresh.keys()))
    return Plan(fingerprints, fresh, tuple(stale), {name: whole[name] for name in stale if name in whole})


def lock_stage(home: Home, name: str) -> AbstractContextManager[object]:
    """Returns the lock that lets one run at a time build a stage. It is released if the run is killed."""
    return home.locks.hold(name)


def is_distributed(home: Home, stage: Stage) -> bool:
    """Returns whether several machines build the stage together, locking one partition each."""
    return stage.parallel and bool(home.cluster and home.cluster.broker)


def build_stage(
    home: Home,
    stage: Stage,
    is_selected: Callable[[str], bool] = lambda _: True,
    *,
    force: bool = False,
    fingerprints: Mapping[str, str | None] | None = None,
    on_error: Callable[[str, LoreError], object] = lambda partition, error: None,
) -> Iterator[BuildResult]:
    """Brings the selected partitions up to date, and yields each one, including those already fresh.

    `fingerprints` from a plan of the same partitions save looking at a source twice. A partition that fails
    does not stop the others. `on_error` hears of it at once, and the first error is raised at the end.
    """
    with home.locks.hold(stage.name, shared=is_distributed(home, stage)):
        if fingerprints is None:
            plan = plan_stage(home, stage, is_selected)
        else:
            selected = {name: each for name, each in fingerprints.items() if is_selected(name)}
            plan = _compare(home, stage, is_selected, selected)
        if not force:
            yield from (BuildResult(name, receipt, False) for name, receipt in plan.fresh.items())
        due = sorted([*plan.stale, *plan.fresh]) if force else plan.stale
        if due:
            home.lake.check(*stage.reads)
        for partition in due:
            if partition not in plan.fingerprints:
                if stage.discard:
                    stage.discard(home, partition)
                delete_partition(home, stage.name, stage.tables, partition)
                yield BuildResult(partition, None, True)
        jobs = [
            _Job(name, plan.fingerprints[name], None if force else plan.outdated.get(name))
            for name in due
            if name in plan.fingerprints
        ]
        yield from _build_all(home, stage, jobs, on_error)


def _build_all(
    home: Home, stage: Stage, jobs: list[_Job], on_error: Callable[[str, LoreError], object]
) -> Iterator[BuildResult]:
    build, sizes = partial(_build_one, stage), None
    if stage.weigh and jobs:
        weights = stage.weigh(home)
        jobs = jobs[::-1]
        sizes = [weights.get(job.partition, 0) for job in jobs]
    results = map_in_workers(build, home, jobs) if stage.parallel else (build(home, job) for job in jobs)
    errors = []
    for result in track(results, stage.name, len(jobs), sizes):
        if isinstance(result, _FailedJob):
            on_error(result.partition, result.error)
            errors.append(result.error)
        else:
            yield result
    if errors:
        raise errors[0]


def _build_one(stage: Stage, home: Home, job: _Job) -> BuildResult | _FailedJob:
    partition, is_shared = job.partition, is_distributed(home, stage)
    try:
        with lock_stage(home, f"{stage.name}/{partition}") if is_shared else nullcontext():
            keys = list_keys(home, stage, partition)
            changes = find_changes(home, stage, partition, keys, job.previous) if job.previous else None
            if stage.increment and changes:
                output = stage.increment.update(home, partition, changes)
            else:
                output = stage.build(home, partition)
            receipt = _store(home, stage, job, output, keys, changes)
    except LoreError as error:
        _mark_failed(home, stage, partition)
        return _FailedJob(partition, error)
    return _FailedJob(partition, output.error) if output.error else BuildResult(partition, receipt, True)


def _mark_failed(home: Home, stage: Stage, partition: str) -> None:
    """Keeps a partition stale until a build succeeds, even if its inputs go back to what they were."""
    with suppress(StorageError):
        receipt = home.lake.read_receipts(stage.name).get(partition)
        if receipt and receipt.fingerprint and partition not in home.lake.find_damage(stage.name):
            home.lake.write_receipt(stage.name, partition, replace(receipt, fingerprint=FAILED))


def _store(
    home: Home, stage: Stage, job: _Job, output: Output, keys: pa.Table | None, changes: Changes | None
) -> Receipt:
    # The receipt goes first and comes back last, so that a crash in between leaves the partition stale.
    home.lake.delete_receipt(stage.name, job.partition)
    files, counts = {}, {}
    for table in stage.tables:
        if changes and table not in output.rows:
            files[table.name] = changes.previous.hashes[table.name], changes.previous.sizes[table.name]
            counts[table.name] = changes.previous.counts[table.name]
        else:
            rows = output.rows.get(table, ())
            files[table.name], counts[table.name] = home.lake.write(table, job.partition, rows), len(rows)
    is_done = output.complete and not (output.error or any(failure.transient for failure in output.failures))
    is_exact = stage.increment is None or stage.increment.is_exact
    receipt = Receipt(
        fingerprint=job.fingerprint if is_done else None,
        version=hash_values(output.version, *files.values()),
        sizes={name: size for name, (_, size) in files.items()},
        hashes={name: sha256 for name, (sha256, _) in files.items()},
        counts={**counts, **output.counts},
        failures=tuple(output.failures),
        built_at=datetime.now(UTC),
        keys=None if keys is None else save_keys(home, stage, job.partition, keys),
        drift=changes.previous.drift + len(changes.keys) if changes and not is_exact else 0,
        details=output.details,
        stage_version=stage.version,
    )
    home.lake.write_receipt(stage.name, job.partition, receipt)
    return receipt


def delete_partition(home: Home, stage: str, tables: Iterable[Table[Any]], partition: str) -> None:
    home.lake.delete_receipt(stage, partition)
    home.lake.delete_keys(stage, partition)
    for table in tables:
        home.lake.delete(table, partition)
