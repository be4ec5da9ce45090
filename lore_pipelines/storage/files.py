"""The file store: originals and files derived from them, each named by its SHA-256 and never changed."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress

from lore_pipelines.errors import StorageError
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.storage.folder import Folder

FORMAT = 1
_PIECE = 2**20
HOW_TO_REPAIR = (
    "`lore rebuild` reads the sources again. If they no longer have it, `lore restore BACKUP --only-files`"
    " takes it from a backup."
)


def to_path(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"


class Files:
    def __init__(self, folder: Folder) -> None:
        folder.check_format(FORMAT)
        self.folder = folder

    def put(self, content: bytes) -> str:
        """Stores a file that can be recreated, such as an attachment, and returns its hash."""
        sha256 = hash_bytes(content)
        if self.folder.get_size(to_path(sha256)) != len(content):
            self.folder.write(to_path(sha256), content)
        return sha256

    def put_originals(self, contents: Sequence[bytes]) -> list[str]:
        """Stores files that may be the only copy. They are safely on disk when this returns."""
        hashes = list(map(self.put, contents))
        self.folder.flush(*map(to_path, set(hashes)))
        return hashes

    def get(self, sha256: str) -> bytes:
        try:
            content = self.folder.read(to_path(sha256))
        except OSError as error:
            raise StorageError(
                f"The stored file {self.locate(sha256)} is missing or unreadable", HOW_TO_REPAIR
            ) from error
        if hash_bytes(content) != sha256:
            raise StorageError(f"The stored file {self.locate(sha256)} is damaged", HOW_TO_REPAIR)
        return content

    def is_intact(self, sha256: str) -> bool:
        """Reads the file in pieces, as a Document may be too large for memory."""
        digest = hashlib.sha256()
        try:
            with self.folder.filesystem.open_input_file(self.locate(sha256)) as file:
                while piece := file.read(_PIECE):
                    digest.update(piece)
        except OSError:
            return False
        return digest.hexdigest() == sha256

    def quarantine(self, sha256: str) -> None:
        """Moves a damaged file out of the way of a good copy. It is kept, as parts may be readable."""
        with suppress(FileNotFoundError):
            self.folder.write(f"_damaged/{sha256}", self.folder.read(to_path(sha256)))
        self.folder.delete(to_path(sha256))

    def delete(self, sha256: str) -> None:
        """Deletes a file for good, with any damaged copy that was set aside."""
        self.folder.delete(to_path(sha256))
        self.folder.delete(f"_damaged/{sha256}")

    def list_hashes(self) -> list[str]:
        names = self.folder.list_files(recursive=True)
        return sorted(found[1] for name in names if (found := re.fullmatch(r"../([0-9a-f]{64})", name)))

    def has(self, sha256: str) -> bool:
        return self.folder.get_size(to_path(sha256)) is not None

    def locate(self, sha256: str) -> str:
        return self.folder.locate(to_path(sha256))
