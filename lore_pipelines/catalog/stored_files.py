"""Finds the stored files that a home needs or has lost, and arranges to fetch the lost files again."""

import sqlalchemy as sa

from lore_pipelines.home import Home
from lore_pipelines.mail.records import FILE_REFERENCES
from lore_pipelines.mail.tables import mail_sightings
from lore_pipelines.progress import track
from lore_pipelines.storage.ledger.database import Ledger
from lore_pipelines.storage.ledger.schema import load_metadata
from lore_pipelines.storage.ledger.tables.sources import sources
from lore_pipelines.tracker.tables import tracker_payloads


def list_original_hashes(ledger: Ledger) -> set[str]:
    """Returns the hashes of the files that the ledger refers to: mail, tracker payloads and documents."""
    columns = (table.c.sha256 for table in load_metadata().tables.values() if "sha256" in table.c)
    with ledger.read() as connection:
        return {sha256 for column in columns for sha256 in connection.scalars(sa.select(column)) if sha256}


def list_needed_hashes(home: Home) -> set[str]:
    """Returns the hashes of the originals and of the files derived from mail, such as attachments."""
    derived = (sha256 for (sha256,) in home.lake.read_columns(FILE_REFERENCES, ["sha256"]))
    return list_original_hashes(home.ledger).union(derived)


def find_lost_files(home: Home) -> list[str]:
    """Returns the hashes of the needed files that are missing or whose content does not match the hash."""
    hashes = track(sorted(list_needed_hashes(home)), "checking files")
    return [sha256 for sha256 in hashes if not home.files.is_intact(sha256)]


def schedule_refetch_of_lost_files(home: Home) -> None:
    """Sets damaged files aside, and clears the cursor of each source that supplied a lost file.

    Without a cursor, the next sync reads that source's server from the beginning.
    """
    for sha256 in track(home.files.list_hashes(), "checking files"):
        if not home.files.is_intact(sha256):
            home.files.quarantine(sha256)
    stored = set(home.files.list_hashes())
    with home.ledger.read() as connection:
        names = {
            source
            for table in (mail_sightings, tracker_payloads)
            for source, sha256 in connection.execute(sa.select(table.c.source, table.c.sha256))
            if sha256 not in stored
        }
    with home.ledger.write() as connection:
        connection.execute(sa.update(sources).where(sources.c.name.in_(names)).values(cursor=None))
