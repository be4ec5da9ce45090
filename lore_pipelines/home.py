"""Defines `Home`, the folder that holds one user's configuration and the four stores."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from lore_pipelines.config.file import DEFAULT_SETTINGS, read_config_json, write_atomically, write_config_json
from lore_pipelines.errors import DamageError, StorageError
from lore_pipelines.storage.read_only import ReadOnlyError, is_read_only

# Each store is imported on first use, so that commands that need only the index start quickly.
if TYPE_CHECKING:
    from lore_pipelines.config.cluster import ClusterConfig
    from lore_pipelines.config.schema import Config
    from lore_pipelines.storage.files import Files
    from lore_pipelines.storage.folder import Folder
    from lore_pipelines.storage.index import Index
    from lore_pipelines.storage.lake import Lake
    from lore_pipelines.storage.ledger.database import Ledger
    from lore_pipelines.storage.locks import Locks


def _find_default() -> Path:
    from platformdirs import user_data_path

    return user_data_path("lore", appauthor=False)


class Home:
    """Gives library functions their stores. Each store is opened, and its format checked, on first use."""

    def __init__(self, root: Path, config_path: Path | None = None) -> None:
        self.root = root.absolute()
        self.config_path = config_path or self.root / "config.json"
        self.ledger_path = self.root / "ledger.sqlite"
        self.seed_path = self.root / "projects.csv"
        self.dagster_path = self.root / "dagster"

    @classmethod
    def locate(cls, folder: str | Path | None = None) -> Self:
        """Returns the given home, else `LORE_HOME`, else the platform's default. It may not exist yet."""
        root = Path(folder or os.environ.get("LORE_HOME") or _find_default()).expanduser()
        by_default = not (root / "config.json").exists() and root == _find_default()
        return cls(root, Path.home() / ".config" / "lore" / "config.json" if by_default else None)

    @classmethod
    def open(cls, folder: str | Path | None = None) -> Self:
        """Opens the home that `locate` finds, and creates it if need be."""
        home = cls.locate(folder)
        try:
            home._create()
        except OSError as error:
            raise StorageError(
                f"The home {home.root} cannot be created: {error.strerror}",
                "Name a folder that you can write to with --home or LORE_HOME.",
            ) from error
        return home

    def _create(self) -> None:
        if self.is_read_only() and self.config_path.exists():
            return
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.is_exposed():
            status = self.root.stat()
            # A shared folder such as /tmp, or another user's, keeps its mode. `lore doctor` reports it.
            if status.st_uid == os.getuid() and not status.st_mode & stat.S_ISVTX:
                with suppress(OSError):
                    self.root.chmod(stat.S_IMODE(status.st_mode) & ~0o077)
        if not self.config_path.exists():
            write_config_json(self.config_path, DEFAULT_SETTINGS)
        settings = self.dagster_path / "dagster.yaml"
        if not settings.exists():
            write_atomically(settings, Path(__file__).with_name("dagster.yaml").read_bytes())

    def is_read_only(self) -> bool:
        """Returns whether this user cannot write to the home, which can then still be read and backed up."""
        return is_read_only(self.ledger_path)

    def check_writable(self) -> None:
        if self.is_read_only():
            raise ReadOnlyError(self.root)

    def is_exposed(self) -> bool:
        """Returns whether other users can access the home. Windows access lists are not checked."""
        return os.name == "posix" and bool(self.root.stat().st_mode & 0o077)

    def check_stores(self) -> None:
        """Opens all four stores, so that one in an unknown format stops a run before it writes anything."""
        _ = self.ledger, self.files, self.lake
        with suppress(DamageError), self.index.connect():
            pass

    @cached_property
    def config(self) -> Config:
        from lore_pipelines.config.schema import load_config

        return load_config(self.config_path)

    @cached_property
    def cluster(self) -> ClusterConfig | None:
        """Returns the cluster settings, or None on one machine. That case does not import pydantic."""
        return self.config.cluster if "cluster" in read_config_json(self.config_path) else None

    def _open_folder(self, name: str) -> Folder:
        from lore_pipelines.storage.folder import Folder

        if (cluster := self.cluster) and cluster.storage:
            return Folder.in_bucket(f"{cluster.storage}/{name}", cluster.s3_endpoint, cluster.s3_region)
        return Folder.at(self.root / name)

    @cached_property
    def files(self) -> Files:
        from lore_pipelines.storage.files import Files

        return Files(self._open_folder("files"))

    @cached_property
    def lake(self) -> Lake:
        from lore_pipelines.storage.lake import Lake

        return Lake(self._open_folder("lake"))

    @cached_property
    def ledger(self) -> Ledger:
        from lore_pipelines.storage.ledger.database import Ledger, advise_on_damage

        if self.cluster and self.cluster.ledger:
            return Ledger.on_server(self.cluster.ledger)
        path = self.ledger_path
        # With a new, empty ledger, the next sync would treat every source as removed.
        if not (path.exists() and path.stat().st_size) and any(self.root.glob("lake/_receipts/*")):
            raise StorageError(f"The ledger {path} is missing or empty", advise_on_damage(path))
        return Ledger.at(path)

    @cached_property
    def locks(self) -> Locks:
        from lore_pipelines.storage.locks import DatabaseLocks, FileLocks, ReadOnlyLocks

        if self.cluster and self.cluster.ledger:
            return DatabaseLocks(self.ledger.engine.url)
        return (ReadOnlyLocks if self.is_read_only() else FileLocks)(self.root / "locks")

    @cached_property
    def index(self) -> Index:
        from lore_pipelines.storage.index import Index

        return Index(self.root / "index.sqlite")
