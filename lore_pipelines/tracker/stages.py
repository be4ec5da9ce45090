"""The tracker's stages, its part of the index, and its kinds of source."""

from contextlib import closing
from dataclasses import replace

from lore_pipelines.errors import UsageError
from lore_pipelines.search.section import Section
from lore_pipelines.sources import Family, Source, resolve_path
from lore_pipelines.stages.stage import Grain, Stage
from lore_pipelines.tracker import records
from lore_pipelines.tracker.discussions import build_discussions, build_hashes, fingerprint_months
from lore_pipelines.tracker.exports import name_export
from lore_pipelines.tracker.index import read_tracker
from lore_pipelines.tracker.items import TABLES, VERSION, build_items, fingerprint_sources
from lore_pipelines.tracker.remote.address import parse_address

TRACKER_ITEMS = Stage(
    name="tracker_items",
    grain=Family.TRACKER,
    reads=(),
    tables=TABLES,
    fingerprint=fingerprint_sources,
    build=build_items,
    version=VERSION,
)
DISCUSSIONS = Stage(
    name="discussions",
    grain=Grain.MONTH,
    reads=(TRACKER_ITEMS.name,),
    tables=(records.DISCUSSIONS,),
    fingerprint=fingerprint_months,
    build=build_discussions,
)
DISCUSSION_STALENESS = Stage(
    name="discussion_staleness",
    grain=Grain.MONTH,
    reads=(DISCUSSIONS.name,),
    tables=(records.THREAD_HASHES,),
    fingerprint=lambda home: home.lake.read_versions(DISCUSSIONS.name),
    build=build_hashes,
)
STAGES = (TRACKER_ITEMS, DISCUSSIONS, DISCUSSION_STALENESS)
SECTIONS = (
    Section(
        name="tracker",
        reads=(TRACKER_ITEMS.name,),
        fingerprint=lambda home: home.lake.read_versions(TRACKER_ITEMS.name),
        read=read_tracker,
    ),
)


def check_remote(source: Source) -> None:
    """Makes one request, and raises what a sync would."""
    from lore_pipelines.tracker.remote.client import Client

    with closing(Client(source)) as client:
        client.probe()


def define_source(given: Source) -> Source:
    is_export = given.kind == "tracker"
    options = {
        "--scope": given.scope,
        "--project": given.project,
        "--secret-env": is_export and given.secret_env,
    }
    if unused := [option for option, value in options.items() if value]:
        raise UsageError(
            f"{unused[0]} does not apply to a {given.kind} source",
            "Leave it out. --name gives the project path.",
        )
    if not is_export:
        address = parse_address(given.kind, given.location)
        return replace(given, location=address.api, name=given.name or address.project)
    if "://" in given.location:
        raise UsageError(
            "A tracker source is an export on disk", "For a server, use `lore source add github` or `gitlab`."
        )
    path = resolve_path(given.location)
    found = name_export(path)
    return replace(given, location=str(path), name=given.name or found)
