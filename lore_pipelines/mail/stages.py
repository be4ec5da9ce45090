"""The mail stages: collect originals, archive them by month, extract thread clues, and build threads."""

from collections import Counter
from dataclasses import replace

from lore_pipelines.errors import UsageError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.mail import records
from lore_pipelines.mail.archive import archive_month, fingerprint_months
from lore_pipelines.mail.index import list_mail_entries
from lore_pipelines.mail.inventory import fingerprint_sources, list_group_digests, take_inventory
from lore_pipelines.mail.sources.mailbox import check_location
from lore_pipelines.mail.threads.clues import collect_clues
from lore_pipelines.mail.threads.edits import compute_membership, read_edits
from lore_pipelines.search.section import IndexSection
from lore_pipelines.sources import Family, Source, resolve_path
from lore_pipelines.stages.stage import WHOLE, Grain, Increment, Output, Stage


def define_source(given: Source) -> Source:
    """Validates a mail source that the user is adding, and returns it with its location and name."""
    if given.scope or given.project:
        raise UsageError("--scope and --project do not apply to mail", "Leave them out.")
    if given.kind == "mail":
        path = resolve_path(given.location)
        return replace(given, location=str(path), name=given.name or path.name)
    where = check_location(given.kind, given.location)
    name = "/".join(filter(None, [f"{where.user}@{where.host}" if where.user else where.host, where.path]))
    return replace(given, name=given.name or name)


def _read_archive_versions(home: Home) -> dict[str, str]:
    return home.lake.read_versions("mail_archive")


def _fingerprint_threads(home: Home) -> dict[str, str]:
    versions = home.lake.read_versions("mail_threads")
    return {WHOLE: hash_values(versions, read_edits(home))} if versions else {}


def _build_threads(home: Home, _: str) -> Output:
    members = compute_membership(home)
    counts = Counter(f"linked_by_{member.method}" for member in members if member.method)
    threads = len({member.thread_id for member in members})
    return Output({records.THREAD_MEMBERS: members}, {"threads": threads, **counts})


MAIL_INVENTORY = Stage(
    name="mail_inventory",
    grain=Family.MAIL,
    reads=(),
    tables=(records.FOLDER_COUNTS,),
    fingerprint=fingerprint_sources,
    build=take_inventory,
    increment=Increment(list_group_digests, take_inventory),
)
MAIL_ARCHIVE = Stage(
    name="mail_archive",
    grain=Grain.MONTH,
    reads=("mail_inventory",),
    tables=(records.COMMUNICATIONS, records.FILE_REFERENCES),
    fingerprint=fingerprint_months,
    build=archive_month,
    version=2,
    parallel=True,
)
MAIL_THREADS = Stage(
    name="mail_threads",
    grain=Grain.MONTH,
    reads=("mail_archive",),
    tables=(records.THREAD_CLUES,),
    fingerprint=_read_archive_versions,
    build=collect_clues,
)
THREAD_MEMBERSHIP = Stage(
    name="thread_membership",
    grain=Grain.WHOLE,
    reads=("mail_threads", "ledger"),
    tables=(records.THREAD_MEMBERS,),
    fingerprint=_fingerprint_threads,
    build=_build_threads,
)

STAGES = (MAIL_INVENTORY, MAIL_ARCHIVE, MAIL_THREADS, THREAD_MEMBERSHIP)
SECTIONS = (IndexSection("mail", ("mail_archive",), _read_archive_versions, list_mail_entries),)
