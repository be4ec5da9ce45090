"""TODO."""

import ipaddress
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from lore_pipelines.mail.message import Original, Unread

BATCH_MESSAGES = 200


BATCH_BYTES = 32 * 1024 * 1024


TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Batch:
    items: list[Original | Unread]
    cursor: str
    """To be saved only after the items are stored."""


class Mailbox(Protocol):
    def probe(self) -> str | None:
        """A cheap token that changes when there is something new, or None if the server cannot tell."""

    def fetch(self, cursor: str | None) -> Iterator[Batch]:
        """What the cursor has not seen. An `Unread` marked `retry` is tried again, whatever `probe` says."""


@dataclass(frozen=True)
class Location:
    scheme: str
    host: str
    port: int | None
    user: str
    path: str

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"
