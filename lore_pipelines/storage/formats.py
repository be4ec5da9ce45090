"""The error for a store that a newer version of Lore has written."""

from lore_pipelines.errors import StorageError


def make_format_error(store: str, found: object, known: object) -> StorageError:
    return StorageError(
        f"{store} was written by a newer Lore: it has format {found}, and this Lore reads up to {known}",
        "Nothing was changed. To use it, upgrade Lore.",
    )
