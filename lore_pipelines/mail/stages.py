"""The mail stages: collect originals, archive them by month, extract thread clues, and build threads."""

from dataclasses import replace

from lore_pipelines.errors import UsageError
from lore_pipelines.home import Home
from lore_pipelines.mail import records
from lore_pipelines.mail.archive import archive_month, fingerprint_months, list_originals, update_month
from lore_pipelines.mail.index import list_mail_keys, read_mail_entries
from lore_pipelines.mail.inventory import fingerprint_sources, list_group_digests, take_inventory
from lore_pipelines.mail.parsers.documents import EXTRACTOR_VERSION
from lore_pipelines.mail.sources.foxmail import refuse_foxmail_storage
from lore_pipelines.mail.sources.mailbox import check_location
from lore_pipelines.mail.threads import clues, clusters
from lore_pipelines.search.section import KeyedSection
from lore_pipelines.sources import Family, Source, resolve_path
from lore_pipelines.stages.stage import Grain, Increment, Stage


def define_source(given: Source) -> Source:
    """Validates a mail source that the user is adding, and returns it with its location and name."""
    if given.scope or given.project:
        raise UsageError("--scope and --project do not apply to mail", "Leave them out.")
    if given.kind == "mail":
        path = resolve_path(given.location)
        refuse_foxmail_storage(path)
        return replace(given, location=str(path), name=given.name or path.name)
    where = check_location(given.kind, given.location)
    name = "/".join(filter(None, [f"{where.user}@{where.host}" if where.user else where.host, where.path]))
    return replace(given, name=given.name or name)


def _read_archive_versions(home: Home) -> dict[str, str]:
    return home.lake.read_versions("mail_archive")


def _fingerprint_clues(home: Home) -> dict[str, str]:
    return home.lake.read_versions("mail_archive", records.COMMUNICATIONS, records.FILE_REFERENCES)


MAIL_INVENTORY = Stage(
    name="mail_inventory",
    grain=Family.MAIL,
    reads=(),
    tables=(records.FOLDER_COUNTS,),
    fingerprint=fingerprint_sources,
    build=take_inventory,
    version=2,
    increment=Increment(list_group_digests, take_inventory),
)
MAIL_ARCHIVE = Stage(
    name="mail_archive",
    grain=Grain.MONTH,
    reads=("mail_inventory",),
    tables=(records.COMMUNICATIONS, records.FILE_REFERENCES),
    fingerprint=fingerprint_months,
    build=archive_month,
    version=4 + EXTRACTOR_VERSION,
    parallel=True,
    increment=Increment(list_originals, update_month),
)
MAIL_THREADS = Stage(
    name="mail_threads",
    grain=Grain.MONTH,
    reads=("mail_archive",),
    tables=(records.THREAD_CLUES,),
    fingerprint=_fingerprint_clues,
    build=clues.collect_clues,
    # The key that copies share is made from the text, which another parser may read differently.
    version=1 + MAIL_ARCHIVE.version,
    increment=Increment(clues.list_messages, clues.update_clues),
)
THREAD_MEMBERSHIP = Stage(
    name="thread_membership",
    grain=Grain.WHOLE,
    reads=("mail_threads", "ledger"),
    tables=(records.THREAD_MEMBERS,),
    fingerprint=clusters.fingerprint_threads,
    build=clusters.build_membership,
    version=2,
    increment=Increment(clusters.list_clusters, clusters.update_membership),
)

STAGES = (MAIL_INVENTORY, MAIL_ARCHIVE, MAIL_THREADS, THREAD_MEMBERSHIP)
SECTIONS = (
    KeyedSection(
        name="mail",
        reads=("mail_archive",),
        fingerprint=_read_archive_versions,
        list_keys=list_mail_keys,
        read_keys=read_mail_entries,
        version=MAIL_ARCHIVE.version,
    ),
)
