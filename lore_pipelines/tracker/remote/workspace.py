"""The archived items of one server and its cursor, as a sync changes them.

An item is archived as one JSON object that holds the server's objects, under the names of its parts.
"""

import json
import re
import time

from lore_pipelines.errors import StorageError
from lore_pipelines.home import Home
from lore_pipelines.sources import Source, read_cursor, save_cursor
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.tracker.archive import Payload, archive_payloads, find_lost, list_archived
from lore_pipelines.tracker.payloads.fields import Json
from lore_pipelines.tracker.remote.cursor import Cursor
from lore_pipelines.tracker.remote.stamps import ITEM, Stamp, read_number

_ITEM_PATH = re.compile(r"\w+/\d+")
"""Any other archived location is a file of an earlier export that had this source's name."""
_DISCUSSIONS = "discussions/"
# Every version of an item is kept for good, so an item should be saved with as many of its parts as possible.
_STEPS_BETWEEN_SAVES, _SECONDS_BETWEEN_SAVES = 150, 45
_MOST_HELD = 3000


class Workspace:
    def __init__(self, home: Home, source: Source) -> None:
        self._home, self._source = home, source
        self._saved_cursor = read_cursor(home, source) or Cursor().model_dump_json()
        self.cursor = Cursor.model_validate_json(self._saved_cursor)
        self._hashes, self._saved_stamps = list_archived(home, source)
        self._foreign = [path for path in self._hashes if not _ITEM_PATH.fullmatch(path)]
        # Without a cursor, an item whose archived file is lost is downloaded again.
        for path in () if self.cursor.newest else find_lost(home, self._hashes):
            self._saved_stamps[path] = f"+{ITEM}"
        self.stamps = {
            path: Stamp.parse(text) for path, text in self._saved_stamps.items() if _ITEM_PATH.fullmatch(path)
        }
        self.failures: list[Failure] = []
        """The failures of this sync that belong to no item's part."""
        self.has_progressed = False
        self._held: dict[str, Json] = {}
        self._gone: set[str] = set()
        self._steps, self._saved_at = 0, time.monotonic()

    def list_items(self) -> dict[str, Stamp]:
        """Returns the stamps of the issues and merge requests."""
        return {path: stamp for path, stamp in self.stamps.items() if not path.startswith(_DISCUSSIONS)}

    def list_discussions(self) -> list[str]:
        return [path for path in self.stamps if path.startswith(_DISCUSSIONS)]

    def name_item(self, path: str) -> str:
        """Returns the ID under which the record shows the item."""
        is_request = path.startswith("merge_requests/")
        if self._source.kind == "github" and path in self.stamps:
            issue = (self._held.get(path) or self._load(path)).get("issue", {})
            is_request = issue.get("pull_request") is not None
        return f"{self._source.name}{'!' if is_request else '#'}{read_number(path)}"

    def has_mark(self, path: str, mark: str) -> bool:
        return path in self.stamps and mark in self.stamps[path].marks

    def edit(self, path: str) -> tuple[Json, Stamp]:
        """Returns an item's payload and stamp. Changes to them are archived by the next `save`."""
        if path not in self._held:
            self._held[path] = self._load(path)
            self._gone.discard(path)
        return self._held[path], self.stamps[path]

    def _load(self, path: str) -> Json:
        if path in self.stamps:
            try:
                payload: Json = json.loads(self._home.files.get(self._hashes[path]))
                return payload
            except StorageError as error:
                if not isinstance(error.__cause__, FileNotFoundError | None):
                    raise
                # The file is lost or damaged. Without marks, the next sweep brings the item's comments back.
                self._home.files.quarantine(self._hashes[path])
        self.stamps[path] = Stamp(owed={ITEM}, is_hidden=True)
        return {}

    def remove(self, path: str) -> None:
        self._held.pop(path, None)
        self.stamps.pop(path, None)
        self._gone.add(path)

    def add_failure(self, name: str, reason: str) -> None:
        if (failure := Failure(name, reason, transient=True)) not in self.failures:
            self.failures.append(failure)

    def remove_export(self) -> None:
        self._gone.update(self._foreign)

    def finish_step(self) -> None:
        """Saves now and then, which bounds both the memory in use and what a kill can lose."""
        self._steps += 1
        is_due = time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES
        if is_due or self._steps >= _STEPS_BETWEEN_SAVES or len(self._held) >= _MOST_HELD:
            self.save()

    def save(self) -> None:
        """Archives the items, and only then saves the cursor, which therefore never runs ahead."""
        held = [
            Payload(path, self.stamps[path].format(), json.dumps(payload).encode())
            for path, payload in self._held.items()
        ]
        gone = self._gone & self._hashes.keys()
        hashes = archive_payloads(self._home, self._source, held, gone)
        stamps = {each.location: each.stamp for each in held}
        self.has_progressed |= bool(gone) or not (
            hashes.items() <= self._hashes.items() and stamps.items() <= self._saved_stamps.items()
        )
        self._hashes |= hashes
        self._saved_stamps |= stamps
        for path in gone:
            del self._hashes[path]
        self._held, self._gone = {}, set()
        self._steps, self._saved_at = 0, time.monotonic()
        if (cursor := self.cursor.model_dump_json()) != self._saved_cursor:
            with self._home.ledger.write() as connection:
                save_cursor(connection, self._source, cursor)
            self._saved_cursor = cursor
