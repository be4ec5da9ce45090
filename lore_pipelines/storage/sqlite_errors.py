"""Says what to do about an error of SQLite."""

import sqlite3

from lore_pipelines.text.reasons import phrase

_PERMISSIONS = phrase("Check the permissions of that file and its folder.")
_BUSY = phrase("Another program is using it. Try again when that has finished.")
_ADVICE = {
    sqlite3.SQLITE_FULL: phrase("Check free space and permissions."),
    sqlite3.SQLITE_IOERR: phrase("Check that its drive is connected, and has free space."),
    sqlite3.SQLITE_NOMEM: phrase("Memory has run out. Close other programs, and try again."),
    **dict.fromkeys((sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY), _PERMISSIONS),
    **dict.fromkeys((sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED), _BUSY),
}


def advise(error: BaseException | None, otherwise: str) -> str:
    """Returns advice for a cause outside the file, or `otherwise` if the file itself may be at fault."""
    return _ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, otherwise)
