"""Downloads the new messages in an IMAP folder, skipping and reporting any that the server cannot send."""

from collections.abc import Callable, Iterator
from datetime import UTC
from itertools import islice
from typing import Any

from imapclient.exceptions import IMAPClientAbortError, IMAPClientError
from pydantic import BaseModel

from lore_pipelines.mail.message import Original, ReadFailure
from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.parsers.dates import YEARS
from lore_pipelines.mail.sources.interface import BATCH_BYTES, BATCH_MESSAGES

_BUSY = ("[throttled]", "[limit]", "[overquota]", "too many", "maximum number of connections")


class FolderProgress(BaseModel):
    validity: int = 0
    last_uid: int = 0
    failed: set[int] = set()


def is_throttled(answer: str) -> bool:
    return any(sign in answer.lower() for sign in _BUSY)


class FolderReader:
    def __init__(self, reconnect: Callable[[], Any]) -> None:
        self._reconnect = reconnect
        self.client = reconnect()

    def read(self, folder: str, progress: FolderProgress) -> Iterator[list[Original | ReadFailure]]:
        """Yields the folder's new messages in batches, and updates `progress` before yielding each batch."""
        try:
            selected = self.client.select_folder(folder, readonly=True)
        except IMAPClientError as error:
            if isinstance(error, IMAPClientAbortError) or is_throttled(str(error)):
                raise
            yield [ReadFailure(folder, f"the server would not open this folder: {error}", retry=True)]
            return
        if (validity := selected.get(b"UIDVALIDITY", 0)) != progress.validity:
            progress.validity, progress.last_uid, progress.failed = validity, 0, set()
        if not selected.get(b"EXISTS", 1):
            return
        # "n:*" always matches the last message, even when its UID is below n.
        listed = self.client.search(["UID", f"{min(progress.failed, default=progress.last_uid + 1)}:*"])
        progress.failed &= set(listed)
        pending = iter(sorted(uid for uid in listed if uid > progress.last_uid or uid in progress.failed))
        while uids := list(islice(pending, BATCH_MESSAGES)):
            described = self._request(folder, progress, uids, "RFC822.SIZE")
            for sizes in _split_by_size({uid: described.get(uid, {}).get(b"RFC822.SIZE", 0) for uid in uids}):
                yield self._download(folder, progress, sizes)

    def _download(
        self, folder: str, progress: FolderProgress, sizes: dict[int, int]
    ) -> list[Original | ReadFailure]:
        fitting = [uid for uid, size in sizes.items() if size <= limits.MESSAGE_BYTES]
        answers = self._request(folder, progress, fitting, "INTERNALDATE", "BODY.PEEK[]")
        items: list[Original | ReadFailure] = []
        for uid, size in sizes.items():
            location, answer = f"{folder}/{progress.validity}/{uid}", answers.get(uid, {})
            progress.last_uid = max(progress.last_uid, uid)
            progress.failed.discard(uid)
            if size > limits.MESSAGE_BYTES:
                items.append(ReadFailure(location, limits.TOO_LARGE))
            elif content := answer.get(b"BODY[]"):
                arrived = answer.get(b"INTERNALDATE")
                date = arrived.astimezone(UTC) if arrived and arrived.year in YEARS else None
                items.append(Original(folder, location, content, date))
            else:
                progress.failed.add(uid)
                items.append(ReadFailure(location, "the server did not hand this message over", retry=True))
        return items

    def _request(
        self, folder: str, progress: FolderProgress, uids: list[int], *fields: str
    ) -> dict[int, dict[bytes, Any]]:
        """Fetches fields of the given messages, leaving out any message that the server cannot send.

        One damaged message fails a whole request, so a failed request is split in half to isolate it.
        """
        try:
            return dict(self.client.fetch(uids, fields))
        except IMAPClientAbortError as error:
            # Dovecot closes the connection when it cannot read a message.
            if "FETCH failed" not in str(error):
                raise
            self.client = self._reconnect()
            if self.client.select_folder(folder, readonly=True).get(b"UIDVALIDITY", 0) != progress.validity:
                raise
        except IMAPClientError as error:
            if is_throttled(str(error)):
                raise
        half = len(uids) // 2
        halves = (uids[:half], uids[half:]) if half else ()
        return {
            uid: one for some in halves for uid, one in self._request(folder, progress, some, *fields).items()
        }


def _split_by_size(sizes: dict[int, int]) -> Iterator[dict[int, int]]:
    group: dict[int, int] = {}
    for uid, size in sizes.items():
        if group and sum(group.values()) + size > BATCH_BYTES:
            yield group
            group = {}
        group[uid] = size
    yield group
