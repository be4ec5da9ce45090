"""The stages for work logs: each month's notes and their links, and the Project Candidates."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from lore_pipelines.errors import InputError, UsageError
from lore_pipelines.hashes import hash_values
from lore_pipelines.home import Home
from lore_pipelines.search.section import IndexSection
from lore_pipelines.sources import Source, resolve_path
from lore_pipelines.stages.stage import WHOLE, Grain, Output, Stage
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.vault.candidates import gather_candidates
from lore_pipelines.vault.index import read_note_entries
from lore_pipelines.vault.notes import find_scope, make_printable, read_note, split_front_matter
from lore_pipelines.vault.records import (
    PROJECT_CANDIDATES,
    WORKLOG_LINKS,
    WORKLOG_NOTES,
    WorklogLink,
    WorklogNote,
)
from lore_pipelines.vault.survey import VERSION, Survey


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


_survey_vaults = lru_cache(maxsize=1)(Survey)
"""The builds of all months share the survey that the fingerprint made."""


def _fingerprint_links(home: Home) -> dict[str, str]:
    _survey_vaults.cache_clear()
    survey = _survey_vaults(home)
    return {
        month: hash_values(
            [(note.digest, note.day) for note in survey.months.get(month, [])], survey.failures.get(month)
        )
        for month in sorted({*survey.months, *survey.failures})
    }


def _build_links(home: Home, month: str) -> Output:
    from lore_pipelines.vault.links import find_linked_names

    survey = _survey_vaults(home)
    survey.save()
    notes, links, failures = [], [], list(survey.failures.get(month, []))
    for source, path, _, day in survey.months.get(month, []):
        note = read_note(source, path)
        if note.problem:
            failures.append(Failure(f"{note.source}/{make_printable(path)}", note.problem))
            continue
        text = split_front_matter(note.text)[1].strip()
        notes.append(WorklogNote(note.source, Path(source.location).name, path, day, text))
        for position, name in enumerate(find_linked_names(note.text)):
            code, _, alias = name.partition(" ")
            links.append(WorklogLink(code, alias, day, note.source, note.path, position))
    return Output({WORKLOG_LINKS: links, WORKLOG_NOTES: notes}, {"notes": len(notes)}, failures)


def _fingerprint_candidates(home: Home) -> dict[str, str]:
    versions = home.lake.read_versions("worklog_links", WORKLOG_LINKS)
    return {WHOLE: hash_values(versions)} if versions else {}


def _build_candidates(home: Home, _: str) -> Output:
    return Output(
        {PROJECT_CANDIDATES: gather_candidates(home.lake.scan(WORKLOG_LINKS, WORKLOG_LINKS.schema.names))}
    )


LINKS = Stage(
    name="worklog_links",
    grain=Grain.MONTH,
    reads=(),
    tables=(WORKLOG_LINKS, WORKLOG_NOTES),
    fingerprint=_fingerprint_links,
    build=_build_links,
    version=VERSION,
)
CANDIDATES = Stage(
    name="project_candidates",
    grain=Grain.WHOLE,
    reads=(LINKS.name,),
    tables=(PROJECT_CANDIDATES,),
    fingerprint=_fingerprint_candidates,
    build=_build_candidates,
    version=2,
)
STAGES = (LINKS, CANDIDATES)
SECTIONS = (
    IndexSection(
        name="worklog",
        reads=(LINKS.name,),
        fingerprint=lambda home: home.lake.read_versions(LINKS.name, WORKLOG_NOTES),
        read=read_note_entries,
    ),
)
