"""Rids the lake of erased mail by building its stages again. No mail is fetched, and no model is asked."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from lore_pipelines.catalog.repair import repair_stage
from lore_pipelines.catalog.stages import SEARCH_INDEX, STAGES
from lore_pipelines.erasure.files import KEPT_AS
from lore_pipelines.erasure.targets import Targets
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.llm.answer_stage import define_answer_stage
from lore_pipelines.llm.answers import read_last_model
from lore_pipelines.mail import stages as mail
from lore_pipelines.mail.inventory import count_folders
from lore_pipelines.mail.records import FOLDER_COUNTS
from lore_pipelines.matters.records import READINGS
from lore_pipelines.matters.stages import HINTS, MAIL_CLASSIFICATION, REVIEW_QUEUE
from lore_pipelines.projects import stages as projects
from lore_pipelines.sources import Family, list_sources
from lore_pipelines.stages.build import build_stage, delete_partition, plan_stage
from lore_pipelines.stages.stage import Stage
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.storage.receipt import Receipt


def update_stage(home: Home, stage: Stage, *, force: bool = False) -> None:
    deque(build_stage(home, stage, force=force), maxlen=0)


def is_archive_stale(home: Home) -> bool:
    return bool(plan_stage(home, mail.MAIL_ARCHIVE).stale)


def update_archive(home: Home) -> None:
    """Also repairs the lake, because a sync finishes an erasure before it repairs anything."""
    # The archive is made from the ledger, so it need not wait for a source to mend `mail_inventory`.
    update_stage(home, replace(mail.MAIL_ARCHIVE, reads=()))
    for stage in STAGES[: STAGES.index(SEARCH_INDEX)]:
        is_built = isinstance(stage, Stage) or home.lake.stamp_receipts(stage.name)
        if is_built and stage is not mail.MAIL_INVENTORY:
            repair_stage(home, stage)


def erase_mail_rows(home: Home, targets: Targets) -> None:
    """Covers every stage from which routing could write the words to the ledger again."""
    _recount_sources(home, targets)
    update_archive(home)
    for stage in (mail.MAIL_THREADS, mail.THREAD_MEMBERSHIP, *projects.STAGES):
        update_stage(home, stage)
    repair_stage(home, MAIL_CLASSIFICATION)
    model_id = read_last_model(home.ledger, MAIL_CLASSIFICATION.task.name) or ""
    # A month that no model has reached stays unbuilt, or it would look done.
    reached = {*home.lake.list_partitions(READINGS), *home.lake.stamp_receipts(MAIL_CLASSIFICATION.name)}
    readings = define_answer_stage(home, MAIL_CLASSIFICATION, model_id)
    deque(build_stage(home, readings, reached.__contains__), maxlen=0)


def route_again(home: Home) -> None:
    """Builds in full, because an update keeps rows that cite a mail's words without naming the mail."""
    update_stage(home, mail.THREAD_MEMBERSHIP)
    for stage in (HINTS, REVIEW_QUEUE):
        update_stage(home, stage, force=True)


def _recount_sources(home: Home, targets: Targets) -> None:
    stage, names = mail.MAIL_INVENTORY, {source.name for source in list_sources(home, Family.MAIL)}
    receipts = home.lake.read_receipts(stage.name)
    for name in {*receipts, *home.lake.list_partitions(FOLDER_COUNTS)}:
        if name not in names or name not in receipts:
            delete_partition(home, stage.name, stage.tables, name)
            continue
        receipt = receipts[name]
        failures = tuple(
            each for each in receipt.failures if targets.originals.isdisjoint(KEPT_AS.findall(each.reason))
        )
        rewrite_partition(
            home,
            stage.name,
            FOLDER_COUNTS,
            name,
            count_folders(home, name),
            replace(receipt, failures=failures),
        )


def rewrite_partition(
    home: Home,
    stage: str,
    table: Table[Any],
    partition: str,
    rows: Sequence[Any] | pa.Table,
    receipt: Receipt,
) -> None:
    """Replaces the rows of a stage with one table, whose own build would ask a server or run the encoder."""
    sha256, size = file = home.lake.write(table, partition, rows)
    stored = replace(
        receipt,
        version=hash_values("", file),
        sizes={table.name: size},
        hashes={table.name: sha256},
        counts={**receipt.counts, table.name: len(rows)},
        built_at=datetime.now(UTC),
    )
    home.lake.write_receipt(stage, partition, stored)
