"""The stages that read trackers and chats, their sections of the index, and the checks on a new tracker."""

from contextlib import closing
from dataclasses import replace

from lore_pipelines.errors import UsageError
from lore_pipelines.search.section import KeyedSection
from lore_pipelines.sources import Family, Source, resolve_path
from lore_pipelines.stages.stage import Grain, Increment, Stage
from lore_pipelines.tracker import records
from lore_pipelines.tracker.chat.index import list_chat_keys, read_chat_entries
from lore_pipelines.tracker.chat.threads import build_chat, fingerprint_chats
from lore_pipelines.tracker.discussions import (
    build_discussions,
    build_hashes,
    fingerprint_months,
    list_discussion_keys,
    list_month_keys,
)
from lore_pipelines.tracker.exports import infer_source_name
from lore_pipelines.tracker.index import list_index_keys, read_index_entries
from lore_pipelines.tracker.items import build_items, fingerprint_sources
from lore_pipelines.tracker.remote.address import parse_address

TRACKER_ITEMS = Stage(
    name="tracker_items",
    grain=Family.TRACKER,
    reads=(),
    tables=(
        records.TRACKER_ITEMS,
        records.TRACKER_THREADS,
        records.REVISED_THREADS,
        records.TRACKER_EVENTS,
        records.TRACKER_POINTERS,
        records.TRACKER_CLOSINGS,
        records.TRACKER_LINKS,
        records.CLOSING_MERGES,
        records.TRACKER_MONTHS,
        records.PARSED_PAYLOADS,
        records.TRACKER_ORIGINS,
        records.ITEM_DIGESTS,
        records.THREAD_DIGESTS,
    ),
    fingerprint=fingerprint_sources,
    build=build_items,
    version=13,
    increment=Increment(None, build_items, is_exact=False),
)
CHAT_THREADS = Stage(
    name="chat_threads",
    grain=Family.CHAT,
    reads=(),
    tables=(records.CHAT_THREADS, records.CHAT_DIGESTS, records.CHAT_MONTHS),
    fingerprint=fingerprint_chats,
    build=build_chat,
)
DISCUSSIONS = Stage(
    name="discussions",
    grain=Grain.MONTH,
    reads=(TRACKER_ITEMS.name, CHAT_THREADS.name),
    tables=(records.DISCUSSIONS, records.DISCUSSION_DIGESTS),
    fingerprint=fingerprint_months,
    build=build_discussions,
    version=2,
    increment=Increment(list_month_keys, build_discussions),
)
DISCUSSION_STALENESS = Stage(
    name="discussion_staleness",
    grain=Grain.MONTH,
    reads=(DISCUSSIONS.name,),
    tables=(records.THREAD_HASHES,),
    fingerprint=lambda home: home.lake.read_versions(DISCUSSIONS.name),
    build=build_hashes,
    increment=Increment(list_discussion_keys, build_hashes),
)
STAGES = (TRACKER_ITEMS, CHAT_THREADS, DISCUSSIONS, DISCUSSION_STALENESS)
SECTIONS = (
    KeyedSection(
        name="tracker",
        reads=(TRACKER_ITEMS.name,),
        fingerprint=lambda home: home.lake.read_versions(TRACKER_ITEMS.name),
        list_keys=list_index_keys,
        read_keys=read_index_entries,
        version=5,
    ),
    KeyedSection(
        name="chat",
        reads=(CHAT_THREADS.name,),
        fingerprint=lambda home: home.lake.read_versions(CHAT_THREADS.name),
        list_keys=list_chat_keys,
        read_keys=read_chat_entries,
        version=2,
    ),
)


def check_remote(source: Source) -> None:
    """Makes one request to the server, and raises the error that a sync would raise."""
    from lore_pipelines.tracker.remote.client import Client

    with closing(Client(source)) as client:
        client.probe()


def define_source(given: Source) -> Source:
    """Checks the options of a new source, and completes its location and name."""
    is_export = given.kind == "tracker"
    secret_env = given.secret_env if is_export else None
    unused = {"--scope": given.scope, "--project": given.project, "--secret-env": secret_env}
    for option, value in unused.items():
        if value:
            message = f"{option} does not apply to a {given.kind} source"
            raise UsageError(message, "Leave it out. --name gives the project path.")
    if not is_export:
        address = parse_address(given.kind, given.location)
        return replace(given, location=address.api, name=given.name or address.project)
    if "://" in given.location:
        raise UsageError(
            "A tracker source is an export on disk", "For a server, use `lore source add github` or `gitlab`."
        )
    path = resolve_path(given.location)
    # This also refuses a path that holds no export, so it runs even if a name is given.
    inferred = infer_source_name(path)
    return replace(given, location=str(path), name=given.name or inferred)
