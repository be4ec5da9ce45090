"""The lake: one Parquet file for each table and partition, and a receipt for each stage and partition."""

import io
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any, TypeVar
from urllib.parse import unquote

import msgspec
import pyarrow as pa
from pyarrow import fs, parquet

from lore_pipelines.errors import DamageError, StorageError
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.serialization import to_json
from lore_pipelines.storage.folder import Folder
from lore_pipelines.storage.lake_table import Table
from lore_pipelines.storage.receipt import Receipt, escape_name, to_receipt_path

FORMAT = 1

R = TypeVar("R")
Match = tuple[str, Collection[str]] | range
"""The name of a text column and the values that a row may have in it, or a range of row numbers."""


def _to_data_path(table: str, partition: str) -> str:
    return f"{table}/{escape_name(partition)}.parquet"


def _to_keys_path(stage: str, partition: str) -> str:
    return _to_data_path(f"_keys/{stage}", partition)


class Lake:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self._verified: set[tuple[str, int, str]] = set()
        folder.check_format(FORMAT, self._empty)

    def _empty(self) -> None:
        """Deletes everything, because a lake in an older format is rebuilt instead of converted."""
        for name in self.folder.list_files(recursive=True).keys() - {"FORMAT"}:
            self.folder.delete(name)

    def write(self, table: Table[R], partition: str, rows: Sequence[R] | pa.Table) -> tuple[str, int]:
        """Replaces a partition atomically, and returns the file's hash and size."""
        # One row group is converted at a time, so that a large partition is never all in memory twice.
        size = table.rows_per_group
        groups = (rows[at : at + size] for at in range(0, len(rows) or 1, size)) if size else [rows]
        parts = map(table.to_arrow, groups)
        return self._write(_to_data_path(table.name, partition), table.schema, parts)

    def _write(self, name: str, schema: pa.Schema, parts: Iterable[pa.Table]) -> tuple[str, int]:
        sink = io.BytesIO()
        with parquet.ParquetWriter(sink, schema, compression="zstd", write_page_checksum=True) as writer:
            for part in parts:
                writer.write_table(part)
        content = sink.getvalue()
        self.folder.write(name, content)
        return hash_bytes(content), len(content)

    def write_keys(self, stage: str, partition: str, keys: pa.Table) -> str:
        """Stores the keys of a partition's inputs, and returns the file's hash."""
        return self._write(_to_keys_path(stage, partition), keys.schema, [keys])[0]

    def read_keys(self, stage: str, partition: str) -> tuple[str, pa.Table] | None:
        """Returns the hash and the rows that `write_keys` stored, or None if they are lost or damaged."""
        with suppress(OSError, ValueError, pa.ArrowException):
            content = self.folder.read(_to_keys_path(stage, partition))
            return hash_bytes(content), _parse(pa.BufferReader(content), None)
        return None

    def delete_keys(self, stage: str, partition: str) -> None:
        self.folder.delete(_to_keys_path(stage, partition))

    def delete(self, table: Table[Any], partition: str) -> None:
        self.folder.delete(_to_data_path(table.name, partition))

    def list_partitions(self, table: Table[Any]) -> dict[str, int]:
        """Returns the file size of each stored partition, sorted by partition."""
        return {name: file.size for name, file in self._list(table.name, ".parquet").items()}

    def locate(self, table: Table[Any], partition: str) -> str:
        return self.folder.locate(_to_data_path(table.name, partition))

    def read(self, table: Table[R], partition: str) -> list[R]:
        """Returns the rows of one partition, or an empty list if it was never built."""
        return table.to_records(self.read_arrow(table, partition))

    def read_all(self, table: Table[R]) -> Iterator[R]:
        for partition in self.list_partitions(table):
            yield from self.read(table, partition)

    def read_columns(
        self, table: Table[Any], columns: Sequence[str], partitions: Iterable[str] | None = None
    ) -> Iterator[tuple[Any, ...]]:
        """Reads only the named columns, from the given partitions or from all of them."""
        for partition in self.list_partitions(table) if partitions is None else partitions:
            yield from table.to_tuples(self.read_arrow(table, partition, columns), columns)

    def scan(
        self, table: Table[Any], columns: Sequence[str], partitions: Iterable[str] | None = None
    ) -> pa.Table:
        """Returns the named columns of the given partitions, or of all of them, for a DuckDB query."""
        names = self.list_partitions(table) if partitions is None else partitions
        parts = [self.read_arrow(table, name, columns).select(columns) for name in names]
        return pa.concat_tables(parts or [pa.Table.from_batches([], table.schema).select(columns)])

    def read_arrow(
        self,
        table: Table[Any],
        partition: str,
        columns: Sequence[str] | None = None,
        match: Match | None = None,
    ) -> pa.Table:
        """Reads a partition. With `match`, it returns only those rows, and skips row groups without any."""
        name = _to_data_path(table.name, partition)
        try:
            with self.folder.filesystem.open_input_file(self.folder.locate(name)) as file:
                return _parse(file, columns, match)
        except FileNotFoundError:
            return pa.Table.from_batches([], table.schema)
        except (OSError, ValueError, pa.ArrowException):
            return self._reread(name, columns, match)

    def _reread(self, name: str, columns: Sequence[str] | None, match: Match | None) -> pa.Table:
        """Reads a file again in two steps, as Arrow has one error for unreadable and corrupt files."""
        path = self.folder.locate(name)
        try:
            content = self.folder.read(name)
        except OSError as error:
            raise StorageError(f"{path} cannot be read: {error}", "Check its permissions.") from error
        try:
            return _parse(pa.BufferReader(content), columns, match)
        except (OSError, ValueError, pa.ArrowException) as error:
            self._mark_damaged(name)
            raise DamageError(f"{path} is damaged: {error}") from error

    def _mark_damaged(self, name: str) -> None:
        """Empties a file, so that its size shows the damage. A deleted file would read as no rows."""
        with suppress(StorageError):
            self.folder.write(name, b"")

    def find_damage(
        self, stage: str, receipts: Mapping[str, Receipt] | None = None, *, thorough: bool = False
    ) -> dict[str, str]:
        """Returns the path of a file that does not match its receipt, for each damaged partition.

        Unless `thorough` is set, only files that were modified after their receipt are read.
        """
        receipts = self.read_receipts(stage) if receipts is None else receipts
        tables = {table for receipt in receipts.values() for table in receipt.sizes}
        stored = {table: self._list(table, ".parquet") for table in tables}
        suspect = {
            partition: _to_data_path(table, partition)
            for partition, receipt in receipts.items()
            for table in receipt.sizes
            if not self._matches_receipt(stored[table].get(partition), receipt, table, thorough)
        }
        # A partition that another run is replacing is not damaged. That run deletes the receipt first.
        now = self.read_receipts(stage) if suspect else {}
        damaged = {each: name for each, name in suspect.items() if now.get(each) == receipts[each]}
        for name in damaged.values() if thorough else ():
            self._mark_damaged(name)
        return {partition: self.folder.locate(name) for partition, name in damaged.items()}

    def _matches_receipt(
        self, file: fs.FileInfo | None, receipt: Receipt, table: str, thorough: bool
    ) -> bool:
        if not file or file.size != receipt.sizes[table]:
            return False
        key = (file.path, file.mtime_ns, receipt.hashes.get(table, ""))
        if not thorough and (file.mtime <= receipt.built_at or key in self._verified):
            return True
        with suppress(FileNotFoundError):
            if hash_bytes(self.folder.read(f"{table}/{file.base_name}")) == key[2]:
                self._verified.add(key)
                return True
        return False

    def check(self, *stages: str) -> None:
        """Raises if a file of the stages is lost or damaged, which a query would mistake for no rows."""
        for stage in stages:
            for path in self.find_damage(stage).values():
                raise DamageError(f"{path} is missing or damaged")

    def read_files(self, stage: str) -> Iterator[tuple[str, bytes]]:
        """Yields each file's and receipt's name and content, skipping damaged or changing partitions."""
        for partition, receipt in self.read_receipts(stage).items():
            hashes = {_to_data_path(table, partition): sha256 for table, sha256 in receipt.hashes.items()}
            with suppress(FileNotFoundError):
                files = {name: self.folder.read(name) for name in hashes}
                if all(hash_bytes(content) == hashes[name] for name, content in files.items()):
                    yield from files.items()
                    yield to_receipt_path(stage, partition), to_json(receipt).encode()

    def write_receipt(self, stage: str, partition: str, receipt: Receipt) -> None:
        self.folder.write(to_receipt_path(stage, partition), to_json(receipt).encode())

    def delete_receipt(self, stage: str, partition: str) -> None:
        self.folder.delete(to_receipt_path(stage, partition))

    def outdate_receipts(self, stage: str) -> None:
        """Makes every partition of a stage stale, and due for a full build."""
        for partition, receipt in self.read_receipts(stage).items():
            self.write_receipt(stage, partition, replace(receipt, fingerprint=None, keys=None))

    def read_receipts(self, stage: str) -> dict[str, Receipt]:
        receipts = {}
        for partition in self._list(f"_receipts/{stage}", ".json"):
            # Without a readable receipt a partition is simply built again.
            with suppress(FileNotFoundError, UnicodeDecodeError, msgspec.DecodeError):
                content = self.folder.read(to_receipt_path(stage, partition))
                receipts[partition] = msgspec.json.decode(content, type=Receipt)
        return receipts

    def stamp_receipts(self, stage: str) -> dict[str, tuple[int, int]]:
        """Returns the size and time of each partition's receipt, which show a change without reading it."""
        files = self._list(f"_receipts/{stage}", ".json")
        return {partition: (file.size, file.mtime_ns) for partition, file in files.items()}

    def read_versions(self, stage: str, *tables: Table[Any]) -> dict[str, str]:
        """Returns the version of each built partition, or of the given tables in it, for fingerprints."""
        return {
            partition: "".join(receipt.hashes.get(table.name, "") for table in tables) or receipt.version
            for partition, receipt in self.read_receipts(stage).items()
        }

    def _list(self, folder: str, suffix: str) -> dict[str, fs.FileInfo]:
        """Returns a folder's files, keyed and sorted by partition."""
        files = self.folder.list_files(folder).items()
        found = {unquote(name.removesuffix(suffix)): file for name, file in files if name.endswith(suffix)}
        return dict(sorted(found.items()))


def _parse(file: pa.NativeFile, columns: Sequence[str] | None, match: Match | None = None) -> pa.Table:
    stored = parquet.ParquetFile(file, page_checksum_verification=True)
    if match is None:
        return stored.read(columns, use_threads=False)
    if isinstance(match, range):
        sizes = (stored.metadata.row_group(group).num_rows for group in range(stored.num_row_groups))
        starts = list(accumulate(sizes, initial=0))
        groups = range(bisect_right(starts, match.start) - 1, bisect_left(starts, match.stop))
        rows = stored.read_row_groups(groups, columns, use_threads=False)
        return rows.slice(match.start - starts[groups.start], len(match))
    from pyarrow import compute

    column, values = match[0], pa.array(match[1], pa.string())
    parts = [stored.read_row_groups([], columns)]
    for group in range(stored.num_row_groups):
        is_wanted = compute.is_in(stored.read_row_group(group, [column], use_threads=False)[column], values)
        if compute.any(is_wanted).as_py():
            parts.append(stored.read_row_group(group, columns, use_threads=False).filter(is_wanted))
    return pa.concat_tables(parts)
