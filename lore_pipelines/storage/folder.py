"""A folder on any `pyarrow.fs` file system. Writes are atomic: a file is written as a draft, then renamed."""

import os
import posixpath
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Self

from pyarrow import fs

from lore_pipelines.errors import StorageError, make_format_error
from lore_pipelines.storage.file_retry import wait_for_readers
from lore_pipelines.storage.read_only import ReadOnlyError, is_read_only

_DRAFTS = "_drafts"
_MAX_DRAFT_AGE_SECONDS = 3600
_FLUSH_THREADS = 16


@cache
def _connect_s3(endpoint: str | None, region: str) -> fs.FileSystem:
    return fs.S3FileSystem(
        endpoint_override=endpoint, region=region, allow_delayed_open=True, request_timeout=120
    )


class Folder:
    def __init__(self, filesystem: fs.FileSystem, root: str) -> None:
        self.filesystem = filesystem
        self.root = root
        self.is_local = isinstance(filesystem, fs.LocalFileSystem)

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(fs.LocalFileSystem(), path.as_posix())

    @classmethod
    def in_bucket(cls, url: str, endpoint: str | None, region: str) -> Self:
        """Opens the folder at an `s3://` address, with credentials from the AWS credential chain."""
        folder = cls(_connect_s3(endpoint, region), url.removeprefix("s3://"))
        try:
            if folder.get_size("FORMAT") is None:
                folder.filesystem.get_file_info(fs.FileSelector(folder.root.partition("/")[0]))
        except OSError as error:
            raise StorageError(
                f"{url} cannot be used: {error}",
                "Check that the bucket exists, the cluster section of config.json, and the AWS credentials.",
            ) from error
        return folder

    def locate(self, name: str) -> str:
        return f"{self.root}/{name}"

    def check_format(self, version: int, migrate: Callable[[], None] = lambda: None) -> None:
        """Records the format `version`. Runs `migrate` on an older folder, and refuses a newer one."""
        marker = b"" if self.get_size("FORMAT") is None else self.read("FORMAT").strip()
        found = int(marker) if marker.isdigit() else None
        if found is not None and found > version:
            raise make_format_error(self.root, found, version)
        if found is not None and found < version:
            migrate()
        if found != version and not (found is None and self._is_read_only()):
            self.write("FORMAT", f"{version}\n".encode())

    def _is_read_only(self) -> bool:
        return self.is_local and is_read_only(Path(self.root))

    def get_size(self, name: str) -> int | None:
        """Returns a file's size, or None if there is no such file."""
        size: int | None = self.filesystem.get_file_info(self.locate(name)).size
        return size

    def list_files(self, folder: str = "", *, recursive: bool = False) -> dict[str, fs.FileInfo]:
        """Returns the files in `folder`, keyed by their paths relative to it."""
        base = self.locate(folder).rstrip("/")
        selector = fs.FileSelector(base, allow_not_found=True, recursive=recursive)
        try:
            found = self.filesystem.get_file_info(selector)
        except FileNotFoundError:
            # Arrow raises this if another process creates the folder in the middle of the listing.
            found = self.filesystem.get_file_info(selector)
        return {file.path[len(base) + 1 :]: file for file in found if file.is_file}

    def read(self, name: str) -> bytes:
        try:
            return self._get(name)
        except OSError as error:
            if self.is_local or isinstance(error, FileNotFoundError):
                raise
        # S3 opens an object in one request and reads it in another, and it may be replaced in between.
        return self._get(name)

    def _get(self, name: str) -> bytes:
        with self.filesystem.open_input_file(self.locate(name)) as file:
            content: bytes = file.read()
        return content

    def write(self, name: str, content: bytes | Iterable[bytes]) -> None:
        path = self.locate(name)
        try:
            # A write to S3 is atomic without a draft, and needs no parent folder.
            (self._put if self.filesystem.type_name == "s3" else self._put_by_draft)(path, content)
        except OSError as error:
            if self._is_read_only():
                raise ReadOnlyError(Path(self.root).parent) from error
            cause = "permissions" if isinstance(error, PermissionError) else "free space and permissions"
            raise StorageError(
                f"{path} cannot be written: {error}", f"Check {cause}, then run again."
            ) from error

    def _put(self, path: str, content: bytes | Iterable[bytes]) -> None:
        with self.filesystem.open_output_stream(path, compression=None) as file:
            for piece in [content] if isinstance(content, bytes) else content:
                file.write(piece)

    def _put_by_draft(self, path: str, content: bytes | Iterable[bytes]) -> None:
        draft = self.locate(f"{_DRAFTS}/{uuid.uuid4().hex}")
        try:
            self._create(draft, lambda: self._put(draft, content))
            self._create(path, lambda: wait_for_readers(lambda: self.filesystem.move(draft, path)))
        except OSError:
            with suppress(OSError):
                self.filesystem.delete_file(draft)
            raise

    def _create(self, path: str, write: Callable[[], None]) -> None:
        """Writes, and creates the parent folder only if needed. Checking first would slow an import."""
        try:
            write()
        except FileNotFoundError:
            self.filesystem.create_dir(posixpath.dirname(path))
            write()

    def delete_old_drafts(self) -> None:
        """Deletes the half-written files that killed runs left behind."""
        for name, file in self.list_files(_DRAFTS).items():
            if file.mtime.timestamp() < time.time() - _MAX_DRAFT_AGE_SECONDS:
                self.delete(f"{_DRAFTS}/{name}")

    def flush(self, *names: str) -> None:
        """Waits until the files would survive a power cut. On an object store they already would."""
        if self.is_local:
            shares = filter(None, (names[start::_FLUSH_THREADS] for start in range(_FLUSH_THREADS)))
            # In parallel, the waits for the disk overlap, and the file system commits the files together.
            with ThreadPoolExecutor(_FLUSH_THREADS) as pool:
                list(pool.map(self._flush_each, shares))

    def _flush_each(self, names: Sequence[str]) -> None:
        for name in names:
            descriptor = os.open(self.locate(name), os.O_RDWR)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError):
            wait_for_readers(lambda: self.filesystem.delete_file(self.locate(name)))
