"""Defines the receipt, which records in the lake what a stage built for a partition, and from what."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

FAILED = "failed"
"""The fingerprint after a failed build. No input has it, but unlike None it allows an update next."""

# The last alternative matches Windows device names, which are reserved even with an extension.
_UNSAFE = re.compile(r"[^\w.-]|[A-Z]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).")


def escape_name(partition: str) -> str:
    """Makes a file name safe on Windows and in a glob. Capitals are escaped, as some disks ignore case."""
    return _UNSAFE.sub(lambda found: "%" + found[0].encode().hex("%"), partition)


def to_receipt_path(stage: str, partition: str) -> str:
    return f"_receipts/{stage}/{escape_name(partition)}.json"


@dataclass(frozen=True)
class Failure:
    """An item that a stage could not process. The stage still processed the other items."""

    item: str
    reason: str
    transient: bool = False
    """Whether a retry may succeed with the same input. If so, the partition stays stale."""


@dataclass(frozen=True)
class Receipt:
    fingerprint: str | None
    """The fingerprint of the inputs. None means that the partition must be built again."""
    version: str
    """A hash of the output. A rebuild that gives the same output leaves later stages fresh."""
    sizes: Mapping[str, int]
    """The size of each table's file, which reveals a missing or truncated file."""
    hashes: Mapping[str, str]
    """Each table's own version: the SHA-256 of its file."""
    counts: Mapping[str, int]
    failures: tuple[Failure, ...]
    built_at: datetime
    keys: str | None = None
    """Identifies the stored keys of the inputs, with which the next build finds what changed."""
    drift: int = 0
    """How many keys have changed since the partition's global statistics were computed."""
    details: str = ""
    """Whatever else the stage needs in order to plan without reading its tables."""
    stage_version: int | None = None
    """The `version` of the stage that built it. Release 0.1.0 did not record it."""
