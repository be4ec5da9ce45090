"""Recognises the files that operating systems, editors and syncing tools leave in any folder."""

_NAMES = frozenset(
    {
        "$recycle.bin", ".apdisk", ".directory", ".dropbox", ".dropbox.cache", ".ds_store", ".fseventsd",
        ".git", ".gitattributes", ".gitignore", ".gitkeep", ".localized", ".spotlight-v100", ".stfolder",
        ".stignore", ".stversions", ".temporaryitems", ".trashes", "@eadir", "__macosx", "desktop.ini",
        "ehthumbs.db", "icon\r", "lost+found", "system volume information", "thumbs.db",
    }
)  # fmt: skip
_STARTS = ("._", "~$", ".~lock.")
_ENDS = ("zone.identifier",)


def is_clutter(name: str) -> bool:
    lowered = name.lower()
    return lowered in _NAMES or lowered.startswith(_STARTS) or lowered.endswith(_ENDS)


def is_placeholder(name: str) -> bool:
    """Tells whether iCloud has put this hidden file in the place of one that is not downloaded."""
    return name.startswith(".") and name.endswith(".icloud")
