"""How each source fares: when it last worked, what is wrong with it, and how many of its items failed."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from lore_pipelines.attempts.alerts import find_standing_fault
from lore_pipelines.attempts.faults import Cause, Fault
from lore_pipelines.attempts.problems import Problem, explain_source
from lore_pipelines.attempts.store import Attempts, read_source_attempts
from lore_pipelines.catalog.failures import StageFailure, list_failures
from lore_pipelines.catalog.source_faults import find_present_fault
from lore_pipelines.catalog.stages import READERS, STAGES_BY_NAME
from lore_pipelines.errors import StorageError
from lore_pipelines.home import Home
from lore_pipelines.mail.stages import MAIL_ARCHIVE
from lore_pipelines.sources import Family, Source, list_sources
from lore_pipelines.storage.receipt import FAILED, Receipt
from lore_pipelines.tracker.backlog import Backlog, Remainder, read_remainders
from lore_pipelines.vault.records import WORKLOG_NOTES

_BY_MONTH = {MAIL_ARCHIVE.name: (Family.MAIL, ": "), READERS[Family.VAULT].name: (Family.VAULT, "/")}
"""For the monthly stages whose failed items begin with their source's name: its family, and what follows."""


class State(StrEnum):
    WORKING = "working"
    READING = "reading"
    FAILING = "failing"
    NEVER_READ = "never_read"
    UNKNOWN = "unknown"
    """It has been read, but by a release that recorded no attempts."""


@dataclass(frozen=True, kw_only=True)
class SourceStatus(Source):
    state: State
    was_read: bool
    """Whether any reading has brought something, even one that was not recorded."""
    worked_at: datetime | None
    """When it was last read, or found to have nothing new."""
    tried_at: datetime | None
    problem: Problem | None
    failed_items: int
    backlog: Backlog | None = None
    """What is left of a tracker that is only partly read."""
    notes: tuple[str, ...] = ()
    """What the last reading left out, although it did not fail."""


def describe_sources(home: Home, *, is_quick: bool) -> tuple[SourceStatus, ...]:
    """Unless `is_quick`, also looks whether each source on disk is still there. No server is asked."""
    sources, recorded = list_sources(home), read_source_attempts(home)
    failed = Counter(find_source(failure, sources) for failure in list_failures(home))
    families = {source.family for source in sources} - {Family.VAULT}
    receipts = {family: home.lake.read_receipts(READERS[family].name) for family in families}
    vaults = _list_read_vaults(home, sources, recorded)
    remainders = {(Family.TRACKER, name): each for name, each in read_remainders(home).items()}

    def describe(source: Source) -> SourceStatus:
        attempts = recorded.get((source.family, source.name), Attempts())
        receipt = receipts.get(source.family, {}).get(source.name)
        fault = find_standing_fault(attempts) or _find_unrecorded_fault(attempts, receipt)
        if not is_quick and (not fault or fault.cause is Cause.UNRECORDED):
            fault = find_present_fault(source, receipt) or fault
        is_read_vault = source.family is Family.VAULT and source.name in vaults
        was_read = bool(attempts.worked_at or receipt or is_read_vault)
        remainder = remainders.get((source.family, source.name), Remainder())
        return SourceStatus(
            **vars(source),
            state=State.FAILING if fault else _choose_state(attempts, was_read),
            was_read=was_read,
            worked_at=attempts.worked_at,
            tried_at=attempts.tried_at,
            problem=explain_source(source, fault, attempts.failing_since) if fault else None,
            failed_items=failed[source],
            backlog=remainder.backlog,
            notes=tuple(remainder.list_notes(source.name)),
        )

    return tuple(map(describe, sources))


def _choose_state(attempts: Attempts, was_read: bool) -> State:
    if attempts.running:
        return State.READING
    return State.WORKING if attempts.worked_at else State.UNKNOWN if was_read else State.NEVER_READ


def _find_unrecorded_fault(attempts: Attempts, receipt: Receipt | None) -> Fault | None:
    """A receipt still shows that a build failed before attempts were recorded, but not why."""
    has_failed = receipt is not None and receipt.fingerprint == FAILED
    return Fault(Cause.UNRECORDED) if has_failed and not attempts.tried_at else None


def _list_read_vaults(
    home: Home, sources: Sequence[Source], recorded: Mapping[tuple[str, str], Attempts]
) -> Collection[str]:
    """Returns the vaults that have notes in the lake, if the attempts leave that open for any."""
    vaults = (
        recorded.get((each.family, each.name), Attempts()) for each in sources if each.family is Family.VAULT
    )
    if all(each.worked_at for each in vaults):
        return ()
    # Release 0.1.0 kept no notes, so its receipts tell only that the vaults were read.
    receipts = home.lake.read_receipts(READERS[Family.VAULT].name).values()
    if any(each.sizes and WORKLOG_NOTES.name not in each.sizes for each in receipts):
        return {each.name for each in sources}
    with suppress(StorageError):
        return set(home.lake.scan(WORKLOG_NOTES, ["source"])["source"].unique().to_pylist())
    return ()


def find_source(failure: StageFailure, sources: Sequence[Source]) -> Source | None:
    """Returns the source of a failed item. An item that a model failed on may have none."""
    if failure.stage in _BY_MONTH:
        family, mark = _BY_MONTH[failure.stage]
        named = (
            each for each in sources if each.family is family and failure.item.startswith(each.name + mark)
        )
        return max(named, key=lambda each: len(each.name), default=None)
    grain = STAGES_BY_NAME[failure.stage].grain
    return next((each for each in sources if (each.family, each.name) == (grain, failure.partition)), None)
