"""Finds a stage's stale partitions and builds them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from lore_pipelines.errors import LoreError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.progress import track
from lore_pipelines.stages.stage import Built, Output, Stage
from lore_pipelines.stages.workers import map_in_workers
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.storage.receipt import Receipt


@dataclass(frozen=True)
class Plan:
    fingerprints: Mapping[str, str | None]
    """Of every partition that has input."""
    fresh: Mapping[str, Receipt]
    stale: tuple[str, ...]
    """Those to build, and those to delete because their input is gone."""


def plan_stage(home: Home, stage: Stage, wanted: Callable[[str], bool] = lambda _: True) -> Plan:
    """Of the wanted partitions. No other's fingerprint is looked up, as that may ask a server."""
    found = stage.fingerprint(home)
    fingerprints = {
        partition: None if (inputs := found[partition]) is None else hash_values(stage.version, inputs)
        for partition in filter(wanted, found)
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
    known = set(filter(wanted, set(fingerprints).union(receipts, *stored.values())))
    return Plan(fingerprints, fresh, tuple(sorted(known.difference(fresh))))


def lock_stage(home: Home, name: str) -> AbstractContextManager[object]:
    """Makes two runs of one stage take turns. The system releases it if a run is killed."""
    return home.locks.hold(name)


def is_spread(home: Home, stage: Stage) -> bool:
    """Whether workers on several machines build it together, taking turns only on one partition."""
    return stage.parallel and bool(home.cluster and home.cluster.broker)


def build_stage(
    home: Home, stage: Stage, wanted: Callable[[str], bool] = lambda _: True, *, force: bool = False
) -> Iterator[Built]:
    """Brings the wanted partitions up to date, and yields each as it is done, fresh ones too.

    A partition that fails does not hold up the others: the first error is raised after them.
    """
    with home.locks.hold(stage.name, shared=is_spread(home, stage)):
        plan = plan_stage(home, stage, wanted)
        if not force:
            yield from (Built(name, receipt, False) for name, receipt in plan.fresh.items())
        due = sorted([*plan.stale, *plan.fresh]) if force else plan.stale
        if due:
            home.lake.check(*stage.reads)
        for partition in due:
            if partition not in plan.fingerprints:
                delete_partition(home, stage.name, stage.tables, partition)
                yield Built(partition, None, True)
        yield from _build_all(
            home, stage, {name: plan.fingerprints[name] for name in due if name in plan.fingerprints}
        )


def _build_all(home: Home, stage: Stage, fingerprints: Mapping[str, str | None]) -> Iterator[Built]:
    jobs: Collection[tuple[str, str | None]] = fingerprints.items()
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


def _build_one(stage: Stage, home: Home, job: tuple[str, str | None]) -> Built | LoreError:
    partition, fingerprint = job
    try:
        with lock_stage(home, f"{stage.name}/{partition}") if is_spread(home, stage) else nullcontext():
            output = stage.build(home, partition)
            receipt = _store(home, stage, partition, fingerprint, output)
    except LoreError as error:
        return error
    return output.error or Built(partition, receipt, True)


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
