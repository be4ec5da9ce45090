"""The stages for work logs: the links in each month's notes, and the Project Candidates."""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

from lore_pipelines.errors import InputError, UsageError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.months import to_month
from lore_pipelines.sources import Family, Source, list_sources, resolve_path
from lore_pipelines.stages.stage import WHOLE, Grain, Output, Stage
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.vault.candidates import gather_candidates
from lore_pipelines.vault.notes import Note, find_scope, read_notes
from lore_pipelines.vault.records import PROJECT_CANDIDATES, WORKLOG_LINKS, WorklogLink


def define_source(given: Source) -> Source:
    """Validates a vault that the user is adding, and returns it with its full path, name and scope."""
    if given.project or given.secret_env:
        raise UsageError("A vault takes neither --project nor --secret-env", "Leave the option out.")
    vault = resolve_path(given.location)
    if not vault.is_dir():
        raise InputError(
            f"{vault} is a file, and a vault is a folder", "Give the folder that Obsidian opens."
        )
    folder = find_scope(vault, given.scope)
    scope = None if folder == vault else folder.relative_to(vault).as_posix()
    return replace(given, location=str(vault), name=given.name or vault.name, scope=scope)


@lru_cache(maxsize=1)
def _read_months(*sources: Source) -> dict[str, list[Note]]:
    """Reads the vaults and groups their notes by month.

    A note's month may depend on its content, so every note is read, and the result is cached for the run.
    """
    months = defaultdict(list)
    for source in sources:
        for note in read_notes(source):
            if note.problem or "[[" in note.text:
                months[to_month(note.day)].append(note)
    return dict(months)


def _fingerprint_links(home: Home) -> dict[str, str]:
    _read_months.cache_clear()
    months = _read_months(*list_sources(home, Family.VAULT))
    return {month: hash_values(notes) for month, notes in months.items()}


def _build_links(home: Home, month: str) -> Output:
    from lore_pipelines.vault.links import find_linked_names

    notes = _read_months(*list_sources(home, Family.VAULT)).get(month, [])
    links = []
    for note in notes:
        for position, name in enumerate(find_linked_names(note.text)):
            code, _, alias = name.partition(" ")
            links.append(WorklogLink(code, alias, note.day, note.source, note.path, position))
    failures = [Failure(f"{note.source}/{note.path}", note.problem) for note in notes if note.problem]
    return Output({WORKLOG_LINKS: links}, {"notes": len(notes) - len(failures)}, failures)


def _fingerprint_candidates(home: Home) -> dict[str, str]:
    versions = home.lake.read_versions("worklog_links")
    return {WHOLE: hash_values(versions)} if versions else {}


def _build_candidates(home: Home, _: str) -> Output:
    return Output({PROJECT_CANDIDATES: gather_candidates(home.lake.read_all(WORKLOG_LINKS))})


LINKS = Stage(
    name="worklog_links",
    grain=Grain.MONTH,
    reads=(),
    tables=(WORKLOG_LINKS,),
    fingerprint=_fingerprint_links,
    build=_build_links,
    version=2,
)
CANDIDATES = Stage(
    name="project_candidates",
    grain=Grain.WHOLE,
    reads=(LINKS.name,),
    tables=(PROJECT_CANDIDATES,),
    fingerprint=_fingerprint_candidates,
    build=_build_candidates,
)
STAGES = (LINKS, CANDIDATES)
