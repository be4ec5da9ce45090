"""What a stage leaves in the lake to say that it finished a partition."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Failure:
    """One item that a stage could not handle, while it handled the rest."""

    item: str
    reason: str
    transient: bool = False
    """Whether trying again may help although nothing changed. If so, the partition stays stale."""


@dataclass(frozen=True)
class Receipt:
    fingerprint: str | None
    """Of the inputs. None means that the partition is to be built again."""
    version: str
    """Of the output, so that equal output leaves later stages fresh."""
    sizes: Mapping[str, int]
    """Of each table's file, by which a lost or cut one is noticed."""
    hashes: Mapping[str, str]
    counts: Mapping[str, int]
    failures: tuple[Failure, ...]
    built_at: datetime
